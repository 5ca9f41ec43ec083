"""How far two versions differ scenario by scenario, and how far they might (SPEC 7.3)."""

from collections import Counter
from collections.abc import Callable, Hashable
from fractions import Fraction
from math import isqrt
from typing import TypeVar

from .permutation import Groups
from .schema import Cell
from .stats import exact_floor, gap

Key = TypeVar("Key", bound=Hashable)


def mean(groups: Counter[Key], value: Callable[[Key], Fraction | None]) -> Fraction | None:
    """The mean over the scenarios for which the value is defined."""
    defined = [(found, scenarios) for key, scenarios in groups.items() if (found := value(key)) is not None]
    if not defined:
        return None
    return sum((found * scenarios for found, scenarios in defined), Fraction(0)) / sum(count for _, count in defined)


def shift(groups: Groups) -> Fraction | None:
    return mean(groups, lambda cells: gap(cells[0][:-1], cells[1][:-1]))


def shift_floor(groups: Groups) -> Fraction | None:
    return mean(groups, lambda cells: exact_floor(cells[0][:-1], cells[1][:-1]))


def shift_high(groups: Groups, error_share: Fraction) -> Fraction:
    """The larger root U of n(U - S)^2 = c(U + W), capped at 1.

    S is the shift with lost replies counted as moved, W the model's own variance, and n the
    trials a version. c is 3 at the full 5%, and grows by 2 each time that rate is cut to a third.
    """
    c = 3
    while error_share < 1:
        c, error_share = c + 2, error_share * 3
    moved = variance = reciprocal_reps = Fraction(0)
    for (x, y, _), scenarios in groups.items():
        size_x, size_y = sum(x), sum(y)
        kept = sum(min(in_x * size_y, in_y * size_x) for in_x, in_y in zip(x[:-1], y[:-1], strict=True))
        moved += scenarios * (1 - Fraction(kept, size_x * size_y))
        variance += scenarios * (_variance(x) + _variance(y))
        reciprocal_reps += Fraction(scenarios, min(size_x, size_y))
    items = groups.total()
    s, w, half_step = moved / items, variance / items, c * reciprocal_reps / (2 * items**2)
    return min(Fraction(1), s + half_step + _root(half_step**2 + 2 * half_step * (s + w)))


def _variance(cell: Cell) -> Fraction:
    valid = sum(cell[:-1])
    return (1 - Fraction(sum(count * count for count in cell[:-1]), valid * valid)) / 2 if valid else Fraction(0)


def _root(square: Fraction) -> Fraction:
    """Exact where the root is a fraction, and otherwise good to 30 places."""
    return Fraction(isqrt(square.numerator * square.denominator * 10**60), square.denominator * 10**30)
