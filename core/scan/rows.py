"""Which rows of a table become cases, and in which order they are asked."""

from hashlib import sha256

from core.cases.options import agreed_label
from core.cases.tables import named_rows
from core.common.errors import UserError
from core.common.spreadsheet import Row
from core.measure.chain import canonical
from core.scan.layout import Layout

Labels = dict[int, str | None]  # by the number of a row


def rows_to_ask(layout: Layout, sample: int, notes: list[str]) -> tuple[list[Row], Labels]:
    """Return the rows in the order of asking, and their labels. It adds a note on each row that is left out."""
    table = layout.table
    table.refuse(table.faults([*layout.places.values(), *layout.named.variants]))
    texts = [layout.places[heading] for heading in layout.columns.text]
    labels = {row.number: label for row, label in zip(table.rows, layout.labels, strict=True)}
    copies: dict[tuple[str, ...], list[Row]] = {}
    blank = []
    for row in table.rows:
        if any(row.cells[place] for place in texts):
            copies.setdefault(tuple(row.cells[place] for place in layout.own_places), []).append(row)
        else:
            blank.append(row.number)
    no_text = f"there is no text in {' or '.join(layout.columns.text)}"
    if not copies:
        raise UserError(f"{table.source} has no row to ask: {no_text}.")

    # The first row of each prompt is asked, with the label that its copies agree on.
    rows, repeated, disputed = [], [], []
    for first, *later in copies.values():
        rows.append(first)
        if later:
            labels[first.number], differing = agreed_label({row.number: labels[row.number] for row in (first, *later)})
            repeated += [row.number for row in later]
            disputed += differing
    reasons = {
        f"Left out, since {no_text}": blank,
        "Counted once, since an earlier row has the same prompt": repeated,
        "Left out of accuracy, since the same prompt has different labels": disputed,
    }
    notes += [f"{reason}: {named_rows(sorted(numbers))}." for reason, numbers in reasons.items() if numbers]

    if not table.is_ordered:
        # By a hash of the sample's number and a case's own cells, so that no other row bears on its place.
        places = texts + [place for _, place in sorted(layout.places.items()) if place not in texts]
        places += [place for place in layout.own_places if place not in places]  # earlier turns, choices
        rows.sort(key=lambda row: sha256(canonical([sample, *(row.cells[place] for place in places)])).digest())
    return rows, labels
