"""Methods 1 and 2 against figures that LLM-Archive published.

The counts and figures are from Michalis Kalognomos, github.com/LLM-Archive/llm-archive.github.io, under CC-BY-4.0.
"""

import pytest

from core.measure.measurement import pooled
from core.measure.rng import seed
from core.measure.schema import VERSIONS

QWEN = "qwen2.5-1.5b-instruct-q4_k_m"
FIGURES = ("stability_pct", "ci_low_pct", "ci_high_pct", "null_floor_pct", "entropy_b", "drop_bound_pct_ac")


@pytest.mark.parametrize(
    ("run", "method", "n", "counts", "figures", "flags"),
    [
        (
            ("base_rate_neglect__anchoring__v0", "2026-09-22", "claude-sonnet-5"),
            1,
            30,
            [(14, 16), (14, 16), (11, 18), (0, 30)],
            (91.264368, 67.126437, 98.62069, 10.455471, 0.957553, 0.0),
            ["drop_confounded", "asymmetric_missingness"],
        ),
        (
            ("risky_choice_framing__anchoring__v0", "2026-09-22", "claude-sonnet-5"),
            1,
            30,
            [(30, 0), (30, 0), (30, 0), (0, 30)],
            (100.0, 100.0, 100.0, 0.0, 0.0, 0.0),
            ["below_drop_bound", "below_surface_noise", "degenerate_candidate"],
        ),
        (
            ("sunk_cost_fallacy__order__v1", "2026-09-24", QWEN),
            2,
            120,
            [(24, 88), (14, 33), (0, 120), (1, 100)],
            (78.571429, 70.535714, 85.714286, 3.248238, 0.0, 22.5),
            ["drop_confounded", "asymmetric_missingness", "below_surface_noise", "not_reading"],
        ),
    ],
)
def test_figures_follow_from_counts_to_the_last_digit(run, method, n, counts, figures, flags):
    design = {"grammar_version": method, "options": ["A", "B"], "theta_positive_pct": 15}
    found = pooled(design, dict(zip(VERSIONS, counts, strict=True)), dict.fromkeys(VERSIONS, n), {}, seed(*run), {})
    assert tuple(found[name] for name in FIGURES) == figures
    assert found["flags"] == flags
