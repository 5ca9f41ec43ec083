"""Read a published CSV file back into values."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.common.errors import UserError
from core.common.files import MAX_FILE_BYTES, parse_json, read_text
from core.measure.fields import FIELDS

_ENCODED = {field.name for field in FIELDS if field.type not in ("text", "date")} | {"count"}
_BOOLEANS = {"true": True, "false": False}

Row = dict[str, Any]


def read_table(path: Path, needed: Sequence[str]) -> list[Row]:
    """Return the rows, with numbers, booleans and JSON decoded."""
    csv.field_size_limit(MAX_FILE_BYTES)  # one cell holds the gap of every scenario
    lines = csv.reader(io.StringIO(read_text(path)))
    rows = []
    try:
        header = next(lines, [])
        if missing := [name for name in needed if name not in header]:
            raise UserError(
                f"{path} has no column {missing[0]}. Audit the file as it was published: "
                "comma-separated, with the header on line 1."
            )
        if len(set(header)) < len(header):
            raise UserError(f"{path} has two columns of one name.")
        for cells in filter(any, lines):
            if len(cells) != len(header):
                raise UserError(f"{path}, line {lines.line_num} has {len(cells)} cells for {len(header)} columns.")
            rows.append({name: _value(name, cell) for name, cell in zip(header, cells, strict=True)})
    except csv.Error as error:
        raise UserError(f"{path}, line {lines.line_num} is not CSV: {error}") from None
    return rows


def _value(column: str, cell: str) -> object:
    """Return a cell's value. One that is not of its column's type stays text, and so differs."""
    if not cell or column not in _ENCODED:
        return cell or None
    try:
        return _BOOLEANS[cell.lower()] if cell.lower() in _BOOLEANS else parse_json(cell, column)
    except UserError:
        return cell
