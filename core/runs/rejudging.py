"""Judge a complete run's replies at another tolerance, with no call and no change to what is stored.

Each look has its own share of the error rate, so its bounds hold whatever made the run stop there. A run that stopped
early is therefore judged at the look that it reached, with that look's share, and is never given the whole.
"""

from copy import copy
from typing import Any, cast

from core.common.errors import UserError
from core.measure.schema import Protocol
from core.methods.scan.trials import ScanTrials
from core.runs.run import Run


def judged_at(run: Run, tolerance_pct: float) -> Run:
    """Return the run as it would be reported at that tolerance. Its measurement names the one that it was run with."""
    stored_pct = run.measurement["tolerance_pct"]
    if not run.method.has_verdict:
        raise UserError(f"--tolerance needs a verdict, and {run.folder} is of a method that gives none.")
    if run.is_method_altered:
        raise UserError(f"The method of {run.folder} has had a disclosed change, so its figures stand as sealed.")
    judged = copy(run)
    judged.protocol = cast(Protocol, {**run.protocol, "tolerance_pct": tolerance_pct})
    if isinstance(run.trials, ScanTrials):
        # The first format knew no least shift, and keeps its rules.
        judged.trials = run.trials.judged_at(tolerance_pct, tolerance_pct if "scan_format" in run.protocol else 0)
    else:
        counts: Any = copy(run.trials)  # every panel's method judges by its `design`
        counts.design = judged.protocol
        judged.trials = counts
    judged.measurement = judged.figures = {**judged.trials.result(run.facts()), "stored_tolerance_pct": stored_pct}
    return judged
