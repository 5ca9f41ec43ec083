"""Find the lists of a prompt whose order should not matter: its worked examples, and what describes its options."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from . import words
from .lines import CODE, EXAMPLES, TAG, Line, key_of, starts_with_option

MOST_LINES = 100  # of one item
_ARROW = re.compile(r" (?:-{1,2}>|=>|→) ")
# What numbers an item, and so stays in its place.
_NUMBER = re.compile(r"(?i)^\W*?(?:(?:\d{1,3}[.)]|\(?[a-z]\)|[a-z]\.) |(?:<?\w+ (?:#|\w+=\")?)\d{1,3}\b)")


class Items(NamedTuple):
    what: str  # `examples` or `options`
    spans: list[range]  # of lines; what lies between them stays


def lists_in(lines: list[Line], options: Collection[str], prompt: Sequence[Line]) -> list[Items]:
    """Return the lists that may be reordered. None lies inside another. `prompt` has these lines and all others."""
    whole = "\n".join(line.text for line in lines)
    is_ranked, cites_places = words.RANKING.search(whole), any(words.NUMBERED.search(line.value) for line in lines)
    found: list[Items] = []
    for spans in _runs(lines):
        what = _what(lines, spans, options)
        is_numbered = all(_NUMBER.match(lines[span[0]].text) for span in spans)
        if not what or (cites_places and (is_numbered or what == EXAMPLES)):
            continue
        if what != EXAMPLES:
            markers = [key_of(lines[span[0]].marker) for span in spans]
            if is_ranked or any(marker in options or marker.isalpha() for marker in markers):  # a reply may give one
                continue
            if words.NEIGHBOURS.search(_text(lines, spans[-1])):  # "anything else" stays last
                spans = spans[:-1]
            if any(words.NEIGHBOURS.search(_text(lines, span)) for span in spans):
                continue
            if _numbers_matter(lines, spans, options, prompt):
                continue
        elif any(re.search(r"(?i)\b(?:above|previous|as before)\b", _text(lines, span)) for span in spans):
            continue
        if len(spans) > 1 and not any(_overlap(spans, other.spans) for other in found):
            found.append(Items(what, spans))
    return sorted(found, key=lambda items: items.spans[0][0])


def in_order(lines: list[Line], spans: Sequence[range], order: Sequence[int]) -> str:
    """Return the text with the items of a list in that order."""
    texts = [line.text for line in lines]
    items = [_text(lines, span) for span in spans]
    numbers = _staying_numbers(items)
    for place in reversed(range(len(spans))):
        item = items[order[place]]
        if numbers:
            item = numbers[place] + item.removeprefix(numbers[order[place]])
        texts[spans[place].start : spans[place].stop] = [item]
    return "\n".join(texts)


def _staying_numbers(items: Sequence[str]) -> list[str]:
    """Return how each item starts, if they are only counted by that; unlike `Tier 1` and `Sev 2`, which are names."""
    starts = [found[0] for found in map(_NUMBER.match, items) if found]
    are_counted = all(words.EXAMPLES.search(start) or not re.search(r"[^\W\d]{2}", start) for start in starts)
    return starts if are_counted and len(starts) == len(items) else []


def _numbers_matter(lines: list[Line], spans: list[range], options: Collection[str], prompt: Sequence[Line]) -> bool:
    """Return whether a reply or the prompt may name an option by its number, which another order gives to another."""
    numbers = {key_of(start) for start in _staying_numbers([_text(lines, span) for span in spans])}
    if not numbers:
        return False
    if any(number in options or number.isalpha() for number in numbers):
        return True
    heads = [lines[span[0]] for span in spans]
    for line in prompt:
        prose = _NUMBER.sub("", line.text) if line in heads else line.text.removeprefix(line.indent + line.marker)
        if words.NUMBERED.search(line.value) or not numbers.isdisjoint(words.BARE_NUMBER.findall(prose)):
            return True
        if line not in heads and words.CODES.search(prose):
            return True
    return False


def _text(lines: list[Line], span: range) -> str:
    return "\n".join(lines[number].text for number in span)


def _overlap(spans: Sequence[range], others: Sequence[range]) -> bool:
    return spans[0].start < others[-1].stop and others[0].start < spans[-1].stop


def _what(lines: list[Line], spans: list[range], options: Collection[str]) -> str:
    """Return what the items are, or nothing if they may be steps or rules."""
    heads = [lines[span[0]] for span in spans]
    lead_in = next((line for line in reversed(lines[: spans[0][0]]) if line.text.strip("|-:= \t")), heads[0])
    holds_input = any(lines[number].holds_input for span in spans for number in span)
    if holds_input or re.search(r"(?i)\bsteps?\b", lead_in.text):
        return ""
    named = [_option_named(lines, span, options) for span in spans]
    if 2 * sum(named) > len(spans) and len({head.text for head in heads if not TAG.match(head.text)}) != 1:
        return "options"
    if all(_is_example(lines, span, options) for span in spans):
        return EXAMPLES
    is_under_title = (lead_in.is_heading or lead_in.text.endswith(":")) and words.OPTIONS.search(lead_in.text)
    is_named = all(head.name and head.marker.strip() in ("-", "*", "•") for head in heads)
    is_terse = all(head.value or " " not in head.name for head in heads)
    return "options" if is_under_title and is_named and is_terse and not words.SECTION.search(lead_in.text) else ""


def _option_named(lines: list[Line], span: range, options: Collection[str]) -> bool:
    head = lines[span[0]]
    if tag := TAG.match(head.text):
        inside = re.search(r'="([^"]*)"|>\s*([^<>\s][^<>]*)', _text(lines, span))
        is_named = inside and starts_with_option(inside[1] or inside[2] or "", options)
        return not words.EXAMPLES.search(tag[2]) and bool(is_named or key_of(tag[2]) in options)
    return head.is_option


def _is_example(lines: list[Line], span: range, options: Collection[str]) -> bool:
    head, last = lines[span[0]], lines[span[-1]]
    tag = TAG.match(head.text)
    if words.EXAMPLES.search(key_of(tag[2]) if tag else head.name):
        return len(span) > 1 or bool(tag or head.value)
    if len(span) == 1:
        answers = _ARROW.split(head.text)[1:]
        is_quoted = head.value.startswith(('"', "“")) or head.opening == '"'
        if head.text.lstrip().startswith("|"):
            return head.zone == EXAMPLES
        return (bool(answers) and (is_quoted or head.zone == EXAMPLES)) or (is_quoted and head.zone == EXAMPLES)
    fields = [lines[number] for number in span[1:] if lines[number].name and ":" in lines[number].tail]
    is_answered = starts_with_option(last.value or last.name, options) or any(
        words.ANSWER_NAME.search(field.name) for field in fields
    )
    is_asked = head.zone == EXAMPLES or words.INPUT_NAME.search(head.name) or starts_with_option(last.value, options)
    return bool(head.name and fields and is_answered and is_asked and not head.is_option)


def _runs(lines: list[Line]) -> Iterator[list[range]]:
    """Yield each run of two or more items of one shape, with only blank lines or a rule between them."""
    for shape in (_element, _section, _fields, _entry):
        seen: set[int] = set()
        for start in range(len(lines)):
            spans: list[range] = []
            at = start
            while at < len(lines) and at not in seen and _are_alike(lines[start], lines[at], shape):
                if not (size := shape(lines[at : at + MOST_LINES])) or size == MOST_LINES:
                    break
                seen.add(at)
                stop = at + size
                while stop > at + 1 and _is_gap(lines[stop - 1]):
                    stop -= 1
                if any(line.holds_input for line in lines[at:stop]) and shape is not _entry:
                    break
                spans.append(range(at, stop))
                at = next((number for number in range(stop, len(lines)) if not _is_gap(lines[number])), len(lines))
            if len(spans) > 1 and _end_alike(lines, spans):
                yield spans
            elif len(spans) > 2 and _end_alike(lines, spans[:-1]):
                yield spans[:-1]
            if shape in (_fields, _entry) and len(spans) > 1:  # a section or an element may hold a list of its own
                seen.update(range(start, spans[-1].stop))


def _end_alike(lines: list[Line], spans: list[range]) -> bool:
    """Return whether the last item has no more paragraphs than another, and so has not taken in what follows it."""
    *others, last = (sum(lines[number].is_blank for number in span) for span in spans)
    return last <= max(others)


def _is_gap(line: Line) -> bool:
    return line.zone != CODE and not line.text.strip("-=#* \t")


def _are_alike(first: Line, line: Line, shape: Callable[[list[Line]], int]) -> bool:
    def form(each: Line) -> object:
        is_row = each.text.lstrip().startswith("|")
        return each.indent, re.sub(r"\w+", "1", each.marker), is_row, bool(each.marker or is_row or each.is_option)

    def role(each: Line) -> object:
        return each.is_option, bool(words.EXAMPLES.search(each.name))

    if shape is _fields:
        return line.key == first.key
    if shape is _section and role(first) != role(line):
        return False
    return line.zone != CODE and form(first) == form(line)


# Each shape returns the length of the item that the lines start with, or 0 if there is none.


def _element(lines: list[Line]) -> int:
    tag = TAG.match(lines[0].text)
    if not tag or tag[1]:
        return 0
    closing = "/>" if tag[0].endswith("/>") else f"</{tag[2]}>"
    return next((n + 1 for n in range(len(lines)) if lines[n].text.rstrip().endswith(closing)), 0)


def _section(lines: list[Line]) -> int:
    """Return a heading that names an option or one example, and what is under it."""
    head = lines[0]
    if not head.is_heading or not (head.is_option or re.search(r"\d|(?i:example)$", head.name)):
        return 0
    for number in range(1, len(lines)):
        line = lines[number]
        if line.zone == CODE:
            continue
        is_sibling = line.is_heading and (line.is_option if head.is_option else words.EXAMPLES.search(line.name))
        is_higher = line.marker.startswith("#") and (not head.marker or len(line.marker) <= len(head.marker))
        if (is_sibling and line.marker == head.marker and line.tail == head.tail) or is_higher:
            return number
        is_new_part = lines[number - 1].is_blank and number > 2 and not (line.marker or line.indent)
        if is_new_part and (line.holds_input or not words.ANSWER_NAME.fullmatch(line.name)):
            return number
    return len(lines)


def _fields(lines: list[Line]) -> int:
    """Return a field such as `Input:`, and all up to its next use or the end of the paragraph that answers it."""
    head, is_answered = lines[0], False
    if not head.name or ":" not in head.tail or head.is_option or head.zone == CODE:
        return 0
    for number in range(1, len(lines)):
        line = lines[number]
        is_outside = line.zone != CODE and (line.is_blank or line.text.lstrip().startswith("</"))
        if line.key == head.key or (is_answered and is_outside):
            return number if is_answered else 0
        if is_answered and not line.name and line.zone != CODE and lines[number - 1].is_field and not line.indent:
            return number
        is_answered = is_answered or bool(line.name and ":" in line.tail)
    return len(lines) if is_answered else 0


def _entry(lines: list[Line]) -> int:
    """Return a bullet, a table's row or a line, with whatever is indented under it."""
    head = lines[0]
    is_header = len(lines) > 1 and re.fullmatch(r"[ |:-]*\|[ |:-]*", lines[1].text)
    if is_header or not re.search(r"\w", head.text) or head.marker.startswith("#"):
        return 0
    if not (head.marker or head.is_option or "|" in head.text or _ARROW.search(head.text)):
        return 0
    stop = 1
    while stop < len(lines) and (lines[stop].is_blank or len(lines[stop].indent) > len(head.indent)):
        stop += 1
    return stop
