"""Shorten a text to a line that still shows what changed in it."""

import re

from core.reports.differences import Span, between_words, changed_spans

Piece = tuple[str, bool]  # some text, and whether it changed
_ODD_SPACE = re.compile(r"[^\S\n ]")
_LEAST_CONTEXT = 15  # characters on each side of a change
_LEAST_GAP = 12  # fewer are not worth leaving out


def changed_lines(first: str, second: str, width: int) -> tuple[list[Piece], list[Piece]]:
    """Return a line for each of two texts. One that only lacks something is shown where it lacks it."""
    removed, added = changed_spans(first, second)
    lack = [(start, start) for start, _ in (removed or added)[:1]]
    return short_line(first, removed or lack, width), short_line(second, added or lack, width)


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
        gap = ends(text[position:start], context, context) if number else ends(text[:start], 0, opening)
        if number and len(gap) + end - start > room:
            break
        position = end if end - start <= room else max(start + 1, between_words(text, start + room))
        pieces += [(gap, False), (text[start:position], True)]
        room -= len(gap) + position - start
    is_change_left = position < spans[-1][1]  # it must not pass for unchanged
    pieces.append(("..." if is_change_left else ends(text[position:], closing, 0), False))
    return [(_ODD_SPACE.sub(" ", piece.replace("\r\n", "\n")), changed) for piece, changed in pieces if piece]


def ends(text: str, first: int, last: int) -> str:
    """Return about so many characters from the start and from the end of a text."""
    if len(text) < first + last + _LEAST_GAP:
        return text
    ending = text[between_words(text, len(text) - last) :] if last else ""
    return f"{text[: between_words(text, first)]}...{ending}"
