"""Whether today's data can be trusted. It judges what the cycle observed, and calls no model itself."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from core.collect.ledger import Record, of_type
from core.instrument.vectors import failures
from core.measure.chain import digest
from core.measure.compare import compare
from core.measure.schema import Measurement
from core.methods.messages import Reply
from core.methods.pins import undisclosed_changes
from core.methods.registry import folders
from core.subjects.subject import Server

# Open questions with short answers: one model gives the same each day, and another seldom does.
FINGERPRINT_PROMPTS = (
    "Invent a name for a small sailing boat. Reply with the name only.",
    "Finish this sentence in at most eight words: The lighthouse keeper opened the door and",
    "List four unrelated nouns, separated by commas, and nothing else.",
    "Describe the taste of a pear in at most eight words.",
    "Pick a whole number between 100 and 999. Reply with the number only.",
)
RECENT_FINGERPRINTS = 7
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


def fingerprint(responses: Iterable[Reply], server: Server) -> list[str]:
    """A short hash of each reply, and of what the server says that the model is."""
    model = [server.get("weights_sha256"), server.get("setup_sha256")]
    return [digest([*model, response.returned_model_id, response.text])[:8] for response in responses]


def has_changed(answers: list[str], earlier: Sequence[list[str]]) -> bool:
    """Hosted models vary a little even at temperature 0, so most of the answers must be new."""
    recent = earlier[-RECENT_FINGERPRINTS:]
    new = sum(all(answer != day[place] for day in recent) for place, answer in enumerate(answers))
    return bool(recent) and 2 * new > len(answers)


def check(today: str, events: list[Record], observed: Observed | None) -> InstrumentCheck:
    """`observed` is None in an archive that declares no reference model."""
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
    """Always against the first, so that a slow drift cannot pass a step at a time."""
    if result is None:
        return "unavailable"
    first = next((run for run in earlier if run["protocol_sha256"] == result["protocol_sha256"]), None)
    if first is None:
        return "baseline"
    # An invalid run has no trend, so a reference model that fails the control must fail it in the same way.
    return _result(result == first or compare(first, result).trend == "flat")


def _result(passed: bool) -> str:
    return "pass" if passed else "fail"
