"""Read a user's table, from a file or from a program's rows, as headings and numbered rows of text."""

import json
import re
import unicodedata
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from core.cases.paths import splits, structure_in, value_at
from core.cases.streams import JSON_SUFFIXES, json_values, lines_of, pieces_of
from core.common.errors import UserError
from core.common.files import MAX_FILE_BYTES
from core.common.spreadsheet import MAX_CELL_CHARACTERS, MAX_COLUMNS, Row, plain_heading, read_delimited
from core.common.terminal import abridged, counted, excerpt, joined
from core.common.values import enum_text

MAX_ROWS = 250_000
FAULTS_SHOWN = 20
_FORMULA_ERRORS = frozenset(("#NAME?", "#REF!", "#VALUE!", "#ERROR!", "#N/A", "#DIV/0!"))

TableSource = str | Path | Iterable[Mapping[str, object]]


class CellFault(NamedTuple):
    row: int
    column: str  # the user's own heading; empty for a fault of the whole row
    message: str

    def __str__(self) -> str:
        return f"row {self.row}{f', column {self.column}' if self.column else ''}: {self.message}"


class Table(NamedTuple):
    source: str  # what messages call it
    headings: list[str]
    rows: list[Row]  # without the empty ones
    request: dict[str, Any] | None = None  # of a log: the body that its rows share, in chat form, as a template
    notes: Sequence[str] = ()  # what the user should know of how the file was read
    is_ordered: bool = False  # whether the rows are a sample already, in the order of asking
    all_cells: Mapping[str, Collection[str]] = {}  # then, by folded heading, a column's few values in the whole file
    unpacked: Collection[str] = ()  # of a data set: the members of its records whose own members are the columns

    def find(self, heading: str) -> int | None:
        """Return the place of a column in each row's cells, whatever its heading's letter case; None if there is none.

        A path into a column's JSON, such as `question.stem`, becomes one more column.
        """
        for name, rest in splits(heading):
            if (place := self._headed(name)) is None:
                continue
            if not rest:
                return place
            values = [value_at(cell, rest) for cell in self.column(place)]
            if any(value is not None for value in values):
                return self.add_column(values, heading.strip())
        return None

    def column(self, place: int) -> list[str]:
        return [row.cells[place] for row in self.rows]

    def add_column(self, values: Iterable[object], heading: str = "") -> int:
        """Give each row one more cell, and return its place. With no heading it is hidden: no prompt can name it."""
        self.headings.append(heading)
        for row, value in zip(self.rows, values, strict=True):
            row.cells.append(as_cell(value))
        return len(self.headings) - 1

    def holds_lists(self, place: int) -> bool:
        """Return whether a column has cells, and a list in each of them."""
        cells = [cell for cell in self.column(place) if cell]
        return bool(cells) and all(isinstance(structure_in(cell), list) for cell in cells)

    def _headed(self, heading: str) -> int | None:
        wanted = plain_heading(heading)
        places = [place for place, each in enumerate(self.headings) if each and plain_heading(each) == wanted]
        if len(places) > 1:
            raise UserError(f"{self.source} has more than one column called {wanted!r}. Rename or delete the others.")
        return places[0] if places else None

    def place(self, heading: str, remedy: str) -> int:
        """Return the place of a column that must be there. The error lists the headings, and ends with `remedy`."""
        if (place := self.find(heading)) is None:
            raise UserError(f"{self.source} has no column called {heading!r}. {self.listed_headings()} {remedy}")
        return place

    def listed_headings(self) -> str:
        """Return a sentence that names the headings."""
        return f"Its headings are {excerpt(', '.join(repr(excerpt(each, 30)) for each in self.headings if each), 300)}."

    def faults(self, places: Iterable[int]) -> list[CellFault]:
        """Return the rows that cannot be trusted, and the cells of those columns that hold a spreadsheet's error."""
        found = [CellFault(row.number, "", row.fault) for row in self.rows if row.fault]
        for place in set(places):
            found += [
                CellFault(row.number, self.headings[place], f"holds the spreadsheet's error {text}, not a text")
                for row in self.rows
                if not row.fault and (text := row.cells[place]) in _FORMULA_ERRORS
            ]
        return sorted(found)

    def refuse(self, faults: Sequence[CellFault]) -> None:
        """Raise a UserError that names the first faults, if there are any."""
        if faults:
            lines = "\n  ".join(abridged(faults, FAULTS_SHOWN))
            raise UserError(f"{self.source} has {counted(len(faults), 'fault')}:\n  {lines}")

    def without_blanks(self, places: Iterable[int]) -> tuple["Table", list[str]]:
        """Return the table without the rows that are blank in any of those columns, and the notes that name them."""
        rows, notes = self.rows, []
        for place in places:
            if blank := [row.number for row in rows if not row.cells[place] and not row.fault]:
                if len(blank) == len(rows):
                    raise UserError(f"{self.source} has no row to ask: the column {self.headings[place]} is blank.")
                notes.append(f"Left out, since the column {self.headings[place]} is blank: {named_rows(blank)}.")
                rows = [row for row in rows if row.cells[place] or row.fault]
        return self._replace(rows=rows), notes


