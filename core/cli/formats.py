"""The flags that write a View to files, for every command that shows one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.common.terminal import say
from core.reports.draw import text
from core.reports.files import FORMATS, ReportFiles
from core.reports.view import View


def add_format_arguments(parser: ArgumentParser) -> None:
    for flag, each in FORMATS.items():
        parser.add_argument(f"--{flag}", metavar="FILE", type=Path, help=each.help)
    parser.add_argument("--details", action="store_true", help="add the figures behind the finding, and more cases")


def report_files(args: Namespace) -> ReportFiles:
    return ReportFiles(*(getattr(args, name) for name in ReportFiles._fields))


def check_formats(args: Namespace, view_kind: str, *others: Path | None) -> None:
    report_files(args).check(view_kind, *others)


def show(args: Namespace, view: View, instead: str | None = None) -> None:
    """Write the files that were asked for, and print the View, or else `instead`, such as its JSON."""
    report_files(args).write(view)
    say(instead or text.draw(view, args.details))
