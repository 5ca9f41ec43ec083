"""Find the JSON value, or the short answer, in a reply's text (SPEC 14.4)."""

import json
import re
from decimal import Decimal
from itertools import takewhile
from typing import Any

from core.measure.json_reply import MAX_DEPTH, _depth, _refuse
from core.measure.text import WHITESPACE, collapse
from core.methods.v4.reading.markup import _OBJECT_START, _STRING_OR_LAST_COMMA, _object_end
from core.methods.v5.reading.wording import END_TOKEN

MOST_WORDS, MOST_CHARACTERS = 20, 200  # of a short answer
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE | re.ASCII)
_BOXED = re.compile(r"\\boxed\{(?:\\text\{([^{}\n]{1,200})\}|([^{}\n]{1,200}))\}")
_TAGGED = re.compile(r"<answer>([^<]{1,400})</answer>|^#### +([-+]?[0-9][0-9,.]*) *$", re.I | re.M | re.A)
_END_TOKEN = re.compile(END_TOKEN, re.IGNORECASE | re.ASCII)
_ITEM = re.compile(r"(?:[-*+\u2022]|[0-9]{1,3}[.)]) ")
_NOT_FINITE = re.compile(r"([:,\[]\s{0,80}-?)(NaN|Infinity)(?=\s{0,80}[,\]}])", re.ASCII)
_WRAPPED = re.compile(r'"(.+)"\.?|\u201c(.+)\u201d\.?|`(.+)`\.?|\$(.+)\$\.?')


def parsed(text: str) -> Any:
    """Return the value of a JSON text, with no number rounded. Raises ValueError.

    >>> parsed('{"a": [0.1, 0.10000000000000000001],}')
    {'a': [0.1, '0.10000000000000000001']}
    """
    if text.count("{") + text.count("[") > MAX_DEPTH and _depth(f"[{text}") > MAX_DEPTH + 1:
        raise ValueError("it is nested too deep")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        return _DECODER.decode(_STRING_OR_LAST_COMMA.sub(r"\1", text))


def whole_json(text: str) -> dict[str, Any] | list[Any] | None:
    """Return the object or list that is all of a text, in a fence or not."""
    body = text.strip(WHITESPACE)
    if fenced := _FENCED.fullmatch(body):
        body = fenced[1].strip(WHITESPACE)
    try:
        return parsed(body) if body.startswith(("{", "[")) else None
    except ValueError:
        return None


def objects_in(text: str) -> list[dict[str, Any]]:
    """Return the JSON objects that stand in a text. If one is broken, none can be trusted."""
    found, position = [], 0
    while start := _OBJECT_START.search(text, position):
        position = _object_end(text, start.start())
        try:
            found.append(parsed(text[start.start() : position]))
        except ValueError:
            return []
    return found


def with_json_numbers(text: str) -> str:
    """Return a text with JSON in place of the NaN and Infinity that Python writes, or no other field would be read.

    >>> with_json_numbers('{"sum": NaN, "most": [-Infinity]}')
    '{"sum": null, "most": [-1e999]}'
    """
    return _NOT_FINITE.sub(lambda found: found[1] + ("null" if found[2] == "NaN" else "1e999"), text)


def short_answers(text: str, keyword: str, joins_lists: bool = True) -> list[str]:
    r"""Return each answer that a text marks as one; or else the whole text, if it is one short line.

    >>> short_answers("It lies on the Seine.\n**Answer:** Paris", "city"), short_answers("It is\nhard to say.", "city")
    (['Paris'], [])
    """
    text = _END_TOKEN.sub("\n", text)
    marked = [first or second for pattern in (_BOXED, _TAGGED) for first, second in pattern.findall(text)]
    lines = [line for line in map(collapse, text.replace("**", "").splitlines()) if line]
    if not marked:
        words = f"(?:final )?(?:answer|decision|{re.escape(keyword)})"
        lead = re.compile(rf"(?:^[#> ]*|[.!?] ){words} ?[:\uff1a] ?|\bthe {words} is(?::| |$) ?", re.I | re.A)
        for place, line in enumerate(lines, 1):
            if len(parts := lead.split(line)) > 1:
                following = lines[place : place + MOST_WORDS]  # a longer list is no short answer
                items = [*takewhile(_ITEM.match, following)] if joins_lists else []
                marked.append(parts[-1] or " ".join(items or following[:1]))
    found = [_unwrapped(collapse(each)) for each in marked or (lines if len(lines) == 1 else ())]
    are_short = all(0 < len(each) <= MOST_CHARACTERS and each.count(" ") < MOST_WORDS for each in found)
    return found if are_short else []


def _unwrapped(answer: str) -> str:
    wrapped = _WRAPPED.fullmatch(answer) if len(answer) <= MOST_CHARACTERS else None
    return wrapped[wrapped.lastindex or 0] if wrapped else answer


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs) and any(members[key] != value for key, value in pairs):
        raise ValueError("a key has two values")
    return members


def _float(spelled: str) -> float | str:
    """Return a number as a float, or as its own text if a float would round it."""
    number = float(spelled)
    if repr(number) == spelled or (len(spelled) <= 20 and Decimal(repr(number)) == Decimal(spelled)):
        return number
    return spelled


def _integer(spelled: str) -> int | str:
    return int(spelled) if len(spelled) <= 100 else spelled  # Pythons differ on the longest that they convert


_DECODER = json.JSONDecoder(
    object_pairs_hook=_members, parse_float=_float, parse_int=_integer, parse_constant=_refuse, strict=False
)
