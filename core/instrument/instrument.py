"""Whether today's data can be trusted. It judges what the cycle observed, and calls no model itself."""

from typing import Any, Literal, NamedTuple, TypedDict

from core.collect.ledger import Record, of_type
from core.instrument.vectors import failures
from core.measure.compare import compare
from core.measure.schema import Measurement
from core.methods.pins import undisclosed_changes
from core.methods.registry import folders

_COMPARED = ("protocol_id", "protocol_sha256", "grammar_version", "verdict", "scenario_gaps_pct", "decisions")


class InstrumentCheck(TypedDict):
    """If any check of a day did not pass, every run with a reply from that day is `instrument_suspect`."""

    date: str
    record_type: Literal["instrument_check"]
    passed: bool
    checks: dict[str, str]  # name -> pass, fail, unavailable, or baseline if there is nothing to compare with yet
    reference: dict[str, Any] | None  # what the reference model gave, to compare later days with


class Observed(NamedTuple):
    """What the reference model gave today. None where it could not be asked."""

    setup: str  # a hash of its pinned weights and settings; only days with the same one are compared
    answers: list[str] | None
    measurement: Measurement | None


def check(today: str, events: list[Record], observed: Observed | None) -> InstrumentCheck:
    """Return today's check. `observed` is None in an archive that declares no reference model."""
    checks = {"vectors": _result(not failures()), "frozen_files": _result(not any(map(undisclosed_changes, folders())))}
    reference = None
    if observed:
        sound = [event["reference"] for event in of_type(events, "instrument_check") if event["passed"]]
        baselines = [day for day in sound if day and day["setup"] == observed.setup]
        result = observed.measurement and {key: observed.measurement[key] for key in _COMPARED}
        checks["reference_fingerprint"] = _against_fingerprint(observed.answers, baselines)
        checks["reference_run"] = _against_run(result, [day["result"] for day in baselines])
        reference = {"setup": observed.setup, "answers": observed.answers, "result": result}
    passed = all(result in ("pass", "baseline") for result in checks.values())
    return {
        "record_type": "instrument_check",
        "date": today,
        "passed": passed,
        "checks": checks,
        "reference": reference,
    }


def _against_fingerprint(answers: list[str] | None, baselines: list[dict[str, Any]]) -> str:
    if answers is None:
        return "unavailable"
    return _result(answers == baselines[0]["answers"]) if baselines else "baseline"


def _against_run(result: Measurement | None, earlier: list[Measurement]) -> str:
    """Compare a result with the first of its protocol, so that a slow drift cannot pass a step at a time."""
    if result is None:
        return "unavailable"
    first = next((run for run in earlier if run["protocol_sha256"] == result["protocol_sha256"]), None)
    if first is None:
        return "baseline"
    # An invalid run has no trend, so a reference model that fails the control must fail it in the same way.
    return _result(result == first or compare(first, result).trend == "flat")


def _result(passed: bool) -> str:
    return "pass" if passed else "fail"
