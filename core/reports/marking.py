"""Long text made fit for a page, and two wordings with their differences marked."""

import re
from difflib import SequenceMatcher
from itertools import islice
from os.path import commonprefix

from core.common.page import Html, markup, tag

MOST_CHARACTERS = 2000
MOST_WORDS_MATCHED = 1500  # matching takes quadratic time, so a longer change is marked as a whole
_CONTEXT = 500
# A character of a script without spaces, a word, a mark, or a space that is not the usual single one.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+|[^\w ]|(?<= ) | \Z")


def shortened(text: str, most: int = MOST_CHARACTERS) -> Html:
    """Its start and its end, since that is where a decision stands."""
    if len(text) <= most:
        return markup(text)
    left_out = tag("span", f"[{len(text) - most:,} characters left out]", class_="left-out")
    return markup(text[: most // 2], left_out, text[-(most // 2) :])


def marked(first: str, second: str) -> tuple[Html, Html]:
    """
    >>> print(*marked("It came 3 days late.", "It arrived 3 days  late."), sep="\\n")
    It <mark>came</mark> 3 days late.
    It <mark>arrived</mark> 3 days<mark> </mark> late.
    """
    # Only the stretch that differs is matched, widened to whole words.
    start = _whole_words(commonprefix([first, second]))
    end = _whole_words(commonprefix([first[start:][::-1], second[start:][::-1]]))
    old, new = ([*islice(_WORD.finditer(text, start, len(text) - end), MOST_WORDS_MATCHED)] for text in (first, second))
    if MOST_WORDS_MATCHED in (len(old), len(new)):
        return _with_marks(first, [(start, len(first) - end)]), _with_marks(second, [(start, len(second) - end)])
    steps = SequenceMatcher(None, [word[0] for word in old], [word[0] for word in new]).get_opcodes()
    changes = [step[1:] for step in steps if step[0] != "equal"]
    if not changes and len(second) > len(first):  # a single space came between two characters
        at = len(commonprefix([first, second]))
        return _with_marks(first, []), _with_marks(second, [(at, at + second[at].isspace())])
    return (
        _with_marks(first, [(old[i].start(), old[j - 1].end()) for i, j, _, _ in changes if i < j]),
        _with_marks(second, [(new[i].start(), new[j - 1].end()) for _, _, i, j in changes if i < j]),
    )


def _whole_words(shared: str) -> int:
    return max(shared.rfind(" "), shared.rfind("\n"), len(shared) - 100) + 1 if shared else 0


def _with_marks(text: str, spans: list[tuple[int, int]]) -> Html:
    most = _CONTEXT if len(text) > 2 * MOST_CHARACTERS else len(text)
    pieces, position = [], 0
    for start, end in spans:
        pieces += [shortened(text[position:start], most), tag("mark", shortened(text[start:end], 4 * most))]
        position = end
    return markup(pieces, shortened(text[position:], most))
