"""The forms that a report can take. Each is imported when it is asked for, to start quickly."""

from typing import TYPE_CHECKING

from core.common.files import json_text
from core.common.outputs import PAGE_START, starting_with
from core.common.terminal import printable

if TYPE_CHECKING:
    from core.llm_eval.report_fields import Report

FORMATS = {"text": "report.txt", "json": "report.json", "html": "report.html", "junit": "junit.xml"}  # with a file name
_STARTS = (
    r"(No candidate\.|Candidates?: ).*\n *Configuration +Outcome +Accepted ",
    r'\{\s*"schema_version": "1.0",\s*"benchmark_id": .*"benchmark_sha256": "\w+",\s*"run_sha256": ',
    r"<!doctype html>.*Content-Security-Policy.*<title>llm-eval report</title>",  # as 0.2.0 wrote it
    PAGE_START.format("acceptance report"),
    r'<\?xml [^>]*>\s*<testsuites name="llm-eval"',
)
REPORT_FILE = starting_with("llm-eval report", "|".join(_STARTS))


def rendered(report: "Report", form: str) -> str:
    if form == "json":
        return _json_report(report)
    from core.llm_eval.report_view import report_view

    view = report_view(report)
    if form == "junit":
        from core.reports.draw import junit

        return junit.draw(view, title="llm-eval")
    if form == "html":
        from core.reports.draw import page

        return page.draw(view).decode()
    from core.reports.draw import text

    return printable(text.draw(view)) + "\n"


def _json_report(report: "Report") -> str:
    """Return what `json_text` gives, made a configuration at a time: the encoder needs five times its output."""
    opening = '\n  "configurations": ['
    head, tail = json_text({**report, "configurations": []}).split(opening)
    results = (("\n" + json_text(result)[:-1]).replace("\n", "\n    ") for result in report["configurations"])
    return "".join((head, opening, ",".join(results), "\n  ", tail))
