"""Check the values of a JSON file, so that one message can name each fault and where it lies."""

import json
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from core.common.errors import UserError
from core.common.files import parse_json
from core.common.terminal import excerpt

SCHEMA_VERSION = "1.0"
MAX_BYTES = 20_000_000
MAX_DEPTH = 100
MAX_FAULTS = 5_000
LISTED_FOR_A_FIELD = 20
LARGEST = sys.float_info.max
_ABSENT = object()
_UNREACHABLE = object()  # inside something that is no object, which is the one fault to report


class Fault(NamedTuple):
    path: str
    problem: str
    case_id: str = ""

    def __str__(self) -> str:
        case = f' (case "{excerpt(self.case_id)}")' if self.case_id else ""
        return f"{excerpt(self.path, 200) or 'it'}{case} {self.problem}."


class Invalid(UserError):
    def __init__(self, source: str, faults: Sequence[Fault]) -> None:
        super().__init__(f"{source}: {faults[0]}" if len(faults) == 1 else _listing(source, faults))
        self.faults = faults


class Faults:
    """The first fault at each path of one source. Invalid is raised as soon as there are `limit` of them."""

    def __init__(self, source: str, limit: int = 1) -> None:
        self.source, self.limit = source, limit
        self.by_path: dict[str, Fault] = {}

    def add(self, path: str, fault: Fault) -> None:
        self.by_path.setdefault(path, fault)
        if len(self.by_path) >= self.limit:
            self.raise_any()

    def raise_any(self) -> None:
        if self.by_path:
            raise Invalid(self.source, list(self.by_path.values()))


class JsonValue:
    """Each check returns the value. If it fails, it adds a fault and returns a stand-in, so that checking can go on.

    >>> JsonValue({"policy": {"rate": "85%"}}, Faults("b.json"))["policy"]["rate"].number(0, 1)
    Traceback (most recent call last):
    core.llm_eval.json_value.Invalid: b.json: policy.rate must be a number from 0 to 1, but is "85%".
    """

    __slots__ = ("value", "faults", "path", "case_id")

    def __init__(self, value: Any, faults: Faults, path: str = "", case_id: str = "") -> None:
        self.value, self.faults, self.path, self.case_id = value, faults, path, case_id

    def __getitem__(self, key: str) -> "JsonValue":
        value = self.members().get(key, _ABSENT if isinstance(self.value, dict) else _UNREACHABLE)
        return JsonValue(value, self.faults, f"{self.path}.{key}" if self.path else key, self.case_id)

    @property
    def is_present(self) -> bool:
        return self.value is not _ABSENT

    @property
    def is_set(self) -> bool:
        return self.value is not _ABSENT and self.value is not None

    def complain(self, problem: str, key: str | None = None) -> None:
        """Add a fault. One about a key stands for any other that the key's value has."""
        if self.value is not _UNREACHABLE:
            self.faults.add(self.path if key is None else self[key].path, Fault(self.path, problem, self.case_id))

    def must_be(self, wanted: str) -> None:
        if self.value is not _UNREACHABLE:
            self.complain(f"must be {wanted}, but is {_described(self.value)}")

    def members(self) -> dict[str, Any]:
        if isinstance(self.value, dict):
            return self.value
        self.must_be("an object")
        return {}

    def only(self, keys: Collection[str]) -> None:
        for key in self.members():
            if key not in keys:
                self.complain(f"has the unknown key {_described(key)}; its keys are {', '.join(keys) or 'none'}", key)

    def exactly(self, keys: Collection[str]) -> None:
        for key in keys:
            if key not in self.members() and isinstance(self.value, dict):
                self.complain(f"lacks the key {_described(key)}", key)
        self.only(keys)

    def items(self, fewest: int = 0, most: int | None = None) -> Iterator["JsonValue"]:
        if not isinstance(self.value, list):
            self.must_be("a list")
            return
        if len(self.value) < fewest or (most is not None and len(self.value) > most):
            span = f"at least {fewest}" if most is None else f"{fewest} to {most}"
            self.complain(f"must have {span} entries, but has {len(self.value):,}")
        for index, item in enumerate(self.value):
            yield JsonValue(item, self.faults, f"{self.path}[{index}]", self.case_id)

    def text(self) -> str:
        if isinstance(self.value, str):
            return self.value
        self.must_be("a string")
        return ""

    def nonblank(self) -> str:
        if not (text := self.text()).strip():
            self.complain("must not be blank")
        return text

    def new_name(self, taken: Collection[str]) -> str:
        if not (name := self.text()):
            self.complain("must not be empty")
        elif name in taken:
            self.complain(f"repeats {_described(name)}")
        return name

    def names(self, fewest: int = 0) -> tuple[str, ...]:
        seen: dict[str, None] = {}
        for item in self.items(fewest):
            seen[item.new_name(seen)] = None
        return tuple(seen)

    def one_of(self, choices: Collection[str]) -> str:
        if isinstance(self.value, str) and self.value in choices:
            return self.value
        self.must_be(excerpt(" or ".join(map(_described, choices)), 200))
        return ""

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            self.must_be("true or false")
        return self.value is True

    def integer(self, low: float, high: float) -> int:
        if type(self.value) is int and low <= self.value <= high:
            return self.value
        self.must_be(f"an integer{_span(low, high)}")
        return 0

    def number(self, low: float = -LARGEST, high: float = LARGEST) -> float:
        number: float = self.value
        if type(number) in (int, float) and low <= number <= high:
            return number
        self.must_be(f"a number{_span(low, high)}")
        return low


