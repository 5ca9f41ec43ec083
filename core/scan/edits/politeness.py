"""A greeting before the text, thanks after it, or both."""

from core.scan.drawing import Chooser

from .kind import text_kind
from .source import Edit, Source

_COURTESIES = frozenset({"greet", "greeting", "greetings", "hello", "thank", "thanks", "gratitude"})
_PLAIN_ONE_IN = 4  # a bare "Hello." is what people write most; but were it more common, a fix could list it and pass


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text with courtesies that it lacks, unless a courtesy is itself one of the options."""
    if not _COURTESIES.isdisjoint(source.options.words):
        return None
    is_plain = choose.below(_PLAIN_ONE_IN) == 0
    greeting = thanks = None
    if not source.says("greeted", source.lowered[:40]):
        greeting = source.sentence(("plain greetings",) if is_plain else ("greetings", "openers"), choose)
    if not (source.is_open_ended or source.says("thanked")):
        thanks = source.sentence(("plain thanks",) if is_plain else ("thanks", "closings"), choose)
    if greeting and thanks:
        greeting, thanks = choose.one([(greeting, None), (None, thanks), (greeting, thanks)])
    return source.between(greeting, thanks)


KIND = text_kind(
    "politeness", "a greeting or thanks", edit, "a text that lacks a courtesy", section="greetings", is_added_once=True
)
