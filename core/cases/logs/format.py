"""What a format is, and the steps that the readers of formats share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from core.cases.conversation import Message, messages_in, split_tools, without_reply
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
    name: str = ""  # of the step that made the call
    fields: Record = {}  # what paths lead into, beside the record
    columns: Record = {}  # the user's own, such as a label
    left_out: Sequence[str] = ()  # what was sent then, and is not now


class PassedOver(Exception):
    """An item is no case. The message follows a count, as in "3 that failed"."""


NO_MODEL_CALL = "of another kind than a call to a model"
NO_MESSAGES = "without recorded messages"


class Format(NamedTuple):
    """How a tool writes its records.

    `read` takes an item. It returns a log's Call, or a data set's row: the inputs as columns, and `label`. It raises
    PassedOver; or ValueError, with the reason, for an item that breaks its format. The user is then told its line.
    """

    name: str
    fits: Callable[[Record], bool]  # is asked of a file's first record
    read: Callable[[Any], Any]
    items: Callable[[Record], Iterable[Any]] = lambda record: [record]  # of a record that holds several
    repeats_calls: bool = False  # whether it may record one call twice, under one id


def call_of(messages: object, settings: Record, identifier: object) -> Call:
    """Return the call with those messages, which may be in any form."""
    if not parsed(messages):
        raise PassedOver(NO_MESSAGES)
    found = messages_in(messages)
    if found is None:
        raise ValueError("its messages are not a list in which each has a role and a content")
    found, tools = split_tools(found)
    settings = {**sent_settings({"tools": tools}), **settings}
    if not (found := without_reply(found)):
        raise PassedOver("without a user's turn")
    start = next(place for place, message in enumerate(found) if message["role"] not in SYSTEM_ROLES)
    return Call(found[:start], found[start:], settings, "" if identifier is None else str(identifier))


def traced_call(arguments: Record, identifier: object, name: object, fields: Record) -> Call:
    """Return the call whose arguments a tracer noted, in the form of any provider."""
    if arguments.get("previous_response_id") or arguments.get("conversation"):
        raise PassedOver("whose earlier turns only the provider has")
    if not (given := member(arguments, "messages", "input", "prompt")):
        raise PassedOver(NO_MESSAGES)
    if isinstance(given, str):
        if re.match(r"\s*(\[\s*)*\{\s*\W", given):
            raise PassedOver("whose input is JSON that was cut or damaged")
        given = [{"role": "user", "content": given}]
    if (messages := messages_in(given)) is None:
        raise PassedOver("whose input is no list of messages")
    if system := arguments.get("system") or arguments.get("instructions"):
        messages = [{"role": "system", "content": system}, *messages]
    return call_of(messages, sent_settings(arguments), identifier)._replace(name=str(name or ""), fields=fields)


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


def member(record: Record, *names: str) -> Any:
    """Return the first of those members that is set. Exports spell one name in several ways."""
    return next((parsed(record[name]) for name in names if record.get(name) not in (None, "")), None)
