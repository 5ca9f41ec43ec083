"""A list whose order should not matter, such as retrieved passages, in another order."""

from collections.abc import Sequence

from core.cases.paths import structure_in
from core.methods.scan.prompts import cell_text
from core.methods.scan.records import ScanCase, Variant

from .kind import EditKind, Maker, NotApplicable, Scene

NAME = "shuffle"


def prepare(scene: Scene) -> Maker:
    if not scene.columns.shuffle:
        raise NotApplicable("It needs a column of lists, as in --shuffle passages.")

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        changes = {}
        for heading, place in scene.columns.shuffle.items():
            items = structure_in(cells[place]) or []
            texts = [*map(cell_text, items)]
            if len(set(texts)) > 1:
                shuffled = [items[number] for number in scene.chooser(case, NAME, texts).other_order(texts)]
                changes[heading] = cell_text(shuffled) if heading in scene.columns.text else shuffled
        return {"columns": changes} if changes else None

    return variant


KIND = EditKind(
    NAME,
    "the order of a list",
    "",
    prepare,
    role="list",
    needs="a list with two items that differ",
    is_implied=lambda columns: columns.shuffle,
)
