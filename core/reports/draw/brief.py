"""What the short formats show of a list of cases: a few, each in a line or two."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from core.reports.differences import Span, changed_spans
from core.reports.excerpts import Piece, changed_lines, ends, short_line
from core.reports.view import Cases, Difference, Example, Grid, Toned

SIDES = {"-": "before", "+": "after"}
MOST_CONTEXT = 2  # of an example's earlier turns or other columns


def difference_rows(difference: Difference) -> Iterator[tuple[str, str, list[Span]]]:
    """Yield the sign, the text and the changed words of each line. A rewritten line comes right under its old form."""
    for is_change, run in groupby(difference.lines, key=lambda line: line[0] in "-+"):
        lines = [*run]
        old, new = ([line[2:] for line in lines if line[0] == sign] for sign in "-+")
        if is_change and len(old) == len(new):
            for before, after in zip(old, new, strict=True):
                yield from zip("-+", (before, after), changed_spans(before, after), strict=True)
        else:
            yield from ((line[0], line[2:].strip("@ ") if line[0] == "@" else line[2:], []) for line in lines)


def first_lines(difference: Difference, most: int, width: int = 100) -> tuple[list[tuple[str, str]], int]:
    """Return the sign and the text of each line that a short format shows, and how many it leaves out.

    A word and a rule open each line, since a prompt's own lines often begin with a sign.
    """
    rows, shown = [*difference_rows(difference)], []
    for sign, text, spans in rows[:most]:
        line = "".join(piece for piece, _ in short_line(text, spans, width))
        shown.append((sign, f"{text}:" if sign == "@" else f"{SIDES.get(sign, ''):6} | {line}".rstrip()))
    return shown, len(rows) - len(shown)


def first_cases(cases: Cases, most: int) -> tuple[Sequence[Example], int]:
    """Return the examples to show, and how many notable ones that leaves out."""
    notable = len(cases.examples) if cases.notable is None else cases.notable
    return cases.examples[: min(most, notable)], max(0, notable - most)


def first_rows(table: Grid, most: int, details: bool) -> tuple[Sequence[Sequence[str | Toned]], int]:
    """Return the rows to show, and how many that leaves out."""
    shown = table.rows[: most if details or table.notable is None else min(most, table.notable)]
    return shown, len(table.rows) - len(shown)


def wordings(example: Example, width: int) -> list[tuple[str, list[Piece]]]:
    """Return the name and a line of the end of an example's context, of its first version, and of its first edit.

    Line feeds are kept, for each format to show in its own way.
    """
    lines = [(name, [(ends(text, width // 2, width // 2), False)]) for name, text in example.context[-MOST_CONTEXT:]]
    first = example.versions[0] if example.versions else None
    edit = next((version for version in example.versions if version.is_edit), None)
    if first and edit and edit.text != first.text:
        changes = changed_lines(edit.edited_from or first.text, edit.text, width)
        lines += zip((first.name, edit.name), changes, strict=True)
    elif first and first.text:
        lines.append((first.name, short_line(first.text, [], width)))
    return lines


def with_code(sentence: str) -> list[Piece]:
    """Return a sentence in pieces, and whether each is code.

    >>> with_code("Ask more (`--reps 4`).")
    [('Ask more (', False), ('--reps 4', True), (').', False)]
    """
    parts = re.split(r"(?<![^\s(])`([^`\n]+)`(?=[.,;:)]*(?:\s|$))", sentence)
    return [(part, number % 2 == 1) for number, part in enumerate(parts) if part]


def text_of_cell(cell: str | Toned) -> str:
    return cell if isinstance(cell, str) else cell.text
