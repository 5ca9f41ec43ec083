"""The report for CI: a suite for each configuration, and a test for each rule.

Cases are not tests, since the rules allow some to fail. Missing evidence is an error: neither green nor a failure.
"""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from core.common.terminal import printable
from core.llm_eval import wording
from core.llm_eval.report_fields import Report
from core.llm_eval.text_report import shortfalls

_ELEMENTS = {"fail": "failure", "unknown": "error", "not_required": "skipped"}


def junit_report(report: Report) -> str:
    root = Element("testsuites", name="llm-eval")
    for result in report["configurations"]:
        name, details = wording.title(result), "\n".join(shortfalls(result))
        suite = SubElement(root, "testsuite", name=name)
        properties = SubElement(suite, "properties")
        for key, value in (("Outcome", result["outcome"]), *wording.facts(report)):
            SubElement(properties, "property", name=key.lower().replace(" ", "_"), value=value)
        for check, value, figures in wording.checks(result, report["policy"]):
            test = SubElement(suite, "testcase", classname=name, name=check)
            if value != "pass":
                is_undecided = value == "fail" and result["outcome"] == "insufficient_evidence"
                found = SubElement(test, "error" if is_undecided else _ELEMENTS[value], message=f"{value}: {figures}")
                if check in ("matrix_complete", "case_acceptance", "boundary_cases"):
                    found.text = details
        said = (*wording.cautions(report), *wording.remarks(result, report["policy"]), details)
        SubElement(suite, "system-out").text = "\n".join(said)
    for element in (root, *root):
        counts = Counter(inner.tag for inner in element.iter())
        totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        element.attrib |= {attribute: str(counts[tag]) for attribute, tag in totals.items()}
    indent(root)
    # XML has no way to spell control characters, nor the last two of the basic plane.
    text = printable(tostring(root, "unicode")).translate({0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"})
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
