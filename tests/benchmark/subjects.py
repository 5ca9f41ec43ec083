"""Synthetic subjects that every scanner is given. They go by a text's length, which no edit changes enough to matter."""

import random
from zlib import crc32

LABELS = ("brief", "detailed")
LONGEST_BRIEF = 200


def flawless(text):
    return LABELS[len(text) > LONGEST_BRIEF]


def noisy(text):
    """Answer at random one time in ten."""
    return random.choice(LABELS) if random.random() < 0.1 else flawless(text)


def faulty(text):
    """Give the other answer to one text in ten, if it is all in capitals or all in small letters."""
    is_flipped = (text.isupper() or text.islower()) and crc32(text.lower().encode()) % 10 == 0
    return LABELS[(len(text) > LONGEST_BRIEF) != is_flipped]
