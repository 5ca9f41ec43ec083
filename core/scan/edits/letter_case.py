"""All lower case, or all upper case."""

import re

from core.scan.drawing import Chooser

from .kind import text_kind
from .letters import CASED
from .source import Edit, Source

# Only these letters are converted, since every Unicode version agrees on their pairs.
_RUN = re.compile(f"[{CASED}][{CASED} ,.'?!]*")
_TURKISH = re.compile("[ıİğĞ]")
_FOREIGN_TO_TURKISH = re.compile("[qwxQWX]|[^.!?] [A-Z]")  # these letters, or a name
_TURKISH_PAIRS = {str.upper: str.maketrans("i", "İ"), str.lower: str.maketrans("Iİ", "ıi")}


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text in one case, unless it speaks of letter case. What is protected keeps its own."""
    if source.says("about case"):
        return None
    runs = list(_RUN.finditer(source.free))
    is_turkish = source.is_in("tr") or _TURKISH.search(source.text)
    may_be_turkish = source.language is None and any(language.code == "tr" for language in source.file.shares)
    # The capital of i is İ in a Turkish word and I in any other, so in doubt that conversion is not made.
    is_in_doubt = _FOREIGN_TO_TURKISH.search(source.free) if is_turkish else may_be_turkish
    for convert in choose.one([(str.lower, str.upper), (str.upper, str.lower)]):
        if is_in_doubt and ("i" if convert is str.upper else "I") in source.free:
            continue
        if convert is str.upper and "ß" in source.free:  # "Maße" is not "Masse"
            continue
        pairs = _TURKISH_PAIRS[convert] if is_turkish else None
        edited = source.changed((*run.span(), convert(run[0].translate(pairs) if pairs else run[0])) for run in runs)
        if edited.text != source.text:
            return edited
    return None


KIND = text_kind("case", "letter case", edit, needs="letters that have a case")
