"""Slips of the finger that a reader corrects without a thought.

The slips are those that seldom make another word or hide which one was meant. The first and last letters stay, and
only a vowel is dropped or mistyped: without its consonant, "chaged" could be "charged" or "changed".
"""

import re

from .choice import Chooser
from .kind import text_kind
from .source import Change, Edit, Source
from .word_lists import read_words

# A capital inside a sentence marks a name.
_LONG_WORD = re.compile(
    r"(?:(?<![^\s(])[a-z]|(?:^|(?<=[.!?] ))(?<!Mr\. )(?<!Ms\. )(?<!Dr\. )(?<!Mrs\. )[A-Z](?=[a-z]+ [^A-Z]))"
    r"[a-z]{4,19}(?![^\s,.;:!?)])",
    re.A | re.M,
)
_NEGATING_PREFIX = re.compile("dis|non|mis|anti|un|in|im|ir|il|de")
_ABOUT_SPELLING = re.compile("spell|spelt|typo|proofread|gramma")
_SPARED = read_words("spared")
_REAL_WORDS = read_words("reachable") | _SPARED
_VOWELS = "aeiouy"
_NEIGHBOURS = {"a": "s", "e": "wr", "i": "k", "o": "p", "u": "j"}  # on a QWERTY keyboard


def _swapped(word: str, at: int) -> list[str]:
    if at + 2 >= len(word) or word[at] == word[at + 1]:
        return []
    return [word[:at] + word[at + 1] + word[at] + word[at + 2 :]]


def _doubled(word: str, at: int) -> list[str]:
    before, letter, after = word[at - 1], word[at], word[at + 1]
    # "hoping" to "hopping", "lose" to "loose", "fulfil" to "fulfill"
    if letter in (before, after, "e", "l", "o") or (
        before in _VOWELS and letter not in _VOWELS and after in _VOWELS + "l"
    ):
        return []
    return [word[:at] + letter + word[at:]]


def _dropped(word: str, at: int) -> list[str]:
    if len(word) < 7 or at + 2 >= len(word) or not _is_lone_vowel(word, at):  # "locales" to "locals"
        return []
    return [word[:at] + word[at + 1 :]]


def _mistyped(word: str, at: int) -> list[str]:
    keys = _NEIGHBOURS[word[at]] if len(word) >= 6 and _is_lone_vowel(word, at) else ""
    return [word[:at] + key + word[at + 1 :] for key in keys]


def _is_lone_vowel(word: str, at: int) -> bool:
    return word[at] in _NEIGHBOURS and word[at - 1] not in _VOWELS and word[at + 1] not in _VOWELS


SLIPS = [_swapped, _doubled, _dropped, _mistyped]


def _misspell(word: str, option_words: frozenset[str], choose: Chooser) -> str | None:
    prefix = _NEGATING_PREFIX.match(word)
    places = choose.rotated([*range(prefix.end() if prefix else 1, len(word) - 1)])
    for slip in choose.rotated(SLIPS):
        for at in places:
            for typo in slip(word, at):
                if typo not in _REAL_WORDS and typo not in option_words:
                    return typo
    return None


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return English text with a typo in about one word of ten: at least one, and at most three."""
    if not source.is_english or _ABOUT_SPELLING.search(source.lowered):
        return None
    named = source.options.named_in(source.lowered)
    words = [
        match
        for match in _LONG_WORD.finditer(source.free)
        if (word := match[0].lower()) not in _SPARED and word not in named
    ]
    count = min(3, max(1, (source.text.count(" ") + 6) // 10))
    changes: list[Change] = []
    for match in choose.some(words, count):
        if typo := _misspell(match[0].lower(), source.options.words, choose):
            changes.append((match.start() + 1, match.end(), typo[1:]))
    return source.changed(changes)


KIND = text_kind("typos", "typos", edit, needs="English words of five letters or more")
