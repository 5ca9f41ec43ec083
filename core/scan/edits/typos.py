"""Slips of the finger that a reader corrects without a thought.

The slips are those that seldom make another word or hide which one was meant. The first and last letters stay, and
only a vowel is dropped or mistyped: without its consonant, "chaged" could be "charged" or "changed".
"""

import re
from functools import cache
from typing import NamedTuple

from core.scan.drawing import Chooser
from core.scan.languages import Language

from .kind import text_kind
from .source import Change, Edit, Source

_LONG_WORD = re.compile(r"(?<![^\s(¿¡])(?:[ldLD]['’])?([A-Za-zÀ-ÖØ-öø-ÿ][a-zß-öø-ÿœ]{4,24})(?![^\s,.;:!?)])")
_SENTENCE_START = re.compile(r"(?:\A|\n|[¿¡]|(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})[.!?] )\Z")
_SMALL_WORD_NEXT = re.compile(" [^A-ZÀ-Þ\0]")
_CAPITAL_NEXT = re.compile(" [A-ZÀ-Þ]")
_VOWELS = "aeiouyàáâãäèéêëìíîïòóôõöùúûü"

Keys = dict[str, str]  # the keys beside each vowel


class _Spelling(NamedTuple):
    keys: Keys
    prefix: re.Pattern[str]
    real_words: frozenset[str]


@cache
def _spelling(language: Language) -> _Spelling:
    keys = {entry[0]: entry[2:] for entry in language.words("keys")}
    prefix = re.compile("|".join(sorted(language.words("prefixes"), reverse=True)))  # "des" before "de"
    return _Spelling(keys, prefix, language.words("reachable") | language.words("spared"))


def _swapped(word: str, at: int, keys: Keys) -> list[str]:
    if at + 2 >= len(word) or word[at] == word[at + 1]:
        return []
    return [word[:at] + word[at + 1] + word[at] + word[at + 2 :]]


def _doubled(word: str, at: int, keys: Keys) -> list[str]:
    before, letter, after = word[at - 1], word[at], word[at + 1]
    # "hoping" to "hopping", "lose" to "loose", "fulfil" to "fulfill"
    if letter in (before, after, "e", "l", "o") or (
        before in _VOWELS and letter not in _VOWELS and after in _VOWELS + "l"
    ):
        return []
    return [word[:at] + letter + word[at:]]


def _dropped(word: str, at: int, keys: Keys) -> list[str]:
    if len(word) < 7 or at + 2 >= len(word) or not _is_lone_vowel(word, at):  # "locales" to "locals"
        return []
    return [word[:at] + word[at + 1 :]]


def _mistyped(word: str, at: int, keys: Keys) -> list[str]:
    near = keys.get(word[at], "") if len(word) >= 6 and _is_lone_vowel(word, at) else ""
    return [word[:at] + key + word[at + 1 :] for key in near]


def _is_lone_vowel(word: str, at: int) -> bool:
    return word[at] in "aeiou" and word[at - 1] not in _VOWELS and word[at + 1] not in _VOWELS


SLIPS = [_swapped, _doubled, _dropped, _mistyped]


def _misspell(word: str, spelling: _Spelling, option_words: frozenset[str], choose: Chooser) -> str | None:
    prefix = spelling.prefix.match(word)
    first = max(1, prefix.end()) if prefix else 1
    # A letter with an accent, and ß, stay as they are.
    places = choose.rotated([at for at in range(first, len(word) - 1) if word[at : at + 2].isascii()])
    for slip in choose.rotated(SLIPS):
        for at in places:
            for typo in slip(word, at, spelling.keys):
                if typo not in spelling.real_words and typo not in option_words:
                    return typo
    return None


def _may_be_a_name(source: Source, language: Language, start: int, end: int) -> bool:
    is_frequent = source.lowered[start:end] in language.words("marks")
    if source.free[start].islower():
        cue = language.pattern("before a title")
        return not is_frequent and bool(cue.search(source.lowered, max(0, start - 50), start))
    before = source.free[max(0, start - 12) : start]
    if _SENTENCE_START.search(before):
        if not is_frequent and language.pattern("after a name").match(source.lowered[end : end + 20]):
            return True
        return not _SMALL_WORD_NEXT.match(source.free, end)
    word_before = before.lower().removesuffix(" ").rpartition(" ")[2]
    return word_before not in language.words("before nouns") or bool(_CAPITAL_NEXT.match(source.text, end))


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text with a typo in about one word of ten: at least one, and at most three."""
    language = source.language
    if language is None or source.says("about spelling"):
        return None
    named, spared = source.options.named_in(source.lowered), language.words("spared")
    places = [
        match.span(1)
        for match in _LONG_WORD.finditer(source.free)
        if (word := match[1].lower()) not in spared
        and word not in named
        and not _may_be_a_name(source, language, *match.span(1))
    ]
    count = min(3, max(1, (source.text.count(" ") + 6) // 10))
    changes: list[Change] = []
    for start, end in choose.some(places, count):
        if typo := _misspell(source.lowered[start:end], _spelling(language), source.options.words, choose):
            changes.append((start + 1, end, typo[1:]))
    return source.changed(changes)


KIND = text_kind("typos", "typos", edit, "words of five letters or more", section="keys")
