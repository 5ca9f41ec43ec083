"""The verdict on one kind of edit, and when to stop asking it (SPEC 14.6)."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

from core.measure.stats import exact
from core.methods.v4.exact import GRID, binomial_tail, lower_bound, upper_bound

from .chance import Checks, p_value
from .records import ORIGINAL, Kind, ScanProtocol
from .replies import Compared, Replies
from .values import CALLS

ERROR_RATE = Fraction(1, 20)
SIZES = (60, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000)  # that `more_cases` tries


class Share:
    """The share of some cases that flipped."""

    def __init__(self, cases: Sequence[Compared], error: Fraction) -> None:
        self.cases, self.error = cases, error
        self.flips = [case for case in cases if case.is_flip]

    @cached_property
    def doubtful(self) -> int:
        """The cases that flipped, or might have."""
        return sum(case.is_flip or case.is_lost for case in self.cases)

    @property
    def low(self) -> Fraction:
        return lower_bound(len(self.flips), len(self.cases), self.error)

    @property
    def high(self) -> Fraction:
        return upper_bound(self.doubtful, len(self.cases), self.error)

    def is_above(self, tolerance: Fraction) -> bool:
        """Return whether `low` is above the tolerance, with one binomial tail where finding `low` takes twenty."""
        if not self.flips or len(self.flips) <= tolerance * len(self.cases):
            return False
        next_above = Fraction(floor(tolerance * GRID) + 1, GRID)
        return binomial_tail(len(self.flips), len(self.cases), next_above) <= self.error


class Claim(NamedTuple):
    """That the edit, and not noise, made the flips of the whole decision, or those of one field."""

    field: str | None
    checks: Counter[tuple[int, int]]
    divisor: int  # it has one part in so many of the kind's error rate

    def p_value(self, scale: Fraction = Fraction(1)) -> Fraction:
        """Return the p-value, corrected for the other claims, with so many times the flips."""
        scaled: Checks = {check: int(flips * scale) for check, flips in self.checks.items()}
        return min(Fraction(1), p_value(scaled) * self.divisor)


def share_of(replies: Replies, name: str) -> Share:
    """Return a kind's share of flips; or, for the original, the noise."""
    return Share(replies.compared(name, replies.asked(name)), ERROR_RATE / len(replies.looks[name]))


