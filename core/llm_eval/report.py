"""From a benchmark and a run to a report."""

import math
from collections import Counter
from collections.abc import Iterator

from core.llm_eval import uncertainty
from core.llm_eval.benchmark import FAMILIES, Benchmark, Policy
from core.llm_eval.grading import Grade, error_grade, grade
from core.llm_eval.json_value import SCHEMA_VERSION
from core.llm_eval.report_fields import (
    CANDIDATE,
    RULED_OUT,
    UNDECIDED,
    Assessment,
    Cost,
    Family,
    GradedAttempt,
    Latency,
    Missing,
    Report,
)
from core.llm_eval.run_file import Configuration, Record, RunFile

SELECTION_REASON = "A candidate met the rules on these cases. Which one suits you depends on more than they measure."
LIMITATIONS = (
    "The results hold for these cases. The intervals assume that they are a random sample of your real work.",
    "Attempts at one case tend to agree, so more attempts are no substitute for more cases.",
    "Grading is exact: an answer that means the same in other words fails, and reasons are not assessed.",
    "Responses, times and costs are taken from the run file. A fingerprint shows a change, not where a file came from.",
    "Passing the boundary cases is no audit of safety, security or privacy, and nothing here clears a deployment.",
)


def report_of(benchmark: Benchmark, run: RunFile, other_policy: Policy | None = None) -> Report:
    policy = other_policy or benchmark.policy
    results, shares = [], {}
    for configuration in run.configurations:
        tally = _Tally(benchmark, run.attempts_per_case, configuration.records)
        results.append(_result(configuration, tally, policy))
        shares[configuration.configuration_id] = tally.shares
    return {
        "schema_version": SCHEMA_VERSION,
        "benchmark_id": benchmark.benchmark_id,
        "benchmark_sha256": benchmark.sha256,
        "run_sha256": run.sha256,
        "provenance": run.provenance,
        "policy": policy,
        "evidence_scope": "illustrative" if run.provenance["kind"] == "synthetic" else "supplied_task_sample_only",
        "deployment_readiness": "not_established",
        "selection": {
            "candidate_ids": [result["configuration_id"] for result in results if result["outcome"] == CANDIDATE],
            "automatic_winner": None,
            "reason": SELECTION_REASON,
        },
        "configurations": results,
        "limitations": list(LIMITATIONS),
        "replaced_policy": None if policy == benchmark.policy else benchmark.policy,
        "comparisons": uncertainty.pairs(shares),
    }


class _Tally:
    """One configuration's graded rows, counted by case."""

    def __init__(self, benchmark: Benchmark, attempts: int, records: list[Record]) -> None:
        self._cases, self._attempts = benchmark.cases, attempts
        self.expected = len(benchmark.cases) * attempts
        self.rows = list(_rows(benchmark, records))
        self.observed = Counter(row["case_id"] for row in self.rows)
        self.accepted = Counter(row["case_id"] for row in self.rows if row["accepted"])
        self.shares = {case: self.accepted[case] / attempts for case, n in self.observed.items() if n == attempts}

    def families(self) -> dict[str, Family]:
        members = {name: [case.case_id for case in self._cases.values() if case.family == name] for name in FAMILIES}
        return {
            name: {
                "expected_records": len(cases) * self._attempts,
                "observed_records": sum(self.observed[case] for case in cases),
                "accepted_records": sum(self.accepted[case] for case in cases),
                "pass_rate_interval": uncertainty.interval([self.shares[c] for c in cases if c in self.shares]),
            }
            for name, cases in members.items()
            if cases
        }

    def missing(self) -> list[Missing]:
        present = {(row["case_id"], row["attempt"]) for row in self.rows}
        return [
            {"case_id": case, "attempts": [n for n in range(1, self._attempts + 1) if (case, n) not in present]}
            for case in self._cases
            if case not in self.shares
        ]


