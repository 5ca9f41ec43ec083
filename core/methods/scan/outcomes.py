"""The outcomes of a scan's trials, and when two of them differ (SPEC 14.3)."""

import re
from collections.abc import Sequence
from fractions import Fraction

from core.measure.stats import exact

# An outcome is the index of an option, or one of these.
NO_DECISION, UNKNOWN = -1, -2
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(?:\.[0-9]{1,30})?")


def numbers_of(options: Sequence[str]) -> list[Fraction] | None:
    """Return the options' values, if all are numbers.

    >>> numbers_of(["-1", "0.5"]), numbers_of(["1", "n/a"])
    ([Fraction(-1, 1), Fraction(1, 2)], None)
    """
    return [*map(Fraction, options)] if all(map(_NUMBER.fullmatch, options)) else None


class Scale:
    """Compares outcomes. A move of `within` or less between two numbers is no change.

    >>> scale = Scale(["1", "2", "3"], within=1)
    >>> scale.differs(0, 1), scale.differs(0, 2), scale.differs(0, NO_DECISION), scale.differs(0, UNKNOWN)
    (False, True, True, False)
    """

    def __init__(self, options: Sequence[str], within: float = 0) -> None:
        self.values = numbers_of(options)
        self._near = {(outcome, outcome) for outcome in range(NO_DECISION, len(options))}
        if within and self.values:
            most, numbered = exact(within), list(enumerate(self.values))
            self._near |= {(one, other) for one, x in numbered for other, y in numbered if abs(x - y) <= most}

    def differs(self, one: int, other: int) -> bool:
        """Return whether two outcomes are known to differ."""
        return (one, other) not in self._near and UNKNOWN not in (one, other)

    def sides_with(self, outcome: int, this: int, that: int) -> bool:
        """Return whether an outcome is known to be the same as `this`, and not the same as `that`."""
        return (outcome, this) in self._near and (outcome, that) not in self._near
