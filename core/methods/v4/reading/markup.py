"""Turn a reply's reasoning spans, JSON and tags into plain lines (SPEC 13.1)."""

import re
from collections.abc import Iterator

from core.measure import json_reply
from core.measure.text import collapse

from .options import Options, folded, prepare

_ANY_CASE = re.IGNORECASE | re.ASCII
_THINK = "(?:think|thinking|thought|reasoning|seed:think)"
_REASONING_TAG = re.compile(
    rf"<{_THINK}>|\[think\]|<\|start_thinking\|>|<\|channel>thought|<\|channel\|>(?:analysis|commentary)"
    r"|(?-i:\A\s{0,16}analysis(?=[A-Z]))"
    rf"|(</{_THINK}>|\[/think\]|<\|end_thinking\|>|<channel\|>|(?-i:assistantfinal)"
    r"|<\|channel\|>final(?: ?<\|constrain\|>[a-z]{1,16})?)",
    _ANY_CASE,
)
_IN_EVERY_TAG = ("<", "[", "analysis", "assistantfinal")  # one of them is, and they are far quicker to look for
_SPECIAL_TOKEN = re.compile(r"<\|start\|>assistant|<\|[a-z_]{1,32}\|>|<end_of_turn>", _ANY_CASE)

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_OBJECT_START = re.compile(r'\{[ \t\r\n]*"')
_STRING_OR_BRACE = re.compile(f"{_STRING}|[{{}}]", re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?= *[\]}}])", re.DOTALL)
_CONTROLS_TO_SPACES = dict.fromkeys(range(0x20), " ")

_FENCE = re.compile(r"```(?:json|xml|yaml|text|plaintext|markdown)(?![a-z])", _ANY_CASE)
_BETWEEN_TAGS = re.compile(r"(?<=>) *(?=<[A-Za-z/])")
_HEADER = re.compile(r"\[\[ ## ([^#\n]{1,64}) ## \]\]|\[(result)\]:?", _ANY_CASE)
_TAG = re.compile(r"<(/?)([^<>\n]{1,64})>")
_NO_OPTION = "\ndecision: ?\n"
_LAYOUT_LINES = ("", ".", "\\[", "\\]", "$$", "---")


def without_reasoning(text: str) -> str | None:
    """The text outside reasoning spans; None if a span is never closed."""
    if not any(map(text.__contains__, _IN_EVERY_TAG)):
        return text
    first, *rest = _REASONING_TAG.split(text)
    kept, inside = [first], False
    for closes, following in zip(rest[::2], rest[1::2], strict=True):
        if closes:
            if not inside:  # the server's template opened this span
                kept.clear()
            kept.append(following)
        inside = not closes
    return None if inside else _SPECIAL_TOKEN.sub("\n", "\n".join(kept))


def held_in(body: str, options: Options, field: str) -> set[str | None] | None:
    """The options in the field of a JSON object, with None for any other value; None if the body is no object."""
    mended = _STRING_OR_LAST_COMMA.sub(r"\1", body.translate(_CONTROLS_TO_SPACES))
    parts = json_reply.split(mended, field)
    if parts is None or (parts[0] + parts[2]).strip(" "):
        return None
    return {options.alone(folded(collapse(prepare(value or "")))) for value in parts[1]}


def plain_lines(answer: str, options: Options, field: str, keywords: re.Pattern[str]) -> list[str]:
    """The prepared, collapsed lines, in which an object reads `[[option]]` and a keyword's tag `keyword:`."""

    def as_label(tag: re.Match[str]) -> str:
        if not keywords.fullmatch(folded(tag[2])):
            return tag[0]
        return ". " if tag[1] else f" {tag[2]}: "

    text = prepare(_FENCE.sub("", "".join(_with_objects_read(answer, options, field))))
    if "[" in (text := text.replace("\\boxed{", "[[{")):
        text = _HEADER.sub(r"\n\1\2: ", text)
    if "<" in text:
        text = _TAG.sub(as_label, _BETWEEN_TAGS.sub("\n", text))
    lines = (" ".join(line.split()) if line.isascii() else collapse(line) for line in text.splitlines())
    return [line for line in lines if line not in _LAYOUT_LINES]


def _with_objects_read(text: str, options: Options, field: str) -> Iterator[str]:
    position = 0
    while start := _OBJECT_START.search(text, position):
        end = _object_end(text, start.start())
        body = text[start.start() : end]
        held = held_in(body, options, field)
        yield text[position : start.start()]
        if held is None:
            # Read as lines, a broken object could pass an inner member off as its own.
            yield body + _NO_OPTION if _OBJECT_START.search(body, 1) else body
        elif None in held:
            yield _NO_OPTION
        else:
            yield "\n".join(f"[[{name}]]" for name in sorted(options.names[each] for each in held if each)) or "{}"
        position = end
    yield text[position:]


def _object_end(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return token.end()
    return len(text)
