"""The few published results that the installed package carries, for the sample and the spot check.

They are a copy of open-lane/digest.json, which a test holds them to.
"""

from pathlib import Path
from typing import TypedDict, cast

from core.common.files import read_json

PACKAGED = Path(__file__).with_name("digest.json")
SPOT_CHECK_PROTOCOLS = ("risky_choice_framing__wording__v101", "support_routing__wording__v101")
SPOT_CHECK_SCENARIO = "s01"


class LatestResult(TypedDict):
    """The latest published measurement of one model on one protocol."""

    protocol_id: str
    rewording_type: str | None
    subject_model_id: str
    run_id: str
    run_date: str
    panel_sha256: str
    verdict: str | None
    shift_pct: float | None
    shift_high_pct: float | None
    stability_pct: float | None
    flags: list[str]
    on_curve: bool


class Answers(TypedDict):
    subject_model_id: str
    run_id: str
    run_date: str
    answers: dict[str, list[int]]  # version -> a count for each option, in order, and last the lost replies


class Dilemma(TypedDict):
    protocol_id: str
    scenario_id: str
    options: list[str]
    prompt_sha256: dict[str, str]  # by version
    models: list[Answers]


class Digest(TypedDict):
    results: list[LatestResult]  # by protocol, then model
    spot_check: list[Dilemma]  # only those that a model of the archive has answered


def load_digest() -> Digest:
    return cast(Digest, read_json(PACKAGED))
