"""A list of messages, in the form of any provider or tracer, as a conversation in OpenAI's chat form."""

import json
from itertools import takewhile
from typing import Any

from core.cases.calls import CUSTOM_CALLS, name_and_arguments
from core.cases.paths import parsed
from core.subjects.chat_form import SYSTEM_ROLES, TEXT_PARTS, THINKING

Message = dict[str, Any]

_ROLES = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "gpt": "assistant",
    "model": "assistant",
    "function_call": "assistant",
    "tool": "tool",
    "function": "tool",
    "observation": "tool",
    "function_call_output": "tool",
    "custom_tool_call": "assistant",
    "custom_tool_call_output": "tool",
}
_CALLS = ("tool_call", "tool_use", "function_call")
_RESULTS = ("tool_call_response", "tool_result")
_GEMINI_PARTS = {
    "functionCall": "tool_call",
    "function_call": "tool_call",
    "functionResponse": "tool_result",
    "function_response": "tool_result",
}


def conversation_in(cell: object) -> list[Message] | None:
    """Return the messages of a cell without the logged reply, or None if it is no conversation.

    >>> conversation_in('[{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]')
    [{'role': 'user', 'content': 'Hi'}]
    """
    messages, _ = split_tools(messages_in(cell) or [])
    return without_reply(messages) or None


def without_reply(messages: list[Message]) -> list[Message]:
    """Return the messages without the logged reply, or the tool calls that led to it: they would give the answer away.

    Messages that end in a tool's result are a request for an agent's next step, and stay whole.
    """
    turns = [place for place, message in enumerate(messages) if message["role"] == "user"]
    if not turns:
        return []
    asked, later = messages[: turns[-1] + 1], messages[turns[-1] + 1 :]
    speakers = [message["role"] for message in later if message["role"] not in SYSTEM_ROLES]
    if speakers[-1:] == ["tool"]:
        return messages
    return [*asked, *takewhile(lambda message: message["role"] in SYSTEM_ROLES, later)]


def split_tools(messages: list[Message]) -> tuple[list[Message], list[Message]]:
    """Return the real messages, and the tools that were offered: a tracer may note each as a message of a tool."""
    calls = {call["id"] for message in messages for call in message.get("tool_calls", ())}
    real, tools = [], []
    for message in messages:
        answers_nothing = message["role"] == "tool" and message["tool_call_id"] not in calls
        if answers_nothing and _is_tool(tool := parsed(message["content"])):
            tools.append(tool)
        else:
            real.append(message)
    return real, tools


def _is_tool(value: object) -> bool:
    """Return whether a value is the definition of a tool, in any provider's form."""
    if not isinstance(value, dict):
        return False
    has_schema = "parameters" in value or "input_schema" in value
    return value.get("type") == "function" or ("name" in value and has_schema)


def messages_in(value: object) -> list[Message] | None:
    """Return all the messages of a list, or of its JSON text, in chat form. None if it is not a list of messages."""
    items = parsed(value)
    if isinstance(items, list) and len(items) == 1 and isinstance(items[0], list):  # LangChain's batch of one
        items = items[0]
    if not isinstance(items, list | tuple) or not items:
        return None
    messages: list[Message] = []
    for item in items:
        if isinstance(item, dict) and item.get("type") in THINKING:
            continue
        role, members = _role_and_members(item)
        if role not in _ROLES:
            return None
        messages += _messages(role, members)
    return _with_call_ids(messages)


def text_in(content: object) -> str:
    """Return the text of a message's content, which may be a list of parts."""
    if isinstance(content, list):
        return "\n\n".join(str(part["text"]) for part in content if isinstance(part, dict) and "text" in part)
    return "" if content is None else str(content)


def text_parts(message: Message) -> dict[int, str]:
    """Return the text parts of a message by their places; or none, if its content is one plain text."""
    parts = message["content"] if isinstance(message["content"], list) else []
    return {place: text_in(part.get("text")) for place, part in enumerate(parts) if part.get("type") == "text"}


def _role_and_members(item: object) -> tuple[str, Message]:
    if not isinstance(item, dict):
        return "", {}
    if isinstance(item.get("kwargs"), dict) and isinstance(item.get("id"), list) and item["id"]:  # a LangChain class
        name = str(item["id"][-1]).removesuffix("Chunk").removesuffix("Message")
        return str(item["kwargs"].get("role") or name).lower(), item["kwargs"]
    members = item["data"] if isinstance(item.get("data"), dict) else item
    if members.keys().isdisjoint(("content", "value", "parts", "tool_calls", "function_call", "call_id")):
        return "", {}
    return str(item.get("role") or item.get("from") or item.get("type")).lower(), members


