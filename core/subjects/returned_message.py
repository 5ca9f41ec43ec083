"""A model's own message, which an agent's function may return as its provider's library gave it.

Compared as plain JSON, its text would be left out as prose, and the ids of its calls would be noise that hides a flip.
"""

import re
from collections.abc import Collection
from typing import Any

from core.methods.messages import Reply
from core.subjects.replies import function_calls, text_of, tool_call

# Those of OpenAI, Ollama, Anthropic and LangChain. Any other may be a decision of the application's own.
_MEMBERS = {
    *("role", "content", "tool_calls", "function_call", "refusal", "annotations", "name", "parsed", "thinking"),
    *("reasoning", "reasoning_content", "id", "type", "model", "stop_reason", "stop_sequence", "usage"),
    *("additional_kwargs", "response_metadata", "usage_metadata"),
}
_LONGEST_ANSWER = 5  # words
_MAY_DECIDE = re.compile(r"[{\[]|(decision|answer)\W{0,4}:", re.IGNORECASE)


def reply_in_message(value: dict[str, Any], known_answers: Collection[str]) -> Reply | None:
    """Return the tool calls or the text of a message, or of a whole chat completion. Any other value gives None."""
    try:
        message = value["choices"][0]["message"] if value.get("object") == "chat.completion" else value
        if message.get("role", message.get("type")) not in ("assistant", "ai"):
            return None
        if not {name for name, member in message.items() if member} <= _MEMBERS:
            return None
        text, blocks = text_of(message["content"]), message["content"] if isinstance(message["content"], list) else []
        uses = [tool_call(block["name"], block.get("input")) for block in blocks if block.get("type") == "tool_use"]
        calls = function_calls(message) or uses
    except (LookupError, TypeError, AttributeError):
        return None
    if calls:
        return Reply(None, "tool_calls", details={"text": text}, tool_calls=calls)
    # An agent that only talks has decided to call no tool. Its words are left alone if they may state a decision.
    is_talk = len(text.split()) > _LONGEST_ANSWER and not _MAY_DECIDE.search(text)
    if is_talk and (not known_answers or "none" in known_answers):
        return Reply('{"tool": "none"}', details={"text": text})
    return Reply(text)
