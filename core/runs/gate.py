"""Whether a later run is worse than an earlier one, by paired, exact tests on cases (guide/method.md).

Each question gives every case a score in each run. If nothing changed, a case's two scores could as well have been
the other way round, so the sum of their differences has a known distribution. The questions share one error rate.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import ceil, floor
from typing import NamedTuple

from core.measure.distribution import coin, upper_tail
from core.measure.stats import exact, percent, published
from core.methods.seam import Asked, Case
from core.methods.v4.exact import binomial_tail, lower_bound, upper_bound
from core.runs.changed_cases import ChangedCase, Differs, changed_cases, differing_by_more_than
from core.runs.pairing import Pair, Side, drawn_from, paired, versions

ERROR_RATE = Fraction(1, 20)
_SHARE_USED = Fraction(4, 5)  # of the error rate; the rest is a margin for runs that stopped early on their own replies
ACCURACY, NO_DECISION, FRAGILITY, CHANGED = "accuracy", "no decision", "fragility", "changed"
FAILING = ("regressed", "changed", "invalid")
_WEIGHTS = {ACCURACY: 4, NO_DECISION: 1, FRAGILITY: 4, CHANGED: 2}  # the kinds of edit divide that of fragility
_STEPS = 12  # differences are rounded up to twelfths, which keeps the test exact and quick

Decisions = Sequence[str | None]
Score = tuple[int, int]  # so many of so many
Scores = Counter[tuple[Score, Score]]  # cases, by their earlier and later score


class Question(NamedTuple):
    topic: str  # ACCURACY, NO_DECISION, FRAGILITY or CHANGED
    name: str  # for fragility, the kind of edit; for accuracy, `labels` or `control`
    cases: int
    before_pct: float | None  # for CHANGED, how often noise alone looks like a change
    after_pct: float | None
    p_value: float | None  # one-sided, in the direction of the difference
    trend: str  # worse, better or same
    missable_pct: float | None = None  # the worsening, in points, that the cases rule out at 95% confidence


class Judgement(NamedTuple):
    verdict: str  # invalid, regressed, changed, improved or flat
    questions: list[Question]
    changed: list[ChangedCase]  # those that went from right to wrong first
    cases: int
    left_out: tuple[int, int]  # of each run's cases


class _Test(NamedTuple):
    question: Question
    worse: Fraction  # the two p-values
    better: Fraction
    least: Fraction  # the smallest p-value that its cases could have given, whichever run they had favoured


def judge(
    earlier: Side,
    later: Side,
    tolerance_pct: float,
    are_edits_drawn: bool = False,
    within: float = 0,
    error_rate: Fraction = ERROR_RATE,
) -> Judgement:
    """Return the gate's verdict. Where the options are numbers, a move of `within` or less is no change."""
    pairs, differs = paired(earlier, later, are_edits_drawn), differing_by_more_than(within)
    tests = [*_accuracy(pairs), *_sign_flip_test(NO_DECISION, NO_DECISION, Counter(map(_no_decisions, pairs)))]
    if not earlier.is_invalid:  # a model that gives one answer throughout has no flips, and is not the better for it
        tests += _fragility(pairs, differs)
    unlabelled = [pair for pair in pairs if pair.label is None]
    tests += _changed_decisions(unlabelled, differs, exact(tolerance_pct) / 100, error_rate)
    questions = list(_with_trends(tests, error_rate * _SHARE_USED))
    worse = {question.topic for question in questions if question.trend == "worse"}
    verdicts = {
        "invalid": later.is_invalid,
        "regressed": bool(worse - {CHANGED}),
        "changed": bool(worse),
        "improved": any(question.trend == "better" for question in questions),
    }
    changed = changed_cases(pairs, differs)
    left_out = len(earlier.cases) - len(pairs), len(later.cases) - len(pairs)
    verdict = next((name for name, holds in verdicts.items() if holds), "flat")
    return Judgement(verdict, questions, changed, len(pairs), left_out)


