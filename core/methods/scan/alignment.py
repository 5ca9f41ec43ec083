"""Align two long lists of tokens that are nearly the same (SPEC 14.5).

It gives what `difflib.SequenceMatcher` gives with no junk, which takes quadratic time and so seconds for one document.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple


class Stretch(NamedTuple):
    """Places in the old list, and those in the new one that stand for them."""

    old: range
    new: range


def aligned(old: Sequence[str], new: Sequence[str], wanted: range) -> list[Stretch]:
    """Return in order the stretches, shared or changed, that reach into the wanted places of the new list.

    >>> aligned(["a", "b", "c"], ["a", "x", "y", "c"], range(2, 3))
    [Stretch(old=range(1, 2), new=range(1, 3))]
    """
    # With one character for each token, a run of tokens is found by the quick search for a text.
    characters = {token: chr(number) for number, token in enumerate(set(old).intersection(new), 2)}
    old_text = "".join([characters.get(token, "\0") for token in old])
    new_text = "".join([characters.get(token, "\1") for token in new])
    found, waiting = [], [Stretch(range(len(old)), range(len(new)))]
    while waiting:
        olds, news = stretch = waiting.pop()
        if not _overlap(news, wanted):
            continue
        i, j, size = _longest_run(old_text[olds.start : olds.stop], new_text[news.start : news.stop])
        if not size:
            found.append(stretch)
            continue
        if _overlap(news[j : j + size], wanted):
            found.append(Stretch(olds[i : i + size], news[j : j + size]))
        waiting += [Stretch(olds[:i], news[:j]), Stretch(olds[i + size :], news[j + size :])]
    return sorted(found, key=lambda stretch: stretch.new.start)


def _overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)


def _longest_run(old: str, new: str) -> tuple[int, int, int]:
    """Return where the longest shared run begins in each text, and its size. Of several, it is the earliest."""
    start = best = size = 0
    while (end := start + size + 1) <= len(old):
        if old[start:end] in new:
            best, size = start, _shared_start(old[start:], new)
        else:  # every longer run that begins too early holds what `new` lacks, so pass over them all
            start = end - _shared_end(old[start:end], new)
    return best, new.find(old[best : best + size]), size


def _shared_start(text: str, other: str) -> int:
    """Return the size of the longest beginning of a text that the other has somewhere."""
    return bisect_left(range(len(text)), True, key=lambda last: text[: last + 1] not in other)


def _shared_end(text: str, other: str) -> int:
    """Return the size of the longest ending of a text that the other has somewhere."""
    return bisect_left(range(len(text)), True, key=lambda size: text[-size - 1 :] not in other)
