"""Say whether a later run or scan is worse than an earlier one, or set several side by side.

With --fail-on-regression the exit code is 1 if accuracy, fragility or the share of replies with no decision got
worse, if one label or one field did, if the later run is invalid, or if there are no labels and the decisions changed.
An unchanged model fails at most 5% of the time. The exit code is 2 if the later run asked too little to tell.

examples:
  llm-archive compare baseline runs/2027-02-02__cases__llama3.3__r0 --fail-on-regression
  llm-archive compare baseline new --markdown summary.md --junit gate.xml --fail-on-regression
  llm-archive compare runs/*__tickets__* --html models.html
"""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cli.formats import add_format_arguments, check_formats, show
from core.common.errors import CHECK_FAILED, DONE, UserError
from core.common.outputs import write_output
from core.common.terminal import note
from core.reports.comparison_cases import CHANGES_CSV, changes_csv
from core.reports.comparison_view import comparison_view
from core.runs.comparison import comparison, ranking
from core.runs.gate import FAILING
from core.runs.run import read_packed, read_run, runs_in


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", metavar="RUN", nargs="+", type=Path, help="a run's folder, or a folder of runs; the earlier goes first")
    add("--fail-on-regression", action="store_true", help="of two runs: exit 1 if the later is worse")
    add("--csv", metavar="FILE", type=Path, help="of two runs: write every changed decision")
    add_format_arguments(parser)


def execute(args: Namespace) -> int:
    folders = [folder for path in args.runs for folder in runs_in(path) or [path]]
    if len(folders) < 2:
        raise UserError("It takes two runs or more to compare. Name the earlier one first.")
    if len(folders) > 2 and (args.fail_on_regression or args.csv):
        raise UserError(
            f"--fail-on-regression and --csv take two runs, but these folders hold {len(folders)}. Name the earlier "
            f"run and the later one, as in: {shlex.join(['llm-archive', 'compare', str(folders[0]), str(folders[-1])])}"
        )
    check_formats(args, "comparison", args.csv)
    if len(folders) == 2:
        first = read_packed(folders[0])
        runs = [first, read_packed(folders[1], first)]
    else:
        first = read_run(folders[0])
        runs = [first, *(read_run(folder, first.protocol) for folder in folders[1:])]
    if len(args.runs) == 1:  # by name, a model called `new` would come before one called `old`
        runs.sort(key=lambda run: run.receipts[0]["started_at"])
    if len(runs) > 2:
        from core.reports.ranking_view import ranking_view

        show(args, ranking_view(ranking(runs)))
        return DONE
    found = comparison(*runs)
    if args.csv:
        write_output(args.csv, changes_csv(found), CHANGES_CSV)
        note(f"Wrote {args.csv}")
    show(args, comparison_view(found))
    return CHECK_FAILED if args.fail_on_regression and found.judgement.verdict in FAILING else DONE
