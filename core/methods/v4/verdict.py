"""The control, accuracy and the verdict (SPEC 13.7)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

from core.measure.permutation import Groups
from core.measure.schema import Cell as DenseCell
from core.measure.schema import Design, Measurement
from core.measure.shift import mean, shift, shift_floor, shift_high
from core.measure.stats import exact, percent, published
from core.measure.verdict import ERROR_RATE, Control, _control_floor

from .cells import Counted, Triples, absent_in, dense, triples
from .permutation import could_hide_a_move, moved_decisions, p_value


def judge(design: Design, scenarios: Sequence[Counted], error_share: Fraction) -> Measurement:
    """Return the verdict and the fields that it rests on."""
    k, tolerance, alpha = len(design["options"]), exact(design["tolerance_pct"]) / 100, ERROR_RATE * error_share
    reworded, cosmetic = triples(scenarios, "B", "A_prime"), triples(scenarios, "A_prime", "B")
    different = triples(scenarios, "C", "A_prime")
    control = _control(scenarios, dense(different, k), k, exact(design["theta_positive_pct"]) / 100)
    p, high = (p_value(reworded, k), shift_high(dense(reworded, k), error_share)) if reworded else (None, None)
    answered, answered_null = dense(reworded, k + 1), dense(cosmetic, k + 1)
    p_null, shift_null = p_value(cosmetic, k) if cosmetic else None, shift(answered_null)
    moved = list(moved_decisions(reworded, k, tolerance, alpha))
    bars = {
        "control": not control.passed,
        "bound": high is None or high > tolerance,
        "decision": bool(moved),
        "cosmetic": p_null is not None and p_null <= ERROR_RATE and (shift_null or 0) > tolerance,
    }
    bars["absent"] = not any(bars.values()) and (
        could_hide_a_move(reworded, k, tolerance, alpha)
        or (absent_in(cosmetic, k) > 0 and (mean(answered_null, _most_moved) or 0) > tolerance)
    )
    counts = [each for scenario in scenarios for cell in scenario.cells.values() for each in cell.items()]
    if not any(bars.values()):
        verdict = "stable"
    elif p is not None and p <= alpha:
        verdict = "shifted"
    elif not control.passed or sum(replies if answer < k else -replies for answer, replies in counts) < 0:
        verdict = "invalid"
    else:
        verdict = "inconclusive"
    return {
        "verdict": verdict,
        "why_not_stable": [name for name, holds in bars.items() if holds],
        "shift_pct": percent(shift(answered)),
        "shift_floor_pct": percent(shift_floor(answered)),
        "shift_high_pct": percent(high),
        "to_no_decision_pct": percent(_turned(reworded, k, 1)),
        "from_no_decision_pct": percent(_turned(reworded, k, -1)),
        "p_value": published(p),
        "alpha": published(alpha),
        "shift_null_pct": percent(shift_null),
        "p_value_null": published(p_null),
        "shift_positive_pct": percent(shift(dense(different, k + 1))),
        "moved_decisions": [
            {
                "decision": design["options"][each.option],
                "scenarios": each.scenarios,
                "moved_pct": percent(each.share),
                "p_value": published(each.p_value),
            }
            for each in moved
        ],
        "control_rule": control.rule,
        "control_pct": percent(control.score),
        "control_needed_pct": percent(control.needed),
        "control_passed": control.passed,
        "tolerance_pct": published(tolerance, 100),
    }


def accuracy(scenarios: Iterable[Counted], version: str) -> Fraction | None:
    """Return the mean share of right replies, over the scenarios that have a right answer. A lost reply is wrong."""
    right_of_asked = Counter(
        (cell.get(answer, 0), sum(cell.values()))
        for scenario in scenarios
        if (answer := _right_answer(scenario, version)) is not None and (cell := scenario.cells.get(version))
    )
    return mean(right_of_asked, lambda counts: Fraction(*counts))


def _right_answer(scenario: Counted, version: str) -> int | None:
    return scenario.control_answer if version == "C" else scenario.label


def _control(scenarios: Sequence[Counted], different: Groups, k: int, theta: Fraction) -> Control:
    version = "C" if any("C" in scenario.cells for scenario in scenarios) else "A"
    keyed: dict[int, list[Counted]] = {}
    for scenario in scenarios:
        if version in scenario.cells and (answer := _right_answer(scenario, version)) is not None:
            keyed.setdefault(answer, []).append(scenario)
    if len(keyed) > 1:
        # Each keyed option weighs the same, so that always giving the commonest answer cannot pass.
        score = sum((accuracy(group, version) or Fraction(0) for group in keyed.values()), Fraction(0)) / len(keyed)
        needed = Fraction(1, len(keyed)) + theta
        return Control("answer_key", score > needed, score, needed)
    if different:
        moved, needed = mean(different, _least_moved) or Fraction(0), (mean(different, _control_floor) or 0) + theta
        return Control("movement", moved > needed, moved, needed)
    settled = {
        answer
        for cells, _, _ in scenarios
        if len(cells.get("A", ())) == 1
        for answer in cells["A"]
        if answer < k and sum(cell.get(answer, 0) for cell in cells.values()) > 1  # one reply alone may be a stray
    }
    return Control("variety", len(settled) > 1)


def _most_moved(cells: Sequence[DenseCell]) -> Fraction:
    """Return the gap if every lost reply moved."""
    x, y = cells[:2]
    kept = sum(min(in_x * sum(y), in_y * sum(x)) for in_x, in_y in zip(x[:-1], y[:-1], strict=True))
    return 1 - Fraction(kept, sum(x) * sum(y))


def _least_moved(cells: Sequence[DenseCell]) -> Fraction:
    """Return the gap if every lost reply narrowed it."""
    return max(Fraction(0), _most_moved(cells) - sum(Fraction(cell[-1], sum(cell)) for cell in cells[:2]))


def _turned(grouped: Triples, k: int, sign: int) -> Fraction | None:
    """Return the part of the shift that went to no decision or, with a sign of -1, came from it."""

    def growth(cells: Sequence[Sequence[tuple[int, int]]]) -> Fraction | None:
        x, y = ({answer: replies for answer, replies in cell if answer <= k} for cell in cells[:2])
        if not (x and y):
            return None
        return max(
            Fraction(0), sign * (Fraction(y.get(k, 0), sum(y.values())) - Fraction(x.get(k, 0), sum(x.values())))
        )

    return mean(grouped, growth)
