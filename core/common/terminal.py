"""Print text that may come from a model, a server or a user's file."""

import re
import sys

# Control characters but for tab and line feed, and the marks that reorder what follows them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""
    >>> print(printable("\x1b[2Jgone"))
    \u001b[2Jgone
    """
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(text: str = "") -> None:
    """A result, on standard output."""
    print(printable(text))


def note(text: str = "") -> None:
    """A message, on standard error."""
    print(printable(text), file=sys.stderr)


def excerpt(text: str, width: int = 70) -> str:
    """One line of at most that width."""
    line = " ".join(text[: 20 * width].split())
    return line if len(line) <= width else line[: width - 3] + "..."


def counted(number: int, one: str, many: str = "") -> str:
    """
    >>> counted(1, "call"), counted(2000, "reply", "replies")
    ('1 call', '2,000 replies')
    """
    return f"{number:,} {one if number == 1 else many or one + 's'}"
