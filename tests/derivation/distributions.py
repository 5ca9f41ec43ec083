"""SPEC sections 7.1 and 13.9. A distribution is (first value, list of masses)."""

from bisect import bisect
from fractions import Fraction
from functools import cache

ONE = 2**64


def trimmed(masses):
    """From a mapping of values to masses."""
    present = [value for value, mass in masses.items() if mass]
    return min(present), [masses.get(value, 0) for value in range(min(present), max(present) + 1)]


def items(distribution):
    return enumerate(distribution[1], distribution[0])


def from_ratio(low, high, mode, u, v):
    w = {mode: ONE}
    for x in range(mode, high):
        w[x + 1] = w[x] * u(x) // v(x)
    for x in reversed(range(low, mode)):
        w[x] = w[x + 1] * v(x) // u(x)
    total = sum(w.values())
    return trimmed({x: w[x] * ONE // total for x in w})


@cache
def binomial(t, h, s):
    return from_ratio(0, t, min(t, (t + 1) * h // s), lambda x: (t - x) * h, lambda x: (x + 1) * (s - h))


def hypergeometric(marked, p, q):
    return from_ratio(
        max(0, marked - q),
        min(marked, p),
        (marked + 1) * (p + 1) // (p + q + 2),
        lambda x: (marked - x) * (p - x),
        lambda x: (x + 1) * (q - marked + x + 1),
    )


def coin(h):
    return trimmed({0: ONE // 2, h: ONE // 2})


def mapped(function, distribution):
    masses = {}
    for value, mass in items(distribution):
        masses[function(value)] = masses.get(function(value), 0) + mass
    return trimmed(masses)


def convolve(left, right):
    sums = {}
    for x, p in items(left):
        for y, q in items(right):
            sums[x + y] = sums.get(x + y, 0) + p * q
    return trimmed({value: total // ONE for value, total in sums.items()})


def tail(distributions, at):
    level = sorted(distributions) or [(0, [ONE])]
    while len(level) > 1:
        pairs = [level[i : i + 2] for i in range(0, len(level), 2)]
        level = [convolve(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
    return Fraction(sum(mass for value, mass in items(level[0]) if value >= at), ONE)


@cache
def lower_bound(hits, trials, level):
    def binomial_tail(j):
        return tail([binomial.__wrapped__(trials, j, 10**6)], hits)

    return Fraction(bisect(range(10**6 + 1), level, key=binomial_tail) - 1, 10**6) if hits else 0


def upper_bound(hits, trials, level):
    return 1 - lower_bound(trials - hits, trials, level)


def draw(distribution, stream):
    output, total = stream.output(), 0
    for value, mass in items(distribution):
        total += mass
        if total > output:
            return value
    return value
