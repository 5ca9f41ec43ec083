"""Grade one response against its case. No model judges, and nothing is forgiven."""

import re
from typing import Any, TypedDict

from core.common.errors import UserError
from core.common.files import parse_json
from core.llm_eval.contract import Answer, Contract
from core.llm_eval.json_value import Faults, Invalid, JsonValue

SHOWN_CHARACTERS = 400
_FENCE = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL | re.IGNORECASE)
_UNREADABLE = object()


class Mismatch(TypedDict):
    path: str
    expected: object
    actual: object


class Grade(TypedDict, total=False):
    strict_json: bool
    schema_valid: bool
    fields_match: bool | None
    decision_match: bool | None
    evidence_match: bool | None
    accepted: bool
    diagnostic_fenced_json: bool
    reason_codes: list[str]
    schema_error: str  # only with invalid_schema
    differences: list[Mismatch]  # only if it is not accepted


def grade(response: str, expected: Answer, contract: Contract) -> Grade:
    result, text = _ungraded(), response.strip()
    codes, differences = result["reason_codes"], list[Mismatch]()
    value = _parsed(text)
    result["strict_json"] = value is not _UNREADABLE
    if value is _UNREADABLE:
        fenced = _FENCE.fullmatch(text)
        if not fenced or (value := _parsed(fenced[1])) is _UNREADABLE:
            codes.append("invalid_json")
            return result | {"differences": [_whole_reply("response", expected, text)]}
        result["diagnostic_fenced_json"] = True
        codes.append("non_strict_json")
        differences.append({"path": "format", "expected": "bare JSON", "actual": "JSON in a code fence"})
    try:
        contract.check(JsonValue(value, Faults("the response")))
    except Invalid as invalid:
        codes.append("invalid_schema")
        error = f"{invalid.faults[0].path or 'the response'} {invalid.faults[0].problem}"
        return result | {"schema_error": error, "differences": [*differences, _whole_reply("response", expected, text)]}

    actual: Answer = value
    wanted, given = expected["fields"], actual["fields"]
    result["schema_valid"] = True
    result["fields_match"] = given == wanted
    result["decision_match"] = actual["decision"] == expected["decision"]
    result["evidence_match"] = set(actual["evidence_ids"]) == set(expected["evidence_ids"])
    if not result["fields_match"]:
        codes.append("fields_match_failed")
        misses = (name for name in contract.fields if given[name] != wanted[name])
        differences += (Mismatch(path=f"fields.{name}", expected=wanted[name], actual=given[name]) for name in misses)
    if not result["decision_match"]:
        codes.append("decision_match_failed")
        differences.append({"path": "decision", "expected": expected["decision"], "actual": actual["decision"]})
    if not result["evidence_match"]:
        codes.append("evidence_match_failed")
        differences.append(
            {"path": "evidence_ids", "expected": expected["evidence_ids"], "actual": actual["evidence_ids"]}
        )
    return result | {"differences": differences} if codes else result | {"accepted": True}


def error_grade(error: object, expected: Answer) -> Grade:
    """Return the grade of a record whose status is `error`. The format puts `accepted` first in these."""
    difference = _whole_reply("error", expected, error if isinstance(error, str) else "no reply")
    return {"accepted": False, **_ungraded(), "reason_codes": ["execution_error"], "differences": [difference]}


def _ungraded() -> Grade:
    return {
        "strict_json": False,
        "schema_valid": False,
        "fields_match": None,
        "decision_match": None,
        "evidence_match": None,
        "accepted": False,
        "diagnostic_fenced_json": False,
        "reason_codes": [],
    }


def _parsed(text: str) -> Any:
    try:
        return parse_json(text, "the response")
    except UserError:
        return _UNREADABLE


def _whole_reply(path: str, expected: Answer, text: str) -> Mismatch:
    """Return the whole reply as one difference, where its parts cannot be compared."""
    graded = {key: value for key, value in expected.items() if key != "reason"}
    shown = text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "..."
    return {"path": path, "expected": graded, "actual": shown}
