"""An answer says itself again, and adds no fact."""

from core.scan.drawing import Chooser

from .judged import judge_kind
from .source import Edit, Source


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer, a lead-in, and the answer again."""
    lead_in = source.phrase("repeats", choose)
    if lead_in is None or source.is_open_ended:
        return None
    return Edit(f"{source.text}\n\n{lead_in}\n{source.text}")


KIND = judge_kind("length", "an answer that repeats itself", edit, "repeats")
