"""core/measure behind the operations that the vectors name (SPEC 12). Each function takes an input's members."""

import json
from collections.abc import Callable
from fractions import Fraction
from itertools import islice
from typing import Any, cast

from core.measure import chain, distribution, pilot, rng
from core.measure.client import Meta, Response, classify
from core.measure.compare import compare
from core.measure.fields import schema_sha256
from core.measure.gates import with_standing
from core.measure.invariants import faults
from core.measure.measurement import count, measure, new_tally
from core.measure.schema import VERSIONS, Design, Measurement, Protocol, RunFacts, Trial
from core.measure.text import fold

# Named here, so that a missing file is a failure. Later groups build on earlier ones.
GROUPS = (
    "random",
    "canonical",
    "chain",
    "schema",
    "text",
    "grammar_1",
    "grammar_2",
    "grammar_3",
    "classification",
    "plan",
    "statistics",
    "distributions",
    "interval",
    "gates",
    "verdict",
    "standing",
    "compare",
    "invariants",
    "measurements",
)
_NO_FACTS = cast(RunFacts, dict.fromkeys(RunFacts.__annotations__))
_DISTRIBUTIONS: dict[str, Callable[..., distribution.Distribution]] = {
    "binomial": distribution.binomial,
    "hypergeometric": distribution.hypergeometric,
    "coin": distribution.coin,
}


def _generator(state: str, skip: int, count: int) -> list[str]:
    return [str(output) for output in islice(rng.splitmix64(int(state)), skip, skip + count)]


def _deal(state: str, size: int, places: int) -> list[int]:
    items = list(range(size))
    rng.deal(items, places, rng.splitmix64(int(state)))
    return items


def _canonical(text: str) -> dict[str, str] | None:
    value = json.loads(text)
    try:
        return {"text": chain.canonical(value).decode(), "sha256": chain.digest(value)}
    except ValueError:
        return None


def _chain(records: list[str]) -> list[str]:
    head, lines = chain.GENESIS, []
    for record in records:
        head, line = chain.link(head, json.loads(record))
        lines.append(line.decode())
    return lines


def _follow(lines: list[str]) -> int:
    head = chain.GENESIS
    for position, line in enumerate(lines):
        try:
            head = chain.follow(head, line.encode())
        except chain.BrokenChain:
            return position
    return len(lines)


def _classify(response: dict[str, Any], **grammar: Any) -> dict[str, Any]:
    return classify(Response(**response), **grammar)._asdict()


def _trial(protocol: Protocol, run_id: str, index: int, trial: Any, response: dict[str, Any]) -> Trial:
    meta = Meta(*trial)
    texts = next(scenario["versions"] for scenario in protocol["scenarios"] if scenario["id"] == meta.scenario_id)
    asked = pilot.prompt(protocol, texts[meta.version])
    return pilot.trial_record(protocol, run_id, index, meta, asked, Response(**response))


def _distribution(of: list[Any]) -> distribution.Distribution:
    return _DISTRIBUTIONS[of[0]](*of[1:])


def _masses(of: list[Any]) -> dict[str, Any]:
    first, masses = _distribution(of)
    return {"first": first, "masses": [str(mass) for mass in masses]}


def _tail(of: list[list[Any]], at: int) -> str:
    return str(distribution.upper_tail(map(_distribution, of), at) * distribution.ONE)


def _figures(
    protocol: dict[str, Any], scenarios: list[Any], error_share: str, fields: list[str], facts: RunFacts = _NO_FACTS
) -> Measurement:
    design = cast(Design, {"protocol_id": "", "status": "candidate", "lane": "open"} | protocol)
    options, tally = design["options"], new_tally(scenarios)
    for scenario in scenarios:
        for version in scenario.keys() & set(VERSIONS):
            for token, replies in zip([*options, None], scenario[version], strict=True):
                for _ in range(replies):
                    count(tally, options, scenario["id"], version, "empty" if token is None else "valid", token)
    measurement = measure(design, tally, facts, Fraction(error_share))
    return {field: measurement[field] for field in fields}


def _standing(measurement: Measurement, status: str, lane: str, instrument_suspect: bool) -> Measurement:
    changed = with_standing(measurement, status, lane, instrument_suspect)
    return {field: changed[field] for field in ("flags", "lane", "on_curve")}


def _admit(text: str) -> list[tuple[str, str, int | None]]:
    found = [(fault.rule, fault.field, fault.scenario) for fault in faults(json.loads(text))]
    return sorted(found, key=lambda fault: (-1 if fault[2] is None else fault[2], fault[:2]))


def _run(protocol: Protocol, facts: RunFacts, responses: list[Any], script: dict[str, Any]) -> dict[str, Any]:
    tally = new_tally(protocol["scenarios"])
    trials: list[Trial] = []
    plan = pilot.plan(protocol, facts["run_date"] or "", facts["subject_model_id"] or "")
    for stage, planned in zip(protocol["stages"], plan, strict=True):
        for meta in planned:
            response = responses[int(script[meta.scenario_id][meta.version][meta.rep])]
            trials.append(trial := _trial(protocol, facts["run_id"], len(trials), meta, response))
            count(tally, protocol["options"], meta.scenario_id, meta.version, trial["outcome"], trial["token"])
        measurement = measure(protocol, tally, facts, Fraction(stage["error_share"]))
        if measurement["verdict"] != "inconclusive":
            break
    return {
        "trials": len(trials),
        "trials_sha256": chain.digest(trials),
        "measurement": measurement,
        "measurement_sha256": chain.digest(measurement),
    }


OPERATIONS: dict[str, Callable[..., Any]] = {
    "generator": _generator,
    "seed": lambda parts: str(rng.seed(*parts)),
    "deal": _deal,
    "canonical": _canonical,
    "chain": _chain,
    "follow": _follow,
    "schema": schema_sha256,
    "fold": fold,
    "read": lambda text, **grammar: _classify({"text": text}, **grammar),
    "classify": _classify,
    "plan": lambda protocol, date, model: list(pilot.plan(protocol, date, model)),
    "trial": _trial,
    "distribution": _masses,
    "tail": _tail,
    "figures": _figures,
    "standing": _standing,
    "compare": lambda earlier, later: compare(earlier, later)._asdict(),
    "admit": _admit,
    "run": _run,
}
