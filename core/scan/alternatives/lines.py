"""Read a prompt as lines: what each is made of, and which must stay as they are."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from . import words

CODE, FORM, EXAMPLES = "code", "form", "examples"  # the zones; FORM shows how the answer must look

_MARKER = r"(?P<indent>[ \t]*)(?P<marker>(?:[-*+•]|#{1,6}|\d{1,3}[.)]|\(?[A-Za-z]\)|[A-Z]\.)[ \t]+)?"
_NAME = r"[^\W_][\w'’/&.-]{0,60}(?: [\w/&][\w'’/&-]{0,30}){0,4}"
_LABELLED = re.compile(
    rf"{_MARKER}(?P<opening>\*\*|[`\"]|[=#-]{{2,9}} ?|)(?P<name>{_NAME})"
    r"(?P<tail>:\*\*[ \t]*|(?:\*\*|[`\"]| ?[=#-]{2,9}$|)(?::(?:[ \t]+|$)|：| [-–—=] |[ \t]*$))(?P<value>.*)"
)
_PLAIN = re.compile(rf"{_MARKER}(?P<opening>)(?P<name>)(?P<tail>)(?P<value>.*)", re.DOTALL)
_INPUT = re.compile(r"(?<![\\{])\{\{? ?(?!options\b)[^\W\d][\w. -]{0,200}\}", re.IGNORECASE)
_JSON_OPENING = re.compile(r"""[{\[]\s*(?:$|["'{\[]\s*(?:$|["'])|["'][^"'\n]{0,200}["']\s*[:,\]])""")
TAG = re.compile(r"\s*<(/?)([\w-]+)[^<>]*>")


@dataclass
class Line:
    """`- **Billing**: refunds` has the marker `- `, the opening `**`, a name, the tail `**: ` and a value."""

    indent: str
    marker: str
    opening: str
    name: str
    tail: str
    value: str
    zone: str = ""
    is_fixed: bool = False  # no layout may change it
    is_option: bool = False  # it starts with the name of one

    @property
    def text(self) -> str:
        return self.indent + self.marker + self.opening + self.name + self.tail + self.value

    @property
    def key(self) -> str:
        return key_of(self.name)

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def is_heading(self) -> bool:
        if self.marker.startswith("#"):
            return True
        is_set_off = bool(self.opening.strip('`"') or self.tail.strip() or self.name.isupper())
        return bool(self.name) and is_set_off and not self.value and not self.marker

    @property
    def is_field(self) -> bool:
        return bool(self.name and self.value)

    @property
    def holds_input(self) -> bool:
        return bool(_INPUT.search(self.text))


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """Return a name's words, by which `Card_lost` is `card lost`."""
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def keys_of(options: Sequence[str]) -> set[str]:
    return {*map(key_of, options)} - {""}


def line_of(text: str) -> Line:
    found = _LABELLED.fullmatch(text) or _PLAIN.fullmatch(text)
    assert found
    return Line(**found.groupdict(""))  # type: ignore[arg-type]


def lines_of(text: str, options: Collection[str]) -> list[Line]:
    """Return the lines of a text, each with its zone. `options` are their keys."""
    lines = [line_of(each) for each in text.split("\n")]
    for line in lines:
        line.is_option = starts_with_option(line.text.removeprefix(line.indent + line.marker), options)
    _mark_code(lines)
    _mark_zones(lines)
    return lines


def starts_with_option(text: str, options: Collection[str]) -> bool:
    """Return whether a text is an option, or one with a description after it."""
    head = re.split(r"[:：(|,<]| [-–—=→]", text.strip().lstrip("|"), maxsplit=1)[0]
    return key_of(head) in options or key_of(text) in options


def fix_lines(texts: Sequence[list[Line]], answers: Sequence[list[Line]]) -> None:
    """Mark the lines that no layout may change. A name that must stay in one place stays everywhere."""
    lines = [line for text in texts for line in text]
    inputs = {key for text in texts for key in _input_names(text)}
    named = [line for line in lines if line.name and not line.is_option]
    counts = Counter(line.key for line in named)
    kept = {line.key for answer in answers for line in answer if line.name}
    for line in named:
        is_input = line.key in inputs or bool(words.INPUT_NAME.fullmatch(line.name))
        is_shown = line.zone in (CODE, FORM) or (line.zone == EXAMPLES and not (is_input or _is_numbering(line)))
        if is_shown or (not is_input and (counts[line.key] > 1 or _may_be_answer(line))):
            kept.add(line.key)
    kept |= _cited_names("\n".join(line.value for line in lines), counts.keys())
    for text in texts:
        is_in_answer = False  # which may run on over several lines
        for line in text:
            if line.is_blank or line.is_field or line.is_heading:
                is_in_answer = line.key in kept and not line.is_option and not line.marker
            if line.is_option and line.zone != CODE:
                line.is_fixed = line.zone == EXAMPLES or (bool(line.zone or is_in_answer) and not line.marker)
            elif line.zone == EXAMPLES:
                line.is_fixed = is_in_answer or not (line.is_field or line.is_heading)
            else:
                line.is_fixed = is_in_answer or bool(line.zone) or (line.key in kept and line.marker.startswith("#"))


def _cited_names(prose: str, keys: Set[str]) -> set[str]:
    """Return the names that the prose spells out, as in: End with Verdict: yes. Or: Read the "Ticket" section."""
    cited = {key_of(quoted) for quoted in re.findall(r"(?=[\"'`“]#* ?([^\"'`“”\n]{1,60})[\"'`”])", prose)}
    for colon in re.finditer(":", prose):
        before = key_of(prose[max(0, colon.start() - 60) : colon.start()].rpartition("\n")[2]).split()
        cited.update(" ".join(before[start:]) for start in range(len(before)))
    return cited & keys


def _input_names(lines: list[Line]) -> Iterator[str]:
    for line, following in zip(lines, [*lines[1:], lines[-1]], strict=True):
        if line.holds_input or (line.is_heading and following.holds_input and not following.name):
            yield line.key


def _is_numbering(line: Line) -> bool:
    return line.is_heading and bool(words.EXAMPLES.match(line.name))


def _may_be_answer(line: Line) -> bool:
    """Return whether a field may show a line of the answer. Any may, unless it has a name that instructions have."""
    is_instruction = (
        words.OPTIONS.search(line.name) or words.SECTION.search(line.name) or words.REMARK.search(line.name)
    )
    is_defined = bool(line.marker) and line.opening == "**"
    is_blank_to_fill = line.value.startswith(("<", "[", "...", "…", "_"))
    return (
        line.is_field and not line.marker.startswith("#") and (is_blank_to_fill or not (is_instruction or is_defined))
    )


def _mark_code(lines: list[Line]) -> None:
    """Mark what is fenced, in triple quotes, JSON, or indented as code."""
    fence, depth, is_indented = "", 0, False
    for number, line in enumerate(lines):
        text = line.text.strip()
        starts_block = number == 0 or lines[number - 1].is_blank or is_indented
        is_indented = starts_block and len(line.indent.expandtabs(4)) >= 4 and not line.marker and text[:1] != "<"
        if fence:
            fence = "" if fence in text else fence
        elif (found := re.search(r'`{3,}|~{3,}|"""', text)) and text.count(found[0]) % 2:
            fence = found[0]
        elif depth > 0 or _JSON_OPENING.match(line.value.lstrip("\\")):
            bare = re.sub(r'"(?:[^"\\]|\\.)*"', "", text)
            depth = max(0, depth + bare.count("{") + bare.count("[") - bare.count("}") - bare.count("]"))
        elif not is_indented:
            continue
        line.zone = CODE


def _mark_zones(lines: list[Line]) -> None:
    """Mark what follows an announcement of the answer's form, or of examples."""
    zone, opener = "", lines[0]
    for number, line in enumerate(lines):
        if line.zone == CODE:
            continue
        if zone and _ends_zone(line, opener, lines[number + 1 : number + 4]):
            zone = ""
        if zone:
            line.zone = zone
        else:
            zone, opener = _announced(line), line


def _announced(line: Line) -> str:
    """Return the zone that starts after this line, if any does."""
    tag = TAG.fullmatch(line.text.rstrip())
    text = key_of(tag[2]) if tag and not tag[1] else line.text.rstrip("* \t")
    leads_in = bool(tag and not tag[1]) or line.is_heading or text.endswith((":", "："))
    if line.is_option or line.holds_input:
        return ""
    if leads_in and words.EXAMPLES.search(text) and not words.FORM.search(text):
        return EXAMPLES
    if leads_in:
        return FORM if words.FORM.search(text) or words.ANSWERING.search(text) else ""
    points_ahead = words.AHEAD.search(text)
    return FORM if points_ahead and (words.FORM.search(text) or words.ANSWERING.search(text)) else ""


def _ends_zone(line: Line, opener: Line, ahead: list[Line]) -> bool:
    opened, tag = TAG.match(opener.text), TAG.match(line.text)
    if opened:
        return bool(tag and tag[1] and tag[2] == opened[2])
    if line.holds_input:
        return True
    if not line.is_heading:
        return False
    following = next((each for each in ahead if not each.is_blank), line)
    if following.holds_input and not following.name:
        return True
    is_section = words.SECTION.search(line.text) or words.OPTIONS.search(line.text)
    if _announced(opener) == EXAMPLES:
        if words.EXAMPLES.search(line.text):
            return False
        is_section = is_section or words.FORM.search(line.text)
    else:
        is_section = is_section or words.EXAMPLES.search(line.text)
    is_sibling = opener.marker.startswith("#") and line.marker.startswith("#") and line.marker <= opener.marker
    return bool(is_section) or (is_sibling and _announced(opener) == EXAMPLES)
