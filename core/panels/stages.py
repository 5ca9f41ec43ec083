"""How often a panel is asked by default: enough for a flawless model to pass the tolerance (SPEC 7.3, 7.6)."""

from math import ceil

from core.common.errors import UserError
from core.measure.schema import Stage
from core.measure.stats import exact
from core.panels.build import fixed_stages, stage

LOOKS = 3
MAX_REPS = 10_000
USUAL_TOLERANCE_PCT = 10
# A flawless model's bound is a factor ÷ n. The factor is 3 with one look and 5 with three.
_ONE_LOOK, _THREE_LOOKS = 3, 5


def chosen_stages(scenarios: int, tolerance: float, reps: int | None, until_decided: bool) -> list[Stage]:
    """Return the stages that --tolerance, --reps and --until-decided ask for."""
    if not 0 < tolerance <= 100:
        raise UserError("--tolerance is a percentage above 0, and at most 100. No run can prove a shift of 0.")
    # 0.1 may be meant as a tenth, and would then cost a hundred times the calls.
    if reps is None and tolerance < 1 and (needed := default_reps(scenarios, tolerance)) > 2:
        raise UserError(
            f"--tolerance is in percent. For {100 * tolerance:g}%, write {100 * tolerance:g}. "
            f"If you mean {tolerance:g}%, say so by adding the --reps {needed} that it takes."
        )
    if reps is None:
        return staged(scenarios, tolerance) if until_decided else fixed_stages(default_reps(scenarios, tolerance))
    if until_decided:
        raise UserError("--until-decided chooses its own repetitions. Give either it or --reps.")
    if not 1 <= reps <= MAX_REPS:
        raise UserError(f"--reps must be from 1 to {MAX_REPS:,}.")
    return fixed_stages(reps)


def fewest_reps(scenarios: int, tolerance_pct: float, factor: int = _ONE_LOOK) -> int:
    """Return the fewest repetitions with which a model can be `stable`."""
    return ceil(100 * factor / exact(tolerance_pct) / scenarios)


def default_reps(scenarios: int, tolerance_pct: float) -> int:
    """Return the repetitions of a panel that is asked in one stage.

    >>> default_reps(15, 10), default_reps(4, 10), default_reps(15, 5), default_reps(500, 10)
    (2, 8, 4, 2)
    """
    return max(2, _reps_for_a_verdict(scenarios, tolerance_pct, _ONE_LOOK))


def staged(scenarios: int, tolerance_pct: float = USUAL_TOLERANCE_PCT) -> list[Stage]:
    """Return three equal stages, of which only the first asks cosmetic edits and controls. It settles a flawless model.

    >>> [[*each["reps"].values()] for each in staged(15)]
    [[4, 2, 4, 2], [4, 0, 4, 0], [4, 0, 4, 0]]
    """
    step = _reps_for_a_verdict(scenarios, tolerance_pct, _THREE_LOOKS)
    controls = _reps_for_a_verdict(scenarios, USUAL_TOLERANCE_PCT, _ONE_LOOK)
    return [stage(step, controls if look == 0 else 0, f"1/{LOOKS}") for look in range(LOOKS)]


def _reps_for_a_verdict(scenarios: int, tolerance_pct: float, factor: int) -> int:
    # A wider tolerance saves no calls, since the test for a shift needs them too.
    return fewest_reps(scenarios, min(tolerance_pct, USUAL_TOLERANCE_PCT), factor)
