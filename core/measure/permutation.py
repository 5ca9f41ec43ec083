"""Exact tests that two versions are answered alike within every scenario (SPEC 7.4).

Each fills lost replies in against the finding, so that losing replies cannot make a shift.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

from .distribution import Distribution, coin, hypergeometric, mapped, upper_tail
from .schema import Cell

# The number of scenarios with each set of cells: the two versions under test, and a third as witness.
Groups = Counter[tuple[Cell, Cell, Cell]]
# What one scenario adds to a statistic: the observed value, and its distribution if wording is of no account.
Term = tuple[int, Distribution]


def p_value(groups: Groups) -> Fraction:
    """Half the error rate goes to a common direction, shared among the options; half to flips either way."""
    k = len(next(iter(groups))[0]) - 1
    direction = min(direction_test(groups, option) for option in range(k))
    return min(Fraction(1), 2 * k * direction, 2 * flip_test(groups))


def direction_test(groups: Groups, option: int) -> Fraction:
    """Is the option chosen more often under y than under x?"""
    return _test(
        ((y[option], hypergeometric(x[option] + x[-1] + y[option], sum(y), sum(x))), scenarios)
        for (x, y, _), scenarios in groups.items()
    )


def flip_test(groups: Groups) -> Fraction:
    """Do x and y differ within scenarios, in whichever direction?"""
    return _test(
        (term, scenarios)
        for (x, y, witness), scenarios in groups.items()
        for term in (_witnessed(x, y, witness) if sum(x) == sum(y) == 1 else [_difference(x, y)])
    )


def _test(terms: Iterable[tuple[Term, int]]) -> Fraction:
    observed, distributions = 0, []
    for (value, distribution), scenarios in terms:
        if len(distribution.masses) == 1:
            observed += (value - distribution.first) * scenarios
        else:
            observed += value * scenarios
            distributions += [distribution] * scenarios
    return upper_tail(distributions, observed)


@lru_cache(maxsize=4096)
def _difference(x: Cell, y: Cell) -> Term:
    """The difference in the scenario's commonest option."""
    size_x, size_y = sum(x), sum(y)
    option = max(range(len(x) - 1), key=lambda option: x[option] + y[option])

    def distance(in_x: int, in_y: int) -> int:
        return 2 * abs(in_x * size_y - in_y * size_x) // (size_x + size_y)

    def nearest_y(in_x: int) -> int:
        return min(max((2 * in_x * size_y + size_x) // (2 * size_x), y[option]), y[option] + y[-1])

    # Of the fillings that bring x and y closest, take the most evenly split: it is the least surprising.
    in_x, in_y = min(
        ((in_x, nearest_y(in_x)) for in_x in range(x[option], x[option] + x[-1] + 1)),
        key=lambda filled: (distance(*filled), abs(2 * sum(filled) - size_x - size_y)),
    )
    marked = in_x + in_y
    dealt = hypergeometric(marked, size_x, size_y)
    return distance(in_x, in_y), mapped(dealt, lambda to_x: distance(to_x, marked - to_x))


def _witnessed(x: Cell, y: Cell, witness: Cell) -> Iterator[Term]:
    """With one reply each, any deal looks alike. Where x and y differ, ask which the witness sides with."""
    could_be_x, could_be_y = ([option for option in range(len(x) - 1) if cell[option] or cell[-1]] for cell in (x, y))
    leans = [witness[i] - witness[j] - witness[-1] if i != j else 0 for i in could_be_x for j in could_be_y]
    if lean := min(leans):
        yield int(lean > 0), coin(1)
