"""Say whether stability improved, regressed or stayed flat between two runs, and which decisions changed.

A comparison that would mislead is refused with exit 2: another panel, method or temperature, or a run that
is incomplete or invalid.

examples:
  llm-archive compare runs/2027-01-02__cases__llama3.2__r0 runs/2027-02-02__cases__llama3.3__r0
  llm-archive compare baseline runs/2027-02-02__cases__llama3.3__r0 --fail-on-regression
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.common.errors import BAD_INPUT, CHECK_FAILED, DONE
from core.common.outputs import starting_with, write_output
from core.common.terminal import note, say
from core.reports.comparison import comparison
from core.reports.comparison_text import changes_csv, comparison_report
from core.runs.run import read_run


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("earlier", metavar="EARLIER", type=Path, help="the baseline run's folder")
    add("later", metavar="LATER", type=Path, help="the new run's folder")
    add("--fail-on-regression", action="store_true", help="exit 1 if stability regressed")
    add("--csv", metavar="FILE", type=Path, help="write every changed decision")


def execute(args: Namespace) -> int:
    found = comparison(read_run(args.earlier), read_run(args.later))
    if args.csv:
        write_output(args.csv, changes_csv(found), starting_with("report", "id,version,earlier,"))
        note(f"Wrote {args.csv}")
    say(comparison_report(found))
    if found.trend is None:
        note("Error: stability could not be compared. `llm-archive report` says what is wrong with each run.")
        return BAD_INPUT
    return CHECK_FAILED if args.fail_on_regression and found.trend == "regressed" else DONE
