"""Draw a View as JUnit XML: a test for each of its checks."""

from core.common.junit import Suite, junit_xml
from core.reports.draw import text
from core.reports.view import View


def draw(view: View, details: bool = False) -> str:
    properties = [("verdict", view.verdict)] if view.verdict else []
    title, report, checks = f"llm-archive {view.kind}", text.draw(view, details), list(view.checks)
    # Some systems show a failure's text and nothing of its suite, so the first failure holds the whole report.
    for place, check in enumerate(checks):
        if check.outcome in ("failure", "error"):
            checks[place] = check._replace(details=report)
            break
    return junit_xml(title, [Suite(view.name or title, checks, properties, report)])
