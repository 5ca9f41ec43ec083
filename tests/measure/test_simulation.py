"""A quick, seeded pass over the table of tests/simulation.py."""

import math

import pytest

from tests.simulation import ROWS, rate

RUNS = {3: 100, 4: 30}
QUICK = [
    row for row in ROWS if "16 reps" not in row.name and not ("tolerance" in row.name and "2 reps" not in row.name)
]
QUICK = [row for row in QUICK if row.method == 3 or row.name.endswith(("1 rep", "1 reps", "2 reps"))]


@pytest.mark.parametrize("row", QUICK, ids=lambda row: f"method {row.method}: {row.name}, {row.verdict}")
def test_a_method_keeps_its_error_rates(row):
    runs = RUNS[row.method]
    share, calls = rate(row, runs)
    # So few runs need room for chance: two standard errors at the limit.
    low, high = (2 * math.sqrt(limit * (1 - limit) / runs) for limit in (row.at_least, row.at_most))
    assert row.at_least - low <= share <= row.at_most + high
    assert calls <= row.most_calls
