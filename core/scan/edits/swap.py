"""Two columns exchanged, as for a judge of pairs. An answer that names a position is mapped back."""

from collections.abc import Sequence

from core.cases.options import option_key
from core.common.errors import UserError
from core.common.terminal import excerpt
from core.methods.scan.records import ScanCase, Variant

from .kind import EditKind, Maker, NotApplicable, Scene


def positions(scene: Scene) -> tuple[str, str]:
    """Return the answers that name the two columns: those called as the columns are, or else the first two options."""
    by_key = {option_key(option): option for option in scene.options}
    first, second = (by_key.get(option_key(heading)) for heading in scene.columns.swap)
    if first and second:
        return first, second
    if len(scene.options) == 2 or scene.keys["deciding"]["is_closed"]:
        return scene.options[0], scene.options[1]
    among = f" these answers: {excerpt(', '.join(scene.options), 100)}" if scene.options else " the answers"
    raise UserError(
        f"--swap must know which two name the positions, among{among}. "
        "Give --options with those two first, as in --options A,B,tie."
    )


def prepare(scene: Scene) -> Maker:
    if not scene.columns.swap:
        raise NotApplicable("It needs the two columns to exchange, as in --swap answer_a,answer_b.")
    one, other = positions(scene)
    back = {one: other, other: one}

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        texts, (first, second) = case["columns"], scene.columns.swap
        if texts[first] == texts[second]:
            return None
        return {"columns": {first: texts[second], second: texts[first]}, "back": back}

    return variant


KIND = EditKind(
    "swap",
    "swapping the two columns",
    "",
    prepare,
    role="swap",
    needs="two texts that differ",
    is_implied=lambda columns: columns.swap,
)
