"""Method 4 behind the operations that its vectors name (SPEC 13.10). Each function takes an input's members."""

import json
from collections.abc import Callable
from fractions import Fraction
from typing import Any, cast

from core.measure.chain import digest
from core.measure.schema import VERSIONS, Measurement, Protocol, RunFacts
from core.methods.messages import ABSENT, Reply
from core.methods.registry import method_of

from . import admission, exact, template
from .cells import Counted
from .method import PanelCounts

GROUPS = ("grammar_4", "classification_4", "requests", "invariants_4", "bounds", "figures_4", "measurements_4", "looks")


def _classify(response: dict[str, Any], **grammar: Any) -> dict[str, Any]:
    return template.reading_of(template.reader_of(grammar), Reply(**response))._asdict()


def _request(protocol: dict[str, Any], text: str, columns: dict[str, str], **other: Any) -> dict[str, Any]:
    request = template.Prompter(protocol, list(columns)).request(text, columns, **other)
    return request._asdict() | {"prompt_sha256": template.prompt_sha256(request)}


def _admit(text: str) -> list[tuple[str, str, int | None]]:
    found = [(fault.rule, fault.field, fault.scenario) for fault in admission.faults(json.loads(text))]
    return sorted(found, key=lambda fault: (-1 if fault[2] is None else fault[2], *fault[:2]))


def _figures(
    protocol: dict[str, Any], scenarios: list[Any], error_share: str, fields: list[str], facts: Any = ()
) -> Measurement:
    counts, options = (
        PanelCounts({"protocol_id": "", "status": "candidate", "lane": "open"} | protocol),
        protocol["options"],
    )
    counts.design["grammar_version"], counts.error_share = 4, Fraction(error_share)
    for scenario in scenarios:
        rows = {version: scenario[version] for version in VERSIONS if version in scenario}
        for version, (*valid, undecided, absent) in rows.items():
            for outcome, trials in (("valid", sum(valid)), ("empty", undecided), (ABSENT, absent)):
                counts.outcomes[version][outcome] += trials
        cells = {
            version: {answer: trials for answer, trials in enumerate(row) if trials} for version, row in rows.items()
        }
        answers = (options.index(scenario[key]) if key in scenario else None for key in ("label", "control_answer"))
        counts.scenarios[scenario["id"]] = Counted(cells, *answers)
    measurement = counts.result(cast(RunFacts, dict.fromkeys(RunFacts.__annotations__) | dict(facts)))
    return {field: measurement[field] for field in fields}


def _scripted(
    protocol: Protocol, facts: RunFacts, responses: list[Any], script: dict[str, Any]
) -> tuple[list[int], list[Any], Measurement]:
    """Carry out a run through the seam. Return the size of each round, the trials' records and the measurement."""
    trials = method_of(protocol).start(protocol, facts["run_date"] or "", facts["subject_model_id"] or "")
    rounds: list[int] = []
    records: list[Any] = []
    while planned := trials.next_round():
        rounds.append(len(planned))
        for meta in planned:
            reply = Reply(**responses[int(script[meta.scenario_id][meta.version][meta.rep])])
            records.append(trials.record(facts["run_id"], len(records), meta, trials.request(meta), reply))
            trials.count(meta, records[-1])
    return rounds, records, trials.result(facts)


def _run(**given: Any) -> dict[str, Any]:
    _, records, measurement = _scripted(**given)
    hashes = {"trials_sha256": digest(records), "measurement_sha256": digest(measurement)}
    return {"trials": len(records), "measurement": measurement, **hashes}


def _looks(**given: Any) -> dict[str, Any]:
    rounds, _, measurement = _scripted(**given)
    return {"rounds": rounds} | {field: measurement[field] for field in ("verdict", "n", "alpha")}


def _bounds(hits: int, trials: int, alpha: str) -> list[int]:
    return [int(bound(hits, trials, Fraction(alpha)) * exact.GRID) for bound in (exact.lower_bound, exact.upper_bound)]


OPERATIONS: dict[str, Callable[..., Any]] = {
    "read_4": lambda text, **grammar: _classify({"text": text}, **grammar),
    "classify_4": _classify,
    "request_4": _request,
    "admit_4": _admit,
    "figures_4": _figures,
    "run_4": _run,
    "looks": _looks,
    "bounds": _bounds,
}
