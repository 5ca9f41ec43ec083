"""Grammar 2: as grammar 1, but a line whose tail is no option is passed over (SPEC 4.2)."""

from collections.abc import Sequence

from .grammar import EMPTY, Reading, candidates, decide
from .text import is_blank


def read(text: str, options: Sequence[str]) -> Reading:
    if is_blank(text):
        return EMPTY
    return decide([option for option in candidates(text, options) if option is not None])
