"""From a request in Anthropic's form, or in that of the Responses API, to OpenAI's chat form.

Every client can send the chat form, so a request reaches any provider by way of it. What is not known here, such as
a kind of part, is passed on as it is, for the server to take or refuse.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from core.common.errors import UserError

Json = dict[str, Any]

CONVERSATION = ("messages", "system", "input", "instructions")  # the members that are no settings
SYSTEM_ROLES = ("system", "developer")
TEXT_PARTS = ("text", "input_text", "output_text")
THINKING = ("thinking", "redacted_thinking", "reasoning")  # of earlier turns, which only their own provider reads
_ANTHROPIC_CHOICES = {"auto": "auto", "none": "none", "any": "required"}
_WITHOUT_EQUIVALENT = {
    "anthropic": (
        *("thinking", "top_k", "metadata", "service_tier", "cache_control", "container", "context_management"),
        *("mcp_servers", "anthropic_version", "inference_geo"),
    ),
    "responses": ("include", "truncation", "max_tool_calls", "top_logprobs", "context_management", "background"),
}
_KEPT_BY_THE_SERVER = ("conversation", "previous_response_id", "prompt")


def chat_form(body: Mapping[str, Any]) -> Json:
    """Return a request in OpenAI's chat form, without what `left_out` names. Raises UserError if it is malformed.

    >>> chat_form({"instructions": "Route.", "input": "Hi", "max_output_tokens": 9})
    {'messages': [{'role': 'system', 'content': 'Route.'}, {'role': 'user', 'content': 'Hi'}], 'max_tokens': 9}
    """
    with refusing_malformed():
        form = form_of(body)
        if form == "openai":
            return dict(body)
        return {"messages": chat_messages(body, form)} | chat_settings(body, form)


def form_of(body: Mapping[str, Any]) -> str:
    """Return the provider in whose form a request is: responses, anthropic, or for any other openai."""
    if "input" in body and "messages" not in body:
        return "responses"
    blocks = [block for message in _objects(body.get("messages")) for block in _objects(message.get("content"))]
    choice = body.get("tool_choice")
    is_anthropic = (
        any(body.get(name) for name in ("system", "output_config", "stop_sequences", "anthropic_version"))
        or any("input_schema" in tool for tool in _objects(body.get("tools")))
        or any(block.get("type") in ("tool_use", "tool_result") or "source" in block for block in blocks)
        or (isinstance(choice, dict) and choice.get("type") in ("tool", *_ANTHROPIC_CHOICES))
    )
    return "anthropic" if is_anthropic else "openai"


def left_out(body: Mapping[str, Any]) -> list[str]:
    """Return the names of a request's settings and built-in tools that the chat form lacks."""
    form = form_of(body)
    if form == "openai":
        return []
    names = [name for name in _WITHOUT_EQUIVALENT[form] if body.get(name)]
    return names + [f"the tool {tool.get('type')}" for tool in _objects(body.get("tools")) if not _chat_tool(tool)]


def refuse_dependent(body: Mapping[str, Any]) -> None:
    """Refuse a request to the Responses API that does not stand alone, or that returns before it is answered."""
    for name in _KEPT_BY_THE_SERVER:
        if body.get(name):
            raise UserError(
                f"The request has `{name}`, which draws on what the server keeps, and each trial must stand alone. "
                "Leave it out, and write those turns in `input`."
            )
    if body.get("background"):
        raise UserError("The request has `background`, so a call would return before its answer. Leave it out.")


@contextmanager
def refusing_malformed() -> Iterator[None]:
    """Turn a failed lookup in a request that is being converted into a UserError."""
    try:
        yield
    except KeyError as error:
        raise UserError(f"A message, part or tool of the request lacks its {error}.") from None
    except (IndexError, TypeError, AttributeError):
        raise UserError("A message, part or tool of the request is in no provider's form.") from None


def chat_messages(body: Mapping[str, Any], form: str) -> list[Json]:
    if form == "openai":
        return list(body["messages"])
    system = body.get("system") or body.get("instructions")
    messages = [{"role": "system", "content": _content(system)}] if system else []
    if form == "anthropic":
        return messages + [each for turn in body["messages"] for each in _from_anthropic(turn)]
    refuse_dependent(body)
    for item in input_items(body):
        _add_item(messages, item)
    return messages


