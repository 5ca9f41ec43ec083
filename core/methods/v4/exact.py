"""The binomial tail and its confidence bounds, in integers, so that every platform agrees (SPEC 13.9)."""

from bisect import bisect_left
from fractions import Fraction
from functools import lru_cache

from core.measure.distribution import binomial, upper_tail

GRID = 10**6  # a bound is a whole number of millionths, rounded outwards


def binomial_tail(hits: int, trials: int, chance: Fraction) -> Fraction:
    """Return the chance of at least so many hits, in the fixed-point arithmetic of SPEC 7.1.

    >>> float(binomial_tail(3, 3, Fraction(1, 2)))
    0.125
    """
    if hits <= 0:
        return Fraction(1)
    return upper_tail([binomial(trials, chance.numerator, chance.denominator)], hits)


@lru_cache(maxsize=4096)
def lower_bound(hits: int, trials: int, alpha: Fraction) -> Fraction:
    """Return the one-sided Clopper-Pearson bound that a share lies below with a chance of at most alpha."""
    if not hits:
        return Fraction(0)
    plausible = bisect_left(range(GRID), True, key=lambda at: binomial_tail(hits, trials, Fraction(at, GRID)) > alpha)
    return Fraction(plausible - 1, GRID)


def upper_bound(hits: int, trials: int, alpha: Fraction) -> Fraction:
    """Return the bound on the other side. It is 1 without any trial.

    >>> float(upper_bound(0, 29, Fraction(1, 20)))
    0.098145
    """
    return 1 - lower_bound(trials - hits, trials, alpha)
