"""Match the cases of two runs by their text, and put each pair on equal terms."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from core.measure.chain import digest
from core.measure.rng import seed, shuffled, splitmix64
from core.methods.seam import Asked, Case


class Side(NamedTuple):
    """One of two runs."""

    cases: Sequence[Case]
    is_invalid: bool = False
    options: Collection[str] = ()  # if the runs may differ in them
    # Given a case's id and one of its versions, it gives that with its text, which the cases may lack to save memory.
    with_text: Callable[[str, Asked], Asked] = lambda case_id, asked: asked


class Pair(NamedTuple):
    earlier: Case
    later: Case
    salt: str  # for drawing among its replies; it differs by case, and with any decision of the two runs
    own_label: str | None  # the one that the earlier run was made with

    @property
    def label(self) -> str | None:
        """The later run's right answer. Both runs have one, or neither."""
        return self.later.label


def paired(earlier: Side, later: Side, are_edits_drawn: bool = False) -> list[Pair]:
    """Return the cases that both runs have, on equal terms."""
    pairs, salt = [], digest([case.original.decisions for case in (*earlier.cases, *later.cases)])
    for old, new in matched(earlier.cases, later.cases, are_edits_drawn):
        if both := _evened(*_answered(old, new, earlier.options), salt + new.id):
            pairs.append(Pair(*both, salt + new.id, old.label))
    return pairs


def matched(earlier: Sequence[Case], later: Sequence[Case], are_edits_drawn: bool) -> list[tuple[Case, Case]]:
    """Return the cases that both have, in the later's order. Edits that were drawn need not be the same ones."""

    def text(case: Case) -> object:
        if not case.original.text:  # only counts or replies were kept
            return case.id
        written = () if are_edits_drawn else (asked.text for _, asked in sorted(case.edits.items()))
        return case.original.text, *written

    times = Counter(map(text, earlier)) | Counter(map(text, later))
    old_headings, new_headings = ({heading for case in side for heading in case.columns} for side in (earlier, later))
    headings = sorted(old_headings & new_headings)

    def key(case: Case) -> object:
        """Cases that share a text are told apart by their other cells, or failing those, by their ids."""
        if times[found := text(case)] == 1:
            return found
        return found, *([repr(case.columns.get(heading)) for heading in headings] or [case.id])

    waiting = {key(case): case for case in earlier}
    return [(alike, case) for case in later if (alike := waiting.pop(key(case), None))]


def _answered(earlier: Case, later: Case, earlier_options: Collection[str]) -> tuple[Case, Case]:
    """Give each the right answers by which it is judged.

    The later run's may have corrected the earlier one's. But an answer that the earlier run could not give, since an
    option was renamed, would make it look wrong throughout, and any later run look better.
    """
    for name in ("label", "control_answer"):
        old = getattr(earlier, name)
        new = getattr(later, name) or old
        is_new_an_option = new in earlier_options or not earlier_options
        if old is None and not is_new_an_option:
            new = None
        elif is_new_an_option or old not in earlier_options:
            old = new
        if new != getattr(later, name) or old != getattr(earlier, name):
            earlier, later = earlier._replace(**{name: old}), later._replace(**{name: new})
    return earlier, later


def versions(pair: Pair) -> Iterator[tuple[str, Asked, Asked]]:
    """Yield each version that both runs asked: its name, and what each run made of it."""
    earlier, later = pair.earlier, pair.later
    yield "original", earlier.original, later.original
    yield from ((kind, earlier.edits[kind], asked) for kind, asked in later.edits.items())
    if earlier.control and later.control:
        yield "control", earlier.control, later.control


def _evened(earlier: Case, later: Case, salt: str) -> tuple[Case, Case] | None:
    """Return the pair with only what both were asked, equally often, since fewer replies make gaps larger."""
    if _are_even(earlier, later):  # the usual case, in which no copy is needed
        return earlier, later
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
    return old, new


def _are_even(earlier: Case, later: Case) -> bool:
    """Return whether two cases have no control, and equally many replies to the same versions, with none absent."""
    if earlier.control or later.control or list(earlier.edits) != list(later.edits):
        return False
    olds, news = ((case.original, *case.edits.values()) for case in (earlier, later))
    return all(
        len(old.decisions) == len(new.decisions) > 0 and not (old.absent or new.absent)
        for old, new in zip(olds, news, strict=True)
    )


def _evened_version(earlier: Asked, later: Asked, salt: str) -> tuple[Asked, Asked] | None:
    """Return both with equally many replies, or None if the earlier lacks one.

    An absent reply is no decision in the later run. In the earlier, that would let a worse run pass.
    """
    later = absent_as_lost(later)
    size = min(len(earlier.decisions), len(later.decisions))
    if not size or earlier.absent:
        return None
    if len(earlier.decisions) == len(later.decisions):
        return earlier, later
    old, new = (
        each._replace(decisions=drawn_from(each.decisions, size, salt, each.version)) for each in (earlier, later)
    )
    return old, new


def absent_as_lost(asked: Asked) -> Asked:
    """Return a version in which each absent reply is one with no decision."""
    if not asked.absent:
        return asked
    return asked._replace(decisions=(*asked.decisions, *[None] * asked.absent), absent=0)


def with_versions(case: Case, changed: Callable[[Asked], Asked]) -> Case:
    """Return a case with that change made to its original, its edits and its control."""
    return case._replace(
        original=changed(case.original),
        edits={kind: changed(asked) for kind, asked in case.edits.items()},
        control=case.control and changed(case.control),
    )


def drawn_from(decisions: Iterable[str | None], size: int, *names: str) -> Sequence[str | None]:
    """Return so many of the decisions, drawn fairly and in the same way on every machine."""
    found = list(decisions)
    if len(found) > size and len(set(found)) > 1:
        found = shuffled(found, splitmix64(seed(*names)))
    return found[:size]
