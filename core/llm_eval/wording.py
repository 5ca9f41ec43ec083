"""What the text, HTML and JUnit reports say. A saved report may lack the added fields, hence `.get`."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from core.common.terminal import counted, excerpt
from core.llm_eval.benchmark import Policy
from core.llm_eval.grading import Difference
from core.llm_eval.report_fields import CANDIDATE, UNDECIDED, Report, Result, Row
from core.llm_eval.uncertainty import Interval, Pair

SUMMARY_HEADINGS = ("Configuration", "Outcome", "Accepted", "95% interval", "P95 s", "EUR per accepted")
FAMILY_HEADINGS = ("Family", "Accepted", "Missing", "95% interval")
PAIR_HEADINGS = ("First", "Second", "Cases", "First better", "Second better", "Difference", "Adjusted p", "Told apart")
PAIR_METHOD = "On the cases that both completed. A sign test over cases, corrected for the number of pairs (Holm)."
AT_THRESHOLD = "A figure exactly at its threshold passes. Figures are compared before they are rounded."
THRESHOLDS = {
    "minimum_pass_rate": "Lowest pass rate (0 to 1)",
    "minimum_distinct_cases": "Fewest cases",
    "maximum_p95_seconds": "Highest P95 latency (seconds)",
    "maximum_cost_per_accepted_eur": "Highest cost per accepted (EUR)",
}
_WHOLE_REPLY_PATHS = ("response", "error")


class AttemptGroup(NamedTuple):
    """The attempts at one case that were graded alike."""

    row: Row
    attempts: list[int]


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


def title(result: Result) -> str:
    model = f" ({excerpt(result['model'])})" if result["model"] else ""
    return excerpt(result["configuration_id"]) + model


def headline(report: Report) -> str:
    results, chosen = report["configurations"], report["selection"]["candidate_ids"]
    names = ", ".join(title(result) for result in results if result["configuration_id"] in chosen)
    said = f"Candidate{'s' * (len(chosen) > 1)}: {names}." if chosen else "No candidate."
    if undecided := sum(result["outcome"] == UNDECIDED for result in results):
        said += f" The evidence is insufficient for {counted(undecided, 'configuration')}."
    return said


def cautions(report: Report, name_of: Callable[[str], str] = str) -> Iterator[str]:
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


def facts(report: Report, name_of: Callable[[str], str] = str) -> Iterator[tuple[str, str]]:
    name, provenance = report["benchmark_id"], report["provenance"]
    yield "Benchmark", excerpt(name if isinstance(name, str) else "unnamed" if name is None else as_json(name))
    yield "Benchmark fingerprint", report["benchmark_sha256"]
    yield "Run fingerprint", report["run_sha256"]
    yield "Evidence", f"{provenance['kind']}; {name_of(report['evidence_scope'])}"
    yield "Deployment readiness", name_of(report["deployment_readiness"])
    if isinstance(scope := provenance.get("timing_scope"), str):
        yield "Timing", excerpt(scope, 1000)


def summary(result: Result) -> tuple[str, ...]:
    accepted = f"{result['accepted_records']:,} of {result['observed_records']:,}"
    return (
        title(result),
        result["outcome"],
        accepted + (f", {result['missing_records']:,} missing" if result["missing_records"] else ""),
        interval_text(result.get("pass_rate_interval")),
        seconds(result["latency"]["p95_seconds"]),
        euros(result["cost"]["cost_per_accepted_eur"]),
    )


def checks(result: Result, policy: Policy) -> Iterator[tuple[str, str, str]]:
    """Yield each check's name, its value and the figures behind it."""
    latency, cost, expected = result["latency"], result["cost"], result["expected_records"]
    max_seconds, max_cost = policy["maximum_p95_seconds"], policy["maximum_cost_per_accepted_eur"]
    figures = {
        "matrix_complete": f"{result['observed_records']:,} of {counted(expected, 'attempt')} present",
        "distinct_case_minimum": counted(result["distinct_cases"], "case")
        + f"; needs at least {policy['minimum_distinct_cases']}",
        "case_acceptance": f"{result['accepted_records']:,} of {expected:,} accepted, "
        + percent(result["matrix_acceptance_rate"])
        + (", with missing attempts as failures" if result["missing_records"] else "")
        + f"; needs at least {100 * policy['minimum_pass_rate']:g}%",
        "boundary_cases": f"{counted(result['boundary_requirement_failures'], 'attempt')} failed; none may",
        "latency": f"P95 {seconds(latency['p95_seconds'])} s, mean {seconds(latency['mean_seconds'])} s"
        + ("" if latency["complete"] else f", from {latency['observations']:,} of {expected:,} attempts")
        + ("" if max_seconds is None else f"; at most {seconds(max_seconds)} s"),
        "cost": f"EUR {euros(cost['cost_per_accepted_eur'])} per accepted, {euros(cost['observed_total_eur'])} in all"
        + ("" if cost["complete"] else f", from {cost['observations']:,} of {expected:,} attempts")
        + ("" if max_cost is None else f"; at most {euros(max_cost)}"),
    }
    for name, observations in (("latency", latency["observations"]), ("cost", cost["observations"])):
        if not observations:
            figures[name] = "unknown: none is recorded"
    for name, rounded, figure, threshold in (
        ("case_acceptance", percent, result["matrix_acceptance_rate"], policy["minimum_pass_rate"]),
        ("latency", seconds, latency["p95_seconds"] or 0, max_seconds),
        ("cost", euros, cost["cost_per_accepted_eur"] or 0, max_cost),
    ):
        if result["checks"][name] == "fail" and figure and rounded(figure) == rounded(threshold or 0):
            figures[name] += f" (before rounding, {figure} against {threshold})"
    return ((name, result["checks"][name], said) for name, said in figures.items())


