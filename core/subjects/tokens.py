"""Estimate the tokens of what is sent, for plans and for servers that report no usage."""

import json
from collections.abc import Mapping
from typing import Any

from core.methods.messages import Request
from core.subjects.chat_form import CONVERSATION

BYTES_A_TOKEN = 4  # of UTF-8, so a Chinese character comes to most of a token
TOKENS_OF_A_FILE = 1000  # an image, a sound or a document, which is billed by a size that is not known here
TOKENS_OF_A_MESSAGE = 4  # its role and its ends
# The settings that the model reads, before any message.
DEFINITIONS = ("tools", "functions", "response_format", "text", "output_config", "output_format", "format")
_FILES = ("image", "image_url", "input_image", "file", "input_file", "input_audio", "document")


def tokens_in(text: str) -> int:
    return -(-bytes_in(text) // BYTES_A_TOKEN)


def bytes_in(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def request_tokens(request: Request, system: str | None = None) -> int:
    """Return the tokens of a request. `system` is the subject's own system prompt."""
    tokens = tokens_in(request.system or system or "")
    return tokens + (body_tokens(request.body) if request.body else tokens_in(request.prompt))


def body_tokens(body: Mapping[str, Any]) -> int:
    """Return the tokens of a body in any provider's form. Of a service's, every text counts.

    >>> body_tokens({"system": "x" * 400, "messages": [{"role": "user", "content": [{"type": "image"}]}]})
    1104
    """
    if not body.keys() & {"messages", "input"}:
        return content_tokens(dict(body))
    said = sum(content_tokens(body.get(name)) for name in (*CONVERSATION, "questions"))
    return said + tokens_in(definitions(body))


def definitions(body: Mapping[str, Any]) -> str:
    """Return a body's tools and schemas, as JSON text."""
    return "".join(json.dumps(body[name], ensure_ascii=False) for name in DEFINITIONS if body.get(name))


def content_tokens(value: object) -> int:
    """Return the tokens of a text, a part, a message, or a list of them."""
    if isinstance(value, str):
        return tokens_in(value)
    if isinstance(value, list):
        return sum(map(content_tokens, value))
    if not isinstance(value, dict):
        return 0
    if value.get("type") in _FILES:
        source = value.get("source")
        is_text = isinstance(source, dict) and source.get("type") in ("text", "content")
        return content_tokens(source) if is_text else TOKENS_OF_A_FILE
    tokens = TOKENS_OF_A_MESSAGE if "role" in value else 0
    for name, member in value.items():
        if name == "images" and isinstance(member, list):  # Ollama's
            tokens += TOKENS_OF_A_FILE * len(member)
        elif name not in ("role", "type"):
            tokens += content_tokens(member)
    return tokens
