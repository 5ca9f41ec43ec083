"""`--require-stable` and `--min-accuracy`, for `run`, `scan` and `score`."""

from argparse import ArgumentParser, Namespace

from core.cli.arguments import checked
from core.common import values
from core.common.errors import UserError
from core.common.terminal import note
from core.measure.schema import Protocol
from core.methods.registry import method_of
from core.runs.requirements import shortfalls
from core.runs.run import Run


def add_gate_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("gates").add_argument
    add("--require-stable", action="store_true", help="exit 1 unless the verdict is `stable`")
    add(
        "--min-accuracy", metavar="PCT", type=checked(values.least_accuracy), help="exit 1 if fewer originals are right"
    )


def check_gates(args: Namespace, protocol: Protocol, labels: str) -> None:
    """Refuse a gate that no run of the protocol could pass. `labels` says how this command is given right answers."""
    if args.require_stable and not method_of(protocol).has_verdict:
        raise UserError("--require-stable needs a verdict, and this protocol's method gives none.")
    if args.min_accuracy is not None and not any(dict(case).get("label") for case in protocol["scenarios"]):
        raise UserError(f"--min-accuracy needs {labels}.")


def passes_gates(args: Namespace, runs: list[Run]) -> bool:
    """Return whether every run passes, after a note on each shortfall."""
    failed = [(run, why) for run in runs for why in shortfalls(run.measurement, args.require_stable, args.min_accuracy)]
    for run, why in failed:
        note(f"The gate fails{f' for {run.folder.name}' * (len(runs) > 1)}: {why}.")
    return not failed
