"""What a function returned, as a reply."""

import json
from collections.abc import Collection, Mapping, Set
from enum import Enum
from numbers import Number
from pathlib import PurePath
from typing import Any

from core.common.errors import CallFailed
from core.common.terminal import excerpt
from core.common.values import enum_text
from core.methods.messages import Reply
from core.subjects.returned_message import reply_in_message
from core.subjects.subject import MAX_RESPONSE_BYTES, too_long

# How named tuples, pydantic 2 and 1, pandas and most API clients, numpy and dates give their contents.
_CONVERSIONS = ("_asdict", "model_dump", "dict", "to_dict", "tolist", "isoformat")


def reply_from(value: Any, known_answers: Collection[str] = ()) -> Reply:
    """Return text as it is, a model's message as a client would, and any other value as JSON."""
    if type(value) is not str:
        if is_named(value, "core.methods.messages.Reply", "core.measure.client.Response"):
            return Reply(*value)
        try:
            value = _plain(value, known_answers)
        except RecursionError:
            raise _unusable("a value that holds itself") from None
        if value is None:
            return Reply(None)
        if isinstance(value, dict | list) and (reply := reply_in_message(value, known_answers)):
            return reply
        if not isinstance(value, str):
            value = json.dumps(value, ensure_ascii=False)
    if len(value) > MAX_RESPONSE_BYTES:
        raise too_long()
    return Reply(value)


def is_named(value: object, *classes: str) -> bool:
    """Return whether a value is of one of these classes. In a worker, the application has its own copies of ours."""
    return any(f"{each.__module__}.{each.__name__}" in classes for each in type(value).__mro__)


def _plain(value: Any, known_answers: Collection[str]) -> Any:
    """Return a value in JSON's types.

    >>> _plain({"score": 3.0, "tags": {"b", "a"}, "queue": Enum("Queue", "billing").billing}, ())
    {'score': 3, 'tags': ['a', 'b'], 'queue': 'billing'}
    """
    if isinstance(value, Enum):
        return _member(value, known_answers)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return _members({str(_plain(key, known_answers)): item for key, item in value.items()}, known_answers)
    if isinstance(value, Set):  # whose own order differs from one process to the next
        return sorted((_plain(item, known_answers) for item in value), key=json.dumps)
    if isinstance(value, PurePath) or is_named(value, "uuid.UUID"):
        return str(value)
    if isinstance(value, type):
        raise _unusable(f"the class {value.__name__}")
    for method in _CONVERSIONS:
        if callable(getattr(value, method, None)):
            return _plain(getattr(value, method)(), known_answers)
    if isinstance(value, Number) and not isinstance(value, complex):
        return _number(value)
    if isinstance(value, list | tuple):
        return [_plain(item, known_answers) for item in value]
    return _members({name: getattr(value, name) for name in _fields(value)}, known_answers)


def _members(members: Mapping[str, Any], known_answers: Collection[str]) -> dict[str, Any]:
    found = {}
    for name, item in members.items():
        try:
            found[name] = _plain(item, known_answers)
        except CallFailed as error:
            raise CallFailed(f"{str(error).removesuffix('.')} in the field {excerpt(name, 60)}.") from None
    return found


def _member(member: Enum, known_answers: Collection[str]) -> str | int:
    """Return an enum's text, or its number if the user's options or labels spell that and not its name."""
    if not isinstance(member.value, int):
        return enum_text(member)
    # The whole enum is spelt one way, even where the labels lack some of its members.
    members = type(member).__members__
    known = {answer.casefold() for answer in known_answers}
    has_names = any(name.casefold() in known for name in members)
    has_values = any(str(each.value) in known for each in members.values())
    if member.name is None or (has_values and not has_names):  # an empty set of flags has no name
        return member.value
    return member.name


def _number(value: Any) -> int | float:
    """Return a float, a Decimal or a Fraction as a whole number if it is one."""
    return int(value) if float(value).is_integer() and value == int(value) else float(value)


def _fields(value: Any) -> list[str]:
    """Return the names of the fields of a dataclass or of another model object."""
    if hasattr(value, "__dataclass_fields__"):
        from dataclasses import fields  # slow to import

        return [field.name for field in fields(value)]
    names = getattr(value, "__struct_fields__", None) or getattr(value, "__dict__", None)  # the first is msgspec's
    public = [name for name in names or getattr(value, "__slots__", ()) if not name.startswith("_")]
    if not public or callable(value) or isinstance(value, BaseException):
        raise _unusable(type(value).__name__)
    return [name for name in public if hasattr(value, name)]


def _unusable(found: str) -> CallFailed:
    allowed = "text, a number, a boolean, an enum, a list, a set, a dict or an object with fields"
    return CallFailed(f"The function must return {allowed}, but returned {found}.")
