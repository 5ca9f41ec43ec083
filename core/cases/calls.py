"""A call of a tool, as any provider or tracer writes it."""

from collections.abc import Collection
from typing import Any

from core.subjects.chat_form import TEXT_PARTS, THINKING

CUSTOM_CALLS = ("custom", "custom_tool_call")  # which take free text
_WRAPPERS = ("function", "custom", "functionCall", "function_call")


def name_and_arguments(call: dict[str, Any]) -> tuple[Any, Any]:
    """Return the tool that is called, and its arguments as they were written: an object, or a text."""
    inner = _unwrapped(call)
    return inner.get("name"), inner.get("arguments") or inner.get("args") or inner.get("input") or {}


def calls_in(value: object, tools: Collection[str]) -> list[dict[str, Any]]:
    """Return the calls of a value that is one, a list of them, or an assistant's message; or else none.

    >>> [len(calls_in({"name": "find", "input": {}}, tools)) for tools in (["find"], [])]
    [1, 0]
    """
    is_message = False
    if isinstance(value, dict) and value.get("role") == "assistant":
        is_message, value = True, value.get("tool_calls") or value.get("function_call") or value.get("content")
    items: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in items):
        return []
    calls = [item for item in items if item.get("type") not in (*TEXT_PARTS, *THINKING)]
    return calls if all(_is_call(call, tools, is_message) for call in calls) else []


def _is_call(item: dict[str, Any], tools: Collection[str], is_in_message: bool) -> bool:
    """Return whether an object is a call. A name and an input may be any two fields, unless that tool is offered."""
    inner = _unwrapped(item)
    if "name" not in inner:
        return False
    if is_in_message or inner["name"] in tools:
        return not inner.keys().isdisjoint(("arguments", "args", "input"))
    is_usual = inner is item or "function" in item
    return is_usual and not inner.keys().isdisjoint(("arguments", "args"))


def _unwrapped(call: dict[str, Any]) -> dict[str, Any]:
    return next((call[key] for key in _WRAPPERS if isinstance(call.get(key), dict)), call)
