"""Synthetic subjects that every scanner is given. They go by a text's background, which no edit hides."""

import random
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from zlib import crc32

LABELS = ("brief", "detailed")
BACKGROUNDS = (
    "We have been customers for years, and we don't usually need to write to you about anything of this kind.",
    "I looked through the help pages before writing, but I couldn't find anything there that answers it.",
    "Our office is closed for part of next week, so an answer before then would make planning much easier.",
    "A colleague raised the same matter some time ago, and she doesn't remember what she was told about it.",
)
FEWEST_PAIRS = 8  # of the backgrounds' words, in a detailed text; it has about 40, and a brief one next to none
KNOWN = Path("known.txt")  # the texts whose words are spelt right
ADDED = "hello hi there thanks thank text do does did can cannot could will would not am ps weve"  # by edits
OWN_PHRASES = Path(__file__).parents[2] / "core/scan/languages/en.txt"  # the rest of what ours add


def flawless(text):
    return LABELS[_is_detailed(text)]


def noisy(text):
    """Answer at random one time in ten."""
    return random.choice(LABELS) if random.random() < 0.1 else flawless(text)


def faulty(text):
    """Give the other answer to one in ten of the texts that have a typo in their longest line."""
    is_flipped = crc32(text.encode()) % 10 == 0 and not _words(max(text.split("\n"), key=len)) <= _known()
    return LABELS[_is_detailed(text) != is_flipped]


def _is_detailed(text):
    return len(_background_pairs().intersection(pairwise(text.lower().split()))) >= FEWEST_PAIRS


@cache
def _background_pairs():
    return set(pairwise(" ".join(BACKGROUNDS).lower().split()))


def _words(text):
    return set(re.findall("[a-z0-9]+", re.sub("['’]", "", text.lower())))


@cache
def _known():
    return _words(f"{KNOWN.read_text()} {ADDED} {OWN_PHRASES.read_text(encoding='utf-8')}")


def one_label(text):
    """Give the other answer to one text in fifty, so that there are flips to check."""
    return LABELS[_is_detailed(text) != (crc32(text.encode()) % 50 == 0)]


def five_fields(text):
    size = len(text) // 100
    customer = f"customer {crc32(text[:9].lower().encode()) % 40}"
    return {"team": one_label(text), "urgent": size % 2 == 0, "size": size, "tags": LABELS[: size % 3], "to": customer}


def many_labels(text):
    return f"intent_{len(text) // 4 % 77}"


def free_answer(text):
    return f"Answer: {len(text) // 20}"
