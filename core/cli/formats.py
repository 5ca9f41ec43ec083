"""The flags that write a View to files, for every command that shows one."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from core.common.outputs import PAGE_START, Kind, check_distinct, check_output, starting_with, write_output
from core.common.terminal import note, say
from core.reports.draw import text
from core.reports.view import View


class Format(NamedTuple):
    drawer: str  # a module of core.reports.draw, which is imported only when it is asked for
    help: str
    start: str  # a pattern for the first bytes of an earlier output; {} is the View's kind


FORMATS = {
    "html": Format("page", "write a page with every case", PAGE_START),
    "markdown": Format("markdown", "write a summary for a pull request or a CI job", "<!-- llm-archive {} -->"),
    "junit": Format("junit", "write JUnit XML, for a CI system", r'<\?xml [^>]*>\s*<testsuites name="llm-archive {}"'),
}


def add_format_arguments(parser: ArgumentParser) -> None:
    for flag, each in FORMATS.items():
        parser.add_argument(f"--{flag}", metavar="FILE", type=Path, help=each.help)
    parser.add_argument("--details", action="store_true", help="add the figures behind the finding, and more cases")


def check_formats(args: Namespace, view_kind: str, *others: Path | None) -> None:
    """Refuse a file that may not be replaced, before work is paid for. `others` are the command's further outputs."""
    wanted = [*_wanted(args, view_kind)]
    check_distinct([*(path for path, _, _ in wanted), *others])
    for path, _, kind in wanted:
        if not _is_job_summary(path):
            check_output(path, kind)


def show(args: Namespace, view: View, instead: str | None = None) -> None:
    """Write the files that were asked for, and print the View, or else `instead`, such as its JSON."""
    check_formats(args, view.kind)
    for path, drawer, kind in _wanted(args, view.kind):
        content = import_module(f"core.reports.draw.{drawer}").draw(view, args.details)
        if _is_job_summary(path):
            with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(f"\n{content}")
        else:
            write_output(path, content, kind)
        note(f"Wrote {path}")
    say(instead or text.draw(view, args.details))


def _wanted(args: Namespace, view_kind: str) -> Iterator[tuple[Path, str, Kind]]:
    for flag, each in FORMATS.items():
        if path := getattr(args, flag):
            yield path, each.drawer, starting_with(f"{view_kind} from --{flag}", each.start.format(view_kind))


def _is_job_summary(path: Path) -> bool:
    """Return whether it is the file that all the commands of a GitHub Actions step add to."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return bool(summary) and path.resolve() == Path(summary or "").resolve()
