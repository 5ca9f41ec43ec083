"""Explain a run or a scan: as text, as a self-contained page, as a spreadsheet, or for CI.

examples:
  llm-archive report runs/2027-01-02__cases__llama3.2__r0 --details
  llm-archive report runs/2027-01-02__cases__llama3.2__r0 --tolerance 2
  llm-archive report runs/2027-01-02__cases__llama3.2__r0 --html report.html --csv cases.csv
  llm-archive report runs/2027-01-02__cases__llama3.2__r0 --markdown summary.md --junit junit.xml
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from core.cli.arguments import checked
from core.cli.formats import add_format_arguments, check_formats, show
from core.common import values
from core.common.errors import DONE
from core.common.outputs import check_output, starting_with, write_output
from core.common.spreadsheet import csv_text
from core.common.terminal import note
from core.measure.chain import utf8
from core.reports.views import view_of
from core.runs.rejudging import judged_at
from core.runs.run import only_run

_CSV = starting_with("report from --csv", "id,(moved,gap_pct|row,kind,flipped),")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", type=Path, help="the folder of a run or a scan, or one that holds a single run")
    add("--tolerance", metavar="PCT", type=checked(values.percentage), help="judge again at this one, with no call")
    add_format_arguments(parser)
    add("--csv", metavar="FILE", type=Path, help="write a row for each scenario, or each case and edit of a scan")
    add("--save-panel", metavar="FILE", type=Path, help="write a scan's confirmed flips as a panel that `run` takes")
    add("--json", action="store_true", help="print the result's record instead of the report")


def execute(args: Namespace) -> int:
    check_formats(args, "report", args.csv, args.save_panel)
    if args.csv:
        check_output(args.csv, _CSV)
    run = only_run(args.run)
    if args.tolerance is not None:
        run = judged_at(run, args.tolerance)
    if args.save_panel:
        from core.reports.flip_panel import save_panel

        note(save_panel(args.save_panel, run))
    view = view_of(run)
    if args.csv:
        write_output(args.csv, _encoded(view.csv_rows()), _CSV)
        note(f"Wrote {args.csv}")
    show(args, view, json.dumps(run.measurement) if args.json else None)
    return DONE


def _encoded(rows: Iterable[Iterable[object]]) -> bytes:
    """Return the CSV, built a row at a time: as one string, a single emoji would make it four times as large."""
    file = BytesIO()
    file.writelines(utf8(csv_text([row])) for row in rows)
    return file.getvalue()
