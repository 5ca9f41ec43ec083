"""A report as a View, or for CI. A page says codes in words and lists everything; the others keep codes, and cut."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from core.common.junit import Check, Outcome, Suite, junit_xml
from core.common.terminal import counted, excerpt
from core.llm_eval import wording
from core.llm_eval.benchmark import Policy
from core.llm_eval.report_fields import CANDIDATE, RULED_OUT, UNDECIDED, Assessment, Report
from core.llm_eval.wording import AttemptGroup, NameOf, in_words
from core.reports.draw.text import aligned
from core.reports.view import Bar, BarChart, Facts, Grid, Notes, Section, Tone, Toned, View
from core.reports.wording import without_middle

Item = TypeVar("Item")
LISTED = 12  # of each list, in a terminal
_UNFOLDED = 30  # a page keeps a longer list among its details
_LONGEST_VALUE = 220
_TONES: dict[str, Tone] = {CANDIDATE: "good", "pass": "good", RULED_OUT: "bad", "fail": "bad", "not_required": "plain"}
_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failure", "unknown": "error", "not_required": "skipped"}
_ABOUT_CASES = ("matrix_complete", "case_acceptance", "boundary_cases")


def text_view(report: Report) -> View:
    results, policy = report["configurations"], report["policy"]
    summary = aligned([wording.SUMMARY_HEADINGS, *map(wording.summary, results)], "<", indent="")
    sections: list[Section] = []
    for result in results:
        sections += [*_configuration(result, policy, str), Notes("", _shortfalls(result))]
    pairs, more = _cut(sorted(report.get("comparisons", []), key=lambda pair: not pair["distinguishable"]))
    note = " ".join([wording.PAIR_METHOD, *more])
    sections.append(Grid("Pairs", wording.PAIR_HEADINGS, [*map(wording.pair, pairs)], "<", note))
    finding = "\n".join([wording.headline(report), *wording.cautions(report, str), "", *summary])
    return _view(report, sections, str)._replace(finding=finding)


def page_view(report: Report) -> View:
    results, policy = report["configurations"], report["policy"]
    chart = _chart(results, policy["minimum_pass_rate"])
    rows = [*map(_summary_in_words, results)]
    sections: list[Section] = [Grid("", wording.SUMMARY_HEADINGS, rows, "<<>"), chart]
    details: list[Section] = []
    for result in results:
        sections += _configuration(result, policy, in_words)
        name, groups = wording.title(result), wording.attempt_groups(result)
        failures = Facts(f"Failures of {name}", [_failure(group) for group in groups if not group.row["accepted"]])
        for section in (failures, Facts(f"Missing from {name}", _missing(result))):
            if len(section.facts) <= _UNFOLDED:
                sections.append(section)
            else:
                sections.append(Notes(section.title, [f"All {len(section.facts):,} are under Details, at the end."]))
                details.append(section)
        accepted = [(row["case_id"], wording.attempt_numbers(tries)) for row, tries in groups if row["accepted"]]
        settings = {"parameters": result["parameters"], "environment": result["environment"]}
        details.append(Facts(f"Accepted from {name}", accepted))
        details.append(Facts(f"Settings of {name}", [(k, wording.as_json(v)) for k, v in settings.items() if v]))
    pairs = [*map(wording.pair, report.get("comparisons", []))]
    sections.append(Grid("Pairs", wording.PAIR_HEADINGS, pairs, "<<>", wording.PAIR_METHOD))
    remarks = [*wording.cautions(report, in_words), "No winner is chosen, and nothing here clears a deployment."]
    return _view(report, sections, in_words)._replace(remarks=remarks, details=details)


def junit_report(report: Report) -> str:
    """Return a suite for each configuration, and a test for each rule. Cases are not tests, since some may fail."""
    return junit_xml("llm-eval", (_suite(result, report) for result in report["configurations"]))


def _suite(result: Assessment, report: Report) -> Suite:
    details = "\n".join(_shortfalls(result))
    outcomes = _OUTCOMES.copy()
    if result["outcome"] == UNDECIDED:
        outcomes["fail"] = "error"  # missing evidence is neither green nor a failure
    checks = [
        Check(name, outcomes[value], f"{value}: {figures}", details if name in _ABOUT_CASES else "")
        for name, value, figures in wording.checks(result, report["policy"])
    ]
    facts = (("Outcome", result["outcome"]), *wording.facts(report, str))
    properties = [(name.lower().replace(" ", "_"), value) for name, value in facts]
    output = (*wording.cautions(report, str), *wording.remarks(result, report["policy"], str), details)
    return Suite(wording.title(result), checks, properties, "\n".join(output))


def _shortfalls(result: Assessment) -> list[str]:
    """Return lines for the first failures, with expected beside actual, and the first missing attempts."""
    failed = [group for group in wording.attempt_groups(result) if not group.row["accepted"]]
    failed.sort(key=lambda group: group.row["family"] != "boundaries")  # one of these fails the configuration
    shown, more = _cut(failed)
    lines = ["Failures"] if failed else []
    for group in shown:
        cause = "" if group.row["schema_valid"] else f": {excerpt(_cause(group, str), 200)}"
        lines.append(f"  {excerpt(group.row['case_id'])}, {counted(len(group.attempts), 'attempt')}{cause}")
        lines += (f"    {line}" for line in wording.differences(group.row, _one_line))
    lines += (f"  {line}" for line in more)
    missing, more = _cut(_missing(result))
    if missing:
        lines += ["Missing", *(f"  {excerpt(case)}: {attempts}" for case, attempts in missing)]
    return lines + [f"  {line}" for line in more]


def _view(report: Report, sections: list[Section], name_of: NameOf) -> View:
    candidates = len(report["selection"]["candidate_ids"])
    closing = Notes("Limits", wording.limits(report)), Facts("Sources", wording.facts(report, name_of))
    return View(
        kind="acceptance report",
        subject="An llm-eval report",
        verdict=None,
        tone="good" if candidates else "bad",
        headline=counted(candidates, "candidate") if candidates else "No candidate",
        finding=wording.headline(report),
        sections=[*sections, *closing],
    )


def _configuration(result: Assessment, policy: Policy, name_of: NameOf) -> Iterator[Section]:
    checks = [(name_of(name), _toned(value, name_of), said) for name, value, said in wording.checks(result, policy)]
    yield Grid(f"{wording.title(result)}: {name_of(result['outcome'])}", ("Check", "Result", "Figures"), checks, "<")
    yield Notes("", [*wording.remarks(result, policy, name_of)])
    yield Grid("", wording.FAMILY_HEADINGS, wording.families(result), "<")


def _summary_in_words(result: Assessment) -> list[str | Toned]:
    """Return its row of the summary, whose outcome names the checks that decided it."""
    name, outcome, *figures = wording.summary(result)
    said, tone = _toned(outcome, in_words)
    deciding = "fail" if outcome == RULED_OUT else "unknown"
    if checks := [in_words(check) for check, value in result["checks"].items() if value == deciding]:
        said += f": {', '.join(checks)}"
    return [name, Toned(said, tone), *figures]


def _chart(results: list[Assessment], minimum: float) -> BarChart:
    bars = []
    for result in results:
        if found := result.get("pass_rate_interval"):
            rate, low, high = 100 * found["estimate"], 100 * found["low"], 100 * found["high"]
            bars.append(Bar(wording.title(result), rate, low, high))
    return BarChart("Pass rate", bars, [("the rule", 100 * minimum)], "Each line is a 95% interval over cases.")


def _toned(code: str, name_of: NameOf) -> Toned:
    return Toned(name_of(code), _TONES.get(code, "warn"))


def _cause(group: AttemptGroup, name_of: NameOf) -> str:
    return group.row.get("schema_error") or ", ".join(map(name_of, group.row["reason_codes"]))


def _failure(group: AttemptGroup) -> tuple[str, str]:
    about = f"{group.row['family']}, {wording.attempt_numbers(group.attempts)}: {_cause(group, in_words)}"
    return group.row["case_id"], "\n".join([about, *wording.differences(group.row)])


def _missing(result: Assessment) -> list[tuple[str, str]]:
    return [(case["case_id"], wording.attempt_numbers(case["attempts"])) for case in result.get("missing_attempts", [])]


def _cut(items: Sequence[Item]) -> tuple[Sequence[Item], list[str]]:
    """Return the first items, and a line that counts the others if there are any."""
    others = len(items) - LISTED
    return items[:LISTED], [f"... and {others:,} more, in --format html or json"] if others > 0 else []


def _one_line(text: str) -> str:
    """Return the text as one line, without its middle if it is long. Spaces stay: they may be the whole difference."""
    return without_middle(text.replace("\n", "\\n"), _LONGEST_VALUE, "[{} more characters]")
