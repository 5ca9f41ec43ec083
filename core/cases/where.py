"""`--where PATH=VALUE`: pick rows by what they hold."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from core.cases.paths import parsed
from core.cases.tables import as_cell
from core.common.errors import UserError
from core.common.terminal import abridged, excerpt

_VALUES_SHOWN = 10
_VALUES_COUNTED = 1000


class Where:
    """A row is picked if, at each path, it has one of that path's values, or a list that holds one.

    >>> where = Where(["tags=Live", "n=1", "n=2"])
    >>> where.picks({"tags": ["live", "eu"], "n": 2}.get), where.picks({"tags": ["live"], "n": 3}.get)
    (True, False)
    """

    def __init__(self, conditions: Iterable[str]) -> None:
        self.wanted: dict[str, set[str]] = {}
        self._seen: dict[str, Counter[str]] = {}
        for condition in conditions:
            path, sign, value = (part.strip() for part in condition.partition("="))
            if not path or not sign:
                raise UserError(f"--where {excerpt(condition)}: write a column or a path, =, and its value.")
            self.wanted.setdefault(path, set()).add(value.casefold())
            self._seen[path] = Counter()

    def picks(self, value_at: Callable[[str], Any]) -> bool:
        """Return whether the row is picked whose values that function gives."""
        is_picked = True
        for path, wanted in self.wanted.items():
            value = parsed(value_at(path))
            cells = [*map(as_cell, value if isinstance(value, list) else [value])]
            if len(self._seen[path]) < _VALUES_COUNTED:
                self._seen[path].update(excerpt(cell, 40) for cell in cells if cell)
            if wanted.isdisjoint(cell.casefold() for cell in cells):
                is_picked = False
        return is_picked

    def none_picked(self, source: str) -> UserError:
        """Return the error that shows what the rows hold instead."""
        lines = [f"--where picks no row of {source}."]
        for path, seen in self._seen.items():
            values = ", ".join(abridged([repr(value) for value, _ in seen.most_common()], _VALUES_SHOWN))
            lines.append(f"At {path} it has {values or 'nothing'}.")
        return UserError(" ".join(lines))