def read_table(
    source: TableSource, expected: Iterable[str] = (), encoding: str | None = None, max_rows: int = MAX_ROWS
) -> Table:
    """Return the table of a CSV, TSV, JSONL or JSON file, or of a list of dicts.

    The `expected` headings help to find the header below a title. Rows keep their faults: see `Table.faults`.
    """
    if not isinstance(source, (str, Path)):
        return table_of_objects("The table", enumerate(source, 1), max_rows)
    path, name = Path(source), str(source)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    pieces = deque(pieces_of(path, encoding))
    remaining = (pieces.popleft() for _ in range(len(pieces)))  # so that the text is never held twice
    if path.suffix.lower() == ".json" and not is_json_table(path, encoding):
        raise UserError(f"{name} is not a list. A table in JSON is a list of objects, one a row: save that alone.")
    if path.suffix.lower() in JSON_SUFFIXES:
        return table_of_objects(name, json_values(remaining, name), max_rows)
    headings, rows = read_delimited(deque(lines_of(remaining, name)), expected, name, max_rows + 1)
    if not any(headings):
        raise UserError(f"{name} is empty. It needs a header, and then a row for each case.")
    return _within_limits(Table(name, headings, rows), max_rows)


def is_json_table(path: Path, encoding: str | None = None) -> bool:
    """Return whether a .json file holds rows, as a list or one a line, and not one document such as a protocol."""
    with suppress(OSError, UnicodeError, LookupError), path.open(encoding=encoding or "utf-8") as file:
        start = file.read(MAX_CELL_CHARACTERS).lstrip("\ufeff \t\n")
        return bool(re.match(r"\[|\{.*\}[ \t]*\n\s*\{", start))
    return False


def id_from(name: str) -> str:
    """Return a protocol id for a file's name.

    >>> id_from("Remboursés (v2)"), id_from("退款")
    ('Rembourses-v2', 'panel')
    """
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub("[^A-Za-z0-9_]+", "-", letters)[:60].strip("_-") or "panel"


def named_rows(numbers: Sequence[int]) -> str:
    """Return the first row numbers in words.

    >>> named_rows([4]), named_rows([2, 3, 9]), named_rows(range(1, 31))[-23:]
    ('row 4', 'rows 2, 3 and 9', ' 18, 19, 20 and 10 more')
    """
    names = [*map(str, numbers[:FAULTS_SHOWN])]
    if len(numbers) > FAULTS_SHOWN:
        names.append(f"{len(numbers) - FAULTS_SHOWN:,} more")
    return f"row {names[0]}" if len(names) == 1 else f"rows {joined(names)}"


def table_of_objects(source: str, values: Iterable[tuple[int, object]], max_rows: int) -> Table:
    """Return the table of numbered objects, with a column for each key."""
    places: dict[object, int] = {}
    rows = []
    for number, value in islice(values, max_rows + 1):
        if not isinstance(value, Mapping):
            raise UserError(
                f"{source}, row {number} is not an object. Each row needs one, with a key for each column, as in "
                '{"text": "..."}. Of a data frame, give .to_dict("records").'
            )
        cells = {places.setdefault(key, len(places)): as_cell(cell) for key, cell in value.items()}
        if len(places) > MAX_COLUMNS:
            raise UserError(f"{source} has more than {MAX_COLUMNS:,} columns.")
        if any(len(cell) > MAX_CELL_CHARACTERS for cell in cells.values()):
            raise UserError(f"{source}, row {number}: a cell may hold {MAX_CELL_CHARACTERS:,} characters.")
        if any(cells.values()):
            rows.append(Row(number, [cells.get(place, "") for place in range(len(places))]))
    for row in rows:
        row.cells.extend([""] * (len(places) - len(row.cells)))
    return _within_limits(Table(source, [str(key).strip() for key in places], rows), max_rows)


def as_cell(cell: object) -> str:
    """Return a value as a spreadsheet's cell would hold it.

    >>> [*map(as_cell, [" a ", 3, True, None, float("nan"), {"k": [1]}])]
    ['a', '3', 'true', '', '', '{"k": [1]}']
    """
    if isinstance(cell, Enum):
        return enum_text(cell)
    if isinstance(cell, (bool, dict, list)):
        return json.dumps(cell, ensure_ascii=False, default=str)
    text = str(cell).strip()
    # A data frame has several values of its own for an empty cell.
    return "" if not isinstance(cell, str) and text in ("None", "nan", "<NA>", "NaT") else text


def _within_limits(table: Table, max_rows: int) -> Table:
    if not table.rows:
        raise UserError(f"{table.source} has no rows{' below its header' if table.headings else ''}.")
    if len(table.rows) > max_rows:
        raise UserError(f"{table.source} has more than {max_rows:,} rows. Split it, or take a sample.")
    return table