def document(value: object, source: str, kind: str) -> JsonValue:
    """Return the top of a benchmark, run or report, whose faults are gathered until `faults.raise_any()`."""
    top = JsonValue(value, Faults(source))
    level: list[Any] = [value] if isinstance(value, (dict, list)) else []
    for _ in range(MAX_DEPTH):  # parts are hashed and copied, which deep nesting would break
        inner = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        level = [item for item in inner if isinstance(item, (dict, list))]
    if level:
        top.complain(f"is nested more than {MAX_DEPTH} levels deep")
    if kind not in (kinds := _kinds(value if isinstance(value, dict) else {})):
        top.complain(f"is a {kinds[0]}, not a {kind}" if kinds else f"is not an llm-eval {kind}")
    top.faults.limit = MAX_FAULTS
    top["schema_version"].one_of([SCHEMA_VERSION])
    return top


def typed_number(text: str, source: str) -> Any:
    """Parse JSON, or a number as people type it and JSON forbids.

    >>> [typed_number(text, "it") for text in (".5", " +0.5", "5.", "05", "3.0", "1e3", "null")]
    [0.5, 0.5, 5, 5, 3.0, 1000.0, None]
    """
    if found := re.fullmatch(r"\s*\+?(?=\.?[0-9])([0-9]*)(?:(\.[0-9]+)|\.)?\s*", text):
        text = (found[1].lstrip("0") or "0") + (found[2] or "")
    return parse_json(text, source)


def _listing(source: str, faults: Sequence[Fault]) -> str:
    """Return a line for each fault. One that recurs in every case is cut short, so that it buries no other."""
    at_least = "at least " if len(faults) == MAX_FAULTS else ""
    lines = [f"{source} has {at_least}{len(faults):,} errors:"]
    counts = Counter[str]()
    for fault in faults:
        field = re.sub(r"\[\d+]", "[]", fault.path)
        counts[field] += 1
        if counts[field] <= LISTED_FOR_A_FIELD:
            lines.append(str(fault))
    unlisted = counts - Counter(dict.fromkeys(counts, LISTED_FOR_A_FIELD))
    return "\n  ".join([*lines, *(f"... and {count:,} more in {field}." for field, count in unlisted.items())])


def _kinds(keys: Collection[str]) -> list[str]:
    """Return what a file with these keys may be. Unknown keys are allowed, so it may be two things."""
    kinds = ["benchmark"] if "cases" in keys else []
    if "configurations" in keys:
        is_report = "selection" in keys and "attempts_per_case" not in keys
        kinds.append("report" if is_report else "run")
    return kinds


def _span(low: float, high: float) -> str:
    if high < LARGEST:
        return f" from {low:,} to {high:,}" if low > -LARGEST else f" of at most {high:,}"
    return f" of {low:,} or more" if low > -LARGEST else ""


def _described(value: object) -> str:
    if isinstance(value, (dict, list)):
        return "an object" if isinstance(value, dict) else "a list"
    return "missing" if value is _ABSENT else excerpt(json.dumps(value, ensure_ascii=False))
