"""CSV and TSV: read them however they were saved or typed, and write CSV in which no cell runs as a formula."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from core.common.errors import UserError

MAX_CELL_CHARACTERS = 1_000_000
MAX_COLUMNS = 1_000
HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",;\t|"
_TOO_MANY_FOR_SLIPS = 10
_NO_SEPARATOR = "\x1f"  # a file of one column need not quote its commas
_QUOTED = '"[^"]*(?:""[^"]*)*"'
_CURLY_QUOTES = {"\u201c": "\u201d", "\u201e": "\u201c\u201d", "\xab": "\xbb"}
_THOUSANDS = re.compile(r".*(?:[ $\xa3\u20ac]\d{1,3},\d{3}[ .?!]\D?|[$\xa3\u20ac]\d{1,3},\d{3}.*)")
_TOO_WIDE = 'has more cells than the header. Put straight "quotes" around a text that holds a separator.'
_SPLIT = 'seems to split a text at a separator. Put straight "quotes" around that text, or remove a needless space.'
_SPLIT_IN_CURLY_QUOTES = 'splits a text in curly quotes at a separator. Put straight "quotes" around that text.'
_MERGED = 'opens a " that seems to swallow the rows below it. Put that cell in "quotes", and double each " inside it.'

# Apostrophes that the text already had are part of the pattern, which makes the guard reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]  # one for each heading
    fault: str = ""  # why its cells cannot be trusted


class _Record(NamedTuple):
    number: int
    cells: list[str]
    lines: list[str]  # as they stand in the file


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Return the rows with LF line ends. Text that could be a formula gets an apostrophe; None is an empty cell."""
    lines = []
    for row in rows:
        line = io.StringIO()
        # The writer quotes only the characters of its own line end, and a lone CR must be quoted too.
        csv.writer(line, lineterminator="\r\n").writerow(
            "'" + cell if isinstance(cell, str) and _needs_guard(cell) else cell for cell in row
        )
        lines.append(line.getvalue()[:-2] + "\n")
    return "".join(lines)


def cell_text(cell: str) -> str:
    """The text that `csv_text` was given for this cell."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell


def plain_heading(heading: str) -> str:
    """The form in which headings are compared.

    >>> plain_heading(" Control Answer")
    'control_answer'
    """
    return re.sub(r"[\s_-]+", "_", heading.strip().casefold())


def read_delimited(lines: deque[str], expected: Iterable[str], source: str, most: int) -> tuple[list[str], list[Row]]:
    """The headings and at most that many filled rows. It empties `lines` as it goes."""
    header, records, separator = _opened(lines, (lines.popleft() for _ in range(len(lines))), expected, source)
    return header.cells[:MAX_COLUMNS], _rows(header, islice(records, most), separator)


def stream_delimited(
    lines: Iterator[str], expected: Iterable[str], source: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """The number and the cells by heading of each filled row, of a file that a program wrote and may be of any size."""
    top = [*islice(lines, 4 * HEADER_WITHIN_ROWS)]
    header, records, _ = _opened(top, chain(top, lines), expected, source)
    for number, cells, _ in records:
        if any(cells[len(header.cells) :]):
            raise UserError(f"{source}, row {number} {_TOO_WIDE}")
        yield number, {heading: cell for heading, cell in zip_longest(header.cells, cells, fillvalue="") if heading}


def _opened(
    top: Iterable[str], lines: Iterator[str], expected: Iterable[str], source: str
) -> tuple[_Record, Iterator[_Record], str]:
    """The header, the filled rows below it and the separator. `top` shows the file's habits, and `lines` is read."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    separator, header_number = _find_header(top, {*map(plain_heading, expected)})
    header = next(islice(_records(lines, separator, source), header_number - 1, None), _Record(0, [], []))
    if any(header.cells[MAX_COLUMNS:]):
        raise UserError(f"{source} has more than {MAX_COLUMNS:,} columns.")
    is_quoted = separator != "\t" or _uses_quotes("".join(header.lines), top)
    records = _records(lines, separator, source, header_number + 1, is_quoted)
    # A header comes again where files were joined, and a fence where the rows were copied from a chat.
    filled = (record for record in records if any(record.cells) and record.cells not in (header.cells, ["```"]))
    return header, filled, separator


def _records(
    lines: Iterable[str], separator: str, source: str, number: int = 1, is_quoted: bool = True
) -> Iterator[_Record]:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    quote = '"' if is_quoted else None
    try:
        for cells in csv.reader(remembered(), delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True):
            yield _Record(number, [cell_text(cell.strip()) for cell in cells], taken)
            number, taken = number + 1, []
    except csv.Error as error:
        remedy = 'A cell that starts with " must end with one, and each " inside it must be doubled.'
        limit = f"A cell may hold {MAX_CELL_CHARACTERS:,} characters. " if "limit" in str(error) else ""
        raise UserError(f"{source}, row {number} cannot be read as CSV ({error}). {limit}{remedy}") from None


