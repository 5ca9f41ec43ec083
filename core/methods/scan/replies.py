"""What a scan has asked and got back, and what that shows of each case (SPEC 14.3)."""

from collections.abc import Iterable
from typing import NamedTuple

from .outcomes import UNKNOWN, Scale
from .records import ORIGINAL, ScanProtocol


class Compared(NamedTuple):
    """The first reply to a case's original, beside one other reply."""

    place: int  # of the case in the protocol
    before: int
    after: int
    is_flip: bool

    @property
    def is_lost(self) -> bool:
        """Whether either side has no decision."""
        return self.before < 0 or self.after < 0

    @property
    def is_absent(self) -> bool:
        return UNKNOWN in (self.before, self.after)


class Replies:
    """The outcome of each trial. The original goes by its own name, beside the kinds."""

    def __init__(self, protocol: ScanProtocol) -> None:
        cases, kinds = protocol["scenarios"], [kind["name"] for kind in protocol["kinds"]]
        self.scale = Scale(protocol["options"], protocol["within"])
        self.fitting = {ORIGINAL: [*range(len(cases))]}
        self.fitting |= {kind: [place for place, case in enumerate(cases) if kind in case["edits"]] for kind in kinds}
        self.looks = {
            name: sorted({min(len(places), look) for look in protocol["looks"]})
            for name, places in self.fitting.items()
        }
        self.reached = dict.fromkeys(self.fitting, protocol["looks"][0])  # the most cases of each, so far
        self.outcomes = {name: [[UNKNOWN] * len(cases) for _ in range(3)] for name in self.fitting}  # by rep and place

    def asked(self, name: str) -> list[int]:
        """Return the places of a kind's cases so far; or, for the original, of the sample."""
        return self.fitting[name][: self.reached[name]]

    def compared(self, name: str, places: Iterable[int]) -> list[Compared]:
        """Return those cases with their first reply under a kind; or, for the original, with their second reply."""
        before, after, differs = self.outcomes[ORIGINAL][0], self.outcomes[name][name == ORIGINAL], self.scale.differs
        return [Compared(place, before[place], after[place], differs(before[place], after[place])) for place in places]

    def is_flip(self, kind: str, place: int) -> bool:
        return self.scale.differs(self.outcomes[ORIGINAL][0][place], self.outcomes[kind][0][place])

    def check(self, kind: str, flip: Compared) -> tuple[int, int]:
        """Return how many fresh replies to the original, and to the variant, gave the new outcome.

        One that is absent is counted in whichever way weakens the finding.
        """
        sides_with = self.scale.sides_with
        original, variant = self._fresh(ORIGINAL, flip), self._fresh(kind, flip)
        return (
            sum(outcome == UNKNOWN or sides_with(outcome, flip.after, flip.before) for outcome in original),
            sum(sides_with(outcome, flip.after, flip.before) for outcome in variant),
        )

    def is_confirmed(self, kind: str, case: Compared) -> bool:
        """Return whether a case flipped, and all three replies on each side agree."""
        sides_with = self.scale.sides_with
        return (
            case.is_flip
            and all(sides_with(outcome, case.before, case.after) for outcome in self._fresh(ORIGINAL, case))
            and all(sides_with(outcome, case.after, case.before) for outcome in self._fresh(kind, case))
        )

    def _fresh(self, name: str, flip: Compared) -> tuple[int, int]:
        _, second, third = self.outcomes[name]
        return second[flip.place], third[flip.place]
