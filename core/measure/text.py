"""Text operations that give the same result under every version of Unicode (SPEC 4.1)."""

import re
import unicodedata
from collections.abc import Callable
from unicodedata import ucd_3_2_0

SPACES = " \t\x1f\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
WHITESPACE = SPACES + "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_WHITESPACE_RUN = re.compile(f"[{WHITESPACE}]+")
_KINDS = {"Cn": "n", "Mn": "m", "Mc": "m", "Me": "m"}
_UNSETTLED = re.compile("n+|m{31,}")


def is_blank(text: str) -> bool:
    return not text.strip(WHITESPACE)


def collapse(text: str) -> str:
    return _WHITESPACE_RUN.sub(" ", text).strip(" ")


def fold(text: str) -> str:
    """NFC, then case folding.

    >>> fold("Stra\u00dfe")
    'strasse'
    """
    if text.isascii():
        return text.lower()
    return _on_settled_text(lambda piece: unicodedata.normalize("NFC", piece).casefold(), text)


def _on_settled_text(change: Callable[[str], str], text: str) -> str:
    """Apply a change, except to characters newer than Unicode 3.2 and to runs of over 30 combining marks.

    Pythons disagree on the first, and normalising the second takes quadratic time.
    """
    kinds = {ord(character): _KINDS.get(ucd_3_2_0.category(character), ".") for character in set(text)}
    pieces: list[str] = []
    start = 0
    for run in _UNSETTLED.finditer(text.translate(kinds)):
        pieces += change(text[start : run.start()]), text[run.start() : run.end()]
        start = run.end()
    return "".join(pieces) + change(text[start:])
