"""A report's words and sentences. A saved report may lack the added fields, hence `.get`."""

import json
from collections.abc import Callable, Iterator

from core.common.terminal import counted, excerpt
from core.llm_eval.benchmark import Policy
from core.llm_eval.report_fields import CANDIDATE, RULED_OUT, UNDECIDED, Assessment, Report
from core.llm_eval.uncertainty import Interval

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


def cautions(report: Report) -> Iterator[str]:
    """Yield what a reader must know before the headline means anything."""
    if report["evidence_scope"] == "illustrative":
        yield "This run is synthetic. It shows the report, and says nothing of any model."
    if own := report.get("replaced_policy"):
        used = dict(report["policy"])
        changes = (f"{in_words(k)} {as_json(used[k])} (was {as_json(v)})" for k, v in own.items() if used[k] != v)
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


def figures(result: Assessment, policy: Policy) -> dict[str, str]:
    """Return the figures behind each check."""
    latency, cost, expected = result["latency"], result["cost"], result["expected_records"]
    p95, time_limit = _against(latency["p95_seconds"], policy["maximum_p95_seconds"], seconds, " s")
    each, cost_limit = _against(cost["cost_per_accepted_eur"], policy["maximum_cost_per_accepted_eur"], euros, "")
    times = f"P95 {p95} s, mean {seconds(latency['mean_seconds'])} s"
    costs = f"EUR {each} per accepted, {euros(cost['observed_total_eur'])} in all"
    cases = counted(result["distinct_cases"], "case")
    return {
        "matrix_complete": f"{result['observed_records']:,} of {counted(expected, 'attempt')} present",
        "distinct_case_minimum": f"{cases}; needs at least {policy['minimum_distinct_cases']}",
        "case_acceptance": _acceptance(result, policy["minimum_pass_rate"]),
        "boundary_cases": f"{counted(result['boundary_requirement_failures'], 'attempt')} failed; none may",
        "latency": _as_recorded(times, latency["observations"], expected) + time_limit,
        "cost": _as_recorded(costs, cost["observations"], expected) + cost_limit,
    }


def remarks(result: Assessment, policy: Policy) -> Iterator[str]:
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
        yield f"Reasons: {', '.join(f'{in_words(code)} {count:,}' for code, count in result['reason_counts'].items())}."


def _acceptance(result: Assessment, minimum: float) -> str:
    rate = result["matrix_acceptance_rate"]
    shown, needed = percent(rate), f"{100 * minimum:g}%"
    if rate < minimum and shown == percent(minimum):
        shown, needed = str(rate), str(minimum)
    missing = ", with missing attempts as failures" if result["missing_records"] else ""
    accepted = f"{result['accepted_records']:,} of {result['expected_records']:,} accepted"
    return f"{accepted}, {shown}{missing}; needs at least {needed}"


def _against(
    figure: float | None, ceiling: float | None, rounded: Callable[[float | None], str], unit: str
) -> tuple[str, str]:
    """Return a figure, and the words for its ceiling. Both keep every digit if rounding would hide a failure."""
    if ceiling is None:
        return rounded(figure), ""
    if figure is not None and figure > ceiling and rounded(figure) == rounded(ceiling):
        rounded = str
    return rounded(figure), f"; at most {rounded(ceiling)}{unit}"


def _as_recorded(said: str, observations: int, expected: int) -> str:
    if not observations:
        return "unknown: none is recorded"
    return said if observations == expected else f"{said}, from {observations:,} of {expected:,} attempts"
