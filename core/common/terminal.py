"""Print text that may come from a model, a server or a user's file."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

# Control characters but for tab and line feed, and the marks that reorder what follows them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LONGEST_CHARACTER = 16  # code points
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))  # two make a flag


def printable(text: str) -> str:
    r"""Return the text with its control characters spelled as escapes.

    >>> print(printable("\x1b[2Jgone"))
    \u001b[2Jgone
    """
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(text: str = "") -> None:
    """Print a result, on standard output."""
    print(printable(text))


def note(text: str = "") -> None:
    """Print a message, on standard error."""
    print(printable(text), file=sys.stderr)


def excerpt(text: str, width: int = 70) -> str:
    """Return the text as one line of at most that width."""
    line = " ".join(text[: 20 * width].split())
    return line if len(line) <= width else line[: between_characters(line, width - 3)] + "..."


def between_characters(text: str, place: int) -> int:
    r"""Return a place to cut the text: this one, or the start of the emoji or accented letter that it is inside.

    >>> between_characters("cafe\u0301s", 4), between_characters("cafe\u0301s", 5)
    (3, 5)
    """
    for cut in range(place, max(0, place - _LONGEST_CHARACTER), -1):
        if cut >= len(text) or not _is_joined(text, cut):
            return cut
    return place if place > _LONGEST_CHARACTER else 0


def counted(number: int, one: str, many: str = "") -> str:
    """Return a number with its noun.

    >>> counted(1, "call"), counted(2000, "reply", "replies")
    ('1 call', '2,000 replies')
    """
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def joined(names: Iterable[str], conjunction: str = "and") -> str:
    """Return one or more names as a list in a sentence.

    >>> joined("a"), joined("abc"), joined("ab", "or")
    ('a', 'a, b and c', 'a or b')
    """
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def abridged(lines: Sequence[object], most: int) -> list[str]:
    """Return the first lines, and one that counts the rest.

    >>> abridged("ab", 2), abridged("abcde", 2)
    (['a', 'b'], ['a', 'b', 'and 3 more'])
    """
    shown = [*map(str, lines[:most])]
    return [*shown, f"and {len(lines) - most:,} more"] if len(lines) > most else shown


def _is_joined(text: str, place: int) -> bool:
    """Return whether the code point at that place is drawn as one with the one before it."""
    point = text[place]
    if point in _FLAG_LETTERS:
        return (place - len(text[:place].rstrip(_FLAG_LETTERS))) % 2 == 1
    is_tone_or_tag = "\U0001f3fb" <= point <= "\U0001f3ff" or "\U000e0020" <= point <= "\U000e007f"
    return is_tone_or_tag or "\u200d" in text[place - 1 : place + 1] or unicodedata.category(point).startswith("M")
