"""Find the header and the rows of a panel in a CSV file, however a spreadsheet saved it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from core.common.errors import UserError
from core.common.files import read_text
from core.common.spreadsheet import cell_text
from core.common.terminal import excerpt

COLUMNS = ("id", "original", "reworded", "cosmetic", "control", "control_answer", "rewording_type")
MAX_SCENARIOS = 25_000
MAX_CELL_CHARACTERS = 1_000_000
HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # a file of one column need not quote its commas


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]  # one for each heading
    is_too_wide: bool = False


class Sheet(NamedTuple):
    source: str
    headings: list[str]
    places: dict[str, int]  # where each of COLUMNS is, if it is there
    rows: list[Row]

    def cell(self, row: Row, column: str) -> str:
        return row.cells[self.places[column]] if column in self.places else ""

    def heading(self, column: str) -> str:
        return self.headings[self.places[column]] if column in self.places else column


def read_sheet(path: Path, columns: Mapping[str, str]) -> Sheet:
    """`columns` gives the user's own heading for any of COLUMNS."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UserError(f"{path} is a workbook. Save the sheet as CSV (UTF-8), and give that file.")
    text, wanted = read_text(path), _wanted(columns)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"{path}, line {line} holds a NUL character. Remove it, or save the file as CSV (UTF-8).")
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    separator, header_number = _find_header(text, set(wanted.values()), str(path))
    return _sheet(str(path), islice(_records(text, separator, str(path)), header_number - 1, None), columns)


def sheet_of(rows: Iterable[Mapping[str, object]], columns: Mapping[str, str]) -> Sheet:
    """From rows that a program holds, numbered from 1."""
    rows = list(rows)
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise UserError('A panel needs rows such as {"original": "...", "reworded": "..."}.')
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    # None is a blank cell, and so is NaN, which a data frame gives for one and which differs from itself.
    cells = ([row.get(heading) for heading in headings] for row in rows)
    texts = (["" if cell is None or cell != cell else str(cell).strip() for cell in row] for row in cells)
    return _sheet("The panel", enumerate([[*map(str, headings)], *texts]), columns)


def plain_heading(heading: str) -> str:
    """
    >>> plain_heading(" Control Answer")
    'control_answer'
    """
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def _wanted(columns: Mapping[str, str]) -> dict[str, str]:
    given = {plain_heading(column): plain_heading(heading) for column, heading in columns.items()}
    if unknown := given.keys() - set(COLUMNS):
        raise UserError(
            f"--column {min(unknown)}=...: a panel has no such column. Write NAME=HEADING, "
            f"with one of these names: {', '.join(COLUMNS)}."
        )
    return {column: column for column in COLUMNS if column not in given.values()} | given


def _records(text: str, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line[0] for line in re.finditer(".*\n|.+", text))
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
            yield number, [cell_text(cell.strip()) for cell in cells]
    except csv.Error as error:
        remedy = (
            f"A cell may hold {MAX_CELL_CHARACTERS:,} characters."
            if "limit" in str(error)
            else 'A cell that starts with " must end with one, and each " inside it must be doubled.'
        )
        raise UserError(f"{source}, row {number + 1} cannot be read as CSV ({error}). {remedy}") from None


def _find_header(text: str, wanted: set[str], source: str) -> tuple[str, int]:
    """The separator and row that give the most known headings; failing that, the earliest of the usual width."""
    candidates = []
    for separator in _SEPARATORS:
        top: list[tuple[int, list[str]]] = []
        with suppress(UserError):  # the wrong separator; or a fault that is reported when the rows are read
            top.extend(islice(_records(text, separator, source), HEADER_WITHIN_ROWS))
        widths = Counter(sum(map(bool, cells)) for _, cells in top)
        for number, cells in top:
            if filled := sum(map(bool, cells)):
                known = len(wanted.intersection(plain_heading(cell) for cell in cells if len(cell) < 1000))
                rank = (known, len(cells) > 1, widths[filled] * (not known), -number)
                candidates.append((rank, separator if len(cells) > 1 else _NO_SEPARATOR, number))
    return max(candidates, default=((), ",", 1))[1:]


def _sheet(source: str, records: Iterator[tuple[int, list[str]]], columns: Mapping[str, str]) -> Sheet:
    _, headings = next(records, (0, []))
    if not any(headings):
        raise UserError(f"{source} is empty. It needs a header, such as original,reworded, and a row a scenario.")
    places = _places(source, headings, columns)
    # A header comes again where files were joined, and a fence where the rows were copied from a chat.
    filled = ((number, cells) for number, cells in records if any(cells) and cells not in (headings, ["```"]))
    found = list(islice(filled, MAX_SCENARIOS + 1))
    if not found:
        raise UserError(f"{source} has a header, but no scenario below it.")
    if len(found) > MAX_SCENARIOS:
        raise UserError(f"{source} has more than {MAX_SCENARIOS:,} scenarios. Split it, or take a sample.")
    # Some programs end every row with a separator. One row that alone is longer has a stray one inside a cell.
    size = len(headings)
    width = max(size, min(len(cells) for _, cells in found))
    rows = [Row(n, (cells + [""] * size)[:size], len(cells) > width or any(cells[size:])) for n, cells in found]
    return Sheet(source, headings, places, rows)


def _places(source: str, headings: list[str], columns: Mapping[str, str]) -> dict[str, int]:
    present, places = [*map(plain_heading, headings)], {}
    required = {"original": "original"} | {plain_heading(column): heading for column, heading in columns.items()}
    for column, heading in _wanted(columns).items():
        if present.count(heading) > 1:
            raise UserError(f"{source} has more than one column called {heading!r}. Rename or delete the others.")
        if heading in present:
            places[column] = present.index(heading)
    for column in sorted(required.keys() - places.keys()):
        raise UserError(missing_column(source, headings, column, required[column]))
    return places


def missing_column(source: str, headings: list[str], column: str, heading: str) -> str:
    found = excerpt(", ".join(repr(excerpt(each, 30)) for each in headings if each), 300)
    return f"{source} has no column called {heading!r}. Its headings are {found}. Name one: --column {column}=HEADING"
