"""Tell the language of a file, and of each text in it, by the words and letters that mark each language."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain

from core.common.errors import UserError

from . import Language, having, languages

SAMPLE = 300  # of the texts from which a file's language is judged. What is found of them is kept for their edits.
_MOST_CHARACTERS = 1000  # of one text
_LEAST_SHARE = 0.05  # of a language that counts as one of the file's
_SCRIPT_WEIGHT = 3  # Latin words stray into other scripts far more often than the reverse
_FIRST_OTHER_SCRIPT = "\u0370"
# Chinese and Japanese have no spaces, so there each character is a word.
_WORD = re.compile(r"[¿¡]|[^\W\d_\u3000-\u9fff]+(?:'[a-z]+)?|[^\W\d_a-z]")
_ASCII_WORD = re.compile("[a-z]+(?:'[a-z]+)?")  # the same there, and quicker
# A name or a title says nothing of the sentence around it.
_TITLE = re.compile(
    r"(?<![^ ])(?:(?<=[^.!?\n] )[A-Z][a-z']+|[A-Z][a-z]+(?= [A-Z]))(?:(?: (?:of|the|and))+ [A-Z][a-z]+)*"
)


class FileLanguages:
    """The languages of a file. A text that shows none of its own is in the file's, if the file has just one."""

    def __init__(self, texts: Sequence[str], code: str | None = None) -> None:
        self.shares: dict[Language, float] = {}
        self.main: Language | None = None
        if code is not None:
            self.main = _named(code)
            self.shares = {self.main: 1.0}
            return
        counts = Counter(leaders[0] for text in texts if len(leaders := _leaders(_scores(text))) == 1)
        # A few chance words do not make a language of a file that is in one which we cannot recognise.
        if 3 * counts.total() > len(texts):
            shares = {language: count / counts.total() for language, count in counts.most_common()}
            self.shares = {language: share for language, share in shares.items() if share >= _LEAST_SHARE}
            self.main = next((language for language, share in shares.items() if share >= 0.8), None)

    def of(self, text: str) -> Language | None:
        """Return the language of one text, or None if that is in doubt."""
        scores = _scores(text)
        best = max(scores.values(), default=0)
        if self.main and scores[self.main] >= max(1, best - 1):
            return self.main
        if not scores:
            return self.main if self.main and self.main.space and _WORD.search(text) else None
        leaders = _leaders(scores)
        if len(leaders) > 1:
            leaders = [language for language in leaders if language in self.shares]
        if len(leaders) != 1 or (self.main and 4 * scores[self.main] > best):
            return None
        if self.main is None and leaders[0] in self.shares:
            rivals = [scores[language] for language in self.shares if language is not leaders[0]]
            return leaders[0] if best > 1.5 * max(rivals, default=0) or best > 5 else None
        return leaders[0] if best > 1 else None


def _named(code: str) -> Language:
    language = languages().get(re.split("[-_]", code.strip().lower())[0])
    if language is None:
        codes = ", ".join(each.code for each in having("greetings"))
        raise UserError(f"--language: there is no language {code!r}. The edits have {codes}; for any other, give und.")
    return language


def _leaders(scores: Counter[Language]) -> list[Language]:
    best = max(scores.values(), default=0)
    return [language for language, score in scores.items() if score == best]


@lru_cache(maxsize=SAMPLE)
def _scores(text: str) -> Counter[Language]:
    text = text[:_MOST_CHARACTERS].replace("’", "'")
    if not text.istitle():
        text = _TITLE.sub("", text)
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text.lower())
    return Counter(chain.from_iterable(map(_marked_by, words)))


@lru_cache(maxsize=20_000)
def _marked_by(word: str) -> tuple[Language, ...]:
    """Return the languages that a word speaks for, each as often as it counts."""
    by_word, by_letters = _marks()
    found = by_word.get(word, [])
    if word.isascii():
        return tuple(found)
    lettered = [language for first, last, language in by_letters if any(first <= each <= last for each in word)]
    if max(word) < _FIRST_OTHER_SCRIPT:
        return tuple(found or dict.fromkeys(lettered))
    return tuple(found + [*dict.fromkeys(lettered or [languages()["und"]])]) * _SCRIPT_WEIGHT


@cache
def _marks() -> tuple[dict[str, list[Language]], list[tuple[str, str, Language]]]:
    by_word: dict[str, list[Language]] = {}
    by_letters = []
    for language in languages().values():
        for mark in sorted(language.words("marks")):
            if mark.startswith("*"):
                by_letters.append((mark[1], mark[-1], language))
            else:
                by_word.setdefault(mark, []).append(language)
    return by_word, by_letters
