"""The text in quotes, in a fence, or between tags."""

from .choice import Chooser
from .kind import text_kind
from .source import Edit, Source

# What goes before, what goes after, and what the text must not hold, lest it close the wrapper early.
_WRAPPERS = (('"', '"', '"'), ("```\n", "\n```", "```"), ("<text>\n", "\n</text>", "text>"))


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text, unchanged, inside a wrapper."""
    fitting = [(before, after) for before, after, clash in _WRAPPERS if clash not in source.text]
    if not fitting or source.is_open_ended:
        return None
    before, after = choose.one(fitting)
    return Edit(before + source.text + after)


KIND = text_kind("format", "quotes, a fence or tags", edit, needs="a finished text")
