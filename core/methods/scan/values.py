"""The values in a decision: their paths, and the one form that equal values share (SPEC 14.3)."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from core.measure.text import collapse, fold

CALLS = "(calls)"  # the field that holds several tool calls whole. Their arguments keep their own paths inside it.
NUMBER, TEXT, LIST, OBJECT, AMOUNT = range(5)

_PLAIN_FORMS: dict[int, int | None] = dict.fromkeys(map(ord, "\xad\u200b\u200e\u200f\u2060\ufe0f\ufeff"))
_PLAIN_FORMS |= {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width ASCII
_PLAIN_FORMS |= str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2212\u3002", "''\"\"---.")
# A leading zero marks a code, such as 02134, in which that zero matters.
_NUMBER = re.compile(
    r"[-+]?(?:(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,30}|0|[1-9][0-9]{0,99})(?:\.[0-9]{1,100})?|\.[0-9]{1,100})"
    r"(?:e[-+]?[0-9]{1,3})?"
)
_PHONE = re.compile(r"\+(?:[^0-9]*[0-9]){7}")
_SIGN = "[$%\xa2-\xa5\u20a0-\u20c0]"  # of a currency, or per cent
_AMOUNT = re.compile(f"(-?)({_SIGN}) ?([-+.,0-9]+)|([-+.,0-9]+) ?({_SIGN})")
# A space between a letter and a sign or digit, or beside Chinese or Japanese. Any other may part words or numbers.
_IDLE_SPACE = re.compile(
    r" (?:(?<=[a-z] )(?=[!-@\[-`{-~])|(?<=[!-@\[-`{-~] )(?=[a-z])|(?<=[\u3040-\u9fff] )|(?=[\u3040-\u9fff]))"
)
_ARTICLE = re.compile("(?:an?|the) (?=.)")
_INDEX = re.compile(r"\.[0-9]+(?![^.])")


class Value(NamedTuple):
    """A canonical value. Two are equal just if they mean the same, and any two can be sorted."""

    sort: int  # NUMBER, TEXT, LIST, OBJECT or AMOUNT
    content: Any  # a Fraction; a text; a tuple of Values; a tuple of (key, Value); a sign and a Fraction


def canonical(raw: Any, path: str = "", is_ranking: Callable[[str], bool] = lambda path: False) -> Value | None:
    """Return the canonical form of a JSON value, or None if it is null or holds nothing.

    >>> canonical("1,200") == canonical(1200.0), canonical(["B", "a."]) == canonical(["a", "b"]), canonical([{}])
    (True, True, None)
    """
    if isinstance(raw, dict):
        members = [(key, canonical(raw[key], child(path, key), is_ranking)) for key in sorted(raw)]
        filled = tuple((key, value) for key, value in members if value is not None)
        return Value(OBJECT, filled) if filled else None
    if isinstance(raw, list):
        items = [value for each in raw if (value := canonical(each, path, is_ranking)) is not None]
        if len(items) < 2:
            return items[0] if items else None
        return Value(LIST, tuple(items if is_ranking(path) else sorted(items)))
    return None if raw is None else scalar(str(raw))


def scalar(text: str, drops_article: bool = False) -> Value | None:
    """Return the canonical form of a text, which is a number or an amount if it spells one."""
    plain = plain_text(text)
    if drops_article and (article := _ARTICLE.match(plain)):
        plain = plain[article.end() :]
    if plain.endswith((".", ",", ";")):
        plain = plain[:-1].rstrip(" ") or plain
    if _NUMBER.fullmatch(plain) and not _PHONE.match(plain):
        return Value(NUMBER, Fraction(plain.replace(",", "")))
    if amount := _AMOUNT.fullmatch(plain):
        number = amount[4] or amount[1] + amount[3]
        if _NUMBER.fullmatch(number):
            return Value(AMOUNT, (amount[2] or amount[5], Fraction(number.replace(",", ""))))
    return Value(TEXT, _IDLE_SPACE.sub("", plain)) if plain else None


def plain_text(text: str) -> str:
    """Return a text in one letter case, spacing and Unicode form."""
    return collapse(fold(text if text.isascii() else text.translate(_PLAIN_FORMS)))


def child(path: str, key: object) -> str:
    """Return the path of a member."""
    return str(key) if path in ("", CALLS) else f"{path}.{key}"


def general(path: str) -> str:
    """Return a path as it is matched: in one letter case, and for every item of a list.

    >>> general("Items.0.price")
    'items.price'
    """
    return _INDEX.sub("", fold(path))


def is_under(path: str, top: str) -> bool:
    """Return whether a path is `top`, or leads into it."""
    return path == top or path.startswith(f"{top}.")


def flattened(members: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the fields of an object: each member by its path, with nested objects opened and lists left whole."""
    for key, value in members.items():
        if isinstance(value, dict) and value:
            yield from flattened(value, child(path, key))
        else:
            yield child(path, key), value


def leaves(raw: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each text, number, boolean and null in a value, with its path. The items of a list share one."""
    if isinstance(raw, dict):
        for key, value in raw.items():
            yield from leaves(value, child(path, key))
    elif isinstance(raw, list):
        for item in raw:
            yield from leaves(item, path)
    else:
        yield path, raw


def lists_in(raw: Any, path: str = "") -> Iterator[str]:
    """Yield the path of each list in a value that has two items or more."""
    if isinstance(raw, dict):
        for key, value in raw.items():
            yield from lists_in(value, child(path, key))
    elif isinstance(raw, list):
        if len(raw) > 1:
            yield path
        for item in raw:
            yield from lists_in(item, path)


def with_texts(raw: Any, change: Callable[[str], str]) -> Any:
    """Return a value with each text in it changed."""
    if isinstance(raw, dict):
        return {key: with_texts(value, change) for key, value in raw.items()}
    if isinstance(raw, list):
        return [with_texts(item, change) for item in raw]
    return change(raw) if isinstance(raw, str) else raw


def without(raw: Any, is_left_out: Callable[[str, Any], bool], path: str = "") -> Any:
    """Return a value without the members left out by their path and value. A list's item has its index in its path."""
    if isinstance(raw, dict):
        paths = {key: child(path, key) for key in raw}
        return {key: without(raw[key], is_left_out, paths[key]) for key in raw if not is_left_out(paths[key], raw[key])}
    if isinstance(raw, list):
        return [without(item, is_left_out, path if path == CALLS else f"{path}.{n}") for n, item in enumerate(raw)]
    return raw


def found_at(raw: Any, path: str) -> list[Any]:
    """Return each value at a path, whose keys match in any letter case. With no index, a list stands for its items.

    >>> found_at({"A": [{"b": 1}, {"b": 2}]}, "a.b"), found_at({"A": [{"b": 1}, {"b": 2}]}, "a.1.b")
    ([1, 2], [2])
    """
    if not path:
        return [raw]
    if isinstance(raw, dict):
        path = fold(path)
        keys = [key for key in raw if is_under(path, fold(key))]
        return [value for key in keys for value in found_at(raw[key], path[len(fold(key)) + 1 :])]
    if not isinstance(raw, list):
        return []
    step, _, rest = path.partition(".")
    if re.fullmatch("[0-9]{1,9}", step):
        return found_at(raw[int(step)], rest) if int(step) < len(raw) else []
    return [value for item in raw for value in found_at(item, path)]
