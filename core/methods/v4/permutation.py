"""The exact tests: of any shift, and of the scenarios of each decision (SPEC 13.5 and 13.6)."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from core.measure.distribution import Distribution, hypergeometric, mapped
from core.measure.permutation import Term, _test, flip_test

from .cells import Share, Triples, absent_in, contested, dense, shares


class Moved(NamedTuple):
    """A decision whose scenarios are shown to move."""

    option: int
    scenarios: int  # in which an original got it
    share: Fraction  # of the originals' replies with it, those that rewording took away
    p_value: Fraction


def p_value(grouped: Triples, k: int) -> Fraction:
    """Return the p-value of no shift. No decision is an answer, and absent trials are filled in against a shift."""
    answers, absent = contested(grouped, k), absent_in(grouped, k)
    if len(answers) < 2:
        return Fraction(1)
    direction = min(map(_direction_test, shares(grouped, k, answers)))
    return min(Fraction(1), 2 * min(k + 1, len(answers) + absent) * direction, 2 * flip_test(dense(grouped, k + 1)))


def moved_decisions(grouped: Triples, k: int, tolerance: Fraction, alpha: Fraction) -> Iterator[Moved]:
    """Yield each option that loses more than the tolerance, even if every absent trial tells against it."""
    options, absent = [answer for answer in contested(grouped, k) if answer < k], absent_in(grouped, k)
    for option, found in zip(options, shares(grouped, k, options), strict=True):
        filled = [(each._replace(y=each.y + each.absent_y), scenarios) for each, scenarios in found.items()]
        if (p := min(k, len(options) + absent) * _leaving_test(filled, tolerance)) <= alpha:
            given = [(each, scenarios) for each, scenarios in filled if each.x]
            left = sum(max(0, each.x - each.y) * scenarios for each, scenarios in given)
            replies = sum(each.x * scenarios for each, scenarios in given)
            yield Moved(option, sum(scenarios for _, scenarios in given), Fraction(left, replies), p)


def could_hide_a_move(grouped: Triples, k: int, tolerance: Fraction, alpha: Fraction) -> bool:
    """Return whether some option would be shown to move, had every absent trial told for it."""
    for found in shares(grouped, k, range(k) if absent_in(grouped, k) else ()):
        filled = [
            (each._replace(x=each.x + each.absent_x, is_witnessed=each.is_witnessed or each.is_witness_absent), times)
            for each, times in found.items()
        ]
        if _leaving_test(filled, tolerance) <= alpha:
            return True
    return False


def _direction_test(found: Counter[Share]) -> Fraction:
    """Is the answer given more often under y than under x?"""
    terms: list[tuple[Term, int]] = []
    above_mean = Fraction(0)
    for each, scenarios in found.items():
        marked = each.x + each.absent_x + each.y
        terms.append(((each.y, hypergeometric(marked, each.size_y, each.size_x)), scenarios))
        above_mean += scenarios * (each.y - Fraction(marked * each.size_y, each.size_x + each.size_y))
    return _test(terms) if above_mean > 0 else Fraction(1)


def _leaving_test(found: list[tuple[Share, int]], tolerance: Fraction) -> Fraction:
    """Test all scenarios, and those that the witness also gives the option: with one reply each, only they tell
    an option that changed places with another from noise.
    """
    witnessed = [(each, scenarios) for each, scenarios in found if each.is_witnessed]
    return 2 * min(_beyond(found, tolerance), _beyond(witnessed, tolerance))


def _beyond(found: list[tuple[Share, int]], tolerance: Fraction) -> Fraction:
    """Return the chance that so many replies leave an option by luck, after the tolerated share of them is excused."""
    # With one reply each, a moved reply also raises the mean of the deals, by a half.
    excused = tolerance * sum(each.x * times * (1 if each.size_x == 1 else 2) for each, times in found) // 2
    terms = [
        ((max(0, each.x - each.y), _leaving(each.x + each.y, each.size_x, each.size_y)), scenarios)
        for each, scenarios in found
    ]
    if sum(value * scenarios for (value, _), scenarios in terms) <= excused:
        return Fraction(1)
    return _test([*terms, ((0, Distribution(excused, (1,))), 1)])  # a single value is only subtracted


@lru_cache(maxsize=4096)
def _leaving(marked: int, size_x: int, size_y: int) -> Distribution:
    return mapped(hypergeometric(marked, size_x, size_y), lambda to_x: max(0, 2 * to_x - marked))
