"""The report as a page, with no script. The local page shows the same markup."""

from collections.abc import Iterator
from pathlib import Path

from core.common.page import Html, fill, markup, page, table, tag
from core.common.terminal import counted, printable
from core.llm_eval import wording
from core.llm_eval.benchmark import Policy
from core.llm_eval.report_fields import CANDIDATE, RULED_OUT, UNDECIDED, Report, Result

ASSETS = Path(__file__).parent / "assets"
_OPEN_UP_TO = 30  # a longer list starts folded
_TONES = {
    CANDIDATE: "good",
    "pass": "good",
    RULED_OUT: "bad",
    "fail": "bad",
    "not_required": "muted",
}
_PLAIN_NAMES = {
    CANDIDATE: "meets the rules",
    RULED_OUT: "fails the rules",
    UNDECIDED: "too little evidence",
    "matrix_complete": "every attempt made",
    "distinct_case_minimum": "enough cases",
    "case_acceptance": "pass rate",
    "execution_error": "no reply",
    "invalid_json": "not JSON",
    "non_strict_json": "JSON in a code fence",
    "invalid_schema": "wrong shape",
    "fields_match_failed": "wrong fields",
    "decision_match_failed": "wrong decision",
    "evidence_match_failed": "wrong evidence",
    "supplied_task_sample_only": "holds for these cases only",
    "maximum_p95_seconds": "maximum P95 seconds",
    "maximum_cost_per_accepted_eur": "maximum EUR per accepted",
}


def html_report(report: Report) -> str:
    body = tag("main", tag("p", "llm-eval", class_="eyebrow"), tag("h1", "Acceptance report"), report_markup(report))
    return page("llm-eval report", body, ASSETS / "report.css")


def report_markup(report: Report) -> Html:
    results, policy, pairs = report["configurations"], report["policy"], report.get("comparisons")
    filled = fill(
        ASSETS / "report.html",
        headline=wording.headline(report),
        cautions=(tag("p", caution, class_="caution") for caution in wording.cautions(report, _plain)),
        at_threshold=wording.AT_THRESHOLD,
        summary=(_summary(number, result, policy) for number, result in enumerate(results)),
        configurations=(_configuration(number, result, policy) for number, result in enumerate(results)),
        pairs=markup(
            tag("h2", "Pairs"),
            tag("p", wording.PAIR_METHOD),
            table(wording.PAIR_HEADINGS, map(wording.pair, pairs), "Pairs", class_="pairs"),
        )
        if pairs
        else None,
        limits=(tag("li", limit) for limit in (report["selection"]["reason"], *report["limitations"])),
        facts=(markup(tag("dt", name), tag("dd", fact)) for name, fact in wording.facts(report, _plain)),
    )
    return Html(printable(filled))


def _plain(code: str) -> str:
    return _PLAIN_NAMES.get(code, code.replace("_", " "))


def _badge(value: str) -> Html:
    return tag("span", _plain(value), title=value, class_=f"badge {_TONES.get(value, 'warn')}")


def _summary(number: int, result: Result, policy: Policy) -> Html:
    name, outcome, *figures = wording.summary(result)
    pairs = list(zip(wording.SUMMARY_HEADINGS[2:], figures, strict=True))
    cause = "unknown" if outcome == UNDECIDED else "fail"
    if unmet := [_plain(check) for check, value in result["checks"].items() if value == cause]:
        pairs.append(("Fails" if cause == "fail" else "Unknown", ", ".join(unmet)))
    return tag(
        "article",
        tag("h3", tag("a", name, href=f"#configuration-{number}")),
        _badge(outcome),
        _bar(result, policy),
        tag("dl", (markup(tag("dt", heading), tag("dd", figure)) for heading, figure in pairs)),
        class_="card",
    )


def _bar(result: Result, policy: Policy) -> Html | None:
    """Draw the interval against the rule, on a scale from 0 to 100%."""
    if not (found := result.get("pass_rate_interval")):
        return None
    shares = {
        "low": found["low"],
        "rate": found["estimate"],
        "high": found["high"],
        "rule-at": policy["minimum_pass_rate"],
    }
    label = f"Pass rate {wording.percent(found['estimate'])}; the rule is {wording.percent(shares['rule-at'])}"
    style = ";".join(f"--{name}:{wording.percent(share)}" for name, share in shares.items())
    marks = (tag("span", class_=name) for name in ("range", "rule", "rate"))
    return tag("div", marks, class_="bar", style=style, role="img", aria_label=label, title=label)


def _configuration(number: int, result: Result, policy: Policy) -> Html:
    name, groups, families = wording.title(result), wording.attempt_groups(result), wording.families(result)
    checks = (
        (tag("td", _plain(check).capitalize(), title=check), _badge(value), figures)
        for check, value, figures in wording.checks(result, policy)
    )
    missing = [
        tag("li", f"{case['case_id']}: {wording.attempt_numbers(case['attempts'])}")
        for case in result.get("missing_attempts", [])
    ]
    failures = [_failure(group) for group in groups if not group.row["accepted"]]
    passes = [
        tag("li", f"{row['case_id']}: {wording.attempt_numbers(tries)}") for row, tries in groups if row["accepted"]
    ]
    settings = {"parameters": result["parameters"], "environment": result["environment"]}
    return tag(
        "section",
        tag("h2", name, " ", _badge(result["outcome"])),
        (tag("p", remark) for remark in wording.remarks(result, policy, _plain)),
        table(("Check", "Result", "Figures"), checks, f"Checks of {name}", class_="checks"),
        table(wording.FAMILY_HEADINGS, families, f"Families of {name}") if families else None,
        _folded("Failed", result["observed_records"] - result["accepted_records"], failures, True),
        _folded("Missing", result["missing_records"], missing, True),
        _folded("Accepted", result["accepted_records"], passes, False),
        tag("details", tag("summary", "Settings"), tag("pre", wording.as_json(settings)))
        if any(settings.values())
        else None,
        id=f"configuration-{number}",
    )


def _folded(heading: str, attempts: int, items: list[Html], may_open: bool) -> Html | None:
    summary = tag("summary", f"{heading}: {counted(attempts, 'attempt')}")
    return tag("details", summary, tag("ul", items), open=may_open and len(items) <= _OPEN_UP_TO) if items else None


def _failure(group: wording.AttemptGroup) -> Html:
    row = group.row
    cause = row.get("schema_error") or ", ".join(map(_plain, row["reason_codes"]))
    about = f" {row['family']}, {wording.attempt_numbers(group.attempts)}: {cause}"
    return tag("li", tag("b", row["case_id"]), about, _differences(group), class_="failure")


def _differences(group: wording.AttemptGroup) -> Iterator[Html]:
    for path, expected, actual in map(wording.expected_and_actual, group.row.get("differences", [])):
        yield fill(ASSETS / "difference.html", path=path, expected=expected, actual=actual)
