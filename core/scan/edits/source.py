"""What every kind of edit takes and returns."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from core.scan.drawing import Chooser
from core.scan.languages import languages
from core.scan.languages.judging import FileLanguages

from .protected import ends_in_open_code, ends_in_open_quotation, hide_code, hide_literals, hide_quotations

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_SHORT_WORD = re.compile("(?<= )[a-z]{1,3}(?= )")
_FIRST_WITHOUT_SPACES, _LAST_WITHOUT_SPACES = "\u3041", "\u9fff"
_DRAWS = 20  # of a phrase, before we give up finding one that is apart from the options

Change = tuple[int, int, str]  # a start, an end, and what takes their place


class Edit(NamedTuple):
    """An edited text and, if a person's name was added, that name's group."""

    text: str
    group: str | None = None


@lru_cache(maxsize=4096)
def telling_words(text: str) -> frozenset[str]:
    """Return the words by which a text might bear on another, without their plurals. In Chinese, pairs of characters.

    >>> sorted(telling_words("end_of_Messages 退款单"))
    ['message', '款单', '退款']
    """
    found: set[str] = set()
    for word in _WORD.findall(text.lower()):
        if not word.isascii() and _FIRST_WITHOUT_SPACES <= max(word) <= _LAST_WITHOUT_SPACES:
            pairs = (word[at : at + 2] for at in range(len(word) - 1))
            found.update(pair for pair in pairs if min(pair) > "ゟ")  # hiragana is mostly grammar
        elif len(word) > 3:
            found.add(word.removesuffix("s"))
    return frozenset(found)


class OptionNames:
    """The options as a text would spell them: `card_arrival` and `CardArrival` are "card arrival"."""

    def __init__(self, options: Sequence[str]) -> None:
        spellings = {spelling for option in options for spelling in (option, _HUMP.sub(" ", option))}
        names = [words for spelling in spellings if (words := _WORD.findall(spelling.lower()))]
        self.words = frozenset(word for name in names for word in name)
        self._telling = telling_words(" ".join(sorted(self.words)))
        # "Of" or "A" tells nothing, but a short word that is a whole option does.
        self._short = {name[0] for name in names if len(name) == 1 and len(name[0]) in (2, 3)}
        self._by_first_word: dict[str, list[str]] = {}
        for name in names:
            self._by_first_word.setdefault(name[0], []).append(f" {' '.join(name)} ")

    def named_in(self, lowered: str) -> set[str]:
        """Return the words of each option whose whole name is in the text."""
        if not any(first in lowered for first in self._by_first_word):
            return set()
        words = _WORD.findall(lowered)
        spaced = f" {' '.join(words)} "
        present = self.words.intersection(words)
        names = [name for word in present for name in self._by_first_word.get(word, ()) if name in spaced]
        return set(" ".join(names).split())

    def share_a_word_with(self, phrase: str) -> bool:
        if self._short and not self._short.isdisjoint(_WORD.findall(phrase.lower())):
            return True
        return not self._telling.isdisjoint(telling_words(phrase))


class Source:
    """A text to be edited, with what several kinds need to know of it."""

    def __init__(self, text: str, options: OptionNames, file: FileLanguages) -> None:
        self.text, self.options, self.file = text, options, file
        self.lowered = text.replace("İ", "i").lower()  # with every character in its place
        self.is_blank = not text.strip(" \t\r\n")
        self.prose = hide_code(text)
        self.free = hide_literals(self.prose)  # all that an edit may touch
        self.language = file.of(evidence(self.prose, self.free))
        if self.language and (small := self.language.words("small words")):
            self.free = self._with_words_shown(small)

    @cached_property
    def is_open_ended(self) -> bool:
        """Whether something added after the text would be read as more of it."""
        if ends_in_open_code(self.text) or ends_in_open_quotation(self.prose):
            return True
        return self.says("task", self.lowered[:40]) or self.says("unfinished", self.lowered.rstrip(" \r\n")[-9:])

    def says(self, section: str, part: str | None = None) -> bool:
        """Return whether the text, or a part of it, matches a section of patterns of its language or of English."""
        lowered, english = self.lowered if part is None else part, languages()["en"]
        if english.pattern(section).search(lowered):
            return True
        return bool(self.language and self.language is not english and self.language.pattern(section).search(lowered))

    def phrase(self, section: str, choose: Chooser) -> str | None:
        """Return a phrase of a section, in the text's language, that shares no word with an option; or None."""
        return self.apart(self.language.phrases(section), choose) if self.language else None

    def apart(self, phrases: Sequence[str], choose: Chooser) -> str | None:
        """Return one of the phrases that shares no word with an option, or None."""
        for _ in range(_DRAWS if phrases else 0):
            if not self.options.share_a_word_with(phrase := choose.one(phrases)):
                return phrase
        return None

    def sentence(self, sections: Sequence[str], choose: Chooser) -> str | None:
        """Return a phrase of each section, joined as the language joins them; or None if one has none that fits."""
        parts = [part for section in sections if (part := self.phrase(section, choose))]
        return self.language.space.join(parts) if self.language and len(parts) == len(sections) else None

    def between(self, before: str | None, after: str | None) -> Edit:
        """Return the text with a sentence before it or after it: on its line, if it is one line of whole sentences."""
        space = self.language.space if self.language else " "
        gap = space if "\n" not in self.text and self.prose == self.text else "\n\n"
        text = self.text
        if after:
            text += (gap if self.free[-1] in ".!?。！？" else "\n\n") + after
        return Edit(before + gap + text if before else text)

    def changed(self, changes: Iterable[Change]) -> Edit:
        """Return the text with these changes, which must not overlap."""
        parts, done = [], 0
        for start, end, replacement in sorted(changes):
            parts += [self.text[done:start], replacement]
            done = end
        return Edit("".join(parts) + self.text[done:])

    def is_in(self, code: str) -> bool:
        return self.language is not None and self.language.code == code

    def _with_words_shown(self, small: frozenset[str]) -> str:
        """Return the free text with the words that were hidden only because English takes them for units or labels."""
        characters = list(self.free)
        for word in _SHORT_WORD.finditer(hide_quotations(self.prose)):
            if word[0] in small:
                characters[word.start() : word.end()] = word[0]
        return "".join(characters)


def evidence(prose: str, free: str) -> str:
    """Return the part of a text that shows its language. In capitals, every word is hidden as if it were a code."""
    return prose if prose.isupper() else free
