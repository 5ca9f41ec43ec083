"""The cases whose commonest decision differs between two runs."""

from collections.abc import Iterable, Sequence
from statistics import multimode
from typing import NamedTuple

from core.methods.scan.decisions import Comparer
from core.methods.seam import Asked
from core.runs.aspects import Aspect, parts_of
from core.runs.pairing import Pair, Side, versions

WENT_WRONG, MENDED, MOVED = "right to wrong", "wrong to right", "changed"
_EFFECTS = (WENT_WRONG, MENDED, MOVED)  # the gravest first


class ChangedVersion(NamedTuple):
    kind: str  # original, control, or the kind of edit
    earlier: Asked
    later: Asked
    fields: list[str]  # those that changed; none for a plain decision
    effect: str


class ChangedCase(NamedTuple):
    pair: Pair
    versions: list[ChangedVersion]  # the first speaks for the case
    comparer: Comparer

    @property
    def kinds(self) -> list[str]:
        return [version.kind for version in self.versions]

    @property
    def effect(self) -> str:
        return self.versions[0].effect


def changed_cases(pairs: Iterable[Pair], aspects: Sequence[Aspect], sides: tuple[Side, Side]) -> list[ChangedCase]:
    """Return the cases that changed, those that went from right to wrong first."""
    cases = (ChangedCase(pair, _changed_versions(pair, aspects, sides), aspects[0].comparer) for pair in pairs)
    changed = [case for case in cases if case.versions]
    return sorted(changed, key=lambda case: (case.effect != WENT_WRONG, case.kinds[0] != "original"))


def commonest(asked: Asked, aspect: Aspect) -> list[str | None]:
    """Return a decision for each of the aspect's commonest values."""
    if len(set(asked.decisions)) == 1:
        return [asked.decisions[0]]
    values = [aspect.value(decision) for decision in asked.decisions]
    return [asked.decisions[values.index(value)] for value in multimode(values)]


def disagree(one: Asked, other: Asked, aspect: Aspect) -> bool:
    """Return whether no commonest decision of one is a commonest one of the other."""
    if one.decisions == other.decisions:
        return False
    return all(aspect.differs(old, new) for old in commonest(one, aspect) for new in commonest(other, aspect))


def is_mostly_right(asked: Asked, answer: str | None, aspect: Aspect) -> bool:
    return any(aspect.is_right(decision, answer) for decision in commonest(asked, aspect))


def _changed_versions(pair: Pair, aspects: Sequence[Aspect], sides: tuple[Side, Side]) -> list[ChangedVersion]:
    found = []
    for kind, earlier, later in versions(pair):
        if not (moved := [aspect for aspect in parts_of(aspects) if disagree(earlier, later, aspect)]):
            continue
        old, new = sides[0].with_text(pair.earlier.id, earlier), sides[1].with_text(pair.later.id, later)
        if old.text == new.text:  # another seed draws other edits
            effect = min((_effect(pair, earlier, later, aspect) for aspect in moved), key=_EFFECTS.index)
            found.append(ChangedVersion(kind, old, new, [each.field for each in moved if each.field], effect))
    # Accuracy is that of the original, so a labelled one speaks for its case whatever became of the edits.
    is_labelled = pair.label is not None
    return sorted(found, key=lambda each: (not (is_labelled and each.kind == "original"), _EFFECTS.index(each.effect)))


def _effect(pair: Pair, earlier: Asked, later: Asked, aspect: Aspect) -> str:
    is_control = later is pair.later.control  # by identity, since a user's own edit may have that name
    old, new = (case.control_answer if is_control else case.label for case in (pair.earlier, pair.later))
    was_right, is_right = is_mostly_right(earlier, old, aspect), is_mostly_right(later, new, aspect)
    if was_right == is_right:
        return MOVED
    return WENT_WRONG if was_right else MENDED
