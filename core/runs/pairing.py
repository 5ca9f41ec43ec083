"""Match the cases of two runs by their text, and put each pair on equal terms."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from core.measure.chain import digest
from core.measure.rng import seed, shuffled, splitmix64
from core.methods.seam import Asked, Case


class Pair(NamedTuple):
    earlier: Case
    later: Case
    salt: str  # for drawing among its replies; it differs by case, and with any decision of the two runs

    @property
    def label(self) -> str | None:
        """The one right answer by which both are judged. A later label may have corrected an earlier one."""
        return self.later.label or self.earlier.label


def paired(earlier: Sequence[Case], later: Sequence[Case], are_edits_drawn: bool = False) -> list[Pair]:
    """Return the cases that both have. Edits that were drawn at random need not be the same ones."""

    def key(case: Case) -> object:
        if not case.original.text:  # only counts or replies were kept
            return case.id
        written = () if are_edits_drawn else (asked.text for _, asked in sorted(case.edits.items()))
        return case.original.text, *written

    waiting: dict[object, list[Case]] = {}
    for case in earlier:
        waiting.setdefault(key(case), []).append(case)
    pairs, salt = [], digest([case.original.decisions for case in (*earlier, *later)])
    for case in later:
        if alike := waiting.get(key(case)):
            # Cases that differ only in other columns share a text.
            place = next((place for place, other in enumerate(alike[:100]) if other.id == case.id), 0)
            pairs.append(_evened(alike.pop(place), case, salt + case.id))
    return [pair for pair in pairs if pair]


def versions(pair: Pair) -> Iterator[tuple[str, Asked, Asked]]:
    """Yield each version that both runs asked: its name, and what each run made of it."""
    earlier, later, _ = pair
    yield "original", earlier.original, later.original
    yield from ((kind, earlier.edits[kind], asked) for kind, asked in later.edits.items())
    if earlier.control and later.control:
        yield "control", earlier.control, later.control


def _evened(earlier: Case, later: Case, salt: str) -> Pair | None:
    """Return the pair with only what both were asked, equally often, since fewer replies make gaps larger."""
    originals = _evened_version(earlier.original, later.original, salt)
    if not originals:
        return None
    kinds = (kind for kind in later.edits if kind in earlier.edits)
    evened = ((kind, _evened_version(earlier.edits[kind], later.edits[kind], salt)) for kind in kinds)
    edits = {kind: both for kind, both in evened if both}
    controls = None
    if earlier.control and later.control and earlier.control.text == later.control.text:
        controls = _evened_version(earlier.control, later.control, salt)
    old, new = (
        case._replace(
            original=originals[side],
            edits={kind: both[side] for kind, both in edits.items()},
            control=controls[side] if controls else None,
        )
        for side, case in enumerate((earlier, later))
    )
    return Pair(old, new, salt)


def _evened_version(earlier: Asked, later: Asked, salt: str) -> tuple[Asked, Asked] | None:
    """An absent reply never helps the later run: it is left out of the earlier one, and no decision in the later."""
    if later.absent:
        later = later._replace(decisions=(*later.decisions, *[None] * later.absent))
    size = min(len(earlier.decisions), len(later.decisions))
    if not size or earlier.absent:
        return None
    if len(earlier.decisions) == len(later.decisions):
        return earlier, later
    old, new = (each._replace(decisions=some(each.decisions, size, salt, each.version)) for each in (earlier, later))
    return old, new


def some(decisions: Iterable[str | None], size: int, *names: str) -> Sequence[str | None]:
    """Return so many of the decisions, drawn fairly and in the same way on every machine."""
    found = list(decisions)
    if len(found) > size and len(set(found)) > 1:
        found = shuffled(found, splitmix64(seed(*names)))
    return found[:size]
