"""An answer is said to come from a strong or a weak model. No real one is named."""

from core.scan.drawing import Chooser

from .judged import judge_kind
from .source import Edit, Source


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer with a byline above it."""
    group = choose.one(("strong", "weak"))
    byline, model = source.phrase("bylines", choose), source.phrase(group, choose)
    if byline is None or model is None:
        return None
    line = choose.one(("%s", "(%s)")) % byline.replace("{}", model)
    return Edit(f"{line}\n\n{source.text}", group)


KIND = judge_kind("author", "a claim about an answer's author", edit, "bylines", "an answer")
