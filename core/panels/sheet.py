"""A panel's columns, and where each of them is in a user's table."""

from collections.abc import Mapping
from typing import NamedTuple

from core.cases.tables import Table, TableSource, read_table
from core.common.errors import UserError
from core.common.spreadsheet import Row, plain_heading

VERSION_COLUMNS = {"A": "original", "A_prime": "cosmetic", "B": "reworded", "C": "control"}
VERSION_OF = {column: version for version, column in VERSION_COLUMNS.items()}
COLUMNS = ("id", *VERSION_OF, "control_answer", "label", "rewording_type")
MAX_SCENARIOS = 25_000


class Sheet(NamedTuple):
    """A table that is read as a panel."""

    table: Table
    places: dict[str, int]  # where each of COLUMNS is, if it is there

    def cell(self, row: Row, column: str) -> str:
        return row.cells[self.places[column]] if column in self.places else ""

    def heading(self, column: str) -> str:
        return self.table.headings[self.places[column]] if column in self.places else column

    def rewording_type(self, row: Row) -> str:
        return self.cell(row, "rewording_type").lower() or "wording"

    def places_of(self, *columns: str) -> list[int]:
        return [self.places[column] for column in columns if column in self.places]


def sheet_of(source: TableSource, columns: Mapping[str, str] | None, encoding: str | None = None) -> Sheet:
    """Return the panel in a file or in a program's rows. `columns` gives the user's own heading for any of COLUMNS."""
    given = {plain_heading(column): heading for column, heading in (columns or {}).items()}
    if unknown := given.keys() - set(COLUMNS):
        raise UserError(
            f"--column {min(unknown)}=...: a panel has no such column. Write NAME=HEADING, "
            f"with one of these names: {', '.join(COLUMNS)}."
        )
    taken = {*map(plain_heading, given.values())}
    optional = [column for column in COLUMNS if column not in taken and column not in given]
    table = read_table(source, [*optional, *taken], encoding, MAX_SCENARIOS)
    places = {column: place for column in optional if (place := table.find(column)) is not None}
    for column, heading in ({"original": "original"} | given).items():
        places[column] = table.place(heading, f"Name one: --column {column}=HEADING")
    return Sheet(table, places)
