"""The parts of a prompt, and where the texts and the worked examples are in them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from core.cases.prompt import Parts
from core.subjects.chat_form import SYSTEM_ROLES

from .lines import keys_of, line_of, starts_with_option

Path = tuple[str | int, ...]
INSTRUCTION, QUESTION, ANSWER = "instruction", "question", "answer"  # the last two are of a worked example
_REQUESTS_SYSTEM = ("system", "instructions")


class Text(NamedTuple):
    path: Path
    text: str
    role: str


def texts_in(parts: Parts, options: Collection[str]) -> Iterator[Text]:
    """Yield each text of a prompt that is sent. A system prompt takes the place of the request's own."""
    replaced = _REQUESTS_SYSTEM if "system" in parts else ()
    for key in ("system", "template"):
        yield from _texts(parts.get(key), (key,), INSTRUCTION)
    for key in (key for key in (*_REQUESTS_SYSTEM, "prompt", "input") if key not in replaced):
        yield from _texts(parts.get("request", {}).get(key), ("request", key), INSTRUCTION)
    for path, messages in message_lists(parts):
        in_examples = {number for span in examples_in(path, messages, options) for number in span}
        for number, message in enumerate(messages):
            speaker, where = _speaker(message), (*path, number, "content")
            if replaced and number == 0 and speaker in SYSTEM_ROLES:
                continue
            if speaker in SYSTEM_ROLES or (path[0] == "request" and speaker == "user" and number not in in_examples):
                yield from _texts(message.get("content"), where, INSTRUCTION)
            elif path[0] == "request" or number in in_examples:
                yield from _texts(message.get("content"), where, QUESTION if speaker == "user" else ANSWER)


def message_lists(parts: Parts) -> Iterator[tuple[Path, list[Any]]]:
    body = parts.get("request", {})
    found: dict[Path, Any] = {("request", key): body.get(key) for key in ("messages", "input")}
    for path, messages in (found | {("messages",): parts.get("messages")}).items():
        if isinstance(messages, list) and all(isinstance(message, dict) for message in messages):
            yield path, messages


def examples_in(path: Path, messages: list[Any], options: Collection[str]) -> list[range]:
    """Return the first unbroken run of worked examples: each is a user's message and what answers it."""
    starts = [number for number, message in enumerate(messages) if _speaker(message) == "user"]
    found: list[range] = []
    for start, stop in pairwise([*starts, len(messages)] if path[0] == "messages" else starts):
        replies = messages[start + 1 : stop]
        is_plain = all(_speaker(reply) not in SYSTEM_ROLES for reply in replies)
        if replies and is_plain and _is_answer(replies[0], options, is_history=path[0] == "messages"):
            found.append(range(start, stop))
        elif found or path[0] == "messages":
            break
    return found


def opening_of(conversation: list[Any], options: Sequence[str]) -> list[Any]:
    """Return the messages of a conversation that are its prompt: the first system messages, and any worked examples."""
    last_turn = max((place for place, each in enumerate(conversation) if each.get("role") == "user"), default=0)
    examples = examples_in(("messages",), conversation[:last_turn], keys_of(options))
    if examples:
        return conversation[: examples[-1].stop]
    return [*takewhile(lambda message: _speaker(message) in SYSTEM_ROLES, conversation)]


def with_value(value: Any, path: Path, new: Any) -> Any:
    """Return a copy of a value with another at that path. All else is shared."""
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = with_value(value[path[0]], path[1:], new)
    return copy


def _speaker(message: dict[str, Any]) -> object:
    name = str(message.get("name"))
    return name.removeprefix("example_") if name.startswith("example_") else message.get("role")


def _texts(content: object, path: Path, role: str) -> Iterator[Text]:
    if isinstance(content, str):
        yield Text(path, content, role)
    elif isinstance(content, list):
        for number, part in enumerate(content):
            if isinstance(part, dict) and isinstance(part.get("text"), str):
                yield Text((*path, number, "text"), part["text"], role)


def _is_answer(reply: dict[str, Any], options: Collection[str], is_history: bool) -> bool:
    """Return whether a reply is a decision. In a conversation, any but a bare option may be part of its story."""
    text = "\n".join(each.text for each in _texts(reply.get("content"), (), ANSWER)).strip()
    last = line_of(text.rpartition("\n")[2])
    names_option = starts_with_option(last.text, options) or starts_with_option(last.value, options)
    if str(reply.get("name")).startswith("example_") or (names_option and len(last.text.split()) <= 5):
        return True
    if is_history:
        return False
    is_brief = len(text.split()) <= 3 and not re.match(r"(?i)ok|understood|sure|got it|ready|will do|.*\?", text)
    return is_brief or text.startswith(("{", "\\{", "[", "<", "```")) or (last.is_field and not text.endswith("?"))
