"""The named cases behind the vectors. All are synthetic and model-written."""

from typing import Any, NamedTuple


class Case(NamedTuple):
    name: str
    op: str
    input: dict
    stated: Any = ...  # what the case is meant to give, which the derivation must agree with
    working: str = ""


def response(text, stop_reason="end_turn", error=None):
    return {"text": text, "stop_reason": stop_reason, "returned_model_id": "fake-1", "error": error}
