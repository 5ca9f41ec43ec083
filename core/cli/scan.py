"""Find which harmless edits of your own cases change a model's decisions, beyond its own noise.

The same command again resumes an unfinished scan, and asks only what is missing.

examples:
  llm-archive scan guide/example/tickets.csv --fake
  llm-archive scan tickets.csv --text Message --label Team --system router.txt --openai --model gpt-6-luna
  llm-archive scan tickets.csv --function app.router:route --until-decided --require-stable
  llm-archive scan pairs.jsonl --swap answer_a,answer_b --options A,B,tie --template judge.txt --model llama3.2
  llm-archive scan tickets.csv --preview edits.csv
"""

from argparse import ArgumentParser, Namespace, _ArgumentGroup
from pathlib import Path

from core.cli.formats import report_files
from core.cli.measuring import Terminal, add_run_arguments
from core.cli.protocol_arguments import add_prompt_arguments
from core.runs.settings import job_settings, record_from
from core.scan.edits import KINDS
from core.scan.job import run_scan
from core.scan.kinds import GROUPS
from core.scan.protocol import ScanOptions


def add_case_arguments(parser: ArgumentParser, usual_edits: str) -> _ArgumentGroup:
    """Add the flags that `improve` has too, and return the group of the edits."""
    parser.add_argument("file", metavar="CASES", help="a CSV, TSV, JSONL or JSON file with a case in each row")
    add = parser.add_argument_group("the cases").add_argument
    add("--text", metavar="PATH", action="append", help="the column to edit; repeatable (default: text or original)")
    add("--label", metavar="PATH", help="the column of right answers, if there is one (default: label)")
    add("--choices", metavar="PATH", help="each row's own options: a list, or columns such as A,B,C,D")
    add("--where", metavar="PATH=VALUE", action="append", help="take only such rows; repeatable")
    add("--language", metavar="CODE", help="the texts' language, such as de (default: judged from the file)")
    add("--cases", metavar="N", help="ask only a sample of so many (default: all)")
    add("--seed", metavar="N", help="draw other edits of the same cases (default: 0)")
    add("--sample", metavar="N", help="draw other cases, with --cases or --until-decided (default: 0)")
    add = parser.add_argument_group(
        "the decision", "All of it counts, unless --decision-field narrows it."
    ).add_argument
    add("--ignore", metavar="PATH", action="append", help="leave this field out; repeatable, or between commas")
    add("--ordered", metavar="PATH", action="append", help="this list is a ranking; any other is compared in any order")
    add("--within", metavar="[PATH=]N", action="append", help="a number that moves by N or less has not changed")
    add("--free-answer", action="store_true", help="the decision is a short text or a number, from no list")
    add("--grammar", metavar="N", help=f"how replies are read (default: {ScanOptions().grammar})")
    kinds = f"The kinds are {', '.join(kind.name for kind in KINDS)}. Their groups are {', '.join(GROUPS)} and all."
    edits = parser.add_argument_group("the edits", kinds)
    add = edits.add_argument
    add("--edits", metavar="A,B", action="append", help=f"only these kinds or groups (default: {usual_edits})")
    add("--skip", metavar="A,B", action="append", help="not these kinds")
    add("--names-in", metavar="HEADING", help="put people's names in this column, not under the text")
    add("--variant", metavar="HEADING", action="append", help="a column of your own rewordings, as one more kind")
    return edits


def configure(parser: ArgumentParser) -> None:
    add = add_case_arguments(parser, "text,prompt").add_argument
    add("--swap", metavar="COL1,COL2", help="exchange two columns; the first two options name their positions")
    add("--shuffle", metavar="PATH", action="append", help="a list whose order should not matter, such as passages")
    add("--variant-template", metavar="FILE", action="append", help="another template, as one more kind")
    add("--variant-system", metavar="FILE", action="append", help="another system prompt, as one more kind")
    add("--variant-request", metavar="FILE", action="append", help="another request, as one more kind")
    add("--preview", metavar="FILE.csv", type=Path, help="write every edit for review, and ask nothing")
    add = parser.add_argument_group("the verdict").add_argument
    add("--until-decided", action="store_true", help="look after 100, 300 and 1,000 cases, and stop what is settled")
    add("--tolerance", metavar="PCT", help="the largest share of changed decisions that is `stable` (default: 5)")
    add_prompt_arguments(parser, several_fields=True)
    add_run_arguments(parser)


def execute(args: Namespace) -> int:
    settings = job_settings(vars(args))
    terminal = Terminal(settings, report_files(args), args.json)
    runs = run_scan(args.file, record_from(ScanOptions, vars(args)), settings, terminal, args.preview)
    return terminal.exit_code(runs)
