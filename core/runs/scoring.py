"""Measure replies that were collected elsewhere, from a JSONL file with one reply a line."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from core.collect.ledger import read_ledger
from core.common.errors import RunIncomplete, UserError
from core.common.files import json_lines
from core.measure.client import Response, classify
from core.measure.invariants import option_faults
from core.measure.measurement import count, measure, new_tally
from core.measure.schema import VERSIONS, Design, Measurement, RunFacts, Tally
from core.methods.pins import analysis_code_sha, extractor_sha
from core.methods.registry import method_named
from core.runs.names import parse_run_id
from core.runs.run import replay

_VERSION_SPELLINGS = {version.lower(): version for version in VERSIONS} | {"a'": "A_prime", "a\u2032": "A_prime"}
# Other tools store a provider's own stop reason. Reading one of these as a finished reply would miscount it.
_STOP_REASONS = {"length": "max_tokens"}


class Scoring(NamedTuple):
    options: list[str] = ["A", "B"]
    grammar_version: int = 3
    decision_field: str = "decision"
    tolerance_pct: float = 10
    error_share: Fraction = Fraction(1)  # less at a look of a run in stages


class Scored(NamedTuple):
    measurement: Measurement
    tally: Tally


def score_file(path: Path, given: Mapping[str, Any]) -> Iterator[Scored]:
    """One result for each `run_id`. `given` holds fields of Scoring. Every line is checked before the first result."""
    runs: dict[str, tuple[Scoring, Tally]] = {}
    for where, line in json_lines(path):
        if line.get("record_type") == "experiment_run" and not runs:
            # One of our own ledgers. It must be whole, and it knows its options and the answers of its controls.
            run = replay(path.parent, read_ledger(path))
            if not run.is_complete:
                raise RunIncomplete(f"{path} is the ledger of an incomplete run, so it has no measurement.")
            scoring = _scoring({**run.protocol, "error_share": run.error_share}, given)
            is_as_asked = scoring.options == run.protocol["options"]
            runs[run.run_id] = scoring, new_tally(run.protocol["scenarios"] if is_as_asked else ())
        if line.get("record_type", "trial") != "trial" and "response_text" not in line:
            continue
        run_id = _text(line, "run_id", where) or path.stem
        if run_id not in runs:
            is_published = "prompt_sha256" in line and "options" in line  # as in open-lane/<year>.jsonl
            runs[run_id] = _scoring({"options": line["options"]} if is_published else {}, given), new_tally()
        _add(*runs[run_id], line, where)
    if not runs:
        raise UserError(f"{path} holds no replies.")
    for run_id, (_, tally) in runs.items():
        if not any("A" in cells and "B" in cells for cells in tally["scenarios"].values()):
            raise UserError(f"{path}: in {run_id}, no scenario has replies to both version A and version B.")
    for run_id, (scoring, tally) in runs.items():
        tally["scenarios"] = dict(sorted(tally["scenarios"].items()))
        yield Scored(measure(_design(run_id, scoring), tally, _facts(run_id, scoring), scoring.error_share), tally)


def _scoring(own: Mapping[str, Any], given: Mapping[str, Any]) -> Scoring:
    scoring = Scoring(**{key: own[key] for key in Scoring._fields if key in own} | dict(given))
    for fault in option_faults(scoring.options, scoring.grammar_version):
        raise UserError(f"--options {fault.message}.")
    return scoring


def _add(scoring: Scoring, tally: Tally, line: dict[str, Any], where: str) -> None:
    scenario_id, spelled = _text(line, "scenario_id", where), _text(line, "version", where)
    if not scenario_id or not spelled or "response_text" not in line:
        raise UserError(f"{where} needs scenario_id, version and response_text, but has: {', '.join(line)[:200]}.")
    if (version := _VERSION_SPELLINGS.get(spelled.lower())) is None:
        raise UserError(f"{where}: version is {spelled[:40]!r}, but must be one of {', '.join(VERSIONS)}.")
    text, stop_reason = line["response_text"], (_text(line, "stop_reason", where) or "").lower()
    if not isinstance(text, (str, type(None))):
        raise UserError(f"{where}: response_text must be text or null.")
    is_blocked = line.get("error") or stop_reason.startswith("content_filter")
    response = Response(text, _STOP_REASONS.get(stop_reason, stop_reason), error="blocked" if is_blocked else None)
    reading = classify(response, scoring.options, scoring.grammar_version, scoring.decision_field)
    count(tally, scoring.options, scenario_id, version, reading.outcome, reading.token)
    if given := _text(line, "control_answer", where):
        answer = next((option for option in scoring.options if option.casefold() == given.casefold()), None)
        if answer is None:
            raise UserError(f"{where}: control_answer {given[:40]!r} is none of the options. Set them with --options.")
        if tally["control_answers"].setdefault(scenario_id, answer) != answer:
            raise UserError(f"{where}: an earlier line gave scenario {scenario_id} another control_answer.")


def _text(line: dict[str, Any], key: str, where: str) -> str | None:
    value = line.get(key)
    if value is not None and type(value) not in (str, int):
        raise UserError(f"{where}: {key} must be text.")
    return None if value is None else str(value).strip()


def _design(run_id: str, scoring: Scoring) -> Design:
    name = parse_run_id(run_id)
    return {
        "protocol_id": name.protocol_id if name else run_id,
        "rewording_type": None,
        "grammar_version": scoring.grammar_version,
        "options": scoring.options,
        "theta_positive_pct": 15,
        "scenario_dominated_share_pct": 40,
        "tolerance_pct": scoring.tolerance_pct,
        "panel_sha256": None,
        "protocol_sha256": None,
        "status": "candidate",
        "lane": "guard",
        "twin_id": None,
    }


def _facts(run_id: str, scoring: Scoring) -> RunFacts:
    name = parse_run_id(run_id)
    return {
        "run_id": run_id,
        "run_date": name.date if name else None,
        "subject_model_id": name.model if name else None,
        "replicate_index": name.replicate if name else 0,
        "returned_model_id": None,
        "series": None,
        "model_family": None,
        "api_surface_sha": None,
        "condition_profile": None,
        "extractor_sha": extractor_sha(method_named(scoring.grammar_version)),
        "analysis_code_sha": analysis_code_sha(method_named(scoring.grammar_version)),
    }
