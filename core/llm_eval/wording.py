"""What the text, HTML and JUnit reports say. A saved report may lack the added fields, hence `.get`."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from core.common.terminal import counted, excerpt
from core.llm_eval.benchmark import Policy
from core.llm_eval.report_fields import CANDIDATE, RULED_OUT, UNDECIDED, Assessment, GradedAttempt, Report
from core.llm_eval.uncertainty import ConfigurationPair, Interval

NameOf = Callable[[str], str]  # spells a code: `str` leaves it, and `in_words` is for a page

SUMMARY_HEADINGS = ("Configuration", "Outcome", "Accepted", "95% interval", "P95 s", "EUR per accepted")
FAMILY_HEADINGS = ("Family", "Accepted", "Missing", "95% interval")
PAIR_HEADINGS = ("First", "Second", "Cases", "First better", "Second better", "Difference", "Adjusted p", "Told apart")
PAIR_METHOD = "On the cases that both completed. A sign test over cases, corrected for the number of pairs (Holm)."
AT_THRESHOLD = "A figure exactly at its threshold passes. Figures are compared before they are rounded."
BOUNDARY_RULE = "The boundary rule has no threshold: every attempt at a boundary case must be accepted."
THRESHOLDS = {
    "minimum_pass_rate": "Lowest pass rate (0 to 1)",
    "minimum_distinct_cases": "Fewest cases",
    "maximum_p95_seconds": "Highest P95 latency (seconds)",
    "maximum_cost_per_accepted_eur": "Highest cost per accepted (EUR)",
}
_WORDS = {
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


class AttemptGroup(NamedTuple):
    """The attempts at one case that were graded alike."""

    row: GradedAttempt
    attempts: list[int]


def in_words(code: str) -> str:
    return _WORDS.get(code, code.replace("_", " "))


def seconds(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.3f}"


def euros(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.6f}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def interval_text(interval: Interval | None) -> str:
    return f"{percent(interval['low'])} to {percent(interval['high'])}" if interval else "unknown"


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def title(result: Assessment) -> str:
    model = f" ({excerpt(result['model'])})" if result["model"] else ""
    return excerpt(result["configuration_id"]) + model


def headline(report: Report) -> str:
    results, chosen = report["configurations"], report["selection"]["candidate_ids"]
    names = ", ".join(title(result) for result in results if result["configuration_id"] in chosen)
    said = f"{'Candidates' if len(chosen) > 1 else 'Candidate'}: {names}." if chosen else "No candidate."
    if undecided := sum(result["outcome"] == UNDECIDED for result in results):
        said += f" The evidence is insufficient for {counted(undecided, 'configuration')}."
    return said


def cautions(report: Report, name_of: NameOf) -> Iterator[str]:
    """Yield what a reader must know before the headline means anything."""
    if report["evidence_scope"] == "illustrative":
        yield "This run is synthetic. It shows the report, and says nothing of any model."
    if own := report.get("replaced_policy"):
        used = dict(report["policy"])
        changes = (f"{name_of(k)} {as_json(used[k])} (was {as_json(v)})" for k, v in own.items() if used[k] != v)
        yield f"The thresholds are not the benchmark's own: {', '.join(changes)}."
    for result in report["configurations"]:
        support = result.get("sample_support")
        if result["outcome"] == CANDIDATE and support and support["verdict"] == "sample_too_small":
            yield f"{title(result)} passes, but the sample is too small to support the pass-rate rule."


def limits(report: Report) -> list[str]:
    said = [AT_THRESHOLD, BOUNDARY_RULE, report["selection"]["reason"], *report["limitations"]]
    if isinstance(scope := report["provenance"].get("timing_scope"), str):
        said.append(f"Timing: {excerpt(scope, 1000)}")
    return said


def facts(report: Report, name_of: NameOf) -> list[tuple[str, str]]:
    name = "unnamed" if report["benchmark_id"] is None else report["benchmark_id"]
    return [
        ("Benchmark", excerpt(name if isinstance(name, str) else as_json(name))),
        ("Benchmark fingerprint", report["benchmark_sha256"]),
        ("Run fingerprint", report["run_sha256"]),
        ("Evidence", f"{report['provenance']['kind']}; {name_of(report['evidence_scope'])}"),
        ("Deployment readiness", name_of(report["deployment_readiness"])),
    ]


def summary(result: Assessment) -> tuple[str, ...]:
    accepted = f"{result['accepted_records']:,} of {result['observed_records']:,}"
    return (
        title(result),
        result["outcome"],
        accepted + (f", {result['missing_records']:,} missing" if result["missing_records"] else ""),
        interval_text(result.get("pass_rate_interval")),
        seconds(result["latency"]["p95_seconds"]),
        euros(result["cost"]["cost_per_accepted_eur"]),
    )


def checks(result: Assessment, policy: Policy) -> list[tuple[str, str, str]]:
    """Return each check's name, its value and the figures behind it."""
    present = f"{result['observed_records']:,} of {counted(result['expected_records'], 'attempt')} present"
    cases = f"{counted(result['distinct_cases'], 'case')}; needs at least {policy['minimum_distinct_cases']}"
    figures = {
        "matrix_complete": present,
        "distinct_case_minimum": cases,
        "case_acceptance": _acceptance(result, policy["minimum_pass_rate"]),
        "boundary_cases": f"{counted(result['boundary_requirement_failures'], 'attempt')} failed; none may",
        "latency": _latency(result, policy["maximum_p95_seconds"]),
        "cost": _cost(result, policy["maximum_cost_per_accepted_eur"]),
    }
    for name, observations in (
        ("latency", result["latency"]["observations"]),
        ("cost", result["cost"]["observations"]),
    ):
        if not observations:
            figures[name] = "unknown: none is recorded"
    return [(name, result["checks"][name], said) for name, said in figures.items()]


