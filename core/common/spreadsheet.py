"""CSV text that is safe to open in a spreadsheet: no cell of it runs as a formula."""

import csv
import io
import re
from collections.abc import Iterable

# Apostrophes that the text already had are part of the pattern, which makes the guard reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """The rows with LF line ends. Text that could be a formula gets a leading apostrophe; None is an empty cell."""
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
