"""The lists and objects that a table's cells spell."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from core.cases.tables import Table
from core.common.spreadsheet import Row
from core.methods.scan.answers import whole_json

_LONGEST_LITERAL = 200_000
_NUMBER_OR_BOOLEAN = re.compile(r"(?i)-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?|true|false")


def structure_in(cell: str) -> Any:
    """Return the object or list that a cell spells, as JSON or as Python prints it; or else the cell.

    >>> structure_in('["a", 1]'), structure_in("('a', 'b')"), structure_in("[sic]"), structure_in("12")
    (['a', 1], ['a', 'b'], '[sic]', '12')
    """
    value: Any = whole_json(cell)
    if value is None and cell.startswith(("[", "{", "(")) and len(cell) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            literal = ast.literal_eval(cell)
            value = whole_json(json.dumps(sorted(literal) if isinstance(literal, set) else literal))
    return value if isinstance(value, dict | list) else cell


def sound_rows(table: Table) -> list[Row]:
    """Return the rows whose cells can be trusted."""
    return [row for row in table.rows if not row.fault]


def holds_lists(table: Table, place: int) -> bool:
    """Return whether a column has cells, and a list in each of them."""
    cells = [cell for row in sound_rows(table) if (cell := row.cells[place])]
    return bool(cells) and all(isinstance(structure_in(cell), list) for cell in cells)


def holds_numbers(table: Table, place: int) -> bool:
    """Return whether each filled cell of a column is a number or a boolean. A code such as 007 is neither."""
    cells = [cell for row in sound_rows(table) if (cell := row.cells[place])]
    return bool(cells) and all(map(_NUMBER_OR_BOOLEAN.fullmatch, cells))


def add_hidden_column(table: Table, values: Iterable[object]) -> int:
    """Give each row one more cell, in JSON, and return its place. It has no heading, so no prompt can name it."""
    table.headings.append("")
    for row, value in zip(table.rows, values, strict=True):
        row.cells.append(json.dumps(value, ensure_ascii=False))
    return len(table.headings) - 1