def _messages(role: str, members: Message) -> list[Message]:
    """Return one message in chat form, after a message for each tool's result that it holds."""
    keys = ("content", "content_parts", "parts", "value", "output")
    content = next((members[key] for key in keys if members.get(key) is not None), None)
    if role in ("function_call", "custom_tool_call"):
        called = parsed(content) or members
        return [{"role": "assistant", "content": None, "tool_calls": [*map(_call, _listed(called))]}]
    role = _ROLES[role]
    calls = [*_listed(members.get("tool_calls")), *_listed(members.get("function_call"))]
    results = []
    if isinstance(content, list):
        parts = [part if isinstance(part, dict) else {"type": "text", "text": _json_text(part)} for part in content]
        parts = [*map(_typed, parts)]
        calls = calls or [part for part in parts if part.get("type") in _CALLS]
        results = [_result(part) for part in parts if part.get("type") in _RESULTS]
        content = _content([_part(part) for part in parts if part.get("type") not in (*_CALLS, *_RESULTS, *THINKING)])
    elif content is not None:
        content = _json_text(content)
    if results and not content:
        return results
    message: Message = {"role": role, "content": content or ""}
    if role == "tool":
        message["tool_call_id"] = members.get("tool_call_id") or members.get("call_id")
    elif members.get("name"):
        message["name"] = members["name"]
    if calls:
        message |= {"content": content or None, "tool_calls": [*map(_call, calls)]}
    return [*results, message]


def _typed(part: Message) -> Message:
    """Return a part with a `type`, which Gemini's calls and results lack."""
    for key, kind in _GEMINI_PARTS.items():
        if isinstance(part.get(key), dict):
            return {**part[key], "type": kind}
    return part


def _content(parts: list[Message]) -> str | list[Message]:
    """Return a message's content, with a lone text as itself, so that it is the same in every format."""
    if len(parts) == 1 and parts[0].get("type") == "text":
        return str(parts[0]["text"])
    return parts or ""


def _part(part: Message) -> Message:
    kind = part.get("type", "text")
    text = part.get("text", part.get("content"))
    if kind in TEXT_PARTS and (text is not None or "type" in part):
        return {"type": "text", "text": "" if text is None else _json_text(text)}
    source = part["source"] if isinstance(part.get("source"), dict) else part
    if kind == "input_image" or (kind == "image" and source is not part) or part.get("modality") == "image":
        url = source.get("url") or source.get("uri") or source.get("image_url")
        data = source.get("data") or source.get("content")
        if data and not url:
            url = f"data:{source.get('media_type') or source.get('mime_type')};base64,{data}"
        if url:
            return {"type": "image_url", "image_url": {"url": url}}
    return part


def _call(call: Message) -> Message:
    identifier = call.get("call_id") or call.get("id")
    name, arguments = name_and_arguments(call)
    if call.get("type") in CUSTOM_CALLS:
        return {"id": identifier, "type": "custom", "custom": {"name": name, "input": arguments or ""}}
    return {"id": identifier, "type": "function", "function": {"name": name, "arguments": _json_text(arguments)}}


def _result(part: Message) -> Message:
    result = part.get("response", part.get("content", ""))
    text = (text_in(result) if isinstance(result, list) else "") or _json_text(result)
    return {"role": "tool", "content": text, "tool_call_id": part.get("tool_use_id") or part.get("id")}


def _with_call_ids(messages: list[Message]) -> list[Message]:
    """Join calls that were made together, and give an id to each call and result that has none, as providers ask."""
    joined: list[Message] = []
    unanswered: list[str] = []
    for number, message in enumerate(messages):
        for position, call in enumerate(message.get("tool_calls", ())):
            call["id"] = call["id"] or f"call_{number}_{position}"
            unanswered.append(call["id"])
        if message["role"] == "tool":
            message["tool_call_id"] = message["tool_call_id"] or next(iter(unanswered), f"call_{number}")
            unanswered = [each for each in unanswered if each != message["tool_call_id"]]
        if joined and "tool_calls" in joined[-1] and "tool_calls" in message and not message["content"]:
            joined[-1]["tool_calls"] += message["tool_calls"]
        else:
            joined.append(message)
    return joined


def _listed(value: object) -> list[Message]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _json_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
