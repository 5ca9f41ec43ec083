"""The options that a subject chooses among, and the labels that name them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from os.path import isfile
from pathlib import Path

from core.cases.tables import CellFault, Table
from core.common import values
from core.common.errors import UserError
from core.common.files import read_text
from core.common.terminal import excerpt
from core.measure.invariants import MAX_OPTIONS
from core.methods.v4.reading import normalise

MAX_OPTION_CHARACTERS = 1_000
_DECIMAL = re.compile(r"[0-9]+\.0*[1-9][0-9]*")
_NUMBER = re.compile(r"[+-]?[0-9]{1,15}(?:\.[0-9]{1,15})?")


def listed_options(text: str) -> list[str]:
    """Return the options between commas, or those of the file that the text names, one a line."""
    name, options = text.removeprefix("@"), values.listed(text)
    if isfile(name) or (len(options) == 1 and re.search(r"^@|[/\\]|\.txt$", text)):
        return [line.strip() for line in read_text(Path(name), 1_000_000).split("\n") if line.strip()]
    return options


def checked_options(given: Sequence[object] | None, labels: Iterable[str] = (), tools: Sequence[str] = ()) -> list[str]:
    """Return the given options; or else the tools' names, if they cover the labels; or else the distinct labels.

    Labels are sorted, so that the order of the rows changes no prompt.

    >>> checked_options(None, ["10", "9", "10.0", ""]), checked_options(None, ["Pay"], ["pay", "ask"])
    (['9', '10'], ['pay', 'ask'])
    """
    if given is not None:
        options = listed_options(given) if isinstance(given, str) else [*map(_spelled, given)]
        origin = "--options gives"
    else:
        options, origin = distinct_labels(labels), "The labels give"
        if tools and {*map(option_key, options)} <= {*map(option_key, tools)}:
            options, origin = list(tools), "The tools give"
    if not 2 <= len(options) <= MAX_OPTIONS:
        found = f" {origin} {len(options):,}." if options else ""
        raise UserError(
            f"This needs --options: the 2 to {MAX_OPTIONS} decisions that the model may give, between commas, as in "
            f"--options approve,deny, or in a file with one a line.{found}"
        )
    if long := next((option for option in options if len(option) > MAX_OPTION_CHARACTERS), None):
        raise UserError(f"An option may have {MAX_OPTION_CHARACTERS:,} characters. This has more: {excerpt(long)}")
    return options


def labels_of(table: Table, place: int | None, options: Sequence[str]) -> tuple[list[str | None], list[CellFault]]:
    """Return the option that each row names in that column, or None; and a fault for each cell that names no option."""
    if place is None:
        return [None] * len(table.rows), []
    by_cell = {option_key(option): option for option in options} | {option: option for option in options}
    cells = table.column(place)
    labels = [by_cell.get(cell) or by_cell.get(option_key(cell)) if cell else None for cell in cells]
    allowed = excerpt(", ".join(options), 200)
    faults = [
        CellFault(row.number, table.headings[place], f"{excerpt(cell, 30)!r} is not one of: {allowed}")
        for row, cell, label in zip(table.rows, cells, labels, strict=True)
        if cell and label is None and not row.fault
    ]
    return labels, faults


def agreed_label(copies: Mapping[int, str | None]) -> tuple[str | None, list[int]]:
    """Return the one label of rows that are copies, given by number; or None, and the rows whose labels differ.

    >>> agreed_label({2: None, 3: "a"}), agreed_label({2: "a", 3: "b", 4: None})
    (('a', []), (None, [2, 3, 4]))
    """
    labels = {label for label in copies.values() if label is not None}
    if len(labels) > 1:
        return None, [*copies]
    return next(iter(labels), None), []


@lru_cache(maxsize=4096)
def option_key(label: str) -> str:
    """Return what the spellings of one option share.

    >>> option_key("Card_Arrival."), option_key("3.0")
    ('card arrival', '3')
    """
    return normalise(unicodedata.normalize("NFC", label[: MAX_OPTION_CHARACTERS + 1])) or label


def _spelled(option: object) -> str:
    if isinstance(option, Enum):
        return values.enum_text(option)
    return str(option).lower() if isinstance(option, bool) else str(option)


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Return each label once, in its most frequent spelling."""
    spellings: dict[str, str] = {}
    for label, _ in sorted(Counter(filter(None, labels)).items(), key=lambda each: (-each[1], each[0])):
        # 1.1 and 1.10 may be two codes. Kept apart, they are refused as options, and never merged unseen.
        spellings.setdefault(label if _DECIMAL.fullmatch(label) else option_key(label), label)
    are_numbers = all(map(_NUMBER.fullmatch, spellings.values()))
    return sorted(spellings.values(), key=float) if are_numbers else [spellings[key] for key in sorted(spellings)]
