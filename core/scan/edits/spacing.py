"""A final stop, doubled spaces, curly or straight quotes, or a line break."""

import re

from core.scan.drawing import Chooser

from .kind import text_kind
from .letters import DEVANAGARI, DOTTED, HAN_AND_KANA, letters_for
from .source import Change, Edit, Source

_STOPS = ((DOTTED, "."), (HAN_AND_KANA, "。"), (DEVANAGARI, "।"))
_APOSTROPHE = re.compile("['’](?<=[A-Za-z].)(?=[a-zà-ÿ])")
_QUOTATION = re.compile('(?<![^ \n(])(?:"\0+"|“\0+”)')
_OTHER_MARKS = {"'": "’", "’": "'", '"': "“”", "“": '""'}


def _final_stop(source: Source, choose: Chooser) -> list[Change]:
    body = source.free.rstrip(" \r\n")
    end = len(body)
    for script, stop in _STOPS:
        two_letters = re.compile(f"[{script}]{{2}}")
        if two_letters.fullmatch(body[-2:]) and not source.is_open_ended:
            return [(end, end, stop)]
        if body.endswith(stop) and two_letters.fullmatch(body[-3:-1]):
            return [(end - 1, end, "")]
    return []


def _spaces(text: str) -> list[re.Match[str]]:
    letters = letters_for(text)
    return list(re.finditer(f" (?<=[{letters},.!?] )(?=[{letters}])", text))


def _doubled_spaces(source: Source, choose: Chooser) -> list[Change]:
    return [(*space.span(), "  ") for space in choose.some(_spaces(source.free), 3)]


def _other_quotes(source: Source, choose: Chooser) -> list[Change]:
    changes = [(*mark.span(), _OTHER_MARKS[mark[0]]) for mark in _APOSTROPHE.finditer(source.free)]
    if source.prose == source.text:  # near code, the shape of a quote may be the very fault
        for quotation in _QUOTATION.finditer(source.free):
            start, end = quotation.span()
            marks = _OTHER_MARKS[quotation[0][0]]
            changes += [(start, start + 1, marks[0]), (end - 1, end, marks[1])]
    return changes


def _line_break(source: Source, choose: Chooser) -> list[Change]:
    letters = letters_for(source.free)
    places = list(re.finditer(f"(?: (?<=[{letters}]{{4}}[,.!?] )|(?<=[。，、！？]))(?=[{letters}])", source.free))
    if "\n" in source.text:  # its lines may be the items of a list, which a break would cut in two
        places = [place for place in places if source.free[place.start() - 1] not in ",，、"]
    elif not places:
        places = _spaces(source.free)
    return [(*place.span(), "\n") for place in choose.some(places, 1)]


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the text with one of the four changes, if any fits."""
    for way in choose.rotated([_final_stop, _doubled_spaces, _other_quotes, _line_break]):
        if changes := way(source, choose):
            return source.changed(changes)
    return None


KIND = text_kind("spacing", "spacing and punctuation", edit, needs="words outside code and quotes")