def _find_header(lines: Iterable[str], expected: set[str]) -> tuple[str, int]:
    """The separator and row that give the most expected headings; failing that, the earliest of the usual width."""
    candidates = []
    for separator in _SEPARATORS:
        top: list[_Record] = []
        with suppress(UserError):  # the wrong separator; or a fault that is reported when the rows are read
            top.extend(islice(_records(lines, separator, ""), HEADER_WITHIN_ROWS))
        widths = Counter(sum(map(bool, record.cells)) for record in top)
        for number, cells, _ in top:
            if filled := sum(map(bool, cells)):
                known = len(expected.intersection(plain_heading(cell) for cell in cells if len(cell) < 1000))
                rank = (known, len(cells) > 1, 0 if known else widths[filled], -number)
                candidates.append((rank, separator if len(cells) > 1 else _NO_SEPARATOR, number))
    return max(candidates, default=((), ",", 1))[1:]


def _uses_quotes(header: str, lines: Iterable[str]) -> bool:
    """Whether a TSV quotes its cells as a spreadsheet does. Most other programs write a " as it is."""
    with_quotes = [line.rstrip("\n") for line in lines if '"' in line]
    if '"' in header or any(line.count("\t") != header.count("\t") for line in with_quotes):
        return True
    cells = [cell.strip() for line in with_quotes for cell in line.split("\t") if '"' in cell]
    return all(re.fullmatch(_QUOTED, cell) for cell in cells) and any(re.search('[",;]', cell[1:-1]) for cell in cells)


def _rows(header: _Record, records: Iterable[_Record], separator: str) -> list[Row]:
    """The rows at the header's width, each with its fault, if the rest of the file does not explain it."""
    size = min(len(header.cells), MAX_COLUMNS)
    doubts, rows, widths = _Doubts(header, separator), [], []
    for record in records:
        number, cells, _ = record
        widths.append(len(cells))
        rows.append(Row(number, cells if len(cells) == size else (cells + [""] * size)[:size], doubts.about(record)))
    # Some programs end every row with a separator. One row that alone is longer has a stray one inside a cell.
    width = max(size, min(widths, default=0))
    explained = doubts.explained(rows, are_all_full=min(widths, default=0) >= size)
    for place, row in enumerate(rows):
        if widths[place] > width or row.number in explained:
            rows[place] = row._replace(fault=_TOO_WIDE if widths[place] > width else "")
    return rows


class _Doubts:
    """Signs that a row was split or merged by mistake, and the habits of a file that make them harmless."""

    def __init__(self, header: _Record, separator: str) -> None:
        self._separator, self._size = separator, len(header.cells)
        self._quoted_cell = re.compile(f"(?<![^{separator}]) *{_QUOTED}")
        self._tight_separator = re.compile("\t" if separator == "\t" else rf"[{separator}](?![\s0-9])")
        self._is_header_spaced = f"{separator} " in "".join(header.lines)
        self._spaced_rows: set[int] = set()  # with a space after every separator
        self._has_line_breaks = self._quotes_separators = False

    def about(self, record: _Record) -> str:
        """The fault that a row's own text suggests, if any."""
        if any(record.cells[self._size :]):
            return _TOO_WIDE
        if len(record.lines) > 1 and self._size > 1:
            if all(len(self._tight_separator.findall(line)) == self._size - 1 for line in record.lines):
                return _MERGED
            self._has_line_breaks = True
        if self._separator not in ",;":
            return ""
        text = "".join(record.lines)
        cells = self._quoted_cell.sub('"', text).rstrip("\n").split(self._separator)
        self._quotes_separators |= text.count(self._separator) >= len(cells)
        fault = _split_text_fault(cells)
        if fault == _SPLIT and all(cell.startswith((" ", '"')) for cell in cells[1:] if cell):
            self._spaced_rows.add(record.number)
        return fault

    def explained(self, rows: list[Row], *, are_all_full: bool) -> set[int]:
        """The numbers of the doubted rows that are sound after all."""
        split = [row for row in rows if row.fault == _SPLIT]
        # A split text pushes the other cells along, so a row that ends as sound rows do, with a label say, is whole.
        endings = {row.cells[-1] for row in rows if not row.fault} - {""}
        found = {row.number for row in split if row.cells[-1] in endings}
        if self._is_header_spaced or len(self._spaced_rows) > max(1, len(rows) / 2):
            found |= self._spaced_rows
        if are_all_full and self._quotes_separators and len(split) >= _TOO_MANY_FOR_SLIPS:
            found |= {row.number for row in split}  # a program wrote it, and its texts begin with a space
        if self._has_line_breaks and self._separator != "\t":
            found |= {row.number for row in rows if row.fault == _MERGED}
        return found


def _split_text_fault(cells: list[str]) -> str:
    """The sign, if any, that a separator was meant as punctuation. A cell that was in quotes is given as one "."""
    for place, (cell, following) in enumerate(pairwise(cells)):
        closing = _CURLY_QUOTES.get(cell.lstrip()[:1], "")
        if closing and not any(mark in cell.lstrip()[1:] for mark in closing):
            rest = "".join(cells[place + 1 :])
            if any(mark in rest for mark in closing):
                return _SPLIT_IN_CURLY_QUOTES
        # Padding has more spaces than prose, and a cell such as T-17 is an id.
        is_spaced_as_prose = following[:1] == " " and following[1:2].strip() and following[-1] != " "
        if is_spaced_as_prose and cell[-1:].strip() and cell != '"' and not re.fullmatch(r" ?[^\s\d]*\d\S*", cell):
            return _SPLIT
        if cell[-1:].isdigit() and _THOUSANDS.fullmatch(f"{cell[-4:]},{following[:5]}"):
            return _SPLIT
    return ""
