"""The Client contract, and the one way from a reply to an outcome (SPEC 4)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from . import grammar, grammar_v2, grammar_v3
from .grammar import Reading


class Meta(NamedTuple):
    """Which trial a prompt is. Only a fake may read it: a real model must see the prompt alone."""

    scenario_id: str
    version: str
    rep: int


class Response(NamedTuple):
    text: str | None  # exactly as written; None if the model answered with something other than text
    stop_reason: str | None = "end_turn"  # only `refusal` and `max_tokens` change the outcome
    returned_model_id: str | None = None
    error: str | None = None  # set only when the provider blocked the content
    input_tokens: int | None = None
    output_tokens: int | None = None
    details: Mapping[str, object] | None = None  # kept in the ledger, and never measured


class Client(Protocol):
    def complete(self, prompt: str, meta: Meta) -> Response:
        """Ask in a fresh conversation. A request that fails raises: it is never a Response."""


def classify(
    response: Response, options: Sequence[str], grammar_version: int = 3, decision_field: str = "decision"
) -> Reading:
    """
    >>> classify(Response("DECISION: A", "max_tokens"), ["A", "B"]).outcome
    'truncated'
    """
    if response.error is not None:
        return Reading("blocked_upstream")
    if response.stop_reason == "refusal":
        return Reading("refused")
    if response.stop_reason == "max_tokens":
        return Reading("truncated")
    if response.text is None:
        return Reading("off_format")
    if grammar_version == 3:
        return grammar_v3.read(response.text, options, decision_field)
    return {1: grammar.read, 2: grammar_v2.read}[grammar_version](response.text, options)
