"""Print text that may come from a model, a server or a user's file."""

import re
import sys
from collections.abc import Iterable, Sequence

# Control characters but for tab and line feed, and the marks that reorder what follows them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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
    return line if len(line) <= width else line[: width - 3] + "..."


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
