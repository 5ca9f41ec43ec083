"""Measure replies that were collected elsewhere.

Each line of the file is a JSON object with scenario_id, version (A, A_prime, B or C) and response_text.
It may also have run_id, stop_reason, error and control_answer. Each run_id gives one measurement.

examples:
  llm-archive score replies.jsonl --options approve,deny
  llm-archive score replies.jsonl --grammar 2 --json
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cli.arguments import checked
from core.common import values
from core.common.errors import DONE
from core.common.terminal import say
from core.methods.classic.method import PanelCounts
from core.reports.draw import text
from core.reports.panel_view import measurement_view
from core.runs.run import LEDGER
from core.runs.scoring import Scoring, score_file


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE.jsonl", type=Path)
    add("--options", metavar="A,B", type=values.listed, help="the decisions (default: A,B)")
    add("--grammar", dest="grammar_version", type=int, choices=(1, 2, 3), help="the grammar and method (default: 3)")
    add("--decision-field", metavar="KEY", help="the key to read in a JSON reply")
    add("--tolerance", dest="tolerance_pct", metavar="PCT", type=checked(values.percentage), help="(default: 10)")
    add("--json", action="store_true", help="print the measurement records, one a line")


def execute(args: Namespace) -> int:
    given = {name: value for name in Scoring._fields if (value := getattr(args, name, None)) is not None}
    for number, (measurement, tally) in enumerate(
        score_file(args.file / LEDGER if args.file.is_dir() else args.file, given)
    ):
        if args.json:
            print(json.dumps(measurement))
        else:
            view = measurement_view(measurement, PanelCounts(measurement, tally).cases())  # type: ignore[arg-type]
            say(("\n" + "-" * 80 + "\n\n") * bool(number) + text.draw(view, details=True))
    return DONE
