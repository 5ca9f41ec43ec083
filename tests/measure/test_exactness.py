"""The exact tests and the exact floor, against listing every way to deal the replies."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product

from hypothesis import given
from hypothesis import strategies as st

from core.measure.permutation import direction_test, flip_test
from core.measure.resample import noise
from core.measure.stats import exact_floor, gap
from tests.measure import one_draw

K = 3
ROUNDING = Fraction(1, 10**15)


def replies(low, high, lost=False):
    return st.lists(st.integers(0, K - 1 + lost), min_size=low, max_size=high)


def cell(answers):
    return tuple(answers.count(option) for option in range(K + 1))


def groups(scenarios):
    return Counter((cell(x), cell(y), cell(witness[0] if witness else [])) for x, y, *witness in scenarios)


def deals(x, y):
    pool = x + y
    for chosen in combinations(range(len(pool)), len(x)):
        yield [pool[i] for i in chosen], [pool[i] for i in range(len(pool)) if i not in chosen]


def enumerated(scenarios, statistic):
    """The share of all deals in which the statistic's sum reaches the observed one."""
    observed = sum(statistic(x, y) for x, y in scenarios)
    sums = [sum(values) for values in product(*([statistic(*deal) for deal in deals(x, y)] for x, y in scenarios))]
    return Fraction(sum(total >= observed for total in sums), len(sums))


@given(st.lists(st.tuples(replies(1, 3), replies(1, 3)), min_size=1, max_size=3), st.integers(0, K - 1))
def test_the_direction_test_is_exact(scenarios, option):
    expected = enumerated(scenarios, lambda x, y: y.count(option))
    assert abs(direction_test(groups(scenarios), option) - expected) < ROUNDING


@given(st.lists(st.integers(2, 3).flatmap(lambda n: st.tuples(replies(n, n), replies(n, n))), min_size=1, max_size=3))
def test_the_flip_test_is_exact(scenarios):
    def difference(x, y):
        commonest = max(range(K), key=(x + y).count)
        return abs(x.count(commonest) - y.count(commonest))

    assert abs(flip_test(groups(scenarios)) - enumerated(scenarios, difference)) < ROUNDING


@given(st.lists(st.tuples(replies(1, 1), replies(1, 1), replies(1, 1)), min_size=1, max_size=8))
def test_the_sign_test_of_one_repetition_is_exact(scenarios):
    def sides_with_first(x, y, witness):
        return x != y and witness == x

    sums = [
        sum(values)
        for values in product(*((sides_with_first(x, y, w), sides_with_first(y, x, w)) for x, y, w in scenarios))
    ]
    observed = sum(sides_with_first(*scenario) for scenario in scenarios)
    assert flip_test(groups(scenarios)) == Fraction(sum(total >= observed for total in sums), len(sums))


@given(st.lists(st.tuples(replies(1, 3, lost=True), replies(1, 3, lost=True)), min_size=1, max_size=3), st.randoms())
def test_no_filling_of_lost_replies_gives_a_weaker_direction_finding(scenarios, rng):
    filled = [[[rng.randrange(K) if answer == K else answer for answer in side] for side in pair] for pair in scenarios]
    assert direction_test(groups(scenarios), 0) >= direction_test(groups(filled), 0) - ROUNDING


@given(replies(1, 6), replies(1, 6))
def test_the_floor_is_the_mean_gap_of_all_deals(x, y):
    gaps = [gap(cell(first), cell(second)) for first, second in deals(x, y)]
    assert exact_floor(cell(x), cell(y)) == sum(gaps) / len(gaps)


def test_drawing_in_lanes_equals_drawing_one_at_a_time():
    assert tuple(noise([5, 0, 3], [1, 4, 2], 2, 2**64 - 5)) == one_draw.noise([5, 0, 3], [1, 4, 2], 2**64 - 5)


def test_drawing_counts_estimates_the_same_interval_and_floor_as_drawing_replies():
    by_replies, by_counts = (noise([40, 15, 5], [20, 25, 15], method, 7) for method in (2, 3))
    assert max(abs(first - second) for first, second in zip(by_replies, by_counts, strict=True)) <= Fraction(1, 60)
