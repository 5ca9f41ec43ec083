"""What the gate looks at in a decision: the whole of it, and each of its fields.

A field is asked about alone, so that one which is noisy, or nearly always wrong, hides no loss in another.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from core.measure.text import fold
from core.methods.scan.decisions import Comparer
from core.methods.scan.values import CALLS, NUMBER, leaves, scalar
from core.methods.seam import Case


class Aspect(NamedTuple):
    """The whole decision, or one field of it."""

    comparer: Comparer
    field: str = ""
    left_out: frozenset[str] = frozenset()  # of the whole: the fields that not every run has

    def differs(self, one: str | None, other: str | None) -> bool:
        if one == other or one is None or other is None:
            return one != other
        changed = self.comparer.changed(one, other)
        return self.field in changed if self.field else not self.left_out.issuperset(changed)

    def value(self, decision: str | None) -> Hashable:
        """Return what equal decisions share. It is None for no decision, and for a field that holds nothing."""
        if decision is not None and self.field:
            return self.comparer.values(decision).get(self.field)
        return self.comparer.key(decision)

    def spelled(self, decision: str) -> str:
        """Return the decision, or the field's value, for a reader."""
        if not self.field:
            return self.comparer.spelled(decision)
        written = self.comparer.fields(decision).get(self.field)
        return "(none)" if written is None else str(written)

    def is_list(self, decision: str | None) -> bool:
        return any(isinstance(raw, list) for raw in self._written(decision))

    def tags(self, decision: str | None) -> dict[Hashable, str]:
        """Return the items of a list, each as it is spelled. A lone value is a list of one."""
        may_numbers_move = any(self.comparer.comparing.within.values())
        found: dict[Hashable, str] = {}
        for path, item in leaves(self._written(decision)):
            value = None if item is None else scalar(str(item))
            if value and not (value.sort == NUMBER and may_numbers_move):
                found[fold(path), value] = f"{path}: {item}" if path else str(item)
        return found

    def _written(self, decision: str | None) -> list[object]:
        fields = self.comparer.fields(decision)
        return [fields.get(self.field)] if self.field else [*fields.values()]

    def of_label(self, label: str | None) -> "Aspect | None":
        """Return this aspect as the label names it, or None if the label does not speak of it."""
        if label is None:
            return None
        if not self.field:
            return self
        terms = self.comparer.comparing
        for name in self.comparer.fields(label):
            if fold(name) == fold(self.field) or (name, self.field) == (terms.field, terms.label_field):
                return Aspect(self.comparer, name)
        return None

    def beyond(self, label: str | None, decisions: Sequence[str | None]) -> "Aspect | None":
        """Return the part of this aspect that the label does not speak of, or None if those decisions have none.

        Of the whole, that is all the unnamed fields together: each alone, such as one tool's argument, may be too rare.
        """
        if label is None:
            return self
        if self.field and self.of_label(label):
            return None
        given = {decision: self.comparer.fields(decision).keys() for decision in decisions if decision is not None}
        if self.field and len(given) < 2:
            return self
        fields = {name for names in given.values() for name in names}
        named = {name for name in fields if Aspect(self.comparer, name).of_label(label)}
        of_one_tool = set()
        if any(named.intersection(self.comparer.changed(*two)) for two in combinations(given, 2)):
            # A mended tool brings its own arguments, which had no earlier value to keep.
            of_one_tool = {name for names in given.values() for name in fields - names}
        if self.field:
            return None if self.field in of_one_tool else self
        left_out = self.left_out | named | of_one_tool
        return self._replace(left_out=left_out) if fields - left_out - {CALLS} else None

    def is_right(self, decision: str | None, label: str | None) -> bool:
        named = self.of_label(label)
        if label is None or named is None:
            return False
        if named.field:
            return self.comparer.marks(decision, label)[named.field]
        if self.left_out and decision is not None:
            marks = self.comparer.marks(decision, label)
            return all(marks[name] for name in marks if name not in self.left_out)
        return self.comparer.is_right(decision, label)


def fields_of(cases: Iterable[Case], comparer: Comparer) -> Counter[str]:
    """Return, for each field, the number of cases that have it in some decision."""
    found: Counter[str] = Counter()
    for case in cases:
        decisions = {decision for asked in case.versions.values() for decision in asked.decisions}
        found.update({name for decision in decisions for name in comparer.fields(decision)} - {CALLS})
    return found


def aspects_of(cases: Iterable[Case], comparer: Comparer, left_out: Collection[str] = ()) -> list[Aspect]:
    """Return the whole decision, and after it each field if there are several."""
    whole = Aspect(comparer, left_out=frozenset(left_out))
    names = sorted(fields_of(cases, comparer).keys() - whole.left_out)
    if len(names) < 2 and not left_out:
        return [whole]
    return [whole, *(Aspect(comparer, name) for name in names)]


def parts_of(aspects: Sequence[Aspect]) -> Sequence[Aspect]:
    """Return the fields among a decision's aspects, or the whole if it has only that."""
    return aspects[1:] or aspects
