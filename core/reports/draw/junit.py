"""Draw a View as JUnit XML, which CI systems show as a list of tests: one for each of its checks."""

from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement

from core.common.xml_text import xml_text
from core.reports.draw import text
from core.reports.view import Check, View


def draw(view: View, details: bool = False, title: str = "") -> str:
    """Return the whole document. What XML cannot hold is written as its escape."""
    title, report = title or f"llm-archive {view.kind}", text.draw(view, details)
    suites = defaultdict(list)
    for check in view.checks:
        suites[check.suite or view.name or title].append(check)
    root = Element("testsuites", name=title)
    root.extend([_suite(name, checks, view.verdict, report) for name, checks in suites.items()])
    for suite in root[:1]:
        SubElement(suite, "system-out").text = report
    root.attrib |= _totals(root)
    del root.attrib["skipped"]  # the schema allows it on a suite only
    return xml_text(root)


def _suite(name: str, checks: list[Check], verdict: str | None, report: str) -> Element:
    suite = Element("testsuite", name=name)
    if verdict:
        SubElement(SubElement(suite, "properties"), "property", name="verdict", value=verdict)
    # Some systems show a failure's text alone, so it repeats the message, and the first holds the whole report.
    first_fault = next((check for check in checks if check.outcome in ("failure", "error")), None)
    for check in checks:
        test = SubElement(suite, "testcase", classname=name, name=check.name)
        if check.outcome != "passed":
            fault = SubElement(test, check.outcome, message=check.message)
            fault.text = f"{check.message}\n\n{report}" if check is first_fault else check.message
    suite.attrib |= _totals(suite)
    return suite


def _totals(element: Element) -> dict[str, str]:
    counts = Counter(inner.tag for inner in element.iter())
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    return {attribute: str(counts[tag]) for attribute, tag in tags.items()}
