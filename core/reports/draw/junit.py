"""Draw a View as JUnit XML: a test for each of its checks."""

from core.common.junit import Suite, junit_xml
from core.reports.draw import text
from core.reports.view import View


def draw(view: View, details: bool = False) -> str:
    properties = [("verdict", view.verdict)] if view.verdict else []
    return junit_xml(
        f"llm-archive {view.kind}", [Suite(view.subject, view.checks, properties, text.draw(view, details))]
    )
