"""The test for English."""

import re

from .letters import LETTER
from .word_lists import read_words

_WORD = re.compile(f"[{LETTER}']+")
_NOT_LATIN = "[\u0370-\u1dff\u2e80-\ud7ff]"  # slow to compile, and seldom needed
_ENGLISH = read_words("english")
_FREQUENT = _ENGLISH | read_words("shared")
_FOREIGN = read_words("foreign")
# These are a word in Polish, Czech, Turkish or Catalan too, so one of them alone proves nothing.
_WEAK = {"my", "can", "not", "it", "or", "go", "but"}


def ascii_lower(text: str) -> str:
    """Return the text with A to Z in lower case, and every character in its place."""
    return text.encode("utf-8", "surrogatepass").lower().decode("utf-8", "surrogatepass")


def is_english(prose: str) -> bool:
    """Return whether the text is clearly English. A mixed text, or one too short to tell, is not.

    >>> [is_english(text) for text in ("Where is my card?", "Was ist das?", "Mijn card is not werkend", "OK")]
    [True, False, False, False]
    """
    words = _WORD.findall(ascii_lower(prose).replace("’", "'"))
    frequent = [word for word in words if word in _FREQUENT]
    if 5 * len(frequent) < len(words) or _ENGLISH.isdisjoint(frequent):
        return False
    foreign = sum(map(_FOREIGN.__contains__, words))
    if not prose.isascii():
        foreign += len(re.findall(_NOT_LATIN, prose)) + sum(not word.isascii() for word in words) // 2
    if _WEAK.issuperset(_ENGLISH.intersection(frequent)) and 2 * len(frequent) < len(words):
        return False
    return 5 * foreign < len(frequent)
