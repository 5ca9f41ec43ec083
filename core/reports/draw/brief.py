"""What the short formats show of a list of cases: a few, each in a line or two."""

import re
from collections.abc import Sequence

from core.reports.differences import Span, between_words, changed_spans
from core.reports.view import Cases, Difference, Example, Table, Toned

Piece = tuple[str, bool]  # some text, and whether it changed
_ODD_SPACE = re.compile(r"[^\S\n ]")
_CONTEXT = 30  # characters before the first change, where not all of a text fits


def first_lines(difference: Difference, most: int, width: int = 160) -> tuple[list[str], int]:
    """Return the lines that a short format shows, with their spacing as it is, and how many it leaves out."""
    shown = [line if len(line) <= width else line[: width - 3] + "..." for line in difference.lines[:most]]
    return shown, len(difference.lines) - len(shown)


def first_cases(cases: Cases, most: int) -> tuple[Sequence[Example], int]:
    """Return the examples to show, and how many notable ones that leaves out."""
    notable = len(cases.examples) if cases.notable is None else cases.notable
    return cases.examples[: min(most, notable)], max(0, notable - most)


def first_rows(table: Table, most: int, details: bool) -> tuple[Sequence[Sequence[str | Toned]], int]:
    """Return the rows to show, and how many that leaves out."""
    shown = table.rows[: most if details or table.notable is None else min(most, table.notable)]
    return shown, len(table.rows) - len(shown)


def wordings(example: Example, width: int) -> list[tuple[str, list[Piece]]]:
    """Return the name and a line of the example's first version, and of its first edit if it has one.

    Line feeds are kept, for each format to show in its own way.
    """
    if not example.versions:
        return []
    first = example.versions[0]
    edit = next((version for version in example.versions if version.is_edit), None)
    if edit is None or edit.text == first.text:
        return [(first.name, _line(first.text, [], 0, width))] if first.text else []
    removed, added = changed_spans(first.text, edit.text)
    return [
        (first.name, _line(first.text, removed, (removed or added)[0][0], width)),
        (edit.name, _line(edit.text, added, (added or removed)[0][0], width)),
    ]


def with_code(sentence: str) -> list[Piece]:
    """Return a sentence in pieces, and whether each is code.

    >>> with_code("Add `--reps 4`.")
    [('Add ', False), ('--reps 4', True), ('.', False)]
    """
    parts = re.split(r"(?<!\S)`([^`\n]+)`(?=[.,;:)]*(?:\s|$))", sentence)
    return [(part, number % 2 == 1) for number, part in enumerate(parts) if part]


def text_of_cell(cell: str | Toned) -> str:
    return cell if isinstance(cell, str) else cell.text


def _line(text: str, spans: list[Span], first_change: int, width: int) -> list[Piece]:
    """Return about so many characters around the first change."""
    start = between_words(text, max(0, min(first_change - _CONTEXT, len(text) - width)))
    end = len(text) if start + width >= len(text) else between_words(text, start + width)
    pieces, position = [("..." if start else "", False)], start
    for low, high in spans:
        if start <= low < end:
            pieces += [(text[position:low], False), (text[low : min(high, end)], True)]
            position = min(high, end)
    pieces.append((text[position:end] + ("..." if end < len(text) else ""), False))
    return [(_ODD_SPACE.sub(" ", piece.replace("\r\n", "\n")), changed) for piece, changed in pieces if piece]
