"""How often a panel is asked by default: enough for a flawless model to pass the tolerance (SPEC 7.3, 7.6)."""

from math import ceil

from core.measure.schema import Stage
from core.measure.stats import exact

LOOKS = 3
USUAL_TOLERANCE_PCT = 10
# A flawless model's bound is c ÷ n, where c is 3 with one look and 5 with three.
_ONE_LOOK, _THREE_LOOKS = 3, 5


def fewest_reps(scenarios: int, tolerance_pct: float, c: int = _ONE_LOOK) -> int:
    """With fewer, no model can be `stable`."""
    return ceil(100 * c / exact(tolerance_pct) / scenarios)


def default_reps(scenarios: int, tolerance_pct: float) -> int:
    """
    >>> default_reps(15, 10), default_reps(4, 10), default_reps(15, 5), default_reps(500, 10)
    (2, 8, 4, 2)
    """
    return max(2, _enough(scenarios, tolerance_pct, _ONE_LOOK))


def staged(scenarios: int, tolerance_pct: float = USUAL_TOLERANCE_PCT) -> list[Stage]:
    """Three equal stages, of which only the first asks A' and C. A flawless model is done after that one.

    >>> [(stage["reps"]["A"], stage["reps"]["C"]) for stage in staged(15)]
    [(4, 2), (4, 0), (4, 0)]
    """
    step = _enough(scenarios, tolerance_pct, _THREE_LOOKS)
    controls = [_enough(scenarios, USUAL_TOLERANCE_PCT, _ONE_LOOK), *[0] * (LOOKS - 1)]
    return [
        {"reps": {"A": step, "A_prime": reps, "B": step, "C": reps}, "error_share": f"1/{LOOKS}"} for reps in controls
    ]


def _enough(scenarios: int, tolerance_pct: float, c: int) -> int:
    # A wider tolerance saves no calls, since the test for a shift needs them too.
    return fewest_reps(scenarios, min(tolerance_pct, USUAL_TOLERANCE_PCT), c)