def remarks(result: Result, policy: Policy, name_of: Callable[[str], str] = str) -> Iterator[str]:
    """Yield the sentences on one configuration. `name_of` spells a code."""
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


def families(result: Result) -> list[tuple[str, ...]]:
    return [
        (
            name,
            f"{family['accepted_records']:,} of {family['observed_records']:,}",
            f"{family['expected_records'] - family['observed_records']:,}",
            interval_text(family["pass_rate_interval"]),
        )
        for name, family in result.get("families", {}).items()
    ]


def pair(found: Pair) -> tuple[str, ...]:
    gap = found["pass_rate_difference"]
    p_value = "<0.001" if found["adjusted_p_value"] < 0.001 else f"{found['adjusted_p_value']:.3f}"
    return (
        excerpt(found["first"]),
        excerpt(found["second"]),
        *map(str, (found["shared_cases"], found["first_better"], found["second_better"])),
        *(("unknown", "unknown") if gap is None else (f"{100 * gap:+.1f} points", p_value)),
        "yes" if found["distinguishable"] else "no",
    )


def attempt_groups(result: Result) -> list[AttemptGroup]:
    groups: dict[tuple[str, str], AttemptGroup] = {}
    for row in result["cases"]:
        key = row["case_id"], repr((row["reason_codes"], row.get("schema_error"), row.get("differences")))
        groups.setdefault(key, AttemptGroup(row, [])).attempts.append(row["attempt"])
    return list(groups.values())


def expected_and_actual(difference: Difference) -> tuple[str, str, str]:
    """Return the path and both values as text. A reply that could not be read is shown as it was written."""
    path, actual = difference["path"], difference["actual"]
    if path == "format":
        return path, str(difference["expected"]), str(actual)
    return (
        path,
        as_json(difference["expected"]),
        str(actual or "(empty)") if path in _WHOLE_REPLY_PATHS else as_json(actual),
    )


def attempt_numbers(attempts: list[int]) -> str:
    return f"attempt{'s' * (len(attempts) > 1)} {', '.join(map(str, attempts))}"
