"""From the chat form to that of the Responses API."""

from collections.abc import Mapping
from typing import Any

from core.subjects.chat_form import Json, present, without
from core.subjects.forms.shared import ONLY_IN_CHAT, with_tools


def responses_input(messages: list[Json]) -> list[Json]:
    items = []
    kinds: dict[str, str] = {}  # from a call's id to the kind of item, which its result repeats
    for message in messages:
        role, content = message["role"], message.get("content")
        if isinstance(content, list):
            content = [_part(part, role) for part in content]
        if role == "tool":
            kind = kinds.get(message["tool_call_id"], "function_call")
            items.append({"type": f"{kind}_output", "call_id": message["tool_call_id"], "output": content or ""})
        elif content or not message.get("tool_calls"):
            items.append({"role": role, "content": content or ""})
        for call in message.get("tool_calls") or ():
            kinds[call["id"]] = "custom_tool_call" if "custom" in call else "function_call"
            items.append({"type": kinds[call["id"]], "call_id": call["id"]} | (call.get("custom") or call["function"]))
    return items


def responses_settings(settings: Json) -> Json:
    settings = present(with_tools(without(settings, *lacked_by_responses(settings))))
    for name in ("max_tokens", "max_completion_tokens"):
        if name in settings:
            settings["max_output_tokens"] = settings.pop(name)
    if effort := settings.pop("reasoning_effort", None):
        settings["reasoning"] = {"effort": effort}
    wanted = _flat(settings.pop("response_format", None))
    if text := present({"format": wanted, "verbosity": settings.pop("verbosity", None)}):
        settings["text"] = text
    if "tools" in settings:
        settings["tools"] = [*map(_tool, settings["tools"])]
    if "tool_choice" in settings:
        settings["tool_choice"] = _flat(settings["tool_choice"])
    return settings


def lacked_by_responses(settings: Mapping[str, Any]) -> list[str]:
    return [name for name in (*ONLY_IN_CHAT, "stop") if name in settings]


def _part(part: Json, role: str) -> Json:
    if part["type"] == "text":
        return part | {"type": "output_text" if role == "assistant" else "input_text"}
    if part["type"] == "image_url":
        image = part["image_url"]
        return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail", "auto")}
    return {"type": "input_file"} | part["file"] if part["type"] == "file" else part


def _tool(tool: Json) -> Any:
    # A function is strict here unless it says otherwise; in the chat form it is the reverse.
    return {"strict": False} | _flat(tool) if "function" in tool else _flat(tool)


def _flat(value: Any) -> Any:
    """Return a tool, a choice or a format without the member that repeats its type.

    >>> _flat({"type": "function", "function": {"name": "refund"}})
    {'type': 'function', 'name': 'refund'}
    """
    if isinstance(value, dict) and value.get("type") in value:
        return {"type": value["type"]} | value[value["type"]]
    return value
