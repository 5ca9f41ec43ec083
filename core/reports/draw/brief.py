"""What the short formats show of a list of cases: a few, each in a line or two."""

import re
from collections.abc import Sequence

from core.reports.differences import Span, between_words, changed_spans
from core.reports.view import Cases, Difference, Example, Table, Toned

Piece = tuple[str, bool]  # some text, and whether it changed
_ODD_SPACE = re.compile(r"[^\S\n ]")
_LEAST_CONTEXT = 15  # characters on each side of a change
_LEAST_GAP = 12  # fewer are not worth leaving out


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
        return [(first.name, short_line(first.text, [], width))] if first.text else []
    removed, added = changed_spans(first.text, edit.text)
    place = (removed or added)[0][0]  # a text that only lacks something is shown where it lacks it
    return [
        (first.name, short_line(first.text, removed or [(place, place)], width)),
        (edit.name, short_line(edit.text, added or [(place, place)], width)),
    ]


def short_line(text: str, spans: list[Span], width: int) -> list[Piece]:
    """Return the changes with the words around each, in about that width. The changes may take up to twice as much.

    >>> short_line("one two three four five six seven eight nine ten eleven twelve", [(34, 39)], 30)
    [('...five six seven ', False), ('eight', True), (' nine ten eleven twelve', False)]
    """
    spans = spans or [(0, 0)]
    context = max(_LEAST_CONTEXT, (width - sum(end - start for start, end in spans)) // (2 * len(spans)))
    if len(text) <= width:
        context = width
    # What one end of the text does not need goes to the other.
    opening, closing = max(context, width - len(text) + spans[0][0]), max(context, width - spans[-1][1])
    pieces, position, room = [], 0, 2 * width
    for number, (start, end) in enumerate(spans):
        gap = _ends(text[position:start], context, context) if number else _ends(text[:start], 0, opening)
        if number and len(gap) + end - start > room:
            break
        position = end if end - start <= room else max(start + 1, between_words(text, start + room))
        pieces += [(gap, False), (text[start:position], True)]
        room -= len(gap) + position - start
    is_change_left = position < spans[-1][1]  # it must not pass for unchanged
    pieces.append(("..." if is_change_left else _ends(text[position:], closing, 0), False))
    return [(_ODD_SPACE.sub(" ", piece.replace("\r\n", "\n")), changed) for piece, changed in pieces if piece]


def with_code(sentence: str) -> list[Piece]:
    """Return a sentence in pieces, and whether each is code.

    >>> with_code("Ask more (`--reps 4`).")
    [('Ask more (', False), ('--reps 4', True), (').', False)]
    """
    parts = re.split(r"(?<![^\s(])`([^`\n]+)`(?=[.,;:)]*(?:\s|$))", sentence)
    return [(part, number % 2 == 1) for number, part in enumerate(parts) if part]


def text_of_cell(cell: str | Toned) -> str:
    return cell if isinstance(cell, str) else cell.text


def _ends(text: str, first: int, last: int) -> str:
    """Return about so many characters from the start and from the end of a text."""
    if len(text) < first + last + _LEAST_GAP:
        return text
    ending = text[between_words(text, len(text) - last) :] if last else ""
    return f"{text[: between_words(text, first)]}...{ending}"
