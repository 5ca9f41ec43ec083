"""Search for a better prompt, and prove it on cases that the search never saw.

It needs labels. It exits 0, and writes the file, only if the gain is proved. The same command resumes it.

examples:
  llm-archive improve guide/example/tickets.csv --system guide/example/tickets.txt --fake
  llm-archive improve tickets.csv --system router.txt --model llama3.2 --max-calls 3000 --write better.txt
  llm-archive improve tickets.csv --request body.json --openai --candidate idea.txt --writer gpt-6-luna
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cli.arguments import add_subject_arguments, checked
from core.cli.formats import add_format_arguments, report_files, show
from core.cli.measuring import RESUME_OWN_CODE, Terminal, add_folder_arguments
from core.cli.progress import Progress
from core.cli.protocol_arguments import add_prompt_arguments
from core.cli.scan import add_case_arguments
from core.common import values
from core.common.errors import CHECK_FAILED, DONE
from core.common.files import json_text
from core.common.terminal import say
from core.reports.improve_view import improve_view
from core.runs.measuring import DEFAULT_FOLDERS
from core.runs.settings import job_settings, record_from
from core.scan.improve.job import DEFAULT_CALLS, ImproveOptions, Improver
from core.scan.improve.proof import Outcome
from core.scan.protocol import ScanOptions


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the search", f"Its size is --max-calls (default: {DEFAULT_CALLS}).").add_argument
    add("--write", metavar="FILE", type=Path, help="where the better prompt goes, if it is proved")
    add("--candidate", metavar="FILE", action="append", help="a prompt of your own, to race too; repeatable")
    add("--writer", metavar="MODEL", type=checked(values.name), help="a model on the same server, to write rewrites")
    add("--writer-url", metavar="URL", help="the writer's own server, compatible with OpenAI's")
    add("--writer-key-env", metavar="VARIABLE", help="where the writer's key is")
    add("--rewrites", metavar="N", type=checked(values.whole(1, 24)), help="how many the writer makes (default: 3)")
    add("--dry-run", action="store_true", help="show the plan; ask and write nothing")
    add_case_arguments(parser, "text")
    add_prompt_arguments(parser, several_fields=True)
    add_subject_arguments(parser)
    add_folder_arguments(parser, DEFAULT_FOLDERS[0])
    add_format_arguments(parser)


def execute(args: Namespace) -> int:
    given, files = vars(args), report_files(args)
    settings = job_settings(given)
    files.check("report", settings.run.out, args.write)
    improver = Improver(args.file, record_from(ScanOptions, given), record_from(ImproveOptions, given), settings)
    if args.dry_run:
        say(improver.dry_run())
        return DONE

    def report(outcome: Outcome) -> None:
        show(args, improve_view(outcome), json_text(outcome.record).rstrip() if args.json else None)

    try:
        outcome = improver.run(Terminal(settings, files, args.json), report, Progress())
    except KeyboardInterrupt:
        raise KeyboardInterrupt(RESUME_OWN_CODE if settings.setups[0].subject.is_own_code else "") from None
    return DONE if outcome.verdict == "improved" else CHECK_FAILED