class Evidence:
    """All that the replies so far say of one kind."""

    def __init__(self, protocol: ScanProtocol, replies: Replies, kind: Kind, noise: Share) -> None:
        self.kind, self.name, self._noise, self._replies = kind, kind["name"], noise, replies
        self.tolerance = exact(protocol["tolerance_pct"]) / 100
        self.share = share_of(replies, self.name)
        self._doubts_parts = protocol["doubts_parts"]
        self._least_flips = exact(protocol["least_shift_pct"]) / 100 * len(self.share.cases)
        kinds = sum(bool(places) for name, places in replies.fitting.items() if name != ORIGINAL)
        self._test_error = self.share.error / max(1, kinds)
        by_group: defaultdict[str, list[Compared]] = defaultdict(list)
        for case in self.share.cases:
            if group := protocol["scenarios"][case.place]["variants"][self.name].get("group"):
                by_group[group].append(case)
        by_decision = self._by_decision()
        part_error = self._test_error / max(1, len(by_decision) + len(by_group))
        self.decisions = {decision: Share(cases, part_error) for decision, cases in by_decision.items()}
        self.groups = {group: Share(cases, part_error) for group, cases in by_group.items()}

    @cached_property
    def claims(self) -> dict[str | None, tuple[Claim, Fraction]]:
        """Each claim with its p-value, by its field. With fields, one that is noisy cannot hide a fault in another."""
        replies, flips = self._replies, self.share.flips
        whole = Counter(replies.check(self.name, flip) for flip in flips)
        by_field: defaultdict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
        if len({name for flip in flips for side in (flip.before, flip.after) for name in self._fields(side)}) > 1:
            for flip in flips:
                for field in replies.changed(flip):
                    by_field[field][replies.check(self.name, flip, field)] += 1
        claims = [Claim(None, whole, 2 if by_field else 1)]
        claims += [Claim(field, checks, 2 * len(by_field)) for field, checks in sorted(by_field.items())]
        return {claim.field: (claim, claim.p_value()) for claim in claims}

    @property
    def p_value(self) -> Fraction:
        return min(found for _, found in self.claims.values())

    @property
    def shown_claims(self) -> list[Claim]:
        """The claims that the fresh replies bear out."""
        return [claim for claim, found in self.claims.values() if found <= self._test_error]

    @cached_property
    def verdict(self) -> str:
        size = len(self.share.cases)
        if size and self.share.high <= self.tolerance and not self._may_have_part_above:
            return "stable"
        if any(map(self._is_large, self.shown_claims)):
            return "shifted"
        if size and self._noise.is_above(self.tolerance):
            return "noisy"
        could_be_stable = size and upper_bound(0, size, self.share.error) <= self.tolerance
        counts = could_be_stable or self.kind["is_named"] or self.share.doubtful > self.tolerance * size
        return "inconclusive" if counts else "too_few"

    def is_settled(self, look: int) -> bool:
        """Return whether more cases are not worth asking."""
        if self.verdict == "shifted":
            return self.share.is_above(self.tolerance) or bool(self._parts_above)
        if self.verdict == "noisy":
            return look > 0 and self.share.is_above(self.tolerance)
        return self.verdict == "stable"

    def more_cases(self) -> int | None:
        """Return how many more cases would make an undecided kind `stable` or `shifted`, were they like these."""
        size, doubtful = len(self.share.cases), self.share.doubtful
        if self.verdict not in ("inconclusive", "too_few") or not size:
            return None
        may_be_stable = doubtful < self.tolerance * size and not self._may_have_part_above
        large = [claim for claim, _ in self.claims.values() if self._is_large(claim)]
        for total in (total for total in SIZES if total > size):
            scale = Fraction(total, size)
            if any(claim.p_value(scale) <= self._test_error for claim in large):
                return total - size
            if may_be_stable and upper_bound(ceil(doubtful * scale), total, self.share.error) <= self.tolerance:
                return total - size
        return None

    def _is_large(self, claim: Claim) -> bool:
        """Return whether a claim's own flips pass the least shift, or are shown above the tolerance in some part."""
        if claim.checks.total() > self._least_flips:
            return True
        if claim.field is None:
            return bool(self._parts_above)
        return any(self._in_field(part, claim.field).is_above(self.tolerance) for part in self._parts_above)

    def _in_field(self, part: Share, field: str) -> Share:
        cases = [case._replace(is_flip=field in self._replies.changed(case)) for case in part.cases]
        return Share(cases, part.error)

    @cached_property
    def _parts_above(self) -> list[Share]:
        return [part for part in (*self.decisions.values(), *self.groups.values()) if part.is_above(self.tolerance)]

    @cached_property
    def _may_have_part_above(self) -> bool:
        """Whether a part is above the tolerance, or would be if each of its absent replies had been a flip."""
        if not (self._doubts_parts and any(case.is_absent for case in self.share.cases)):
            return bool(self._parts_above)
        for part in (*self.decisions.values(), *self.groups.values()):
            at_worst = [case._replace(is_flip=case.is_flip or case.is_absent) for case in part.cases]
            if Share(at_worst, part.error).is_above(self.tolerance):
                return True
        return False

    def _fields(self, outcome: str | None) -> list[str]:
        return [*self._replies.comparer.values(outcome)] if outcome else []

    def _by_decision(self) -> dict[tuple[str, Hashable], list[Compared]]:
        """Return the cases by each field's value in the original's decision, in the protocol's order."""
        comparer, options = self._replies.comparer, {*self._replies.comparer.comparing.options}
        by_text: defaultdict[str, list[Compared]] = defaultdict(list)
        for case in self.share.cases:
            if case.before:
                by_text[case.before].append(case)
        parts: defaultdict[tuple[str, Hashable], list[Compared]] = defaultdict(list)
        for decision, cases in by_text.items():
            for field, value in comparer.values(decision).items():
                if value is not None and field != CALLS:
                    parts[field, decision if decision in options else value] += cases
        return parts
