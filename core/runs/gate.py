"""Whether a later run is worse than an earlier one, by paired, exact tests that share one error rate.

`scores` and `lost_decisions` ask the questions, of each of a decision's `aspects`. guide/method.md gives the reasons.
"""

from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from core.measure.stats import exact
from core.methods.scan.decisions import Comparer
from core.methods.seam import Comparing
from core.runs import scores
from core.runs.aspects import aspects_of, parts_of
from core.runs.changed_cases import ChangedCase, changed_cases
from core.runs.lost_decisions import single_losses
from core.runs.pairing import Side, paired
from core.runs.questions import ACCURACY, CHANGED, ERROR_RATE, FRAGILITY, VANISHED, Question, with_trends

__all__ = ["ACCURACY", "CHANGED", "FAILING", "FRAGILITY", "Judgement", "Question", "Terms", "judge"]

FAILING = ("regressed", "changed", "invalid")
_SHARE_OF_TOTALS = Fraction(4, 5)  # of the error rate; the rest is for single labels and decisions


class Terms(NamedTuple):
    """How two runs are compared."""

    comparing: Comparing = Comparing()
    are_edits_drawn: bool = False  # so the two runs need not have asked the same ones
    left_out: Collection[str] = ()  # the fields that not every run looked at
    error_rate: Fraction = ERROR_RATE


class Judgement(NamedTuple):
    verdict: str  # invalid, regressed, changed, improved or flat
    questions: list[Question]  # of those about one label or decision, only the ones that show something
    changed: list[ChangedCase]  # those that went from right to wrong first
    cases: int
    left_out: tuple[int, int]  # of each run's cases
    relabelled: int  # the cases whose label differs between the runs


def judge(earlier: Side, later: Side, tolerance_pct: float, terms: Terms = Terms()) -> Judgement:  # noqa: B008
    """Return the gate's verdict."""
    pairs, comparer = paired(earlier, later, terms.are_edits_drawn), Comparer(terms.comparing)
    aspects = aspects_of((case for pair in pairs for case in (pair.earlier, pair.later)), comparer, terms.left_out)
    totals = [test for aspect in aspects for test in scores.accuracy(pairs, aspect)] + scores.no_decisions(pairs)
    if not earlier.is_invalid:  # a model that gives one answer throughout has no flips, and is not the better for it
        totals += [test for aspect in aspects for test in scores.fragility(pairs, aspect)]
    for aspect in aspects:
        totals += scores.changed_decisions(pairs, aspect, exact(tolerance_pct) / 100, terms.error_rate)
    singles = [test for aspect in parts_of(aspects) for test in single_losses(pairs, aspect)]
    questions = list(with_trends(totals, terms.error_rate * _SHARE_OF_TOTALS))
    questions += [
        each for each in with_trends(singles, terms.error_rate * (1 - _SHARE_OF_TOTALS)) if each.trend != "same"
    ]
    return Judgement(
        "invalid" if later.is_invalid else _verdict(questions),
        questions,
        changed_cases(pairs, aspects, (earlier, later)),
        len(pairs),
        left_out=(len(earlier.cases) - len(pairs), len(later.cases) - len(pairs)),
        relabelled=sum(pair.own_label is not None and aspects[0].differs(pair.own_label, pair.label) for pair in pairs),
    )


def _verdict(questions: list[Question]) -> str:
    worse = {question.topic for question in questions if question.trend == "worse"}
    if worse:
        return "regressed" if worse - {CHANGED, VANISHED} else "changed"
    return "improved" if any(question.trend == "better" for question in questions) else "flat"
