"""Measure replies that were collected elsewhere.

Each line of the file is a JSON object with scenario_id, version (A, A_prime, B or C) and response_text.
It may also have run_id, stop_reason, error and control_answer. Each run_id gives one measurement.

examples:
  llm-archive score replies.jsonl --options approve,deny
  llm-archive score open-lane/2027.jsonl --json
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cli.arguments import checked
from core.errors import DONE, UserError
from core.measure.invariants import option_faults
from core.plumbing import values
from core.plumbing.terminal import say
from core.records.replies import Scoring, score_file
from core.reports.text import report


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE.jsonl", type=Path)
    add("--options", metavar="A,B", type=values.listed, default=["A", "B"], help="the decisions (default: A,B)")
    add("--grammar", type=int, choices=(1, 2, 3), default=3, help="the grammar and method (default: 3)")
    add("--decision-field", metavar="KEY", default="decision", help="the key to read in a JSON reply")
    add("--tolerance", metavar="PCT", type=checked(values.percentage), default=10, help="for `stable` (default: 10)")
    add("--json", action="store_true", help="print the measurement records, one a line")


def execute(args: Namespace) -> int:
    for fault in option_faults(args.options, args.grammar):
        raise UserError(f"--options {fault.message}.")
    scoring = Scoring(args.options, args.grammar, args.decision_field, args.tolerance)
    for number, (measurement, tally) in enumerate(score_file(args.file, scoring)):
        if args.json:
            print(json.dumps(measurement))
        else:
            say(("\n" + "-" * 80 + "\n\n") * bool(number) + report(measurement, tally))
    return DONE
