"""The report for CI: a suite for each configuration, and a test for each rule.

Cases are not tests, since the rules allow some to fail. Missing evidence is an error: neither green nor a failure.
"""

from core.common.junit import Check, Outcome, Suite, junit_xml
from core.llm_eval import wording
from core.llm_eval.report_fields import UNDECIDED, Report, Result
from core.llm_eval.report_view import shortfalls

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failure", "unknown": "error", "not_required": "skipped"}
_ABOUT_CASES = ("matrix_complete", "case_acceptance", "boundary_cases")


def junit_report(report: Report) -> str:
    return junit_xml("llm-eval", (_suite(result, report) for result in report["configurations"]))


def _suite(result: Result, report: Report) -> Suite:
    details = "\n".join(shortfalls(result))
    outcomes = _OUTCOMES.copy()
    if result["outcome"] == UNDECIDED:
        outcomes["fail"] = "error"
    checks = [
        Check(name, outcomes[value], f"{value}: {figures}", details if name in _ABOUT_CASES else "")
        for name, value, figures in wording.checks(result, report["policy"])
    ]
    facts = (("Outcome", result["outcome"]), *wording.facts(report, str))
    properties = [(name.lower().replace(" ", "_"), value) for name, value in facts]
    output = (*wording.cautions(report, str), *wording.remarks(result, report["policy"], str), details)
    return Suite(wording.title(result), checks, properties, "\n".join(output))
