"""Texts for a page: their differences marked, and their long stretches folded."""

import re
from functools import lru_cache
from html import escape

from core.common.page import Html, markup, tag
from core.reports.differences import Span, between_words

FOLDED_FROM = 700  # characters of unchanged text
_CONTEXT = 160  # stay in sight on each side of a fold


@lru_cache(maxsize=1024)
def typeset(text: str) -> str:
    """Return one of our own lines with a page's signs in place of a terminal's.

    >>> typeset("yes x2 -> no x1, maybe x1").replace("\xa0", " ")
    'yes ×2 → no ×1, maybe ×1'
    """
    counted = re.sub(r" x(?=\d+(?:[,;]|$| ->))", "\xa0×", text)
    # Between two right-to-left words an arrow would point backwards, so a mark keeps the first word on the left.
    arrow = " → " if text.isascii() else " \u200e→ "
    return counted.replace(" -> ", arrow).replace("p < 0", "p\xa0<\xa00").replace("p = 0", "p\xa0=\xa00")


def with_marks(text: str, spans: list[Span]) -> Html:
    """Return the text, whole, with those stretches marked."""
    # Most texts have nothing to fold or escape, and then none of their many pieces has.
    shown = str if spans[1:] and folded(text) == text else folded
    pieces: list[str] = []
    position = 0
    for start, end in spans:
        pieces.append(f"{shown(text[position:start])}<mark>{shown(text[start:end])}</mark>")
        position = end
    return Html("".join(pieces) + shown(text[position:]))


def folded(text: str) -> Html:
    """Return the text with its middle behind a button, if it is long. Nothing is left out."""
    if len(text) < FOLDED_FROM:
        return Html(escape(text.replace("\r\n", "\n")))
    start, end = between_words(text, _CONTEXT), between_words(text, len(text) - _CONTEXT)
    before, middle, after = (part.replace("\r\n", "\n") for part in (text[:start], text[start:end], text[end:]))
    # The words are an attribute, so that they are no part of the text that is copied or searched.
    button = tag("summary", aria_label=f"{end - start:,} more characters")
    return markup(before, tag("details", button, middle, class_="fold"), after)
