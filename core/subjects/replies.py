"""From the parts of a provider's response to a Reply: its text, its tool calls and its stop reason."""

import json
from collections.abc import Sequence
from typing import Any

from core.common.errors import CallFailed
from core.common.privacy import without_home
from core.methods.messages import Reply, ToolCall
from core.subjects.chat_form import TEXT_PARTS

_TRUNCATED = ("length", "max_tokens", "model_context_window_exceeded", "pause_turn", "repetition")
_TOOL_CALLS = ("tool_calls", "function_call", "tool_use")
_FINISHED = ("stop", "end_turn", "stop_sequence")
_FAILED = ("error", "abort", "aborted", "insufficient_system_resource", "load", "unload", "schema_enforcement_failed")
_BLOCKED = ("content_filter", "safety", "recitation", "refusal")


def reply_from(
    body: Any, text: str, calls: Sequence[ToolCall], reason: str | None, tokens: tuple[Any, Any], **details: object
) -> Reply:
    """Return a Reply with its stop reason translated. One that is not known is kept as it is, and the text is read."""
    known = (reason or "").lower()
    if known in _FAILED:
        raise CallFailed(f"The server gave up on a reply, with the stop reason {known!r}.", "transient")
    input_tokens, output_tokens = (number if type(number) is int and number >= 0 else None for number in tokens)
    kept = {name: value for name, value in details.items() if value and isinstance(value, (str, int))}
    model, response_id = (value if isinstance(value, str) else "" for value in (body.get("model"), body.get("id")))
    named = without_home(model) or None
    reply = Reply(text, "end_turn", named, None, input_tokens, output_tokens, kept, calls, response_id or None)
    if known.startswith(_BLOCKED):
        return reply._replace(text=None, stop_reason=reason, error=reason)
    if "refusal" in kept:
        return reply._replace(stop_reason="refusal")
    if known in _FINISHED:
        return reply
    if known in _TRUNCATED:
        return reply._replace(stop_reason="max_tokens", details=kept | {"stop_reason": reason})
    if known in _TOOL_CALLS:
        return reply._replace(text=None, stop_reason=reason, details=kept | {"text": text})
    if "malformed_function_call" in known:
        return reply._replace(text=None, stop_reason=reason, details=kept | {"text": text}, tool_calls=())
    return reply._replace(stop_reason=reason, details=kept | {"unknown_stop_reason": True})


def text_of(content: Any) -> str:
    """Return the text in a message's content: a text, null, or a list of parts of which only some are text."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part.get("type") in TEXT_PARTS)


def tool_call(name: object, arguments: object) -> ToolCall:
    """Return a call whose arguments are JSON text, whether they came so or as an object."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return {"name": str(name or ""), "arguments": text}


def function_calls(message: Any) -> tuple[ToolCall, ...]:
    """Return the tool calls of a message in OpenAI's, Ollama's or LangChain's form."""
    functions = [call.get("function") or call.get("custom") or call for call in message.get("tool_calls") or ()]
    if not functions and message.get("function_call"):
        functions = [message["function_call"]]
    return tuple(
        tool_call(each.get("name"), each.get("arguments") or each.get("args") or each.get("input"))
        for each in functions
    )


def tool_uses(blocks: Any) -> list[ToolCall]:
    """Return the tool calls among the blocks of a message in Anthropic's form."""
    return [tool_call(block["name"], block.get("input")) for block in blocks if block.get("type") == "tool_use"]
