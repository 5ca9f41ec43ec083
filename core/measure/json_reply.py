"""Find a decision field in a reply that holds a JSON object (SPEC 4.3, step 3)."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate

from .text import SPACES, fold

# Fixed here, because the depth at which a parser gives up differs between Pythons.
MAX_DEPTH = 64
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?', re.DOTALL)
_BRACKET = re.compile(r"[\[\]{}]")


def split(text: str, field: str) -> tuple[str, list[str | None], str] | None:
    """The text before the object, each value of its field, and the text after it; None without an object.

    >>> split('```json\\n{"result": {"Action": "deny"}}\\n```', "result.action")
    ('```json\\n', ['deny'], '\\n```')
    """
    start, end = text.find("{"), text.rfind("}") + 1
    if not 0 <= start < end:
        return None
    before, body, after = text[:start], text[start:end], text[end:]
    beside = (before.rpartition("\n")[2] + after.partition("\n")[0]).strip(SPACES + "`\r")
    if fold(beside) not in ("", "json") or _depth(body) > MAX_DEPTH:
        return None
    try:
        # Objects become tuples of pairs, so that a repeated key is seen. Numbers stay as they are spelled.
        members = json.loads(body, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=_refuse)
    except ValueError:
        return None
    return before, list(_values(members, fold(field))), after


def _values(members: tuple[tuple[str, object], ...], path: str) -> Iterator[str | None]:
    for key, value in members:
        name = fold(key)
        if name == path:
            yield str(value) if isinstance(value, (str, bool)) else None
        elif isinstance(value, tuple) and path.startswith(name + "."):
            yield from _values(value, path[len(name) + 1 :])


def _depth(body: str) -> int:
    brackets = _BRACKET.findall(_STRING.sub("", body))
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets))


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
