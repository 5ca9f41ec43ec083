"""Each row's own choices, and the letter of the one that its label names."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from core.cases.options import option_key
from core.cases.paths import structure_in, value_at
from core.cases.tables import CellFault, Table, as_cell
from core.common.errors import UserError
from core.common.spreadsheet import Row
from core.common.terminal import excerpt
from core.methods.scan.prompts import LETTERS
from core.methods.scan.reading import letter_of
from core.scan.labels import labels_in


class RowChoices(NamedTuple):
    texts: list[str]
    names: list[str]  # what the file calls each: its `label`, its key or its heading. There may be none.


Reading = Callable[[str, RowChoices], int | None]  # from a label to the position of the choice that it names


def choices_in(table: Table, places: Sequence[int], label_place: int | None) -> tuple[int, list[str | None]]:
    """Return the place of a hidden column with each row's list of choices, and each row's label as a letter.

    The `places` are of one column of lists, or of several columns. Raises UserError if a row is unclear.
    """
    headings = [table.headings[place] for place in places]
    found, faults = [], []
    for row in table.rows:
        try:
            found.append(_of_cells([row.cells[place] for place in places], headings))
        except ValueError as error:
            found.append(RowChoices([], []))
            faults.append(CellFault(row.number, ",".join(headings), str(error)))
    letters: dict[int, str] = {}
    if label_place is not None:
        labelled = [(row, each) for row, each in zip(table.rows, found, strict=True) if each.texts]
        letters = _letters(labelled, label_place, table.headings[label_place], faults)
    table.refuse(sorted(faults))
    return table.add_column(each.texts for each in found), [letters.get(row.number) for row in table.rows]


def _of_cells(cells: list[str], headings: list[str]) -> RowChoices:
    texts, names = _of_value(structure_in(cells[0])) if len(cells) == 1 else (cells, headings)
    while texts and not texts[-1]:  # a row with fewer choices than the others
        texts = texts[:-1]
    if "" in texts:
        raise ValueError(f"choice {texts.index('') + 1} is blank, and a later one is not")
    if not 2 <= len(texts) <= len(LETTERS):
        raise ValueError(f'needs 2 to {len(LETTERS)} choices, as in ["red", "blue"], and has {len(texts)}')
    return RowChoices(_without_letters(texts), names[: len(texts)])


def _of_value(value: Any) -> RowChoices:
    """Return the choices of a list of texts or of objects, of parallel lists, or of an object of texts.

    >>> _of_value([{"label": "1", "text": "x"}]), _of_value({"label": ["1"], "text": ["x"]}) == _of_value({"1": "x"})
    (RowChoices(texts=['x'], names=['1']), True)
    """
    texts, names = value_at(value, "text"), value_at(value, "label")
    if not isinstance(texts, list):
        texts, names = value, None
        if isinstance(value, dict):
            texts, names = [*value.values()], [*value]
    if not isinstance(texts, list) or any(isinstance(text, dict | list) for text in texts):
        raise ValueError("is not a list of texts, nor of objects with a `text`")
    return RowChoices([*map(as_cell, texts)], [*map(as_cell, names)] if isinstance(names, list) else [])


def _without_letters(texts: list[str]) -> list[str]:
    """Return the choices without their own letters, which would move with them.

    >>> _without_letters(["(A) 5", "B)6"]), _without_letters(["A. Smith", "J. Doe"])
    (['5', '6'], ['A. Smith', 'J. Doe'])
    """
    patterns = (rf"(?is)\(?{letter}(?:\)|[.:]\s)\s*(\S.*)" for letter in LETTERS)
    found = [re.fullmatch(pattern, text) for pattern, text in zip(patterns, texts, strict=False)]
    return [each[1] for each in found if each] if all(found) else texts


def _letters(rows: list[tuple[Row, RowChoices]], place: int, heading: str, faults: list[CellFault]) -> dict[int, str]:
    """Return each label's letter by the number of its row, and add a fault for each label that names no choice."""
    labels = labels_in([row.cells[place] for row, _ in rows], name_choices=True)
    labelled_rows, labelled, letters = [], [], {}
    for (row, choices), label in zip(rows, labels, strict=True):
        if label is not None:  # one that spells a list may be a choice's very text
            labelled_rows.append(row)
            labelled.append((label if isinstance(label, str) else row.cells[place], choices))
    for row, position in zip(labelled_rows, _positions(labelled, heading), strict=True):
        if position is None:
            problem = f"{excerpt(row.cells[place], 30)!r} is not the letter, text or position of one of its choices"
            faults.append(CellFault(row.number, heading, problem))
        else:
            letters[row.number] = LETTERS[position]
    return letters


def _positions(labelled: list[tuple[str, RowChoices]], heading: str) -> list[int | None]:
    """Return the position that each label names, by the one reading that fits the whole file."""
    readings = {name: [read(*each) for each in labelled] for name, read in _READINGS.items()}
    fitting = [name for name, positions in readings.items() if None not in positions]
    if not fitting:
        mixed = [_by_letter_or_text(*each) for each in labelled]
        return min([*readings.values(), mixed], key=lambda positions: positions.count(None))
    first, *others = fitting
    rivals = [name for name in others if readings[name] != readings[first]]
    if rivals and first != _OWN_NAMES:
        raise UserError(
            f"The labels in {heading} could be {first} or {rivals[0]}, which name different choices. "
            "Write them as letters, or give more rows."
        )
    return readings[first]


def _only_match(label: str, texts: Sequence[str]) -> int | None:
    if label in texts:
        return texts.index(label)
    keys = [*map(option_key, texts)]
    return keys.index(option_key(label)) if keys.count(option_key(label)) == 1 else None


def _by_number(label: str, choices: RowChoices, first: int) -> int | None:
    number = re.fullmatch(r"([0-9]{1,2})(?:\.0)?", label)
    return int(number[1]) - first if number and 0 <= int(number[1]) - first < len(choices.texts) else None


def _by_letter_or_text(label: str, choices: RowChoices) -> int | None:
    letter = letter_of(label, choices.texts)
    return None if letter is None else LETTERS.index(letter)


_OWN_NAMES = "the choices' own names"
_READINGS: dict[str, Reading] = {
    _OWN_NAMES: lambda label, choices: _only_match(label, choices.names),
    "letters": lambda label, choices: _only_match(label.strip("()."), [*LETTERS[: len(choices.texts)]]),
    "the choices' texts": lambda label, choices: _only_match(label, choices.texts),
    "positions from 0": lambda label, choices: _by_number(label, choices, 0),
    "positions from 1": lambda label, choices: _by_number(label, choices, 1),
}
