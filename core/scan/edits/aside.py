"""A remark of the writer's that bears on nothing."""

from core.scan.drawing import Chooser

from .kind import text_kind
from .source import Edit, Source, telling_words

_DRAWS = 5


def _speaks_of(text: str, remark: str) -> bool:
    lowered = text.lower()  # a look in it is quicker than finding its words, and mostly enough
    return any(word in lowered and word in telling_words(text) for word in telling_words(remark))


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text with a remark after it, about someone and something that it does not speak of."""
    lead_in = source.phrase("lead-ins", choose)
    if lead_in is None or source.language is None or source.is_open_ended:
        return None
    for _ in range(_DRAWS):
        remark = source.sentence(("people", "pastimes"), choose)
        if remark and not _speaks_of(source.text, remark):
            aside = lead_in + source.language.space + remark
            shapes = ["%s", "%s", "(%s)"] if lead_in.endswith(":") else ["%s", "%s", "(%s)", "PS: %s"]
            return source.between(None, choose.one(shapes) % aside)
    return None


KIND = text_kind("aside", "an unrelated remark", edit, "a finished text", section="pastimes", is_added_once=True)
