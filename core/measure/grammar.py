"""Grammar 1: every decision line must hold the same option (SPEC 4.2)."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .text import collapse, fold, is_blank

_CANDIDATE = re.compile("decision ?[:\uff1a] ?(.*)")


class Reading(NamedTuple):
    outcome: str
    token: str | None = None
    reason: str | None = None


EMPTY = Reading("empty")
NO_DECISION = Reading("unparseable", reason="no_decision_line")
NOT_AN_OPTION = Reading("unparseable", reason="token_not_in_options")
CONFLICT = Reading("unparseable", reason="conflicting_decisions")


def read(text: str, options: Sequence[str]) -> Reading:
    """
    >>> read("Risky.\\n**Decision:** b.", ["A", "B"]).token
    'B'
    """
    return EMPTY if is_blank(text) else decide(candidates(text, options))


def normalise(text: str) -> str:
    return collapse(fold(text).replace("*", "").replace("_", "").replace("`", "")).rstrip(".!;\xb7 ")


def candidates(text: str, options: Sequence[str]) -> list[str | None]:
    """The option on each decision line, or None where its tail is no option."""
    spelling = {normalise(option): option for option in options}
    lines = (normalise(line) for line in text.splitlines() if ":" in line or "\uff1a" in line)
    return [spelling.get(found[1]) for found in map(_CANDIDATE.fullmatch, lines) if found]


def decide(stated: Sequence[str | None]) -> Reading:
    if not stated:
        return NO_DECISION
    if None in stated:
        return NOT_AN_OPTION
    return CONFLICT if len(set(stated)) > 1 else Reading("valid", stated[0])
