"""Measure replies that were collected elsewhere.

Each line of the file is a JSON object with scenario_id, version (A, A_prime, B or C), and response_text or tool_calls.
It may also have run_id, stop_reason or finish_reason, error, label, control_answer, text and response_id.
Each run_id gives one measurement.

examples:
  llm-archive score replies.jsonl --options approve,deny
  llm-archive score replies.jsonl --options intents.txt --min-accuracy 90 --out runs
  llm-archive score replies.jsonl --grammar 2 --json
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cases.options import listed_options
from core.cli.arguments import add_gate_arguments, checked
from core.cli.formats import add_format_arguments, check_formats, show
from core.common import values
from core.common.errors import CHECK_FAILED, DONE, UserError
from core.common.terminal import note, say
from core.methods.collected import DEFAULT_METHOD
from core.reports.files import FORMATS
from core.reports.views import view_of
from core.runs.requirements import check_requirements, passes_gates
from core.runs.run import LEDGER, Run
from core.runs.scoring import Replies, Scoring, replies_by_run


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE.jsonl", type=Path)
    add(
        "--options",
        metavar="A,B",
        type=listed_options,
        help="the decisions, or a file with one a line (default: the labels, or the tools that were called, or A,B)",
    )
    add(
        "--grammar",
        dest="grammar_version",
        type=int,
        choices=range(1, DEFAULT_METHOD + 1),
        help=f"the grammar and method (default: {DEFAULT_METHOD})",
    )
    add("--decision-field", metavar="KEY", help="the key to read in a JSON reply, or in a tool call's arguments")
    parse = "your own parser, in place of the grammar; its one group is the option"
    add("--pattern", metavar="REGEX", type=checked(values.pattern), help=parse)
    add("--tolerance", dest="tolerance_pct", metavar="PCT", type=checked(values.percentage), help="(default: 10)")
    add("--out", metavar="DIR", type=Path, help="keep the replies there as a run, for `report`, `compare` and `audit`")
    add("--json", action="store_true", help="print the measurement records, one a line")
    add_format_arguments(parser)
    add_gate_arguments(parser)


def execute(args: Namespace) -> int:
    given = {name: value for name in Scoring._fields if (value := getattr(args, name, None)) is not None}
    check_formats(args, "report")
    path = args.file / LEDGER if args.file.is_dir() else args.file
    with replies_by_run(path, given) as found:
        _check(args, found)
        passed = [_show(args, replies.run(args.out), number) for number, replies in enumerate(found)]
    return DONE if all(passed) else CHECK_FAILED


def _check(args: Namespace, found: list[Replies]) -> None:
    if len(found) > 1 and _wants_files(args):
        raise UserError(f"{args.file} holds {len(found):,} runs, and a report one. Add --out, and `report` on each.")
    for replies in found:
        labels = f"a label on the lines, and --grammar {DEFAULT_METHOD}"
        check_requirements(replies.plan.protocol, args.require_stable, args.min_accuracy, labels)


def _wants_files(args: Namespace) -> bool:
    return any(getattr(args, flag) for flag in FORMATS)


def _show(args: Namespace, run: Run, number: int) -> bool:
    """Print a run's result, and return whether it passes the gates."""
    measurement = run.measurement
    if args.json and not _wants_files(args):
        print(json.dumps(measurement))
    else:
        if number:
            say("\n" + "-" * 80 + "\n")
        show(args, view_of(run), json.dumps(measurement) if args.json else None)
    if args.out:
        note(f"\nSaved in {run.folder}")
    return passes_gates([run], args.require_stable, args.min_accuracy)
