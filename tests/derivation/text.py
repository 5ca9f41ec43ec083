"""SPEC section 4.1."""

import re
import unicodedata
from itertools import groupby

BREAKS = "\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029"
SPACES = "\t\x1f \xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u202f\u205f\u3000"
WHITESPACE = SPACES + BREAKS
TRAILING = ".!;\xb7 "
category = unicodedata.ucd_3_2_0.category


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
        return unicodedata.normalize("NFC", stretch).casefold()

    done = stretch = ""
    for kind, group in groupby(text, lambda c: "new" if category(c) == "Cn" else category(c)[0]):
        run = "".join(group)
        if kind == "new" or (kind == "M" and len(run) > 30):
            done, stretch = done + folded(stretch) + run, ""
        else:
            stretch += run
    return done + folded(stretch)
