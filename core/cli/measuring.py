"""What `run` and `sample` share: from flags to a plan, and from a finished run to its result."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cli.arguments import add_limit_arguments, add_model_arguments, checked, limits, model_options
from core.common import values
from core.measure.schema import Measurement, Protocol
from core.runs.measuring import RunPlan
from core.subjects.providers import connect, fake_subject

DEFAULT_FOLDERS = (Path("runs"), Path("sample_results"))


def add_run_arguments(parser: ArgumentParser, out: str) -> None:
    add_model_arguments(parser)
    add_limit_arguments(parser)
    add = parser.add_argument_group("the run").add_argument
    add("--out", metavar="DIR", type=Path, default=Path(out), help=f"where runs are kept (default: {out})")
    add("--date", type=checked(values.day), help="the date in a new run's name and seeds (default: today, UTC)")
    add("--fresh", action="store_true", help="start a new replicate, even if an unfinished run matches")
    add("--accept-missing", action="store_true", help="count requests that keep failing as lost replies, and finish")
    add("--json", action="store_true", help="print the measurement record instead of the report")


def plan_from(args: Namespace, protocol: Protocol) -> RunPlan:
    options = model_options(args)
    subject = fake_subject(protocol, options.name) if options.provider == "fake" else connect(options)
    return RunPlan(
        protocol,
        subject,
        args.out,
        limits(args, subject),
        args.date,
        args.fresh,
        accepts_missing=args.accept_missing,
        is_private=args.out in DEFAULT_FOLDERS,
    )


def print_json(measurement: Measurement) -> None:
    print(json.dumps(measurement))
