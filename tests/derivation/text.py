"""SPEC section 4.1."""

import json
import re
import unicodedata
from functools import cache
from itertools import groupby

from tests.derivation.unicode import CATEGORIES, FILE

BREAKS = "\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029"
SPACES = "\t\x1f \xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u202f\u205f\u3000"
WHITESPACE = SPACES + BREAKS
TRAILING = ".!;\xb7 "
TABLES = json.loads(FILE.read_bytes())
CASE_FOLDING = {point: "".join(map(chr, folded)) for point, *folded in TABLES["case_folding"]}


@cache
def category(c):
    """The name of the table whose ranges hold a character, or None."""
    return next((name for name in CATEGORIES if any(first <= ord(c) <= last for first, last in TABLES[name])), None)


def lines(text):
    return re.split(f"\r\n|[{BREAKS}]", text)


def blank(text):
    return all(c in WHITESPACE for c in text)


def collapse(text):
    return re.sub(f"[{WHITESPACE}]+", " ", text).strip(" ")


def without(characters, text):
    return "".join(c for c in text if c not in characters)


def fold(text):
    def folded(stretch):
        return unicodedata.normalize("NFC", stretch).translate(CASE_FOLDING)

    done = stretch = ""
    for kind, group in groupby(text, category):
        run = "".join(group)
        if kind == "unassigned" or (kind == "marks" and len(run) > 30):
            done, stretch = done + folded(stretch) + run, ""
        else:
            stretch += run
    return done + folded(stretch)
