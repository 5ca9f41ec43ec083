"""Distributions of counts, in integers scaled by 2**64, so that every platform agrees (SPEC 7.1)."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

ONE = 2**64
_LANE_BYTES = 17  # room for a sum of products of up to ONE * ONE


class Distribution(NamedTuple):
    first: int  # the smallest value
    masses: tuple[int, ...]  # the chance of that value and of each next one, times ONE, rounded down


def binomial(trials: int, hits: int, size: int) -> Distribution:
    """Successes in so many trials, each with the chance hits / size."""
    mode = min(trials, (trials + 1) * hits // size)
    return _around(mode, lambda x: ((trials - x) * hits, (x + 1) * (size - hits)), 0, trials)


@lru_cache(maxsize=4096)
def hypergeometric(marked: int, size_x: int, size_y: int) -> Distribution:
    """How many of the marked replies fall to x, when all are dealt at random to x and y."""
    mode = (marked + 1) * (size_x + 1) // (size_x + size_y + 2)
    return _around(
        mode,
        lambda x: ((marked - x) * (size_x - x), (x + 1) * (size_y - marked + x + 1)),
        max(0, marked - size_y),
        min(marked, size_x),
    )


def coin(heads: int) -> Distribution:
    """0 or the given positive value, with equal chances."""
    return Distribution(0, (ONE // 2, *[0] * (heads - 1), ONE // 2))


def mapped(distribution: Distribution, function: Callable[[int], int]) -> Distribution:
    """The distribution of a function of the value. The function must not be negative."""
    values = [function(distribution.first + place) for place in range(len(distribution.masses))]
    masses = [0] * (max(values) + 1)
    for value, mass in zip(values, distribution.masses, strict=True):
        masses[value] += mass
    return _trimmed(0, masses)


def upper_tail(terms: Iterable[Distribution], observed: int) -> Fraction:
    """The chance that a sum of independent terms reaches the observed value.

    Sorting makes the rounding independent of the order of the scenarios, and puts equal pairs together.
    """
    convolve = cache(_convolve)
    level = sorted(terms) or [Distribution(0, (ONE,))]
    while len(level) > 1:
        level = [*map(convolve, level[::2], level[1::2]), *level[len(level) // 2 * 2 :]]
    first, masses = level[0]
    return Fraction(sum(masses[max(0, observed - first) :]), ONE)


def _around(mode: int, ratio: Callable[[int], tuple[int, int]], low: int, high: int) -> Distribution:
    """Walk outwards from the mode while any weight is left. ratio(x) is P(x + 1) / P(x)."""
    below, above = [ONE], [ONE]
    while below[-1] and (x := mode - len(below)) >= low:
        numerator, denominator = ratio(x)
        below.append(below[-1] * denominator // numerator)
    while above[-1] and (x := mode + len(above) - 1) < high:
        numerator, denominator = ratio(x)
        above.append(above[-1] * numerator // denominator)
    weights = below[:0:-1] + above
    total = sum(weights)
    return _trimmed(mode - len(below) + 1, [weight * ONE // total for weight in weights])


def _convolve(x: Distribution, y: Distribution) -> Distribution:
    """Multiplying two integers that hold the masses in lanes sums the products for each value."""
    size = (len(x.masses) + len(y.masses) - 1) * _LANE_BYTES
    lanes = (_packed(x.masses) * _packed(y.masses)).to_bytes(size, "little")
    masses = [int.from_bytes(lanes[at : at + _LANE_BYTES], "little") // ONE for at in range(0, size, _LANE_BYTES)]
    return _trimmed(x.first + y.first, masses)


def _packed(masses: Sequence[int]) -> int:
    return int.from_bytes(b"".join([mass.to_bytes(_LANE_BYTES, "little") for mass in masses]), "little")


def _trimmed(first: int, masses: list[int]) -> Distribution:
    held = [place for place, mass in enumerate(masses) if mass]
    return Distribution(first + held[0], tuple(masses[held[0] : held[-1] + 1]))
