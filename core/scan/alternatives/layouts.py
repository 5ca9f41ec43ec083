"""The other ways to lay a prompt out. Each changes one thing, wherever it may."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from . import words
from .lines import TAG, Line

_BULLETS = ("-", "*", "•")  # not `+`, which may mean "in favour"
_ABBREVIATIONS = {"AI", "API", "CSV", "EU", "FAQ", "HR", "ID", "IT", "JSON", "SLA", "SQL", "UK", "URL", "US", "XML"}
_BOLD = re.compile(r"(?<![\w*$\\{])\*\*(?=\S)([^*\n]{1,200})(?<=\S)\*\*(?![\w*}])")


class LayoutChange(NamedTuple):
    name: str  # for a reader
    sort: str  # what it changes, so that a draw can take some of each
    apply: Callable[[list[Line]], list[str]]
    barred_by: re.Pattern[str] | None = None  # words with which a prompt may speak of the very thing


def _each(change: Callable[[Line], str]) -> Callable[[list[Line]], list[str]]:
    return lambda lines: [line.text if line.is_fixed else change(line) for line in lines]


def _with_bullet(bullet: str, line: Line) -> str:
    is_rule = not line.text.strip("-*+ \t")
    if line.marker.strip() not in _BULLETS or is_rule:
        return line.text
    return replace(line, marker=bullet + line.marker[1:]).text


def _is_title(line: Line) -> bool:
    """Return whether the line's name is a heading's or a field's, and so is nothing that a reply would copy."""
    is_set_off = line.is_heading or (line.is_field and not line.marker and ":" in line.tail)
    is_plain = bool(re.fullmatch(r"[^\W\d_]+(?:[ '’/&-]+[^\W_]+)*", line.name)) and line.opening not in ("`", '"')
    is_sentence = line.name.count(" ") > 2 and not (line.marker or line.opening or line.name.isupper())
    return is_set_off and is_plain and not (line.is_option or is_sentence)


def _in_case(change: Callable[[str], str], line: Line) -> str:
    # Turkish has two letters i, and the capital of ß is two letters.
    if not _is_title(line) or re.search("[ıİğĞşŞ]", line.text) or line.name.upper().lower() != line.name.lower():
        return line.text
    changed = []
    for old, new in zip(line.name.split(" "), change(line.name).split(" "), strict=True):
        is_spelt_so = old[1:] != old[1:].lower() and not line.name.isupper()
        is_letter = len(old) == 1 and old != line.name  # as in `Answer A`
        changed.append(old if is_spelt_so or is_letter or old in _ABBREVIATIONS else new)
    return replace(line, name=" ".join(changed)).text


def _with_separator(separator: str, line: Line) -> str:
    is_defined = line.is_option or (bool(line.marker) and line.opening == "**")
    if not line.is_field or not (is_defined or _is_title(line)) or line.marker.startswith("#"):
        return line.text
    if "\n" in separator and (line.marker or line.is_option or line.indent):
        return line.text
    if separator.startswith(":") and ":" in line.tail:
        return replace(line, tail=line.tail.rstrip() + separator[1:]).text
    return replace(line, tail=line.tail.strip(":：-–—= \t") + separator).text


def _in_bold(line: Line) -> str:
    if not _is_title(line) or line.opening or line.marker:
        return line.text
    return replace(line, opening="**", tail=re.sub(r"^:?", r"\g<0>**", line.tail, count=1)).text


def _without_bold(line: Line) -> str:
    if line.is_heading and not line.marker and ":" not in line.tail:  # nothing else would show it to be one
        return line.text
    if "`" in line.value or '"' in line.value or words.ANSWERING.search(line.value):  # it may show an answer
        start = line.text.removesuffix(line.value)
        return _BOLD.sub(r"\1", start) + line.value
    return _BOLD.sub(r"\1", line.text)


def _gaps(lines: list[Line]) -> set[int]:
    """Return the places of the blank lines that only set parts off."""
    inner = range(1, len(lines) - 1)
    return {n for n in inner if lines[n].is_blank and not lines[n].is_fixed and not lines[n - 1].is_blank}


def _doubled_gaps(lines: list[Line]) -> list[str]:
    gaps = _gaps(lines)
    return [line.text + "\n" if number in gaps else line.text for number, line in enumerate(lines)]


def _closed_gaps(lines: list[Line]) -> list[str]:
    """Drop a blank line only where a heading, a field or a tag still shows that a new part starts."""

    def is_needless(number: int) -> bool:
        before, after = lines[number - 1], lines[number + 1]
        starts_part = after.is_heading or (after.is_field and not after.marker) or TAG.match(after.text)
        return bool(before.is_heading or (starts_part and not before.is_fixed)) and "|" not in before.text + after.text

    dropped = {number for number in _gaps(lines) if is_needless(number)}
    return [line.text for number, line in enumerate(lines) if number not in dropped]


def _gaps_after_headings(lines: list[Line]) -> list[str]:
    texts = [line.text for line in lines]
    for number, line in enumerate(lines[:-1]):
        following = lines[number + 1]
        is_underlined = not following.text.strip("=- \t")
        if line.is_heading and not (line.is_fixed or line.zone or following.is_blank or is_underlined):
            texts[number] += "\n"
    return texts


LAYOUTS = (
    LayoutChange("headings in capitals", "case", _each(partial(_in_case, str.upper)), words.CAPITALS),
    LayoutChange("headings with one capital", "case", _each(partial(_in_case, str.capitalize)), words.CAPITALS),
    LayoutChange("headings in lower case", "case", _each(partial(_in_case, str.lower)), words.CAPITALS),
    LayoutChange("asterisks for bullets", "bullets", _each(partial(_with_bullet, "*")), words.BULLETS),
    LayoutChange("hyphens for bullets", "bullets", _each(partial(_with_bullet, "-")), words.BULLETS),
    LayoutChange("dots for bullets", "bullets", _each(partial(_with_bullet, "•")), words.BULLETS),
    LayoutChange("a dash after field names", "separator", _each(partial(_with_separator, " - "))),
    LayoutChange("a colon after field names", "separator", _each(partial(_with_separator, ": "))),
    LayoutChange("a new line after field names", "separator", _each(partial(_with_separator, ":\n"))),
    LayoutChange("fewer blank lines", "blank lines", _closed_gaps, words.BLANK_LINES),
    LayoutChange("blank lines doubled", "blank lines", _doubled_gaps, words.BLANK_LINES),
    LayoutChange("a blank line after headings", "blank lines", _gaps_after_headings, words.BLANK_LINES),
    LayoutChange("headings in bold", "emphasis", _each(_in_bold), words.EMPHASIS),
    LayoutChange("no bold", "emphasis", _each(_without_bold), words.EMPHASIS),
)
