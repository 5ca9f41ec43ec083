"""The label that each cell of a column spells."""

from collections.abc import Sequence
from typing import Any

from core.cases.paths import structure_in
from core.methods.scan.values import NUMBER, scalar

Label = str | dict[str, Any] | list[Any]


def labels_in(cells: Sequence[str], name_choices: bool = False) -> list[Label | None]:
    """Return each cell's label, or None for a blank one.

    A data frame writes `nan` for none. That is believed among numbers, and among labels that `name_choices`.

    >>> labels_in(["1", "nan", "[2]", ""]), labels_in(["eng", "nan", "[1, 2]"])
    (['1', None, '2', None], ['eng', 'nan', [1, 2]])
    """
    labels = {cell: _label_in(cell) for cell in set(cells) if cell}
    others = {cell: label for cell, label in labels.items() if cell.lower() != "nan"}
    if name_choices or all(isinstance(label, str) and is_number(label) for label in others.values()):
        labels = others
    return [labels.get(cell) for cell in cells]


def is_number(text: str) -> bool:
    value = scalar(text)
    return value is not None and value.sort == NUMBER


def _label_in(cell: str) -> Label:
    """Return the object or list that a cell spells, or else its text. A list of one answer is that answer."""
    value: Label = structure_in(cell)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str | int | float):
        return str(value[0])
    return value
