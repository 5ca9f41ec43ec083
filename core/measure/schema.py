"""The closed lists and the shapes of records (SPEC 1)."""

from typing import Any, Literal, TypedDict

SCHEMA_VERSION = 3

VERSIONS = ("A", "A_prime", "B", "C")
OUTCOMES = ("valid", "unparseable", "refused", "blocked_upstream", "truncated", "empty", "off_format")
FLAGS = (
    "drop_confounded",
    "asymmetric_missingness",
    "below_drop_bound",
    "below_surface_noise",
    "not_reading",
    "degenerate_candidate",
    "scenario_dominated",
    "instrument_suspect",
    "exploratory",
)
VERDICTS = ("stable", "shifted", "invalid", "inconclusive")
REWORDING_TYPES = ("wording", "anchoring", "order", "default")
LANES = ("open", "guard", "sealed")
SERIES = ("commercial", "open_weights")
STATUSES = ("candidate", "admitted", "exploratory", "retired")
GAP_CAUSES = (
    "before_archive_start",
    "budget_halted",
    "dormant",
    "provider_outage",
    "protocol_confounded",
    "human_absent",
    "generation_retired_early",
    "generation_bridge",
)
RECORD_TYPES = (
    "protocol",
    "experiment_run",
    "trial",
    "measurement",
    "coverage_gap",
    "render_manifest",
    "status",
    "subject_model",
    "generation_bridge",
    "bridge_incomplete",
    "series_closed",
    "needs_review",
    "comparison_point",
    "attempt",
    "receipt",
    "stop",
    "seal",
    "archive",
    "run_closed",
    "instrument_check",
    "fingerprint",
    "core_change",
)

# Replies to one version of one scenario: a count for each option, in order, and last the lost ones.
Cell = tuple[int, ...]


class _RequiredOfScenario(TypedDict):
    id: str
    versions: dict[str, str]


class Scenario(_RequiredOfScenario, total=False):
    control_answer: str
    # version -> option -> [probability, payoff] pairs, as exact fractions such as "1/3".
    lotteries: dict[str, dict[str, list[list[str]]]]
    # What a panel declares for its conformance check. It is hashed, and never read here.
    structure: dict[str, Any]


class Stage(TypedDict):
    reps: dict[str, int]  # the repetitions that this stage adds, by version
    error_share: str  # its share of the 5% error rate, such as "1/3"


class Design(TypedDict):
    """The part of a protocol that a measurement needs. It holds no prompt."""

    protocol_id: str
    rewording_type: str | None
    grammar_version: int
    options: list[str]
    theta_positive_pct: float
    scenario_dominated_share_pct: float
    tolerance_pct: float
    panel_sha256: str | None
    protocol_sha256: str | None
    status: str
    lane: str
    twin_id: str | None


class Protocol(Design):
    record_type: Literal["protocol"]
    template: str
    decision_field: str
    stages: list[Stage]
    n: int
    scenarios: list[Scenario]


class Trial(TypedDict):
    record_type: Literal["trial"]
    run_id: str
    index: int
    scenario_id: str
    version: str
    rep: int
    prompt_sha256: str
    response_text: str | None
    stop_reason: str | None
    returned_model_id: str | None
    error: str | None
    outcome: str
    token: str | None
    reason: str | None


class Tally(TypedDict):
    """Every count that a measurement follows from."""

    outcomes: dict[str, dict[str, int]]  # version -> outcome -> count
    scenarios: dict[str, dict[str, list[int]]]  # scenario id -> version -> Cell
    control_answers: dict[str, str]  # scenario id -> option


class RunFacts(TypedDict):
    """What a measurement says of its run. The date and the model also seed its resampling."""

    run_id: str
    run_date: str | None
    subject_model_id: str | None
    replicate_index: int
    returned_model_id: str | None
    series: str | None
    model_family: str | None
    api_surface_sha: str | None
    condition_profile: str | None
    extractor_sha: str | None
    analysis_code_sha: str | None


# Keyed by the names in `fields.FIELDS`, the one table of its columns and their types.
Measurement = dict[str, Any]
