"""The faults of a sheet, by row and column."""

from collections.abc import Iterable, Iterator

from core.cases.tables import CellFault
from core.common.errors import UserError
from core.measure.schema import REWORDING_TYPES, Protocol
from core.methods.registry import method_of
from core.panels.sheet import VERSION_COLUMNS, VERSION_OF, Sheet


def row_faults(sheet: Sheet, filled: Iterable[int] = ()) -> list[CellFault]:
    """Return the faults that show without the options. `filled` are the places of a prompt's other columns."""
    found = sheet.table.faults([*sheet.places_of(*VERSION_OF, "label"), *filled])
    for row in sheet.table.rows:
        if not row.fault and sheet.rewording_type(row) not in REWORDING_TYPES:
            allowed = ", ".join(REWORDING_TYPES)
            found.append(CellFault(row.number, sheet.heading("rewording_type"), f"must be one of: {allowed}"))
    return found


def admission_faults(sheet: Sheet, protocol: Protocol) -> Iterator[CellFault]:
    """Yield the method's reasons not to ask the protocol, by row and column."""
    for fault in method_of(protocol).faults(protocol):
        if fault.scenario is None:
            subject = "--options" if fault.field == "options" else f"The panel's {fault.field}"
            raise UserError(f"{subject} {fault.message}.")
        row, column = sheet.table.rows[fault.scenario], VERSION_COLUMNS.get(fault.field, fault.field)
        if not row.fault and (column != "cosmetic" or sheet.cell(row, column)):
            yield CellFault(row.number, sheet.heading(column), fault.message)