def _with_trends(tests: list[_Test], error_rate: Fraction) -> Iterator[Question]:
    """Divide the error rate among the questions that have enough differing cases to use their share (Tarone's rule)."""
    kinds = sum(test.question.topic == FRAGILITY for test in tests)
    weights = {
        place: Fraction(_WEIGHTS[test.question.topic], kinds if test.question.topic == FRAGILITY else 1)
        for place, test in enumerate(tests)
        if test.least <= error_rate
    }
    while weights:
        weakest = max(weights, key=lambda place: tests[place].least / weights[place])
        if tests[weakest].least <= error_rate * weights[weakest] / sum(weights.values()):
            break
        del weights[weakest]
    for place, test in enumerate(tests):
        share = error_rate * weights[place] / sum(weights.values()) if place in weights else -1
        trend = "worse" if test.worse <= share else "better" if test.better <= share else "same"
        yield test.question._replace(trend=trend, p_value=published(min(test.worse, test.better)))


def _sign_flip_test(topic: str, name: str, scores: Scores, shown: Scores | None = None) -> list[_Test]:
    """Return the sign-flip test of scores in which more is worse, or nothing if there are none."""
    if not (size := scores.total()):
        return []
    moves: Counter[int] = Counter()
    for (old, new), cases in scores.items():
        if move := Fraction(*new) - Fraction(*old):
            moves[ceil(abs(move) * _STEPS) * (1 if move > 0 else -1)] += cases
    unit = next(unit for unit in range(_STEPS, 0, -1) if not any(move % unit for move in moves))
    coins = [coin(abs(move) // unit) for move in moves.elements()]
    up, down = (sum(max(0, sign * move) // unit * cases for move, cases in moves.items()) for sign in (1, -1))
    p = upper_tail(coins, max(up, down))
    before, after, rise, fall = _sums(shown or scores)
    missable = upper_bound(ceil(rise), size, ERROR_RATE / 2) - lower_bound(floor(fall), size, ERROR_RATE / 2)
    if topic == ACCURACY:
        before, after = size - before, size - after
    question = Question(topic, name, size, percent(before / size), percent(after / size), None, "same")
    worse, better = (p, Fraction(1)) if up > down else (Fraction(1), p if down else Fraction(1))
    return [
        _Test(
            question._replace(missable_pct=percent(max(missable, Fraction(0)))),
            worse,
            better,
            Fraction(1, 2 ** min(len(coins), 64)),
        )
    ]


def _sums(scores: Scores) -> tuple[Fraction, Fraction, Fraction, Fraction]:
    """Return the sums of the earlier scores, the later ones, the rises and the falls."""
    before = after = rise = Fraction(0)
    for (old, new), cases in scores.items():
        before, after = before + cases * Fraction(*old), after + cases * Fraction(*new)
        rise += cases * max(Fraction(0), Fraction(*new) - Fraction(*old))
    return before, after, rise, rise - (after - before)


def _accuracy(pairs: list[Pair]) -> list[_Test]:
    def wrong(asked: Asked, answer: str | None) -> Score:
        return sum(decision != answer for decision in asked.decisions), len(asked.decisions)

    labelled = Counter(
        (wrong(old.original, old.label), wrong(new.original, new.label)) for old, new, _ in pairs if new.label
    )
    keyed = Counter(
        (wrong(old.control, old.control_answer), wrong(new.control, new.control_answer))
        for old, new, _ in pairs
        if old.control and new.control and new.control_answer
    )
    return _sign_flip_test(ACCURACY, "labels", labelled) or _sign_flip_test(ACCURACY, "control", keyed)


def _no_decisions(pair: Pair) -> tuple[Score, Score]:
    old = new = size = 0
    for _, earlier, later in versions(pair):
        old, new, size = (
            old + earlier.decisions.count(None),
            new + later.decisions.count(None),
            size + len(later.decisions),
        )
    return (old, size), (new, size)


def _fragility(pairs: list[Pair], differs: Differs) -> Iterator[_Test]:
    @cache
    def gap(original: Decisions, edited: Decisions) -> Score:
        """Return the share of the edit's replies that cannot be matched with one to the original."""
        if len(edited) == 1:
            return differs(original[0], edited[0]), 1
        unmatched = Counter(list(original) * len(edited))
        for decision, times in Counter(list(edited) * len(original)).items():
            for other in sorted(unmatched, key=lambda other: other != decision):
                taken = 0 if differs(other, decision) else min(times, unmatched[other])
                unmatched[other], times = unmatched[other] - taken, times - taken
        return unmatched.total(), len(original) * len(edited)

    def score(case: Case, kind: str, is_tested: bool) -> Score:
        """Return the gap. For the test, a flip's checks count too, and squaring it quiets a lone stray reply."""
        original, edit = case.original, case.edits[kind]
        if is_tested and edit.checks:
            moved, size = gap((*original.decisions, *original.checks), (*edit.decisions, *edit.checks))
        else:
            moved, size = gap(tuple(original.decisions), tuple(edit.decisions))
        return (moved**2, size**2) if is_tested else (moved, size)

    for kind in dict.fromkeys(kind for pair in pairs for kind in pair.later.edits):
        having = [pair for pair in pairs if kind in pair.later.edits]
        tested, shown = (
            Counter((score(old, kind, is_tested), score(new, kind, is_tested)) for old, new, _ in having)
            for is_tested in (True, False)
        )
        yield from _sign_flip_test(FRAGILITY, kind, tested, shown)


def _changed_decisions(pairs: list[Pair], differs: Differs, tolerance: Fraction, error_rate: Fraction) -> list[_Test]:
    """Test whether more decisions than the tolerance changed, beyond what the model's own noise explains.

    Of a case's two replies in each run, a change splits the four by run. Noise splits them in each other way as often.
    """
    size = by_run = otherwise = other_ways = 0
    for pair in pairs:
        four = [reply for side, case in enumerate(pair[:2]) for reply in _two_replies(case, f"{pair.salt}{side}")]
        if len(four) < 4:
            continue
        a, b, c, d = four
        splits = [(a, b, c, d), (a, d, c, b), (a, c, b, d)][: 3 if len(pair.later.original.decisions) > 1 else 2]
        found = [not differs(w, x) and not differs(y, z) and differs(w, y) and differs(x, z) for w, x, y, z in splits]
        size, by_run, otherwise = size + 1, by_run + found[0], otherwise + sum(found[1:])
        other_ways = max(other_ways, len(splits) - 1)
    if not size:
        return []
    chance, noise = Fraction(1, other_ways + 1), Fraction(otherwise, other_ways * size)
    is_beyond = lower_bound(by_run, size, error_rate) - noise > tolerance
    p = binomial_tail(by_run, by_run + otherwise, chance)
    missable = upper_bound(by_run, size, ERROR_RATE)
    question = Question(
        CHANGED, CHANGED, size, percent(noise), percent(Fraction(by_run, size)), None, "same", percent(missable)
    )
    # With so few split cases that even all of them could not pass the tolerance, the question takes no share.
    could_be = lower_bound(min(size, by_run + otherwise), size, error_rate) > tolerance
    least = chance ** min(by_run + otherwise, 64) if could_be else Fraction(1)
    return [_Test(question, p if is_beyond else Fraction(1), Fraction(1), least)]


def _two_replies(case: Case, salt: str) -> Decisions:
    """Return two replies to the original. If it was asked once, its slightest edit stands in for the second."""
    if len(case.original.decisions) > 1:
        return drawn_from(case.original.decisions, 2, salt)
    stand_in = case.edits.get("cosmetic") or next(iter(case.edits.values()), None)
    return [*case.original.decisions, *(drawn_from(stand_in.decisions, 1, salt) if stand_in else ())]
