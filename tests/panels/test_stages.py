import random
from fractions import Fraction

import pytest

from core.measure.verdict import judge
from core.panels.stages import default_reps, staged
from tests import simulation
from tests.simulation import COIN, STEADY, Item, Row, constant, logistic, rate, simulate


@pytest.mark.parametrize("scenarios", [2, 7, 15, 49, 50, 300])
@pytest.mark.parametrize("tolerance", [1, 2.5, 10, 30])
def test_a_flawless_model_passes_by_default_and_at_the_first_look(scenarios, tolerance):
    first = staged(scenarios, tolerance)[0]
    for stage, parts in ((simulation.fixed(default_reps(scenarios, tolerance))[0], 1), (first, 3)):
        _, tally = simulate([STEADY] * scenarios, [stage], random.Random(0))
        design = simulation.DESIGN | {"tolerance_pct": tolerance}
        assert judge(design, tally, Fraction(1, parts))["verdict"] == "stable"


def test_the_looks_suit_the_size():
    assert staged(15) == simulation.LOOKS
    assert [tuple(stage["reps"].values()) for stage in staged(300)] == [(1, 1, 1, 1), (1, 0, 1, 0), (1, 0, 1, 0)]


@pytest.mark.slow
def test_power_and_calls():
    share, calls = rate(Row("power", logistic(-0.85, 0.85), staged(15), "shifted"), 150)
    assert share >= 0.85
    assert calls <= 300


@pytest.mark.parametrize(
    ("scenarios", "model", "verdict"),
    [
        (15, COIN, "shifted"),
        (60, logistic(scenarios=60), "shifted"),
        (60, constant((60, Item(0, 0.1))), "stable"),
    ],
)
@pytest.mark.slow
def test_errors_across_all_looks(scenarios, model, verdict):
    assert rate(Row("errors", model, staged(scenarios), verdict), 150)[0] <= 0.05
