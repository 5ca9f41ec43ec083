"""`--require-stable` and `--min-accuracy`, for `run`, `scan` and `score`."""

from argparse import ArgumentParser

from core.cli.arguments import checked
from core.common import values
from core.common.terminal import note
from core.runs.requirements import shortfalls
from core.runs.run import Run


def add_gate_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("gates").add_argument
    add("--require-stable", action="store_true", help="exit 1 unless the verdict is `stable`")
    add(
        "--min-accuracy", metavar="PCT", type=checked(values.least_accuracy), help="exit 1 if fewer originals are right"
    )


def passes_gates(runs: list[Run], must_be_stable: bool, min_accuracy_pct: float | None) -> bool:
    """Return whether every run passes, after a note on each shortfall."""
    failed = [(run, why) for run in runs for why in shortfalls(run.measurement, must_be_stable, min_accuracy_pct)]
    for run, why in failed:
        which = f" for {run.folder.name}" if len(runs) > 1 else ""
        note(f"The gate fails{which}: {why}.")
    return not failed