def input_items(body: Mapping[str, Any]) -> list[Json]:
    """Return the `input` of a request to the Responses API as a list, which a lone text stands for."""
    return [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else list(body["input"])


def chat_settings(body: Mapping[str, Any], form: str) -> Json:
    settings = without(body, *CONVERSATION, *_WITHOUT_EQUIVALENT.get(form, ()))
    if form == "openai":
        return settings
    if form == "anthropic":
        output, choice = settings.pop("output_config", None) or {}, settings.get("tool_choice")
        effort = output.get("effort")
        if isinstance(choice, dict) and choice.get("disable_parallel_tool_use"):
            settings["parallel_tool_calls"] = False
    else:
        output, effort = settings.pop("text", None) or {}, (settings.pop("reasoning", None) or {}).get("effort")
    converted = {
        "max_tokens": settings.pop("max_output_tokens", None),
        "stop": settings.pop("stop_sequences", None),
        "tools": [*filter(None, map(_chat_tool, settings.pop("tools", None) or ()))] or None,
        "tool_choice": _chat_choice(settings.pop("tool_choice", None)),
        "response_format": _response_format(settings.pop("output_format", None) or output.get("format")),
        "reasoning_effort": effort,
        "verbosity": output.get("verbosity"),
    }
    settings = present(settings) | present(converted)
    # The chat API refuses these two without tools.
    return settings if "tools" in settings else without(settings, "tool_choice", "parallel_tool_calls")


def without(members: Mapping[str, Any], *names: str) -> Json:
    return {name: value for name, value in members.items() if name not in names}


def present(members: Mapping[str, Any]) -> Json:
    """Return the members that are not null."""
    return {name: value for name, value in members.items() if value is not None}


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list | tuple) else []


def _from_anthropic(turn: Json) -> list[Json]:
    """Return a turn as messages: one for each tool's result, and then one for the rest."""
    if not isinstance(turn.get("content"), list):
        return [turn]
    messages, calls, rest = [], [], []
    for block in turn["content"]:
        if block["type"] == "tool_result":
            messages.append(_result(block["tool_use_id"], block.get("content")))
        elif block["type"] == "tool_use":
            arguments = json.dumps(block.get("input") or {}, ensure_ascii=False)
            calls.append(_call(block["id"], "function", name=block["name"], arguments=arguments))
        elif block["type"] not in THINKING:
            rest.append(block)
    if calls:
        messages.append({"role": turn["role"], "content": _content(rest) or None, "tool_calls": calls})
    elif rest:
        messages.append(turn | {"content": _content(rest)})
    return messages


def _add_item(messages: list[Json], item: Json) -> None:
    """Add an item of the Responses API's `input`. A call joins the assistant's turn before it."""
    kind = item.get("type", "message")
    if kind == "message":
        messages.append({"role": item["role"], "content": _content(item["content"])})
    elif kind in ("function_call_output", "custom_tool_call_output"):
        messages.append(_result(item["call_id"], item["output"]))
    elif kind in ("function_call", "custom_tool_call"):
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        if kind == "function_call":
            call = _call(item["call_id"], "function", name=item["name"], arguments=item["arguments"])
        else:
            call = _call(item["call_id"], "custom", name=item["name"], input=item["input"])
        messages[-1].setdefault("tool_calls", []).append(call)
    elif kind not in THINKING:
        raise UserError(f"The request's `input` has an item of type {kind!r:.60}, which only the Responses API takes.")


def _call(call_id: str, kind: str, **members: str) -> Json:
    return {"id": call_id, "type": kind, kind: members}


def _result(call_id: str, content: Any) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": _content(content or "")}


def _content(content: Any) -> Any:
    """Return a message's content. A lone text part becomes a text, which every server takes."""
    if isinstance(content, str):
        return content
    parts = [_part(part) for part in content]
    return parts[0]["text"] if len(parts) == 1 and parts[0]["type"] == "text" else parts


def _part(part: Json) -> Json:
    kind, source = part["type"], part.get("source") or {}
    if kind in TEXT_PARTS:
        return {"type": "text", "text": part["text"]}
    if kind == "input_image" and part.get("image_url"):
        return {"type": "image_url", "image_url": present({"url": part["image_url"], "detail": part.get("detail")})}
    if kind == "input_file":
        return {"type": "file", "file": without(part, "type")}
    if kind == "image" and source.get("type") in ("url", "base64"):
        url = source.get("url") or f"data:{source['media_type']};base64,{source['data']}"
        return {"type": "image_url", "image_url": {"url": url}}
    return part


def _chat_tool(tool: Json) -> Json | None:
    """Return a tool in the chat form, or None for one that is built into its provider."""
    if "function" in tool or "custom" in tool:
        return tool
    if "input_schema" in tool or tool.get("type") == "function":
        described = {name: tool.get(name) for name in ("name", "description", "parameters", "strict")}
        described["parameters"] = tool.get("input_schema") or tool.get("parameters")
        return {"type": "function", "function": present(described)}
    return {"type": "custom", "custom": without(tool, "type")} if tool.get("type") == "custom" else None


def _chat_choice(choice: Any) -> Any:
    if not isinstance(choice, dict):
        return choice
    if "name" not in choice:
        return _ANTHROPIC_CHOICES.get(choice["type"], choice)
    kind = "custom" if choice["type"] == "custom" else "function"
    return {"type": kind, kind: {"name": choice["name"]}}


def _response_format(wanted: Json | None) -> Json | None:
    if not wanted or wanted["type"] != "json_schema":
        return wanted
    # Anthropic's schemas have no name, which OpenAI requires.
    return {"type": "json_schema", "json_schema": {"name": "reply"} | without(wanted, "type")}
