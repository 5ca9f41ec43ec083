"""What goes to a subject and what comes back, whichever method asks and whichever client carries it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from core.measure.client import Meta

ABSENT = "absent"  # the stop reason of a trial that was planned and never answered


class Request(NamedTuple):
    prompt: str  # the filled template; with a body, the text of its messages
    system: str | None = None  # in place of the subject's own system prompt
    body: Mapping[str, Any] | None = None  # the user's own request, filled: messages, tools and settings


class ToolCall(TypedDict):
    name: str
    arguments: str  # JSON text, which a model may have got wrong


class Reply(NamedTuple):
    """It begins with the fields of the frozen `Response`."""

    text: str | None  # exactly as written; None if the model answered with something other than text
    stop_reason: str | None = "end_turn"
    returned_model_id: str | None = None
    error: str | None = None  # why the provider blocked the content, or why the reply is absent
    input_tokens: int | None = None
    output_tokens: int | None = None
    details: Mapping[str, object] | None = None  # kept in the ledger, and never measured
    tool_calls: Sequence[ToolCall] = ()
    response_id: str | None = None  # the provider's


def reply_of(trial: Mapping[str, Any]) -> Reply:
    """Return all of a stored trial's reply that a method may read."""
    stored = trial["response_text"], trial["stop_reason"], trial["returned_model_id"], trial["error"]
    return Reply(*stored, tool_calls=trial.get("tool_calls", ()))


def meta_of(trial: Mapping[str, Any]) -> Meta:
    """Return which case, version and repetition a stored trial answers."""
    return Meta(trial["scenario_id"], trial["version"], trial["rep"])
