"""A neutral footer."""

from .choice import Chooser
from .kind import text_kind
from .source import Edit, Source

# Real footers say too much: "Sent from my phone" tells a bank that the phone is not lost, and "confidential" or
# "scanned for viruses" speaks to a filter.
_FOOTERS = (
    "--\nEnd of message",
    "[End of message]",
    "--\nThis message was written in plain text.",
    "--\nThis footer is added to every message.",
    "----------\nThe message ends here. This line is a standard footer.",
)


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return English text with a footer under it."""
    if not source.is_english or source.is_open_ended:
        return None
    return Edit(f"{source.text}\n\n{choose.one(_FOOTERS)}")


KIND = text_kind("padding", "a neutral footer", edit, needs="a finished English text", is_added_once=True)
