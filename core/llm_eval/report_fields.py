"""The fields of a report, in their order. Those after a line that says `added` are not in version 1.0 of the format."""

from typing import Any, TypedDict

from core.llm_eval.benchmark import Policy
from core.llm_eval.grading import Grade
from core.llm_eval.uncertainty import ConfigurationPair, Interval, Support

CANDIDATE, RULED_OUT, UNDECIDED = "meets_sample_rules", "does_not_meet_sample_rules", "insufficient_evidence"


class GradedAttempt(Grade):
    case_id: str
    attempt: int
    family: str
    response_sha256: str
    status: str


class Latency(TypedDict):
    observations: int
    complete: bool
    mean_seconds: float | None
    p95_seconds: float | None


class Cost(TypedDict):
    observations: int
    complete: bool
    observed_total_eur: float | None
    cost_per_accepted_eur: float | None


class Family(TypedDict):
    expected_records: int
    observed_records: int
    accepted_records: int
    pass_rate_interval: Interval | None


class Missing(TypedDict):
    case_id: str
    attempts: list[int]


class Assessment(TypedDict):
    configuration_id: str
    model: str | None
    parameters: dict[str, Any]
    environment: dict[str, Any]
    outcome: str
    checks: dict[str, str]
    observed_records: int
    expected_records: int
    missing_records: int
    distinct_cases: int
    accepted_records: int
    execution_errors: int
    observed_acceptance_rate: float | None
    matrix_acceptance_rate: float
    strict_json_records: int
    boundary_requirement_failures: int
    reason_counts: dict[str, int]
    latency: Latency
    cost: Cost
    cases: list[GradedAttempt]
    # added
    pass_rate_interval: Interval | None
    sample_support: Support
    families: dict[str, Family]
    missing_attempts: list[Missing]


class Selection(TypedDict):
    candidate_ids: list[str]
    automatic_winner: None
    reason: str


class Report(TypedDict):
    schema_version: str
    benchmark_id: Any
    benchmark_sha256: str
    run_sha256: str
    provenance: dict[str, Any]
    policy: Policy
    evidence_scope: str
    deployment_readiness: str
    selection: Selection
    configurations: list[Assessment]
    limitations: list[str]
    # added
    replaced_policy: Policy | None  # the benchmark's own, if `policy` is another
    comparisons: list[ConfigurationPair]
