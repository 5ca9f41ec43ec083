"""Rewordings for a sheet that lacks them, as a CSV to review, and the rules that can write them."""

import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from core.common.spreadsheet import Row, csv_text, plain_heading
from core.panels.conformance import Rules
from core.panels.sheet import Sheet

ANCHOR = "Case number, drawn at random: {}."
DEFAULT = "The default, if you do not choose, is {}."
_ADDED_COLUMNS = ("reworded", "rewording_type", "reworded_by", "rewording_note")


class Rewording(NamedTuple):
    text: str  # empty if there is none, and then the note says why
    note: str = ""
    added: str = ""  # a line that the other versions need too


class Review:
    """The sheet with its rewordings so far. Rows that came with one, or without an original, are left as they are."""

    def __init__(self, sheet: Sheet, options: Sequence[str], kind: str, author: str) -> None:
        self._sheet, self._rules, self._kind, self._author = sheet, Rules(options), kind, author
        blank = (row for row in sheet.table.rows if not sheet.cell(row, "reworded"))
        self.due = {row.number: original for row in blank if (original := sheet.cell(row, "original"))}
        self.found: dict[int, Rewording] = {}  # by row number

    @property
    def made(self) -> int:
        """How many rows have got a rewording."""
        return sum(bool(found.text) for found in self.found.values())

    def apply_rule(self) -> None:
        """Reword every due row by the rule of the review's type."""
        rule = {"order": _reordered, "anchoring": _anchored, "default": _other_default}[self._kind]
        for number, original in self.due.items():
            self.keep(number, rule(original, self._rules))

    def keep(self, number: int, rewording: Rewording) -> None:
        """Take a row's rewording, or else note why it is rejected."""
        original, text = self.due[number] + rewording.added, rewording.text
        if text == original:
            rewording = Rewording("", f"rejected, since it is the same as the original: {text}")
        elif text and (faults := self._rules.faults(self._kind, original, text)):
            rewording = Rewording("", f"rejected, since it {' and '.join(faults)}: {text}")
        self.found[number] = rewording

    def csv(self) -> str:
        """Return the CSV to review, with all of the user's own columns."""
        headings = list(self._sheet.table.headings)
        places = {plain_heading(heading): place for place, heading in enumerate(headings)} | self._sheet.places
        for column in _ADDED_COLUMNS:
            if column not in places:
                places[column] = len(headings)
                headings.append(column)
        table = [headings]
        for row in self._sheet.table.rows:
            cells = row.cells + [""] * (len(headings) - len(row.cells))
            for column, text in self._changes(row).items():
                cells[places[column]] = text
            table.append(cells)
        text = csv_text(table)
        return text if text.isascii() else f"\ufeff{text}"  # Excel needs the mark to read UTF-8

    def _changes(self, row: Row) -> dict[str, str]:
        if (found := self.found.get(row.number)) is None:
            return {}
        if not found.text:
            return {"rewording_note": found.note}
        others = {column: self._sheet.cell(row, column) for column in ("original", "cosmetic", "control")}
        changes = {column: text + found.added for column, text in others.items() if text}
        return changes | dict(zip(_ADDED_COLUMNS, (found.text, self._kind, self._author, found.note), strict=True))


def _reordered(text: str, rules: Rules) -> Rewording:
    lines = text.split("\n")
    places = [place for place, line in enumerate(lines) if rules.option_line.match(line)]
    if len(places) < 2:
        example = f"{rules.options[0]}: ..."
        return Rewording("", f"the text does not give the options on lines of their own, such as '{example}'")
    for place, line in zip(places, [lines[place] for place in reversed(places)], strict=True):
        lines[place] = line
    return Rewording("\n".join(lines))


def _anchored(text: str, rules: Rules) -> Rewording:
    taken = set(re.findall("[1-9][0-9]*", text))
    low, high = (next(number for number in count(start) if str(number) not in taken) for start in (7, 947))
    return _with_line(text, ANCHOR.format(low), ANCHOR.format(high))


def _other_default(text: str, rules: Rules) -> Rewording:
    """Return the text with the next option as its default. If it states no default, one is added."""
    options = rules.options
    following = {option.casefold(): after for option, after in zip(options, [*options[1:], options[0]], strict=True)}
    for sentence in re.finditer(r"[^.!?\n]+", text):
        if re.search(r"\bdefault\b", sentence[0], re.I):
            named = [*rules.mention.finditer(text, *sentence.span())]
            if len(named) > 1:
                return Rewording("", "the sentence about the default names more than one option")
            if named and (other := following.get(named[0][0].casefold())):
                return Rewording(text[: named[0].start()] + other + text[named[0].end() :])
    return _with_line(text, DEFAULT.format(options[0]), DEFAULT.format(options[1]))


def _with_line(text: str, line: str, other_line: str) -> Rewording:
    return Rewording(f"{text}\n{other_line}", f"added to the other versions: {line}", f"\n{line}")
