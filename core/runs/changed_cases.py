"""The cases whose commonest decision differs between two runs."""

from collections.abc import Callable, Iterable
from functools import cache
from statistics import multimode
from typing import NamedTuple

from core.measure.stats import exact
from core.runs.pairing import Pair, versions

Differs = Callable[[str | None, str | None], bool]


class ChangedCase(NamedTuple):
    pair: Pair
    kinds: list[str]  # the versions whose commonest decision changed
    effect: str  # right to wrong, wrong to right, or changed


def changed_cases(pairs: Iterable[Pair], differs: Differs) -> list[ChangedCase]:
    """Return the cases that changed, those that went from right to wrong first."""
    return sorted(filter(None, (_changed_case(pair, differs) for pair in pairs)), key=_importance)


def _changed_case(pair: Pair, differs: Differs) -> ChangedCase | None:
    """Return the case if, in some version, no commonest decision of one run is a commonest one of the other."""
    kinds, effects = [], set()
    for kind, earlier, later in versions(pair):
        if earlier.decisions == later.decisions or earlier.text != later.text:  # another seed draws other edits
            continue
        before, after = set(multimode(earlier.decisions)), set(multimode(later.decisions))
        if all(differs(old, new) for old in before for new in after):
            kinds.append(kind)
            is_control = kind == "control" and kind not in pair.later.edits  # a user's own edit may have that name
            old, new = (case.control_answer if is_control else case.label for case in pair[:2])
            if new is not None and (old in before) != (new in after):
                effects.add("right to wrong" if old in before else "wrong to right")
    return ChangedCase(pair, kinds, min(effects, default="changed")) if kinds else None


def _importance(case: ChangedCase) -> tuple[bool, bool]:
    return case.effect != "right to wrong", case.kinds[0] != "original"


def differing_by_more_than(within: float) -> Differs:
    """Return the test of whether two decisions differ. Unless `within` is 0, the options are numbers."""

    @cache
    def differs(one: str | None, other: str | None) -> bool:
        if not within or one is None or other is None:
            return one != other
        return abs(exact(one) - exact(other)) > exact(within)

    return differs
