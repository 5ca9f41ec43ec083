"""Gather what is wrong with a file, so that one message can name all of it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from core.common.errors import UserError
from core.common.terminal import excerpt

MAX_FAULTS = 5_000
LISTED_FOR_A_FIELD = 20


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
