"""A quick, seeded pass over the table of tests/simulation.py."""

import math

import pytest

from tests.simulation import ROWS, rate

RUNS = 100
QUICK = [
    row for row in ROWS if "16 reps" not in row.name and not ("tolerance" in row.name and "2 reps" not in row.name)
]


@pytest.mark.parametrize("row", QUICK, ids=lambda row: row.name)
def test_method_3_keeps_its_error_rates(row):
    share, calls = rate(row, RUNS)
    # So few runs need room for chance: two standard errors at the limit.
    low, high = (2 * math.sqrt(limit * (1 - limit) / RUNS) for limit in (row.at_least, row.at_most))
    assert row.at_least - low <= share <= row.at_most + high
    assert calls <= row.most_calls
