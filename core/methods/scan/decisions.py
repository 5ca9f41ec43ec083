"""The one test of whether two decisions differ, which the scan, the gate and the reports share (SPEC 14.3).

A decision is a text. A plain one is an option or a short answer, and has one field. Any other is the JSON text of an
object, with a member for each field. None is no decision. A label has the form of a decision.
"""

import json
from collections.abc import Collection, Hashable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

from core.measure.stats import exact
from core.measure.text import fold
from core.methods.seam import Comparing

from .values import (
    AMOUNT,
    CALLS,
    LIST,
    NUMBER,
    OBJECT,
    TEXT,
    Value,
    canonical,
    child,
    flattened,
    general,
    is_under,
    scalar,
)

Values = dict[str, Value | None]  # by field; None if it holds nothing
_json_text = json.JSONEncoder(ensure_ascii=False).encode
_AS_NUMBERS = {Value(TEXT, "true"): Value(NUMBER, Fraction(1)), Value(TEXT, "false"): Value(NUMBER, Fraction(0))}


def decision_of(fields: Mapping[str, Any], plain_field: str) -> str:
    """Return the decision that has these fields.

    >>> decision_of({"decision": 3}, "decision"), decision_of({"to": {"team": "a"}, "n": 1}, "decision")
    ('3', '{"n":1,"to.team":"a"}')
    """
    flat = dict(flattened(dict(fields)))
    if flat.keys() == {plain_field}:
        value = flat[plain_field]
        if isinstance(value, bool | int | float):
            return json.dumps(value)
        if isinstance(value, str) and scalar(value) and not value.startswith("{"):
            return value
    return json.dumps(flat, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


class Comparer:
    """Compares decisions with each other and with labels.

    >>> comparer = Comparer(Comparing(within={"score": 1}))
    >>> comparer.changed('{"score":3,"tags":["a","b"],"team":"x"}', '{"score":"4","tags":["B","a"],"team":"y"}')
    ('team',)
    """

    def __init__(self, comparing: Comparing) -> None:
        self.comparing, self._options = comparing, frozenset(comparing.options)
        self._rankings = {general(path) for path in comparing.ordered}
        # The longest path comes first, since it speaks for its own part of a shorter one.
        by_length = sorted(comparing.within, key=len, reverse=True)
        self._within = {general(path): exact(comparing.within[path]) for path in by_length}
        self._has_within = any(self._within.values())
        self._parsed = lru_cache(maxsize=1024)(json.loads)
        self._values: dict[str, Values] = {}
        self._changes: dict[tuple[str, str], tuple[str, ...]] = {}
        self._marks: dict[tuple[str | None, str], dict[str, bool]] = {}

    def fields(self, decision: str | None) -> dict[str, Any]:
        """Return each field's value, as it was written."""
        if decision is None:
            return {}
        if decision.startswith("{") and decision not in self._options:
            with suppress(ValueError, RecursionError):
                return dict(self._parsed(decision))
        return {self.comparing.field: decision}

    def values(self, decision: str) -> Values:
        """Return each field's canonical value."""
        if (found := self._values.get(decision)) is None:
            found = {name: self._canonical(name, raw) for name, raw in self.fields(decision).items()}
            self._values[decision] = found
        return found

    def key(self, decision: str | None) -> Hashable:
        """Return what equal decisions share. It makes no allowance for `within`."""
        if decision is None:
            return None
        return frozenset(item for item in self.values(decision).items() if item[1] is not None)

    def differs(self, one: str | None, other: str | None) -> bool:
        """Return whether two decisions differ. No decision differs from every decision."""
        if one == other:
            return False
        return one is None or other is None or bool(self.changed(one, other))

    def changed(self, one: str | None, other: str | None) -> tuple[str, ...]:
        """Return the names of the fields that differ, in order. Where a side has no decision, there are none."""
        if one == other or one is None or other is None:
            return ()
        if (found := self._changes.get((one, other))) is None:
            found = self._changes[one, other] = self._changed(one, other)
        return found

    def marks(self, decision: str | None, label: str) -> dict[str, bool]:
        """Return, for each field that the label has, whether the decision has it right."""
        if (found := self._marks.get((decision, label))) is None:
            found = {name: self._has(decision, name, wanted) for name, wanted in self.values(label).items()}
            if decision in self._options and label in self._options:
                found = dict.fromkeys(found, decision == label)
            self._marks[decision, label] = found
        return found

    def is_right(self, decision: str | None, label: str) -> bool:
        return decision == label or (decision is not None and all(self.marks(decision, label).values()))

    def answer_among(self, decision: str | None, answers: Collection[str]) -> str | None:
        """Return the one of those answers that a decision is, or that its fields hold. None if not just one is."""
        if decision is None or decision in answers:
            return decision
        held = self.values(decision).values()
        found = [answer for answer in answers if self._canonical("", answer) in held]
        return found[0] if len(found) == 1 else None

    def shown(self, one: str | None, other: str | None, names: Collection[str] = ()) -> tuple[str, str]:
        """Return two decisions for a reader, with only those fields, or else the ones that changed."""
        names = names or self.changed(one, other)
        return self.spelled(one, names), self.spelled(other, names)

    def spelled(self, decision: str | None, names: Collection[str] = ()) -> str:
        """Return a decision for a reader, with only those fields if any are named."""
        if decision is None:
            return "no decision"
        fields = self.fields(decision)
        names = names or [name for name in fields if name != CALLS]
        if [*names] == [self.comparing.field] and fields.keys() == {self.comparing.field}:
            return _spelled(fields[self.comparing.field])
        return "; ".join(f"{name}: {_spelled(fields.get(name))}" for name in names) or "(nothing)"

    def _canonical(self, name: str, raw: Any) -> Value | None:
        if isinstance(raw, str):
            return scalar(raw, drops_article=self.comparing.is_free)
        return canonical(raw, name, lambda path: general(path) in self._rankings)

    def _changed(self, one: str, other: str) -> tuple[str, ...]:
        if not self._has_within and one in self._options and other in self._options:
            return (self.comparing.field,)
        old, new = self.values(one), self.values(other)
        names = [name for name in sorted(old | new) if not self._is_near(old.get(name), new.get(name), name)]
        # The calls as a whole are named only if their arguments are the same, and were dealt otherwise among them.
        return tuple(name for name in names if name != CALLS) or tuple(names)

    def _is_near(self, one: Value | None, other: Value | None, path: str) -> bool:
        if one == other:
            return True
        if not self._has_within or one is None or other is None or one.sort != other.sort or one.sort in (TEXT, AMOUNT):
            return False
        if one.sort == NUMBER:
            name = general(path)
            most = next((most for top, most in self._within.items() if not top or is_under(name, top)), 0)
            return bool(abs(one.content - other.content) <= most)
        if len(one.content) != len(other.content):
            return False
        both = zip(one.content, other.content, strict=True)
        if one.sort == OBJECT:
            return all(key == same and self._is_near(x, y, child(path, key)) for (key, x), (same, y) in both)
        return all(self._is_near(x, y, path) for x, y in both)

    def _has(self, decision: str | None, name: str, wanted: Value | None) -> bool:
        """Return whether a decision has the value that a label wants in one field."""
        if decision is None:
            return False
        values = {fold(field): value for field, value in self.values(decision).items()}
        if name == self.comparing.field and fold(name) not in values:
            name = self.comparing.label_field
        name = fold(name)
        if wanted is None:
            return all(value is None for field, value in values.items() if is_under(field, name))
        if (found := values.get(name)) is None:
            return False
        if self.comparing.is_free and wanted.sort == LIST:  # each of its answers is right
            accepted = [
                scalar(each.content, drops_article=True) if each.sort == TEXT else each for each in wanted.content
            ]
            return found == wanted or found in accepted
        return _AS_NUMBERS.get(found, found) == _AS_NUMBERS.get(wanted, wanted)


def _spelled(raw: Any) -> str:
    if raw is None or raw == "":
        return "(none)"
    return raw if isinstance(raw, str) else _json_text(raw)
