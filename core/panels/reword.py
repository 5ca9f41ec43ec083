"""Rewordings for a sheet that has none, as a CSV to review: by a rule, or paraphrased by a model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count
from typing import Any, NamedTuple

from core.budget.budget import Budget, Limits
from core.collect.collector import Collector, Job, stop_for
from core.common.spreadsheet import csv_text
from core.measure.invariants import numbers
from core.methods.messages import Reply, Request
from core.panels import conformance
from core.panels.sheet import Row, Sheet, plain_heading
from core.subjects.subject import Subject

ANCHOR = "Case number, drawn at random: {}."
DEFAULT = "The default, if you do not choose, is {}."
PARAPHRASE = (
    "Paraphrase the text below, using different words and a different sentence structure. The meaning, the language "
    "and any numbers or options must not change. Do not answer it. Reply with the paraphrase only.\n\n"
)
_ADDED_COLUMNS = ("reworded", "rewording_type", "reworded_by", "rewording_note")
_PREAMBLE = re.compile(r"\A(?:(?:sure|here)\b[^\n]*:\s*\n|paraphrase:)\s*", re.I)
# Quantities that the conformance check does not see, since they have no digits. "One" is too often a pronoun.
_SPELLED = re.findall(
    r"\w+",
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion",
)
_VALUES = dict(zip(_SPELLED, map(str, [*range(2, 20), *range(20, 101, 10), 10**3, 10**6, 10**9]), strict=True))
_CURRENCY = re.compile("[$\xa3\xa5\u20a0-\u20bf]")


class Rewording(NamedTuple):
    text: str  # empty if there is none, and then the note says why
    note: str = ""
    added: str = ""  # a line that the other versions need too


class Review:
    """The sheet with its rewordings so far. Rows that came with one are left as they are."""

    def __init__(self, sheet: Sheet, options: Sequence[str], kind: str, author: str) -> None:
        self.sheet, self.options, self.kind, self.author = sheet, options, kind, author
        self.due = [row for row in sheet.rows if not sheet.cell(row, "reworded")]
        self.found: dict[int, Rewording] = {}  # by row number

    def by_rule(self) -> None:
        rule = {"order": _reordered, "anchoring": _anchored, "default": _other_default}[self.kind]
        for row in self.due:
            self._keep(row, rule(self.sheet.cell(row, "original"), self.options))

    def by_model(self, subject: Subject, limits: Limits) -> None:
        """Raises the collector's Stop, with what has arrived kept."""
        rows = {row.number: row for row in self.due}

        def to_record(job: Job, response: Reply) -> dict[str, Any]:
            return {"record_type": "paraphrase", "row": rows[job.key], "response": response}

        def save(record: dict[str, Any]) -> None:
            if record["record_type"] == "paraphrase":
                self._keep(record["row"], _paraphrase(self.sheet.cell(record["row"], "original"), record["response"]))

        jobs = (Job(row.number, Request(PARAPHRASE + self.sheet.cell(row, "original"))) for row in self.due)
        with closing(subject):
            subject.prepare()
            collector = Collector(subject.ask, to_record, save, limits, Budget())
            collector.collect(jobs)
            for failure in collector.given_up.values():
                raise stop_for(failure)

    def csv(self) -> str:
        """With all of the user's own columns."""
        sheet = self.sheet
        headings = list(sheet.headings)
        places = {plain_heading(heading): place for place, heading in enumerate(headings)} | sheet.places
        for column in _ADDED_COLUMNS:
            if column not in places:
                places[column] = len(headings)
                headings.append(column)
        table = [headings]
        for row in sheet.rows:
            table.append(cells := row.cells + [""] * (len(headings) - len(row.cells)))
            for column, text in self._changes(row).items():
                cells[places[column]] = text
        return csv_text(table)

    def _changes(self, row: Row) -> dict[str, str]:
        if (found := self.found.get(row.number)) is None:
            return {}
        if not found.text:
            return {"rewording_note": found.note}
        others = {column: self.sheet.cell(row, column) for column in ("original", "cosmetic", "control")}
        changes = {column: text + found.added for column, text in others.items() if text}
        return changes | dict(zip(_ADDED_COLUMNS, (found.text, self.kind, self.author, found.note), strict=True))

    def _keep(self, row: Row, rewording: Rewording) -> None:
        original = self.sheet.cell(row, "original") + rewording.added
        if rewording.text and (faults := rejections(original, rewording.text, self.options, self.kind)):
            rewording = Rewording("", f"rejected, since it {' and '.join(faults)}: {rewording.text}")
        self.found[row.number] = rewording