def _acceptance(result: Assessment, minimum: float) -> str:
    rate = result["matrix_acceptance_rate"]
    shown, needed = percent(rate), f"{100 * minimum:g}%"
    if rate < minimum and shown == percent(minimum):
        shown, needed = str(rate), str(minimum)
    missing = ", with missing attempts as failures" if result["missing_records"] else ""
    accepted = f"{result['accepted_records']:,} of {result['expected_records']:,} accepted"
    return f"{accepted}, {shown}{missing}; needs at least {needed}"


def _latency(result: Assessment, ceiling: float | None) -> str:
    latency = result["latency"]
    p95, most = _against(latency["p95_seconds"], ceiling, seconds)
    said = f"P95 {p95} s, mean {seconds(latency['mean_seconds'])} s{_from_some(latency['observations'], result)}"
    return said if ceiling is None else f"{said}; at most {most} s"


def _cost(result: Assessment, ceiling: float | None) -> str:
    cost = result["cost"]
    each, most = _against(cost["cost_per_accepted_eur"], ceiling, euros)
    total = f"{euros(cost['observed_total_eur'])} in all{_from_some(cost['observations'], result)}"
    said = f"EUR {each} per accepted, {total}"
    return said if ceiling is None else f"{said}; at most {most}"


def _against(figure: float | None, ceiling: float | None, rounded: Callable[[float | None], str]) -> tuple[str, str]:
    """Return both as text, with every digit if rounding would hide that the figure is too high."""
    if figure is not None and ceiling is not None and figure > ceiling and rounded(figure) == rounded(ceiling):
        return str(figure), str(ceiling)
    return rounded(figure), rounded(ceiling)


def _from_some(observations: int, result: Assessment) -> str:
    expected = result["expected_records"]
    return "" if observations == expected else f", from {observations:,} of {expected:,} attempts"


def remarks(result: Assessment, policy: Policy, name_of: NameOf) -> Iterator[str]:
    """Yield the sentences on one configuration."""
    if result["outcome"] == UNDECIDED:
        yield "Evidence is missing, so this configuration is neither a candidate nor ruled out."
    if isinstance(stopped := result["environment"].get("stopped"), str) and result["missing_records"]:
        yield f"Collection stopped: {excerpt(stopped, 500)}"
    if interval := result.get("pass_rate_interval"):
        support, rule = result["sample_support"], f"the {100 * policy['minimum_pass_rate']:g}% rule"
        if support["cases_needed"]:
            short = f"too small to support {rule}: at this rate that takes about {support['cases_needed']:,} cases"
        elif policy["minimum_pass_rate"] == 1:
            short = f"too small to support {rule}, as every sample is"
        else:
            short = f"too small to show on which side of {rule} the true rate lies"
        meaning = {
            "supports_rule": f" The sample supports {rule}.",
            "contradicts_rule": f" The whole interval lies below {rule}.",
            "sample_too_small": f" The sample is {short}.",
            "incomplete": "",
        }[support["verdict"]]
        over = counted(interval["cases"], "completed case" if result["missing_records"] else "case")
        yield f"Pass rate {percent(interval['estimate'])} over {over}, 95% interval {interval_text(interval)}.{meaning}"
    if result["reason_counts"]:
        yield f"Reasons: {', '.join(f'{name_of(code)} {count:,}' for code, count in result['reason_counts'].items())}."


def families(result: Assessment) -> list[tuple[str, ...]]:
    return [
        (
            name,
            f"{family['accepted_records']:,} of {family['observed_records']:,}",
            f"{family['expected_records'] - family['observed_records']:,}",
            interval_text(family["pass_rate_interval"]),
        )
        for name, family in result.get("families", {}).items()
    ]


def pair(found: ConfigurationPair) -> tuple[str, ...]:
    gap = found["pass_rate_difference"]
    p_value = "<0.001" if found["adjusted_p_value"] < 0.001 else f"{found['adjusted_p_value']:.3f}"
    return (
        excerpt(found["first"]),
        excerpt(found["second"]),
        *map(str, (found["shared_cases"], found["first_better"], found["second_better"])),
        *(("unknown", "unknown") if gap is None else (f"{100 * gap:+.1f} points", p_value)),
        "yes" if found["distinguishable"] else "no",
    )


def attempt_groups(result: Assessment) -> list[AttemptGroup]:
    groups: dict[tuple[str, str], AttemptGroup] = {}
    for row in result["cases"]:
        key = row["case_id"], repr((row["reason_codes"], row.get("schema_error"), row.get("differences")))
        groups.setdefault(key, AttemptGroup(row, [])).attempts.append(row["attempt"])
    return list(groups.values())


def differences(row: GradedAttempt, shown: Callable[[str], str] = str) -> Iterator[str]:
    """Yield a line for each. A reply that could not be read is shown as it was written, and a value as JSON."""
    for difference in row.get("differences", []):
        path, expected, actual = difference["path"], difference["expected"], difference["actual"]
        if path in ("response", "error"):
            expected, actual = as_json(expected), actual or "(empty)"
        elif path != "format":
            expected, actual = as_json(expected), as_json(actual)
        yield f"{shown(path)}: expected {shown(str(expected))}, actual {shown(str(actual))}"


def attempt_numbers(attempts: list[int]) -> str:
    return f"{'attempts' if len(attempts) > 1 else 'attempt'} {', '.join(map(str, attempts))}"