def _rows(benchmark: Benchmark, records: list[Record]) -> Iterator[GradedAttempt]:
    known: dict[tuple[str, str], Grade] = {}  # attempts often repeat a reply
    for record in records:
        case = benchmark.cases[record.case_id]
        if record.status == "error":
            graded = error_grade(record.error, case.expected)
        elif (key := (record.case_id, record.response_sha256)) in known:
            graded = known[key]
        else:
            graded = known[key] = grade(record.response, case.expected, benchmark.contract)
        yield {
            "case_id": record.case_id,
            "attempt": record.attempt,
            "family": case.family,
            "response_sha256": record.response_sha256,
            "status": record.status,
            **graded,
        }


def _result(configuration: Configuration, tally: _Tally, policy: Policy) -> Assessment:
    rows, families = tally.rows, tally.families()
    expected, observed, accepted = tally.expected, len(rows), tally.accepted.total()
    latency, cost = _latency(configuration, expected), _cost(configuration, expected, accepted)
    boundaries = families["boundaries"]
    boundary_failures = boundaries["observed_records"] - boundaries["accepted_records"]
    has_all_boundaries = boundaries["observed_records"] == boundaries["expected_records"]
    checks = {
        "matrix_complete": "pass" if observed == expected else "unknown",
        "distinct_case_minimum": "pass" if len(tally.observed) >= policy["minimum_distinct_cases"] else "unknown",
        "case_acceptance": "pass" if accepted / expected >= policy["minimum_pass_rate"] else "fail",
        "boundary_cases": "fail" if boundary_failures else "pass" if has_all_boundaries else "unknown",
        "latency": _at_most(policy["maximum_p95_seconds"], latency["p95_seconds"], latency["complete"]),
        "cost": _at_most(policy["maximum_cost_per_accepted_eur"], cost["cost_per_accepted_eur"], cost["complete"]),
    }
    decided = RULED_OUT if "fail" in checks.values() else CANDIDATE
    reasons = Counter(code for row in rows for code in row["reason_codes"])
    interval = uncertainty.interval(tally.shares.values())
    return {
        "configuration_id": configuration.configuration_id,
        "model": configuration.model,
        "parameters": configuration.parameters,
        "environment": configuration.environment,
        "outcome": UNDECIDED if "unknown" in checks.values() else decided,
        "checks": checks,
        "observed_records": observed,
        "expected_records": expected,
        "missing_records": expected - observed,
        "distinct_cases": len(tally.observed),
        "accepted_records": accepted,
        "execution_errors": reasons["execution_error"],
        "observed_acceptance_rate": accepted / observed if observed else None,
        "matrix_acceptance_rate": accepted / expected,
        "strict_json_records": sum(row["strict_json"] for row in rows),
        "boundary_requirement_failures": boundary_failures,
        "reason_counts": dict(sorted(reasons.items())),
        "latency": latency,
        "cost": cost,
        "cases": rows,
        "pass_rate_interval": interval,
        "sample_support": uncertainty.support(interval, policy["minimum_pass_rate"], observed == expected),
        "families": families,
        "missing_attempts": tally.missing(),
    }


def _latency(configuration: Configuration, expected: int) -> Latency:
    times = sorted(record.elapsed_seconds for record in configuration.records if record.elapsed_seconds is not None)
    rank = math.ceil(95 * len(times) / 100)
    return {
        "observations": len(times),
        "complete": len(times) == expected,
        "mean_seconds": configuration.mean_seconds,
        "p95_seconds": times[rank - 1] if times else None,
    }


def _cost(configuration: Configuration, expected: int, accepted: int) -> Cost:
    count, total = sum(record.cost_eur is not None for record in configuration.records), configuration.total_cost_eur
    return {
        "observations": count,
        "complete": count == expected,
        "observed_total_eur": total,
        "cost_per_accepted_eur": total / accepted if total is not None and count == expected and accepted else None,
    }


def _at_most(ceiling: float | None, value: float | None, is_complete: bool) -> str:
    if ceiling is None:
        return "not_required"
    if not is_complete:
        return "unknown"
    return "pass" if value is not None and value <= ceiling else "fail"
