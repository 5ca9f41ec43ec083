"""The verdict on one kind of edit, and when to stop asking it (SPEC 14.5)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import ceil

from core.measure.stats import exact
from core.methods.v4.exact import lower_bound, upper_bound

from .chance import p_value
from .records import ORIGINAL, Kind, ScanProtocol
from .replies import Compared, Replies

ERROR_RATE = Fraction(1, 20)
SIZES = (60, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000)  # that `more_cases` tries


class Share:
    """The share of some cases that flipped."""

    def __init__(self, cases: Sequence[Compared], error: Fraction) -> None:
        self.cases, self.error = cases, error
        self.flips = [case for case in cases if case.is_flip]
        self.doubtful = sum(case.is_flip or case.is_lost for case in cases)

    @property
    def low(self) -> Fraction:
        return lower_bound(len(self.flips), len(self.cases), self.error)

    @property
    def high(self) -> Fraction:
        return upper_bound(self.doubtful, len(self.cases), self.error)

    def is_above(self, tolerance: Fraction) -> bool:
        return len(self.flips) > tolerance * len(self.cases) and self.low > tolerance


def share_of(replies: Replies, name: str) -> Share:
    """Return a kind's share of flips; or, for the original, the noise."""
    return Share(replies.compared(name, replies.asked(name)), ERROR_RATE / len(replies.looks[name]))


class Evidence:
    """All that the replies so far say of one kind."""

    def __init__(self, protocol: ScanProtocol, replies: Replies, kind: Kind, noise: Share) -> None:
        self.kind, self.name, self._noise = kind, kind["name"], noise
        self.tolerance = exact(protocol["tolerance_pct"]) / 100
        self.share = share_of(replies, self.name)
        self.checks = Counter(replies.check(self.name, flip) for flip in self.share.flips)
        kinds = sum(bool(places) for name, places in replies.fitting.items() if name != ORIGINAL)
        self._test_error = self.share.error / max(1, kinds)
        by_decision: defaultdict[int, list[Compared]] = defaultdict(list)
        by_group: defaultdict[str, list[Compared]] = defaultdict(list)
        for case in self.share.cases:
            if case.before >= 0:
                by_decision[case.before].append(case)
            if kind["role"] == "names":
                by_group[protocol["scenarios"][case.place]["group"]].append(case)
        part_error = self._test_error / max(1, len(by_decision) + len(by_group))
        self.decisions = {decision: Share(cases, part_error) for decision, cases in by_decision.items()}
        self.groups = {group: Share(cases, part_error) for group, cases in by_group.items()}

    @cached_property
    def p_value(self) -> Fraction:
        return p_value(self.checks)

    @cached_property
    def verdict(self) -> str:
        size = len(self.share.cases)
        if size and self.share.high <= self.tolerance and not self._has_part_above:
            return "stable"
        if self.p_value <= self._test_error:
            return "shifted"
        if size and self._noise.is_above(self.tolerance):
            return "noisy"
        could_be_stable = size and upper_bound(0, size, self.share.error) <= self.tolerance
        counts = could_be_stable or self.kind["is_named"] or self.share.doubtful > self.tolerance * size
        return "inconclusive" if counts else "too_few"

    def is_settled(self, look: int) -> bool:
        """Return whether more cases are not worth asking."""
        if self.verdict == "shifted":
            return self.share.is_above(self.tolerance) or self._has_part_above
        if self.verdict == "noisy":
            return look > 0 and self.share.is_above(self.tolerance)
        return self.verdict == "stable"

    def more_cases(self) -> int | None:
        """Return how many more cases would make an undecided kind `stable` or `shifted`, were they like these."""
        size, doubtful = len(self.share.cases), self.share.doubtful
        if self.verdict not in ("inconclusive", "too_few") or not size:
            return None
        may_be_stable = doubtful < self.tolerance * size and not self._has_part_above
        for total in (total for total in SIZES if total > size):
            scale = Fraction(total, size)
            if p_value({check: int(flips * scale) for check, flips in self.checks.items()}) <= self._test_error:
                return total - size
            if may_be_stable and upper_bound(ceil(doubtful * scale), total, self.share.error) <= self.tolerance:
                return total - size
        return None

    @cached_property
    def _has_part_above(self) -> bool:
        return any(part.is_above(self.tolerance) for part in (*self.decisions.values(), *self.groups.values()))
