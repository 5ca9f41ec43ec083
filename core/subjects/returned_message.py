"""A model's own message, which an agent's function may return as its provider's library gave it.

Compared as plain JSON, its text would be left out as prose, and the ids of its calls would be noise that hides a flip.
"""

import re
from collections.abc import Collection
from typing import Any

from core.methods.messages import Reply
from core.subjects.replies import function_calls, reply_from, text_of, tool_uses

# Those of OpenAI, Ollama, Anthropic and LangChain. Any other may be a decision of the application's own.
_MEMBERS = {
    *("role", "content", "tool_calls", "function_call", "refusal", "annotations", "name", "parsed", "thinking"),
    *("reasoning", "reasoning_content", "id", "type", "model", "stop_reason", "stop_sequence", "usage"),
    *("additional_kwargs", "response_metadata", "usage_metadata"),
}
_LONGEST_ANSWER = 5  # words
_MAY_DECIDE = re.compile(r"[{\[]|(decision|answer)\W{0,4}:", re.IGNORECASE)


def reply_in_message(value: Any, known_answers: Collection[str]) -> Reply | None:
    """Return the tool calls or the text of a message, or of a whole chat completion. Any other value gives None."""
    items = value if isinstance(value, list) else [value]
    if items and all(map(_is_call, items)):
        value = {"role": "assistant", "content": None, "tool_calls": items}
    try:
        choice = value["choices"][0] if value.get("object") == "chat.completion" else {"message": value}
        message = choice["message"]
        if message.get("role", message.get("type")) not in ("assistant", "ai"):
            return None
        if not {name for name, member in message.items() if member} <= _MEMBERS:
            return None
        content = message["content"]
        text, uses = text_of(content), tool_uses(content) if isinstance(content, list) else []
        calls = function_calls(message) or uses
        ending = choice | message | message.get("response_metadata", {})
        reason = ending.get("finish_reason") or ending.get("stop_reason") or "stop"
    except (LookupError, TypeError, AttributeError):
        return None
    # An agent that only talks has decided to call no tool. Its words are left alone if they may state a decision.
    is_talk = not calls and len(text.split()) > _LONGEST_ANSWER and not _MAY_DECIDE.search(text)
    decided = '{"tool": "none"}' if is_talk and "none" in known_answers else text
    reason = "tool_calls" if calls and reason == "stop" else str(reason)
    said = text if decided != text else None
    return reply_from({}, decided, calls, reason, (None, None), refusal=message.get("refusal"), said=said)


def _is_call(value: Any) -> bool:
    """Return whether a value is a tool call in OpenAI's form, and holds nothing else."""
    if not isinstance(value, dict) or not value.keys() <= {"id", "type", "index", "function"}:
        return False
    function = value.get("function")  # a bare name and arguments may be the application's own fields
    return isinstance(function, dict) and {"name", "arguments"} <= function.keys()
