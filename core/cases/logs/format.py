"""What the reader of a format gives, and the steps that the readers share.

A reader raises ValueError, with the reason, for a record that breaks its format. The user is told its line.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from core.cases.conversation import Message, messages_in, without_reply
from core.cases.paths import parsed
from core.subjects.chat_form import SYSTEM_ROLES, chat_settings, form_of
from core.subjects.forms.shared import with_tools

Record = Mapping[str, Any]
PROMPT_ID = "prompt_id"  # the path by which --where picks a prompt

# All that bears on a reply. A tracer notes much else beside them, which no provider would take.
_SENT = (
    *("model", "tools", "tool_choice", "parallel_tool_calls", "response_format", "reasoning_effort", "verbosity"),
    *("temperature", "top_p", "max_tokens", "max_completion_tokens", "seed", "stop"),
    *("frequency_penalty", "presence_penalty", "logit_bias"),
)


class Call(NamedTuple):
    """One request of a log, in OpenAI's chat form."""

    system: list[Message]  # the leading system and developer messages
    turns: list[Message]  # the others, without the logged reply
    settings: dict[str, Any]  # the rest of the body
    id: str
    name: str  # of the step that made the call
    fields: Record  # what paths lead into, beside the record
    columns: Record  # the user's own, such as a label
    left_out: Sequence[str] = ()  # what was sent then, and is not now


class PassedOver(NamedTuple):
    reason: str  # it follows a count, as in "3 that failed"


Entry = Call | PassedOver | Record

NO_MODEL_CALL = PassedOver("of another kind than a call to a model")
NO_MESSAGES = PassedOver("without recorded messages")


class Log(NamedTuple):
    name: str
    fits: Callable[[Record], bool]
    calls: Callable[[Record], Iterable[Call | PassedOver]]
    repeats_calls: bool = False  # whether it may record one call twice, under one id


class DataSet(NamedTuple):
    name: str
    fits: Callable[[Record], bool]
    rows: Callable[[Record], Iterable[Record | PassedOver]]  # the inputs as columns, and `label`


def call_of(
    messages: object,
    settings: Record,
    identifier: object = None,
    name: object = None,
    fields: Record | None = None,
    columns: Record | None = None,
) -> Call | PassedOver:
    """Return the call with those messages, which may be in any form."""
    if not parsed(messages):
        return NO_MESSAGES
    found = messages_in(messages)
    if found is None:
        raise ValueError("its messages are not a list in which each has a role and a content")
    if not (found := without_reply(found)):
        return PassedOver("without a user's turn")
    start = next(place for place, message in enumerate(found) if message["role"] not in SYSTEM_ROLES)
    fields = {"model": settings.get("model"), **(fields or {})} if "model" in settings else fields or {}
    identifier = "" if identifier is None else str(identifier)
    return Call(found[:start], found[start:], {**settings}, identifier, str(name or ""), fields, columns or {})


def traced_call(
    arguments: Record, identifier: object, name: object = None, fields: Record | None = None
) -> Call | PassedOver:
    """Return the call whose arguments a tracer noted, in the form of any provider."""
    if arguments.get("previous_response_id") or arguments.get("conversation"):
        return PassedOver("whose earlier turns only the provider has")
    if not (given := member(arguments, "messages", "input", "prompt")):
        return NO_MESSAGES
    if isinstance(given, str):
        if re.match(r"\s*(\[\s*)*\{\s*\W", given):
            return PassedOver("whose input is JSON that was cut or damaged")
        given = [{"role": "user", "content": given}]
    if (messages := messages_in(given)) is None:
        return PassedOver("whose input is no list of messages")
    if system := arguments.get("system") or arguments.get("instructions"):
        messages = [*(messages_in([{"role": "system", "content": system}]) or ()), *messages]
    return call_of(messages, sent_settings(arguments), identifier, name, fields)


def sent_settings(noted: Record) -> dict[str, Any]:
    """Return the settings among what was noted of a call, in chat form."""
    body = {key: parsed(value) for key, value in noted.items() if value not in (None, "", [], {})}
    if not body:
        return {}
    if isinstance(body.get("functions"), list):
        body = with_tools(body)
    if "tools" in body:
        body["tools"] = [_tool(parsed(tool)) for tool in body["tools"]]
    is_responses = not body.keys().isdisjoint(("input", "max_output_tokens", "reasoning"))
    body = chat_settings(body, "responses" if is_responses else form_of(body))
    return {key: body[key] for key in _SENT if key in body}


def _tool(tool: Record) -> Record:
    """Return a tool in chat form. A tracer may note a function without the object around it."""
    if "function" in tool or "input_schema" in tool or tool.get("type", "function") != "function":
        return tool
    members = {key: parsed(tool[key]) for key in ("name", "description", "parameters", "strict") if tool.get(key)}
    return {"type": "function", "function": members}


def row_of(inputs: object, label: object, identifier: object = None) -> dict[str, Any]:
    """Return a data set's row: a column for each input, `input` for a lone one, or `messages` for a conversation."""
    inputs = parsed(inputs)
    row = dict(inputs) if isinstance(inputs, Mapping) else {"input": inputs}
    if len(row) == 1 and messages_in(*row.values()):
        row = {"messages": next(iter(row.values()))}
    if label not in (None, "", {}):
        row["label"] = label
    return row if identifier is None else {"id": identifier} | row


def member(record: Record, *names: str) -> Any:
    """Return the first of those members that is set. Exports spell one name in several ways."""
    return next((parsed(record[name]) for name in names if record.get(name) not in (None, "")), None)
