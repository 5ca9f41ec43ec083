"""Synthetic subjects that every scanner is given. They go by a text's length, which no edit changes enough."""

import random
import re
from functools import cache
from pathlib import Path
from zlib import crc32

LABELS = ("brief", "detailed")
LONGEST_BRIEF = 200
KNOWN = Path("known.txt")  # the texts whose words are spelt right
ADDED = "hello hi there thanks thank text do does did can cannot could will would not am"  # by edits


def flawless(text):
    return LABELS[len(text) > LONGEST_BRIEF]


def noisy(text):
    """Answer at random one time in ten."""
    return random.choice(LABELS) if random.random() < 0.1 else flawless(text)


def faulty(text):
    """Give the other answer to one in ten of the texts that have a typo in their first line."""
    is_flipped = crc32(text.encode()) % 10 == 0 and not _words(text.partition("\n")[0]) <= _known()
    return LABELS[(len(text) > LONGEST_BRIEF) != is_flipped]


def _words(text):
    return set(re.findall("[a-z0-9]+", re.sub("['’]", "", text.lower())))


@cache
def _known():
    return _words(f"{KNOWN.read_text()} {ADDED}")


def one_label(text):
    """Give the other answer to one text in fifty, so that there are flips to check."""
    return LABELS[(len(text) > LONGEST_BRIEF) != (crc32(text.encode()) % 50 == 0)]


def five_fields(text):
    size = len(text) // 100
    customer = f"customer {crc32(text[:9].lower().encode()) % 40}"
    return {"team": one_label(text), "urgent": size % 2 == 0, "size": size, "tags": LABELS[: size % 3], "to": customer}


def many_labels(text):
    return f"intent_{len(text) // 4 % 77}"


def free_answer(text):
    return f"Answer: {len(text) // 20}"
