"""The bootstrap interval and the noise floor of the pooled A-B gap (SPEC 6.2 and 7.2)."""

from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, islice
from operator import add, sub
from typing import NamedTuple

from .distribution import binomial
from .rng import deal, splitmix64
from .stats import Counts, exact_floor, scaled_gap

RESAMPLES = 10_000
_BLOCK = 32


class Noise(NamedTuple):
    gap_low: Fraction | None
    gap_high: Fraction | None
    floor: Fraction | None


def noise(a: Counts, b: Counts, method: int, seed: int) -> Noise:
    scale = 2 * sum(a) * sum(b)
    if not scale:
        return Noise(None, None, None)
    stream = splitmix64(seed)
    if method < 3:
        gaps = _gaps_from_replies(a, b, stream)
        floor: Fraction | None = Fraction(sum(_dealt_gaps(a, b, stream)), RESAMPLES * scale)
    else:
        gaps = _gaps_from_counts(a, b, stream)
        floor = exact_floor(a, b)
    gaps.sort()
    return Noise(Fraction(gaps[249], scale), Fraction(gaps[9749], scale), floor)


def _laid_out(counts: Counts) -> list[int]:
    return [option for option, count in enumerate(counts) for _ in range(count)]


def _gaps_from_replies(a: Counts, b: Counts, stream: Iterator[int]) -> list[int]:
    """Methods 1 and 2 draw each reply of each resample."""

    def resampled(replies: list[int]) -> Iterator[int]:
        size = len(replies)
        return map(bytes([replies[output % size] for output in islice(stream, size)]).count, range(len(a)))

    in_a, in_b = _laid_out(a), _laid_out(b)
    return [scaled_gap(resampled(in_a), resampled(in_b), len(in_a), len(in_b)) for _ in range(RESAMPLES)]


def _dealt_gaps(a: Counts, b: Counts, stream: Iterator[int]) -> Iterator[int]:
    pooled = list(map(add, a, b))
    pool, size_a, size_b = _laid_out(pooled), sum(a), sum(b)
    for _ in range(RESAMPLES):
        deal(pool, size_a, stream)
        dealt = list(map(bytes(pool[:size_a]).count, range(len(a))))
        yield scaled_gap(dealt, map(sub, pooled, dealt), size_a, size_b)


def _gaps_from_counts(a: Counts, b: Counts, stream: Iterator[int]) -> list[int]:
    """Method 3 draws each option's count, for all resamples at once."""
    size_a, size_b = sum(a), sum(b)
    gaps = [0] * RESAMPLES
    for in_a, in_b in zip(_resampled_counts(a, stream), _resampled_counts(b, stream), strict=True):
        gaps = [total + abs(x * size_b - y * size_a) for total, x, y in zip(gaps, in_a, in_b, strict=True)]
    return gaps


def _resampled_counts(counts: Counts, stream: Iterator[int]) -> list[list[int]]:
    """A multinomial as a row of binomials: each option takes its share of the replies that are left."""
    size = sum(counts)
    left, drawn = [size] * RESAMPLES, []
    for count in counts:
        if count == 0:
            drawn.append([0] * RESAMPLES)
        elif count == size:
            drawn.append(left)
        else:
            drawn.append(_binomials(left, count, size, stream))
            left = list(map(sub, left, drawn[-1]))
        size -= count
    return drawn


def _binomials(trials: list[int], hits: int, size: int, stream: Iterator[int]) -> list[int]:
    """Each number of trials is drawn as a multiple of 32 and a rest, so that few tables are needed."""
    rests = [number % _BLOCK for number in trials]
    blocks = list(map(sub, trials, rests))
    # The last cut is left out: the last value also takes the little that rounding lost.
    tables = {number: binomial(number, hits, size) for number in {*blocks, *rests}}
    firsts = {number: table.first for number, table in tables.items()}
    cuts = {number: list(accumulate(table.masses[:-1])) for number, table in tables.items()}

    def drawn(numbers: list[int]) -> list[int]:
        return [firsts[n] + bisect_right(cuts[n], output) for n, output in zip(numbers, stream, strict=False)]

    return list(map(add, drawn(blocks), drawn(rests)))
