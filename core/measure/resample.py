"""The bootstrap interval and the noise floor of the pooled A-B gap (SPEC 6.2 and 7.2)."""

from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, islice
from operator import add, sub
from typing import NamedTuple

from .distribution import binomial
from .rng import deal, splitmix64
from .stats import Counts, exact_floor

RESAMPLES = 10_000
_BLOCK = 32

# For each option, its count in each of the resamples.
Columns = list[list[int]]


class Noise(NamedTuple):
    gap_low: Fraction | None
    gap_high: Fraction | None
    floor: Fraction | None


def noise(a: Counts, b: Counts, method: int, seed: int) -> Noise:
    size_a, size_b = sum(a), sum(b)
    scale = 2 * size_a * size_b
    if not scale:
        return Noise(None, None, None)

    def scaled_gaps(of_a: Columns, of_b: Columns) -> list[int]:
        gaps = [0] * RESAMPLES
        for in_a, in_b in zip(of_a, of_b, strict=True):
            gaps = [total + abs(x * size_b - y * size_a) for total, x, y in zip(gaps, in_a, in_b, strict=True)]
        return gaps

    stream = splitmix64(seed)
    if method < 3:
        gaps = scaled_gaps(*_resampled_replies(a, b, stream))
        floor: Fraction | None = Fraction(sum(scaled_gaps(*_dealt_replies(a, b, stream))), RESAMPLES * scale)
    else:
        gaps = scaled_gaps(_resampled_counts(a, stream), _resampled_counts(b, stream))
        floor = exact_floor(a, b)
    gaps.sort()
    return Noise(Fraction(gaps[249], scale), Fraction(gaps[9749], scale), floor)


def _laid_out(counts: Counts) -> list[int]:
    return [option for option, count in enumerate(counts) for _ in range(count)]


def _resampled_replies(a: Counts, b: Counts, stream: Iterator[int]) -> tuple[Columns, Columns]:
    """Methods 1 and 2 draw each reply of each resample."""
    in_turn = [(_laid_out(counts), sum(counts)) for counts in (a, b)] * RESAMPLES
    drawn = (bytes([replies[output % size] for output in islice(stream, size)]) for replies, size in in_turn)
    columns = _counted(drawn, len(a))
    return [column[::2] for column in columns], [column[1::2] for column in columns]


def _dealt_replies(a: Counts, b: Counts, stream: Iterator[int]) -> tuple[Columns, Columns]:
    pooled = list(map(add, a, b))
    pool, size_a = _laid_out(pooled), sum(a)
    to_a = _counted((bytes(deal(pool, size_a, stream)) for _ in range(RESAMPLES)), len(a))
    return to_a, [[total - count for count in column] for total, column in zip(pooled, to_a, strict=True)]


def _counted(samples: Iterator[bytes], k: int) -> Columns:
    options = range(k)
    counts = [sample.count(option) for sample in samples for option in options]
    return [counts[option::k] for option in options]


def _resampled_counts(counts: Counts, stream: Iterator[int]) -> Columns:
    """Method 3 draws counts: each option in turn takes a binomial share of the replies that are left."""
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
