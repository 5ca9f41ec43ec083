"""Exact statistics of counts (SPEC 6). An undefined result is None, never 0."""

from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Context
from fractions import Fraction
from math import comb

Counts = Sequence[int]  # valid replies for each option, in the protocol's order


def exact(number: float | str) -> Fraction:
    """A declared or published number as it is spelled: 0.1 is one tenth."""
    return Fraction(str(number))


def published(value: Fraction | None, scale: int = 1) -> float | None:
    """
    >>> published(Fraction(2, 3), 100)
    66.666667
    """
    return None if value is None else round(value * (scale * 10**6)) / 10**6


def percent(share: Fraction | None) -> float | None:
    return published(share, 100)


def gap(x: Counts, y: Counts) -> Fraction | None:
    """Half the sum of the differences between two versions' shares.

    >>> gap([3, 1], [1, 1])
    Fraction(1, 4)
    """
    size_x, size_y = sum(x), sum(y)
    if not size_x or not size_y:
        return None
    return Fraction(
        sum(abs(in_x * size_y - in_y * size_x) for in_x, in_y in zip(x, y, strict=True)), 2 * size_x * size_y
    )


def exact_floor(x: Counts, y: Counts) -> Fraction | None:
    """The mean gap over every way to pool the replies and deal them again.

    Each option's count under x is then hypergeometric, and its mean absolute deviation
    has a closed form in the chance of the first count above its mean.

    >>> exact_floor([2, 0], [0, 2])
    Fraction(1, 3)
    """
    size_x, size_y = sum(x), sum(y)
    if not size_x or not size_y:
        return None
    total = Fraction(0)
    for pooled in map(sum, zip(x, y, strict=True)):
        if 0 < pooled < size_x + size_y:
            above = pooled * size_x // (size_x + size_y) + 1
            chance = Fraction(comb(size_x, above) * comb(size_y, pooled - above), comb(size_x + size_y, pooled))
            total += above * (size_y - pooled + above) * chance
    return total / (size_x * size_y)


def entropy(counts: Counts) -> Fraction | None:
    """From 0 to 1, to 30 places. Decimal's logarithm is correctly rounded; the C library's need not be."""
    size = sum(counts)
    if not size:
        return None
    context = Context(prec=50, rounding=ROUND_HALF_EVEN)

    def ln(number: int) -> Fraction:
        return Fraction(context.ln(number))

    nats = ln(size) - sum((count * ln(count) for count in counts if count), Fraction(0)) / size
    return round(nats / ln(len(counts)), 30)


def spread(gaps: Sequence[Fraction]) -> dict[str, Fraction] | None:
    """Of gaps in ascending order. The quartiles are nearest-rank."""
    if not gaps:
        return None
    last = len(gaps) - 1
    q1, q3 = gaps[last // 4], gaps[(3 * len(gaps) - 1) // 4]
    median = (gaps[last // 2] + gaps[(last + 1) // 2]) / 2
    return {"min": gaps[0], "q1": q1, "median": median, "q3": q3, "max": gaps[-1], "iqr": q3 - q1}


def concentration(gaps: Sequence[Fraction]) -> Fraction | None:
    """Of gaps in ascending order: the two largest as a share of the sum."""
    total = sum(filter(None, gaps), Fraction(0))
    return sum(gaps[-2:]) / total if total else None
