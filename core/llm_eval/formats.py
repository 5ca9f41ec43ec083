"""The forms that a report can take. Each is imported when it is asked for, to start quickly."""

from typing import TYPE_CHECKING

from core.common.files import json_text
from core.common.outputs import starting_with

if TYPE_CHECKING:
    from core.llm_eval.report_fields import Report

FORMATS = {"text": "report.txt", "json": "report.json", "html": "report.html", "junit": "junit.xml"}  # with a file name
_STARTS = (
    r"(No candidate\.|Candidates?: ).*\nConfiguration +Outcome +Accepted ",
    r'\{\s*"schema_version": "1.0",\s*"benchmark_id": .*"benchmark_sha256": "\w+",\s*"run_sha256": ',
    r"<!doctype html>.*Content-Security-Policy.*<title>llm-eval report</title>",
    r'<\?xml [^>]*>\s*<testsuites name="llm-eval"',
)
REPORT_FILE = starting_with("llm-eval report", "|".join(_STARTS))


def rendered(report: "Report", form: str) -> str:
    if form == "text":
        from core.llm_eval.text_report import text_report

        return text_report(report)
    if form == "html":
        from core.llm_eval.html_report import html_report

        return html_report(report)
    if form == "junit":
        from core.llm_eval.junit_report import junit_report

        return junit_report(report)
    return _json_report(report)


def _json_report(report: "Report") -> str:
    """Return what `json_text` gives, made a configuration at a time: the encoder needs five times its output."""
    opening = '\n  "configurations": ['
    head, tail = json_text({**report, "configurations": []}).split(opening)
    results = (("\n" + json_text(result)[:-1]).replace("\n", "\n    ") for result in report["configurations"])
    return "".join((head, opening, ",".join(results), "\n  ", tail))