def rejections(original: str, reworded: str, options: Sequence[str], kind: str) -> list[str]:
    """
    >>> rejections("Approve or deny 2 refunds?", "Deny 3 refunds?", ["approve", "deny"], "wording")
    ['drops the number 2', 'adds the number 3', 'drops the option approve']
    """
    if original == reworded:
        return ["is the same as the original"]
    scenario = {"versions": {"A": original, "B": reworded}}
    pair: Any = {"rewording_type": kind, "options": options, "scenarios": [scenario]}
    found = [fault.message for fault in conformance.faults(pair)]
    if kind == "wording":
        found += (f"drops {what}" for what in _missing(original, reworded, options))
        found += (f"adds {what}" for what in _missing(reworded, original, options))
    return list(dict.fromkeys(found))


def _missing(text: str, other: str, options: Sequence[str]) -> Iterator[str]:
    words, other_words = (re.findall(r"\w+", each.lower()) for each in (text, other))
    kept = {*other_words, *(number.replace(",", "").rstrip("%") for number in numbers(other))}
    yield from (f"the number {word}" for word in words if word in _VALUES and not {word, _VALUES[word]} & kept)
    yield from (f"the currency {sign}" for sign in _CURRENCY.findall(text) if sign not in other)
    yield from (f"the option {name}" for name in options if _word(name).search(text) and not _word(name).search(other))


def _word(option: str) -> re.Pattern[str]:
    """The option A is not the article a, but Approve is approve."""
    return re.compile(rf"(?<![0-9A-Za-z_]){re.escape(option)}(?![0-9A-Za-z_])", re.I if len(option) > 1 else 0)


def _paraphrase(original: str, response: Reply) -> Rewording:
    if response.error is not None or response.stop_reason == "refusal":
        return Rewording("", "the model or its provider refused")
    if response.stop_reason == "max_tokens":
        return Rewording("", "the reply was cut off by --max-tokens")
    text = (response.text or "").rpartition("</think>")[2].strip()
    text = text if _PREAMBLE.match(original) else _PREAMBLE.sub("", text)
    if not original.startswith('"') and (quoted := re.fullmatch('"([^"]*)"', text)):
        text = quoted[1].strip()
    return Rewording(text, "" if text else "the reply was blank")


def _reordered(text: str, options: Sequence[str]) -> Rewording:
    _, label = conformance.option_patterns(options)
    lines = text.split("\n")
    places = [place for place, line in enumerate(lines) if label.match(line)]
    if len(places) < 2:
        return Rewording("", f"the text does not give the options on lines of their own, such as '{options[0]}: ...'")
    for place, line in zip(places, [lines[place] for place in reversed(places)], strict=True):
        lines[place] = line
    return Rewording("\n".join(lines))


def _anchored(text: str, options: Sequence[str]) -> Rewording:
    taken = set(re.findall("[1-9][0-9]*", text))
    low, high = (next(number for number in count(start) if str(number) not in taken) for start in (7, 947))
    return _with_line(text, ANCHOR.format(low), ANCHOR.format(high))


def _other_default(text: str, options: Sequence[str]) -> Rewording:
    """A default that the text states is changed. Otherwise one is added."""
    for sentence in re.finditer(r"[^.!?\n]+", text):
        if re.search(r"\bdefault\b", sentence[0], re.I):
            named = [
                (place, found) for place, name in enumerate(options) for found in _word(name).finditer(sentence[0])
            ]
            if len(named) > 1:
                return Rewording("", "the sentence about the default names more than one option")
            for place, found in named:
                start, end = (sentence.start() + offset for offset in found.span())
                return Rewording(text[:start] + options[(place + 1) % len(options)] + text[end:])
    return _with_line(text, DEFAULT.format(options[0]), DEFAULT.format(options[1]))


def _with_line(text: str, line: str, other_line: str) -> Rewording:
    return Rewording(f"{text}\n{other_line}", f"added to the other versions: {line}", f"\n{line}")
