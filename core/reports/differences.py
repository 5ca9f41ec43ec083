"""Find the words in which two texts differ, in time proportional to their length."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise

from core.common.terminal import between_characters

Span = tuple[int, int]
# Long runs of shared words are matched first, so that a common word in a new passage is not taken for an old one.
_RUN_LENGTHS = (12, 4, 2, 1)
_LONG_PASSAGE = 30  # words
_LONGEST_WORD = 40


@lru_cache(maxsize=4)  # a card asks for its line, and again for its whole text
def changed_spans(first: str, second: str) -> tuple[list[Span], list[Span]]:
    """Return the stretches of each text that the other lacks. No word, emoji or accented letter is split.

    >>> changed_spans("It came 3 days late.", "It arrived 3 days late.")
    ([(3, 7)], [(3, 10)])
    """
    start = _shared_start(first, second)
    tail = _shared_start(first[start:][::-1], second[start:][::-1])
    passages = first[start : len(first) - tail], second[start : len(second) - tail]
    if _is_written_anew(*passages):
        return [(start, len(first) - tail)], [(start, len(second) - tail)]
    word = _word(first.isascii() and second.isascii())
    # Spaces and words take turns in these lists, so that a word's place in its text is a sum of lengths.
    old, new = map(word.split, passages)
    old_at, new_at = ([*accumulate(map(len, parts), initial=start)] for parts in (old, new))
    shared = _shared(old[1::2], new[1::2], _RUN_LENGTHS)
    removed, added = [], []
    for (last_i, last_j), (i, j) in pairwise([(-1, -1), *shared, (len(old) // 2, len(new) // 2)]):
        old_from, old_to = old_at[2 * last_i + 2], old_at[2 * i + 1]
        new_from, new_to = new_at[2 * last_j + 2], new_at[2 * j + 1]
        before, after = first[old_from:old_to], second[new_from:new_to]
        if before != after:
            lead = _shared_space(before, after)
            trail = _shared_space(before[lead:][::-1], after[lead:][::-1])
            removed.append((old_from + lead, old_to - trail))
            added.append((new_from + lead, new_to - trail))
    return [span for span in removed if span[0] < span[1]], [span for span in added if span[0] < span[1]]


def between_words(text: str, place: int) -> int:
    """Return a place to cut the text: this one or a little before it, and inside a word only if that is very long."""
    start = max(0, place - _LONGEST_WORD)
    words = _word(text.isascii()).finditer(text, start, place + 1)
    starts = [word.start() for word in words if word.start() > start or not start]
    return between_characters(text, starts[-1] if starts else place)


def _is_written_anew(first: str, second: str) -> bool:
    """Return whether two long passages share under a tenth of their runs of four words.

    Such a passage is marked whole: marks around each word that happens to recur would be harder to read, and slow.
    """
    shorter, longer = sorted((first.split(), second.split()), key=len)
    if len(shorter) < _LONG_PASSAGE:
        return False
    runs = set(_runs(shorter, 4))
    return 10 * len(runs.intersection(_runs(longer, 4))) < len(runs)


def _shared(old: Sequence[str], new: Sequence[str], lengths: Sequence[int], at: Span = (0, 0)) -> list[Span]:
    """Return the places of the words that both lists have, in order. The lists begin `at` those places."""
    if not lengths or set(old).isdisjoint(new):
        return []
    found = []
    old_runs, new_runs = [*_runs(old, lengths[0])], [*_runs(new, lengths[0])]
    has_shared_run = not set(old_runs).isdisjoint(new_runs)
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            found.append((at[0] + i, at[1] + j))
            i, j = i + 1, j + 1
            continue
        nearest = _next_shared_run(old_runs, new_runs, i, j) if has_shared_run else None
        next_i, next_j = nearest or (len(old), len(new))
        found += _shared(old[i:next_i], new[j:next_j], lengths[1:], (at[0] + i, at[1] + j))
        i, j = next_i, next_j
    return found


def _runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    """Yield, for each place, the run of so many words that begins there."""
    return zip(*[words[start:] for start in range(length)], strict=False)


def _next_shared_run(old: Sequence[object], new: Sequence[object], i: int, j: int) -> Span | None:
    """Return the nearest places, from these on, at which both lists have the same run."""
    in_old: dict[object, int] = {}
    in_new: dict[object, int] = {}
    if i >= len(old) or j >= len(new):
        return None
    for step in range(max(len(old) - i, len(new) - j)):
        old_run = old[i + step] if i + step < len(old) else None
        new_run = new[j + step] if j + step < len(new) else None
        if old_run is not None:
            in_old.setdefault(old_run, i + step)
        if new_run in in_old:
            return i + step if old_run == new_run else in_old[new_run], j + step
        if old_run in in_new:
            return i + step, in_new[old_run]
        if new_run is not None:
            in_new.setdefault(new_run, j + step)
    return None


def _shared_start(first: str, second: str) -> int:
    """Return the length of the whole words that both texts begin with."""
    end = bisect_left(range(len(first)), True, key=lambda place: not second.startswith(first[: place + 1]))
    return max(first.rfind(" ", 0, end), first.rfind("\n", 0, end)) + 1


def _shared_space(first: str, second: str) -> int:
    shared = 0
    for character in first:
        if not (character.isspace() and second.startswith(character, shared)):
            break
        shared += 1
    return shared


@cache
def _word(is_ascii: bool) -> re.Pattern[str]:
    """Match a word, a punctuation mark, or a character of a script without spaces, with what combines with it.

    A word is whatever lies between the others, so that no script and no emoji needs a rule of its own.
    """
    alone = r"!-/:-@\[-^`{-~"
    if not is_ascii:  # these take milliseconds to compile
        alone += r"\xa1\xab\xbb\xbf\u060c\u061b\u061f\u0964\u2010-\u2027\u3001-\u9fff\uff01-\uff20\u0e01-\u0e5b"
    combining = r"\u0300-\u036f\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\u3099\u309a"
    selectors = r"\u200d\ufe00-\ufe2f\U000e0100-\U000e01ef"
    letters = rf"[^\s{alone}]+"
    return re.compile(rf"({letters}(?:['\"\u2019]{letters})*|\S[{combining}{selectors}]*)")
