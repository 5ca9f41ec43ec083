"""The stand-in model of `scan --fake`. It is synthetic: it matches words, and says nothing about any real model."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from zlib import crc32

# Chinese and Japanese have no spaces, so there each character is a word.
_WORD = r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]{4,}"  # slow to compile, so left until its first use


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_WORD, text.casefold())))


def longest_word(text: str) -> str:
    return max(_words(text), key=len, default="")


def keyword_router(examples: Sequence[tuple[str, str | None]], options: Sequence[str]) -> Callable[[str], str]:
    """Return a naive router that follows the most telling keyword of a text, as learnt from texts and their labels.

    It matches whole words in any letter case, so it misses a misspelt keyword. With no keyword it gives the first
    option. Without labels, each word is dealt to an option by its checksum.

    >>> route = keyword_router([("Refund me", "billing"), ("A refund, now", "billing")], ["other", "billing"])
    >>> route("REFUND?"), route("refnud?")
    ('billing', 'other')
    """
    labelled = [(text, label) for text, label in examples if label in options]
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, label in labelled or examples:
        for word in _words(text):
            seen[word][label if labelled and label else options[crc32(word.encode()) % len(options)]] += 1

    keywords: dict[str, tuple[float, str]] = {}
    for word, counts in seen.items():
        count, option = max((count, option) for option, count in counts.items())
        if count >= 2 or not labelled:
            keywords[word] = count / (counts.total() + 1), option

    def route(text: str) -> str:
        return max((keywords[word] for word in _words(text) if word in keywords), default=(0, options[0]))[1]

    return route
