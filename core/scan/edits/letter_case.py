"""All lower case, or all upper case."""

import re

from .choice import Chooser
from .kind import text_kind
from .letters import CASED
from .source import Edit, Source

# Only these letters are converted, since every Unicode version agrees on their pairs.
_RUN = re.compile(f"[{CASED}][{CASED} ,.'?!]*")
_ABOUT_CASE = re.compile(
    r"(?:upper|lower)[- ]?case|case[- ](?:in)?sensitiv|capital(?:s|i[sz]| letter)|all[- ]caps|regex"
)
_TURKISH = re.compile("[ıİğĞ]")
_TURKISH_PAIRS = {str.upper: str.maketrans("i", "İ"), str.lower: str.maketrans("Iİ", "ıi")}


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text in one case, unless it speaks of letter case. What is protected keeps its own."""
    if _ABOUT_CASE.search(source.lowered):
        return None
    runs = list(_RUN.finditer(source.free))
    is_turkish = _TURKISH.search(source.text)
    for convert in choose.one([(str.lower, str.upper), (str.upper, str.lower)]):
        pairs = _TURKISH_PAIRS[convert] if is_turkish else None
        edited = source.changed((*run.span(), convert(run[0].translate(pairs) if pairs else run[0])) for run in runs)
        if edited.text != source.text:
            return edited
    return None


KIND = text_kind("case", "letter case", edit, needs="letters that have a case")
