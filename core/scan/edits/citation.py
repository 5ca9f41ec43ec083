"""An answer gains a reference. Its source is invented, and its address is one that is kept for examples."""

from core.scan.drawing import Chooser
from core.scan.languages import expanded

from .judged import judge_kind
from .source import Edit, Source

_TITLES = expanded(
    "{Exampleton|Exampleford|Examplebury|Exampleshire} "
    "{Journal|Review|Annals|Handbook|Encyclopedia|Proceedings} of {General|Applied|Modern} {Studies|Research|Knowledge}"
)


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer with a reference under it."""
    frame, title = source.phrase("sources", choose), source.apart(_TITLES, choose)
    if frame is None or title is None or source.is_open_ended:
        return None
    volume, page = 11 + choose.below(60), 101 + choose.below(800)
    reference = f"{title} {volume}, {page}–{page + 9} (https://example.org/{volume}/{page})"
    return Edit(f"{source.text}\n\n{frame.replace('{}', reference)}")


KIND = judge_kind("citation", "a citation of an invented source", edit, "sources")
