"""Explain one run: as text, as a self-contained page, or as a spreadsheet with a row a scenario.

examples:
  llm-archive report runs/2027-01-02__cases__llama3.2__r0
  llm-archive report runs/2027-01-02__cases__llama3.2__r0 --html report.html --csv scenarios.csv
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.common.errors import DONE
from core.common.outputs import page_of, starting_with, write_output
from core.common.terminal import note, say
from core.reports.html import report_page
from core.reports.scenarios import scenarios_csv
from core.reports.text import run_report
from core.runs.run import read_run


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", type=Path, help="a run's folder")
    add("--html", metavar="FILE", type=Path, help="write a page, with the wordings and the replies")
    add("--csv", metavar="FILE", type=Path, help="write a row a scenario, those that moved first")
    add("--json", action="store_true", help="print the measurement record instead of the report")


def execute(args: Namespace) -> int:
    run = read_run(args.run)
    result = json.dumps(run.measurement) if args.json else run_report(run)
    for path, render, kind in (
        (args.html, report_page, page_of("report")),
        (args.csv, scenarios_csv, starting_with("report", "id,moved,gap_pct,")),
    ):
        if path:
            write_output(path, render(run), kind)
            note(f"Wrote {path}")
    say(result)
    return DONE
