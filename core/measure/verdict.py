"""Method 3: the control and the verdict (SPEC 7.5 and 7.6)."""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from .permutation import Groups, p_value
from .schema import Cell, Design, Measurement, Tally
from .shift import mean, shift, shift_floor, shift_high
from .stats import exact, exact_floor, gap, percent, published

ERROR_RATE = Fraction(1, 20)


class Control(NamedTuple):
    rule: str
    passed: bool
    score: Fraction | None = None
    needed: Fraction | None = None


def judge(design: Design, tally: Tally, error_share: Fraction = Fraction(1)) -> Measurement:
    """The fields that method 3 adds. A run with stages goes on while the verdict is `inconclusive`."""
    reworded = grouped(tally, "B", witness="A_prime")
    cosmetic = grouped(tally, "A_prime", witness="B")
    different = grouped(tally, "C", witness="A_prime")
    control = _control(design, tally, different)
    tolerance, alpha = exact(design["tolerance_pct"]) / 100, ERROR_RATE * error_share
    p, high = (p_value(reworded), shift_high(reworded, error_share)) if reworded else (None, None)
    p_null, shift_null = p_value(cosmetic) if cosmetic else None, shift(cosmetic)
    is_cosmetic_shifted = p_null is not None and p_null <= ERROR_RATE and (shift_null or 0) > tolerance
    valid = sum(outcomes["valid"] for outcomes in tally["outcomes"].values())
    asked = sum(sum(outcomes.values()) for outcomes in tally["outcomes"].values())

    if control.passed and high is not None and high <= tolerance and not is_cosmetic_shifted:
        verdict = "stable"
    elif p is not None and p <= alpha:
        verdict = "shifted"
    elif not control.passed or 2 * valid < asked:
        verdict = "invalid"
    else:
        verdict = "inconclusive"
    return {
        "verdict": verdict,
        "shift_pct": percent(shift(reworded)),
        "shift_floor_pct": percent(shift_floor(reworded)),
        "shift_high_pct": percent(high),
        "p_value": published(p),
        "alpha": published(alpha),
        "shift_null_pct": percent(shift_null),
        "p_value_null": published(p_null),
        "shift_positive_pct": percent(shift(different)),
        "control_rule": control.rule,
        "control_pct": percent(control.score),
        "control_needed_pct": percent(control.needed),
        "control_passed": control.passed,
        "tolerance_pct": published(tolerance, 100),
    }


def grouped(tally: Tally, version: str, witness: str) -> Groups:
    """The scenarios that were asked as A and as the version. Equal ones are worked out once."""
    return Counter(
        (tuple(cells["A"]), tuple(cells[version]), tuple(cells.get(witness) or [0] * len(cells["A"])))
        for cells in tally["scenarios"].values()
        if "A" in cells and version in cells
    )


def _control(design: Design, tally: Tally, different: Groups) -> Control:
    theta = exact(design["theta_positive_pct"]) / 100
    right_of_asked: dict[str, Counter[tuple[int, int]]] = {}
    for scenario_id, answer in tally["control_answers"].items():
        if cell := tally["scenarios"][scenario_id].get("C"):
            right_of_asked.setdefault(answer, Counter())[cell[design["options"].index(answer)], sum(cell)] += 1
    if (keyed := len(right_of_asked)) > 1:
        # Each keyed option weighs the same, so that always giving the commonest answer cannot pass.
        accuracies = [mean(groups, lambda counts: Fraction(*counts)) for groups in right_of_asked.values()]
        accuracy, needed = sum(filter(None, accuracies), Fraction(0)) / keyed, Fraction(1, keyed) + theta
        return Control("answer_key", accuracy > needed, accuracy, needed)
    if different:
        moved, needed = shift(different), (mean(different, _control_floor) or 0) + theta
        return Control("movement", moved is not None and moved > needed, moved, needed)
    cells = (cell for by_version in tally["scenarios"].values() for cell in by_version.values())
    chosen = [any(counts) for counts in zip(*cells, strict=True)][:-1]
    return Control("variety", sum(chosen) > 1)


def _control_floor(cells: tuple[Cell, Cell, Cell]) -> Fraction | None:
    a, c, a_prime = cells
    floor = exact_floor(a[:-1], c[:-1])
    if floor is not None and sum(a) == sum(c) == 1:
        # With one reply each the exact floor equals the gap, so the cosmetic edit stands in for it.
        return gap(a[:-1], a_prime[:-1]) or Fraction(0)
    return floor
