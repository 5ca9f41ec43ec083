"""Where a request's prefixes end, and how each provider is told to cache one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from core.subjects.chat_form import TEXT_PARTS, Json, input_items, without
from core.subjects.tokens import BYTES_A_TOKEN, bytes_in, content_tokens, definitions, tokens_in

LONG_OPENING = 250  # tokens, for fewer of which no text is sent in two parts
_MARKS = ("cache_control", "prompt_cache_breakpoint", "prompt_cache_options")
_LINE_ENDS = re.compile(r"\n+(?=\S)")  # where a token ends anyway
TOOLS = -1  # in place of a message's number


class Prefix(NamedTuple):
    """All that the model reads up to some point."""

    key: Hashable  # equal for equal prefixes
    tokens: int
    message: int  # in which it ends, counting any system prompt as the first
    part: int = 0
    cut: int | None = None  # the characters of that part which it holds, if not all


class Marks(ABC):
    """One API's way to mark a prefix."""

    text_type = "text"
    can_mark_tools = False
    unmarked_roles: tuple[str, ...] = ()

    @abstractmethod
    def marked(self, body: Json, prefix: Prefix | None) -> Json:
        """Return a body that asks for this prefix to be cached, or for none. Its text stays as it is."""

    def messages(self, body: Json) -> list[Json]:
        """Return the messages in the order in which they are read, with any system prompt."""
        return list(body["messages"])

    def prefixes(self, body: Json, with_cuts: bool = True) -> Iterator[Prefix]:
        """Yield the prefixes that can be marked: to the end of each text, and to the lines of the last message."""
        defined, messages = definitions(body), self.messages(body)
        key, tokens, marked_tokens = hash(defined), tokens_in(defined), 0
        if self.can_mark_tools and body.get("tools"):
            marked_tokens = tokens
            yield Prefix(key, tokens, TOOLS)
        for number, message in enumerate(messages):
            frame = without(message, "content")
            key, tokens = hash((key, str(frame))), tokens + content_tokens(frame)
            for place, part in enumerate(self._parts(message)):
                text = _text_in(part)
                can_mark = bool(text.strip()) and message.get("role") not in self.unmarked_roles
                if can_mark and with_cuts and number == len(messages) - 1:
                    for cut, line_key, line_tokens in _lines(text, key):
                        if tokens + line_tokens - marked_tokens >= LONG_OPENING and not text[:cut].isspace():
                            yield Prefix(line_key, tokens + line_tokens, number, place, cut)
                key, tokens = hash((key, text or str(part))), tokens + content_tokens(part)
                if can_mark:
                    marked_tokens = tokens
                    yield Prefix(key, tokens, number, place)

    def _parts(self, message: Json) -> list[Any]:
        content = message.get("content")
        if isinstance(content, str):
            return [{"type": self.text_type, "text": content}]
        return list(content) if isinstance(content, list) else []

    def _with_mark(self, body: Json, prefix: Prefix, mark: Json) -> list[Json]:
        """Return the messages, with a mark on the part that ends the prefix."""
        messages = self.messages(body)
        parts = self._parts(messages[prefix.message])
        part = parts[prefix.part]
        parts[prefix.part] = part | {"text": part["text"][: prefix.cut]} | mark
        if prefix.cut is not None:
            parts.insert(prefix.part + 1, part | {"text": part["text"][prefix.cut :]})
        messages[prefix.message] = messages[prefix.message] | {"content": parts}
        return messages


class AnthropicMarks(Marks):
    can_mark_tools = True

    def marked(self, body: Json, prefix: Prefix | None) -> Json:
        mark = {"cache_control": {"type": "ephemeral"}}
        if prefix is None:
            return body
        if prefix.message == TOOLS:
            *others, last = body["tools"]
            return body | {"tools": [*others, last | mark]}
        messages = self._with_mark(body, prefix, mark)
        if not body.get("system"):
            return body | {"messages": messages}
        return body | {"system": messages[0]["content"], "messages": messages[1:]}

    def messages(self, body: Json) -> list[Json]:
        system = [{"role": "system", "content": body["system"]}] if body.get("system") else []
        return [*system, *body["messages"]]


class ChatMarks(Marks):
    """For GPT-5.6 and later, which otherwise charge for caching each whole prompt."""

    def marked(self, body: Json, prefix: Prefix | None) -> Json:
        if prefix is not None:
            body = self._holding(body, self._with_mark(body, prefix, {"prompt_cache_breakpoint": {"mode": "explicit"}}))
        return body | {"prompt_cache_options": {"mode": "explicit"}}

    def _holding(self, body: Json, messages: list[Json]) -> Json:
        return body | {"messages": messages}


class ResponsesMarks(ChatMarks):
    text_type = "input_text"
    unmarked_roles = ("assistant",)

    def messages(self, body: Json) -> list[Json]:
        # `instructions` takes no mark, and stands for this message.
        system = [{"role": "developer", "content": body["instructions"]}] if body.get("instructions") else []
        return [*system, *input_items(body)]

    def _holding(self, body: Json, messages: list[Json]) -> Json:
        return without(body, "instructions") | {"input": messages}


def has_marks(value: object) -> bool:
    """Return whether a body says anything of its own about the cache."""
    if isinstance(value, Mapping):
        return any(name in _MARKS or has_marks(member) for name, member in value.items())
    return isinstance(value, list) and any(map(has_marks, value))


def _text_in(part: object) -> str:
    text = part.get("text") if isinstance(part, dict) and part.get("type") in TEXT_PARTS else None
    return text if isinstance(text, str) else ""


def _lines(text: str, key: int) -> Iterator[tuple[int, int, int]]:
    """Yield the place, the key and the tokens of each run of whole lines that opens a text."""
    start = size = 0
    for found in _LINE_ENDS.finditer(text):
        line, start = text[start : found.end()], found.end()
        key, size = hash((key, "line", line)), size + bytes_in(line)
        yield start, key, size // BYTES_A_TOKEN
