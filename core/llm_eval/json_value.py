"""A value and where it lies in its file, so that every complaint can name both."""

import json
import sys
from collections.abc import Collection, Iterator
from typing import Any

from core.common.errors import UserError
from core.common.terminal import excerpt

SCHEMA_VERSION = "1.0"
MAX_BYTES = 20_000_000
MAX_DEPTH = 100
LARGEST = sys.float_info.max
_ABSENT = object()


class Invalid(UserError):
    def __init__(self, source: str, path: str, problem: str) -> None:
        super().__init__(f"{source}: {path or 'the top level'} {problem}.")
        self.path, self.problem = path, problem


class JsonValue:
    """Each check returns the value, or raises Invalid.

    >>> JsonValue({"policy": {"rate": "85%"}}, "b.json")["policy"]["rate"].number(0, 1)
    Traceback (most recent call last):
    core.llm_eval.json_value.Invalid: b.json: policy.rate must be a number from 0 to 1, but is "85%".
    """

    __slots__ = ("value", "source", "path")

    def __init__(self, value: Any, source: str, path: str = "") -> None:
        self.value, self.source, self.path = value, source, path

    def __getitem__(self, key: str) -> "JsonValue":
        return JsonValue(self.members().get(key, _ABSENT), self.source, f"{self.path}.{key}" if self.path else key)

    @property
    def is_present(self) -> bool:
        return self.value is not _ABSENT

    @property
    def is_set(self) -> bool:
        return self.value is not _ABSENT and self.value is not None

    def invalid(self, problem: str) -> Invalid:
        return Invalid(self.source, self.path, problem)

    def must_be(self, wanted: str) -> Invalid:
        return self.invalid(f"must be {wanted}, but is {_described(self.value)}")

    def members(self) -> dict[str, Any]:
        if not isinstance(self.value, dict):
            raise self.must_be("an object")
        return self.value

    def only(self, keys: Collection[str]) -> None:
        for key in self.members():
            if key not in keys:
                raise self.invalid(f"has the unknown key {_described(key)}; its keys are {', '.join(keys) or 'none'}")

    def exactly(self, keys: Collection[str]) -> None:
        for key in keys:
            if key not in self.members():
                raise self.invalid(f"lacks the key {_described(key)}")
        self.only(keys)

    def items(self, fewest: int = 0, most: int | None = None) -> Iterator["JsonValue"]:
        if not isinstance(self.value, list):
            raise self.must_be("a list")
        if len(self.value) < fewest or (most is not None and len(self.value) > most):
            span = f"at least {fewest}" if most is None else f"{fewest} to {most}"
            raise self.invalid(f"must have {span} entries, but has {len(self.value):,}")
        return (JsonValue(item, self.source, f"{self.path}[{index}]") for index, item in enumerate(self.value))

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.must_be("a string")
        return self.value

    def nonblank(self) -> str:
        if not self.text().strip():
            raise self.invalid("must not be blank")
        return self.text()

    def new_name(self, taken: Collection[str]) -> str:
        if not self.text():
            raise self.invalid("must not be empty")
        if self.value in taken:
            raise self.invalid(f"repeats {_described(self.value)}")
        return self.text()

    def names(self, fewest: int = 0) -> tuple[str, ...]:
        seen: dict[str, None] = {}
        for item in self.items(fewest):
            seen[item.new_name(seen)] = None
        return tuple(seen)

    def one_of(self, choices: Collection[str]) -> str:
        if not isinstance(self.value, str) or self.value not in choices:
            raise self.must_be(excerpt(" or ".join(map(_described, choices)), 200))
        return self.value

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.must_be("true or false")
        return self.value

    def integer(self, low: float, high: float) -> int:
        if type(self.value) is not int or not low <= self.value <= high:
            raise self.must_be(f"an integer{_span(low, high)}")
        return self.value

    def number(self, low: float = -LARGEST, high: float = LARGEST) -> float:
        number: float = self.value
        if type(number) not in (int, float) or not low <= number <= high:
            raise self.must_be(f"a number{_span(low, high)}")
        return number


def document(value: object, source: str) -> JsonValue:
    """The top of a benchmark, run or report. Parts are hashed and copied, which deep nesting would break."""
    level: list[Any] = [value] if isinstance(value, (dict, list)) else []
    for _ in range(MAX_DEPTH):
        inner = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        level = [item for item in inner if isinstance(item, (dict, list))]
    top = JsonValue(value, source)
    if level:
        raise top.invalid(f"is nested more than {MAX_DEPTH} levels deep")
    top["schema_version"].one_of([SCHEMA_VERSION])
    return top


def _span(low: float, high: float) -> str:
    if high < LARGEST:
        return f" from {low:,} to {high:,}" if low > -LARGEST else f" of at most {high:,}"
    return f" of {low:,} or more" if low > -LARGEST else ""


def _described(value: object) -> str:
    if isinstance(value, (dict, list)):
        return "an object" if isinstance(value, dict) else "a list"
    return "missing" if value is _ABSENT else excerpt(json.dumps(value, ensure_ascii=False))
