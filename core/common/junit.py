"""Write JUnit XML, which CI systems show as a list of tests."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from core.common.terminal import printable

Outcome = Literal["passed", "failure", "error", "skipped"]


class Check(NamedTuple):
    """One `testcase`. Its message and details are written unless it passed."""

    name: str
    outcome: Outcome
    message: str = ""
    details: str = ""


class Suite(NamedTuple):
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
    indent(root)
    # XML has no way to spell control characters, nor the last two of the basic plane.
    text = printable(tostring(root, "unicode")).translate({0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"})
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _suite(suite: Suite) -> Element:
    element = Element("testsuite", name=suite.name)
    if suite.properties:
        properties = SubElement(element, "properties")
        for name, value in suite.properties:
            SubElement(properties, "property", name=name, value=value)
    for check in suite.checks:
        test = SubElement(element, "testcase", classname=suite.name, name=check.name)
        if check.outcome != "passed":
            SubElement(test, check.outcome, message=check.message).text = check.details
    if suite.output:
        SubElement(element, "system-out").text = suite.output
    element.attrib |= _totals(element)
    return element


def _totals(element: Element) -> dict[str, str]:
    counts = Counter(inner.tag for inner in element.iter())
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    return {attribute: str(counts[tag]) for attribute, tag in tags.items()}
