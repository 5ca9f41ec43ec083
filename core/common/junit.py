"""Write JUnit XML, which CI systems show as a list of tests."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement

from core.common.xml_text import xml_text

Outcome = Literal["passed", "failure", "error", "skipped"]


class Check(NamedTuple):
    """One `testcase`. Its message and details are written unless it passed."""

    name: str
    outcome: Outcome
    message: str = ""
    details: str = ""


class Suite(NamedTuple):
    """CI matches tests between builds by its name and theirs, so neither holds a date, a count or a result."""

    name: str
    checks: Sequence[Check]
    properties: Sequence[tuple[str, str]] = ()
    output: str = ""


def junit_xml(name: str, suites: Iterable[Suite]) -> str:
    """Return the whole XML document. Any text may be given: what XML cannot hold is written as its escape."""
    root = Element("testsuites", name=name)
    root.extend([_suite(suite) for suite in suites])
    root.attrib |= _totals(root)
    del root.attrib["skipped"]  # the schema allows it on a suite only
    return xml_text(root)


def _suite(suite: Suite) -> Element:
    element = Element("testsuite", name=suite.name)
    if suite.properties:
        properties = SubElement(element, "properties")
        for name, value in suite.properties:
            SubElement(properties, "property", name=name, value=value)
    for check in suite.checks:
        test = SubElement(element, "testcase", classname=suite.name, name=check.name)
        if check.outcome != "passed":
            text = f"{check.message}\n\n{check.details}".strip()  # GitLab shows no message
            SubElement(test, check.outcome, message=check.message).text = text
    if suite.output:
        SubElement(element, "system-out").text = suite.output
    element.attrib |= _totals(element)
    return element


def _totals(element: Element) -> dict[str, str]:
    counts = Counter(inner.tag for inner in element.iter())
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    return {attribute: str(counts[tag]) for attribute, tag in tags.items()}
