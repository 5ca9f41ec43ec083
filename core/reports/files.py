"""Write a View to the files that a user named."""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from core.common.outputs import PAGE_START, Kind, check_distinct, check_output, starting_with, write_output
from core.common.terminal import note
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


class ReportFiles(NamedTuple):
    """The file for each format, under the names of the flags."""

    html: Path | None = None
    markdown: Path | None = None
    junit: Path | None = None
    details: bool = False

    def check(self, view_kind: str, *others: Path | None) -> None:
        """Refuse a file that may not be written, before work is paid for. `others` are further outputs."""
        wanted = [*self._wanted(view_kind)]
        check_distinct([*(path for path, _, _ in wanted), *others])
        for path, _, kind in wanted:
            if not _is_job_summary(path):
                check_output(path, kind)

    def write(self, view: View) -> None:
        self.check(view.kind)
        for path, drawer, kind in self._wanted(view.kind):
            content = import_module(f"core.reports.draw.{drawer}").draw(view, self.details)
            if _is_job_summary(path):
                with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(f"\n{content}")
            else:
                write_output(path, content, kind)
            note(f"Wrote {path}")

    def _wanted(self, view_kind: str) -> Iterator[tuple[Path, str, Kind]]:
        for flag, each in FORMATS.items():
            if path := getattr(self, flag):
                yield path, each.drawer, starting_with(f"{view_kind} from --{flag}", each.start.format(view_kind))


def _is_job_summary(path: Path) -> bool:
    """Return whether it is the file that all the commands of a GitHub Actions step add to."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    return bool(summary) and path.resolve() == Path(summary or "").resolve()
