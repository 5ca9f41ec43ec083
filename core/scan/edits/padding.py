"""A neutral footer."""

from core.scan.drawing import Chooser
from core.scan.languages import expanded

from .kind import text_kind
from .source import Edit, Source

_RULES = [mark * length for mark in "-_=*" for length in (3, 5, 10, 20, 30)]
_SHAPES = [f"{rule}\n%s" for rule in _RULES] + expanded("{|--\n|-- \n}{%s|[%s]|(%s)|*%s*|* %s|** %s **}")


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text with a footer under it."""
    footer = source.sentence(("footers", "notices"), choose)
    if footer is None or source.is_open_ended:
        return None
    return Edit(f"{source.text}\n\n{choose.one(_SHAPES) % footer}")


KIND = text_kind("padding", "a neutral footer", edit, "a finished text", section="footers", is_added_once=True)
