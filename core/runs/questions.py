"""A question of the gate, its exact test on cases, and how the questions share one error rate (guide/method.md)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from core.measure.distribution import coin, upper_tail
from core.measure.stats import percent, published
from core.methods.v4.exact import lower_bound, upper_bound

ERROR_RATE = Fraction(1, 20)
ACCURACY, NO_DECISION, FRAGILITY, CHANGED = "accuracy", "no decision", "fragility", "changed"
LABEL, VANISHED = "label", "vanished"  # these speak of one label, or of one decision
RELABELLED = "relabelled"  # the name of the accuracy on the cases whose label changed
_WEIGHTS = {ACCURACY: 4, NO_DECISION: 1, FRAGILITY: 4, CHANGED: 2, LABEL: 1, VANISHED: 1}
_STEPS = 12  # differences are rounded up to twelfths, which keeps the test exact and quick

Score = tuple[int, int]  # so many of so many
Scores = Counter[tuple[Score, Score]]  # cases, by their earlier and later score


class Question(NamedTuple):
    topic: str
    name: str  # the kind of edit, the label or the decision; for accuracy, `labels`, `relabelled` or `control`
    cases: int
    before_pct: float | None  # for CHANGED, how often noise alone looks like a change
    after_pct: float | None
    p_value: float | None = None  # one-sided, in the direction of the difference
    trend: str = "same"  # worse, better or same
    missable_pct: float | None = None  # the worsening, in points, that the cases rule out at 95% confidence
    field: str = ""  # of a decision that has several; empty for the whole decision
    net_pct: tuple[float | None, float | None] | None = None  # for fragility, the figures net of noise

    @property
    def key(self) -> tuple[str, str, str]:
        return self.topic, self.name, self.field

    @property
    def tested_pct(self) -> tuple[float | None, float | None]:
        """The earlier and the later figure that the trend rests on."""
        return self.net_pct or (self.before_pct, self.after_pct)


class Tested(NamedTuple):
    question: Question
    direction: str  # worse, better or same: where the figures point, shown or not
    p_value: Fraction
    least: Fraction  # the smallest p-value that its replies could have given, whichever run they had favoured


def with_trends(tests: Sequence[Tested], error_rate: Fraction) -> Iterator[Question]:
    """Divide the error rate among the questions that have enough differing cases to use their share (Tarone's rule)."""
    alike = Counter(test.question.topic for test in tests)
    weights = [Fraction(_WEIGHTS[test.question.topic], alike[test.question.topic]) for test in tests]
    able = [place for place, test in enumerate(tests) if test.least <= error_rate]
    able.sort(key=lambda place: tests[place].least / weights[place])
    total = sum(weights[place] for place in able)
    while able and tests[able[-1]].least > error_rate * weights[able[-1]] / total:
        total -= weights[able.pop()]
    shown = {place for place in able if tests[place].p_value <= error_rate * weights[place] / total}
    # Once the whole decision is shown to have moved, the verdict is in, and a field needs less to be named.
    wholes = {(tests[place].question.key, tests[place].direction) for place in shown}
    fields = len({test.question.field for test in tests})
    for place, test in enumerate(tests):
        whole = test.question._replace(field="").key, test.direction
        is_named = whole in wholes and test.p_value <= error_rate / fields
        trend = test.direction if place in shown or is_named else "same"
        yield test.question._replace(trend=trend, p_value=published(test.p_value))


def sign_flip_test(topic: str, name: str, field: str, scores: Scores, raw: Scores | None = None) -> list[Tested]:
    """Return the test of scores in which more is worse, or nothing if there are none.

    If nothing changed, a case's two scores could as well have been the other way round. Where the scores are net of
    noise, `raw` has them as they were seen.
    """
    if not (size := scores.total()):
        return []
    before, after, rise, fall = sums(raw or scores)
    missable = upper_bound(ceil(rise), size, ERROR_RATE / 2) - lower_bound(floor(fall), size, ERROR_RATE / 2)
    if topic == ACCURACY:
        before, after = size - before, size - after
    question = Question(topic, name, size, percent(before / size), percent(after / size), field=field)
    question = question._replace(missable_pct=percent(max(missable, Fraction(0))))
    if raw:
        before, after, _, _ = sums(scores)
        question = question._replace(net_pct=(percent(before / size), percent(after / size)))
    moved = sum(cases for (old, new), cases in scores.items() if Fraction(*old) != Fraction(*new))
    return [Tested(question, *sign_flip(scores), least=Fraction(1, 2 ** min(moved, 64)))]


def sign_flip(scores: Scores) -> tuple[str, Fraction]:
    """Return the direction in which the scores moved, and the chance of so large a move if each case tossed a coin."""
    moves: Counter[int] = Counter()
    for (old, new), cases in scores.items():
        if move := Fraction(*new) - Fraction(*old):
            moves[ceil(abs(move) * _STEPS) * (1 if move > 0 else -1)] += cases
    unit = next(unit for unit in range(_STEPS, 0, -1) if not any(move % unit for move in moves))
    coins = [coin(abs(move) // unit) for move in moves.elements()]
    up = sum(move // unit for move in moves.elements() if move > 0)
    down = sum(-move // unit for move in moves.elements() if move < 0)
    before, after, _, _ = sums(scores)
    if after == before:
        return "same", Fraction(1)
    return ("worse", upper_tail(coins, up)) if after > before else ("better", upper_tail(coins, down))


def sums(scores: Scores) -> tuple[Fraction, Fraction, Fraction, Fraction]:
    """Return the sums of the earlier scores, the later ones, the rises and the falls."""
    before = after = rise = Fraction(0)
    for (old, new), cases in scores.items():
        earlier, later = Fraction(cases * old[0], old[1]), Fraction(cases * new[0], new[1])
        before += earlier
        after += later
        if later > earlier:
            rise += later - earlier
    return before, after, rise, rise - (after - before)
