"""Quick, seeded rows of the simulation. simulation.py runs them all, at length."""

import pytest

from tests.scan.simulation import EVERY_FIELD, ROWS, Model, Row, Traffic, rates


def find(name):
    return next(row for row in ROWS if row.name == name)


@pytest.mark.parametrize("row", [row for row in ROWS if row.name.startswith("flawless") and row.least == 1], ids=str)
def test_a_flawless_model_is_cleared_in_few_calls(row):
    shares, calls = rates(row, runs=1)
    assert shares[row.verdict] == 1
    assert calls <= (1400 if min(row.traffic.fits) == 1 else 1700)  # a rare kind brings in more originals


@pytest.mark.parametrize("setting", ["", "; kinds fit 30 to 100%", "; 77 labels", "; in one field of five"])
def test_a_planted_fault_is_found(setting):
    assert rates(find(f"10% flip in one kind, 300 cases{setting}"), runs=3)[0]["shifted"] == 1


@pytest.mark.parametrize(
    "model",
    [
        Model(noise=0.2, **EVERY_FIELD),
        Model(noise=0.2),
        Model(coins=0.3),
        Model(lost=0.2),
        Model(noise=0.2, absent=0.2),
    ],
)
def test_noise_seldom_passes_for_a_shift(model):
    assert rates(Row("", model, Traffic(40), "shifted"), runs=40)[0]["shifted"] <= 0.05


@pytest.mark.parametrize("hides", ["", "absent"])
def test_a_model_at_the_tolerance_is_seldom_stable(hides):
    one_kind = Traffic(300, fits=(1,))
    assert rates(Row("", Model(0.05, hides=hides), one_kind, "stable"), runs=60)[0]["stable"] <= 0.05
