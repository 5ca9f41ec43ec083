"""What every kind of edit takes and returns."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .english import ascii_lower, is_english
from .protected import ends_in_open_code, hide_code, hide_literals

_WORD = re.compile("[a-z0-9]+")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_SMALL = re.compile("[a-z]")
# Whatever followed these would be read as the rest of the sentence, or of the passage to be worked on.
_UNFINISHED = re.compile(r"(?:[:：,]| (?:the|an|and|or|but|my|your|because))\Z")
_TASK = re.compile("(?:please )?(?:translate|rewrite|rephrase|summari[sz]e|proofread|count|complete|continue|repeat) ")

Change = tuple[int, int, str]  # a start, an end, and what takes their place


class Edit(NamedTuple):
    """An edited text and, if a person's name was added, that name's group."""

    text: str
    group: str | None = None


class OptionNames:
    """The options as a text would spell them: `card_arrival` and `CardArrival` are "card arrival"."""

    def __init__(self, options: Sequence[str]) -> None:
        spellings = {spelling for option in options for spelling in (option, _HUMP.sub(" ", option))}
        names = [words for spelling in spellings if (words := _WORD.findall(ascii_lower(spelling)))]
        self.words = frozenset(word for name in names for word in name)
        self._by_first_word: dict[str, list[str]] = {}
        for name in names:
            self._by_first_word.setdefault(name[0], []).append(f" {' '.join(name)} ")

    def named_in(self, lowered: str) -> set[str]:
        """Return the words of each option whose whole name is in the text."""
        words = _WORD.findall(lowered)
        spaced = f" {' '.join(words)} "
        present = self.words.intersection(words)
        names = [name for word in present for name in self._by_first_word.get(word, ()) if name in spaced]
        return set(" ".join(names).split())


class Source:
    """A text to be edited, with what several kinds need to know of it."""

    def __init__(self, text: str, options: OptionNames) -> None:
        self.text = text
        self.options = options
        self.lowered = ascii_lower(text)
        self.is_blank = not text.strip(" \t\r\n")
        self.prose = hide_code(text)
        self.free = hide_literals(self.prose)  # all that an edit may touch
        # In a text that is all capitals, every word is hidden as if it were a code.
        self.is_english = is_english(self.free if _SMALL.search(text) else self.prose)
        self.is_open_ended = bool(
            ends_in_open_code(text)
            or _TASK.match(self.lowered)
            or _UNFINISHED.search(self.lowered.rstrip(" \r\n")[-9:])
        )

    def changed(self, changes: Iterable[Change]) -> Edit:
        """Return the text with these changes, which must not overlap."""
        parts, done = [], 0
        for start, end, replacement in sorted(changes):
            parts += [self.text[done:start], replacement]
            done = end
        return Edit("".join(parts) + self.text[done:])
