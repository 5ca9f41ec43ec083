"""The gates on one run: `--require-stable` and `--min-accuracy`."""

from collections.abc import Iterator

from core.common.errors import UserError
from core.common.terminal import note
from core.measure.schema import Measurement, Protocol
from core.methods.registry import method_of
from core.runs.run import Run


def check_requirements(protocol: Protocol, must_be_stable: bool, min_accuracy_pct: float | None, labels: str) -> None:
    """Refuse a gate that no run of the protocol could pass. `labels` says how this command is given right answers."""
    if must_be_stable and not method_of(protocol).has_verdict:
        raise UserError("--require-stable needs a verdict, and this protocol's method gives none.")
    if min_accuracy_pct is not None and not any(dict(case).get("label") for case in protocol["scenarios"]):
        raise UserError(f"--min-accuracy needs {labels}.")


def shortfalls(result: Measurement, must_be_stable: bool, min_accuracy_pct: float | None) -> Iterator[str]:
    """Yield each requirement that a result does not meet, in words."""
    if must_be_stable and result["verdict"] != "stable":
        yield f"the verdict is {result['verdict']}, not stable"
    if min_accuracy_pct is not None:
        if (accuracy := result.get("accuracy_pct")) is None:
            yield "there are no labels, so the accuracy is not known"
        elif accuracy < min_accuracy_pct:
            yield f"the accuracy is {accuracy:g}%, below {min_accuracy_pct:g}%"


def passes_gates(runs: list[Run], must_be_stable: bool, min_accuracy_pct: float | None) -> bool:
    """Return whether every run passes, after a note on each shortfall."""
    failed = [(run, why) for run in runs for why in shortfalls(run.measurement, must_be_stable, min_accuracy_pct)]
    for run, why in failed:
        which = f" for {run.folder.name}" if len(runs) > 1 else ""
        note(f"The gate fails{which}: {why}.")
    return not failed
