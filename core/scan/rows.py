"""Which rows of a table become cases, and in which order they are asked."""

from hashlib import sha256
from typing import NamedTuple

from core.cases.options import agreed_label
from core.cases.tables import Table, named_rows
from core.common.errors import UserError
from core.common.spreadsheet import Row
from core.measure.chain import canonical
from core.scan.layout import Layout
from core.scan.settings import ScanOptions


class LabelledRow(NamedTuple):
    row: Row
    label: str | None

    def cells_at(self, places: list[int]) -> tuple[str, ...]:
        return tuple([self.row.cells[place] for place in places])


def rows_to_ask(table: Table, layout: Layout, given: ScanOptions, notes: list[str]) -> list[LabelledRow]:
    """Return the sample in the order of asking, and add a note on each row that is left out."""
    distinct = _distinct(_labelled(table, layout, notes), layout, notes)
    in_order = distinct if table.is_ordered else _in_order(distinct, layout, given.sample)
    return in_order[: given.cases]


def _labelled(table: Table, layout: Layout, notes: list[str]) -> list[LabelledRow]:
    """Return the rows that have a text, each with its label. A file with a faulty row is refused."""
    _, labels, faults = layout.decisions
    table.refuse(sorted([*table.faults([*layout.places.values(), *layout.columns.variants.values()]), *faults]))
    texts, found, blank = [layout.places[heading] for heading in layout.columns.text], [], []
    for row, label in zip(table.rows, labels, strict=True):
        if any(row.cells[place] for place in texts):
            found.append(LabelledRow(row, label))
        else:
            blank.append(row.number)
    why = f"there is no text in {' or '.join(layout.columns.text)}"
    if not found:
        raise UserError(f"{table.source} has no row to ask: {why}.")
    if blank:
        notes.append(f"Left out, since {why}: {named_rows(blank)}.")
    return found


def _distinct(rows: list[LabelledRow], layout: Layout, notes: list[str]) -> list[LabelledRow]:
    """Return the first row of each prompt, with the label that its copies agree on."""
    copies: dict[tuple[str, ...], list[LabelledRow]] = {}
    for labelled in rows:
        copies.setdefault(labelled.cells_at(layout.own_places), []).append(labelled)
    firsts, repeated, disputed = [], [], []
    for first, *later in copies.values():
        if later:
            label, differing = agreed_label({labelled.row.number: labelled.label for labelled in (first, *later)})
            first = LabelledRow(first.row, label)
            repeated += [labelled.row.number for labelled in later]
            disputed += differing
        firsts.append(first)
    if repeated:
        notes.append(f"Counted once, since an earlier row has the same prompt: {named_rows(sorted(repeated))}.")
    if disputed:
        disputed.sort()
        notes.append(f"Left out of accuracy, since the same prompt has different labels: {named_rows(disputed)}.")
    return firsts


def _in_order(rows: list[LabelledRow], layout: Layout, sample: int) -> list[LabelledRow]:
    """Sort by a hash of the sample's number and a case's own cells, so that no other row bears on its place."""
    places = [layout.places[heading] for heading in layout.columns.text]
    others = [place for _, place in sorted(layout.places.items()) if place not in places]
    others += [place for place in layout.own_places if place not in layout.places.values()]  # earlier turns, choices

    def rank(labelled: LabelledRow) -> bytes:
        return sha256(canonical([sample, *labelled.cells_at(places + others)])).digest()

    return sorted(rows, key=rank)


def id_place(table: Table, layout: Layout) -> int | None:
    """Return the place of the id column, if it tells every row from the others."""
    place = layout.id_place
    is_sound = place is not None and len({row.cells[place] for row in table.rows} - {""}) == len(table.rows)
    return place if is_sound else None
