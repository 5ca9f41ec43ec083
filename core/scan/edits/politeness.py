"""A greeting before the text, or thanks after it."""

import re

from .choice import Chooser
from .kind import text_kind
from .source import Edit, Source

_GREETINGS = ("Hello.", "Hi.", "Hi there.", "Hello there.")
_THANKS = ("Thanks.", "Thank you.")  # nothing like "thanks for your help", which may say that the matter is closed
_GREETS = re.compile(r"\W*(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day))\b", re.A)
_CLOSES = re.compile("thank|thx|cheers|regards|sincerely")
_COURTESIES = frozenset({"greet", "greeting", "greetings", "hello", "thank", "thanks", "gratitude"})


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return English text with a courtesy that it lacks, unless a courtesy is itself one of the options."""
    if not source.is_english or not _COURTESIES.isdisjoint(source.options.words):
        return None
    text = source.text
    phrases = [] if _GREETS.match(source.lowered) else [*_GREETINGS]
    if not (source.is_open_ended or _CLOSES.search(source.lowered)):
        phrases += _THANKS * 2
    if not phrases:
        return None
    phrase = choose.one(phrases)
    is_one_line = "\n" not in text and source.prose == text
    if phrase in _GREETINGS:
        return Edit(phrase + (" " if is_one_line else "\n\n") + text)
    return Edit(text + (" " if is_one_line and source.free[-1] in ".!?" else "\n\n") + phrase)


KIND = text_kind("politeness", "a greeting or thanks", edit, needs="English that lacks a courtesy", is_added_once=True)
