"""Which columns show a part of another, and so which would give the label away."""

from collections.abc import Collection

from core.cases.tables import Table
from core.common.spreadsheet import plain_heading
from core.methods.scan.answers import whole_json


def giving_answer(table: Table, label: int | None, edited: Collection[int]) -> set[int]:
    """Return the columns that must not be sent, since they show any of the label, or of a column called `label`.

    One that the user named to be `edited` is sent, unless the label is in it.
    """
    places = range(len(table.headings))
    answers = [place for place in places if place == label or plain_heading(table.headings[place]) == "label"]
    found = {place for place in places for answer in answers if place not in edited and shows(table, place, answer)}
    return found | {place for place in edited if label is not None and holds(table, place, label)}


def shows(table: Table, place: int, other: int) -> bool:
    """Return whether a column shows any of another: it holds that one, or is a path into it."""
    if holds(table, place, other):
        return True
    # Beside a plain `text`, a heading such as `text.1` is a column of its own.
    return holds(table, other, place) and _has_parts(table, other)


def holds(table: Table, outer: int, inner: int) -> bool:
    """Return whether a column is another, or that one is a path into it, as `question.stem` is into `question`."""
    if not (table.headings[outer] and table.headings[inner]):
        return outer == inner
    path, start = _steps(table, inner), _steps(table, outer)
    if path[: len(start)] == start:
        return True
    if path[0] != start[0] or not _leads_into(path, start):
        return False
    # In a flat file, `answer.1` is no item of a list, and so holds no `answer.best`.
    alike = (place for place, heading in enumerate(table.headings) if heading and _steps(table, place)[0] == path[0])
    return any(_has_parts(table, place) for place in alike)


def _has_parts(table: Table, place: int) -> bool:
    """Return whether some cell of a column is a JSON list or object."""
    return any(isinstance(whole_json(cell), dict | list) for cell in table.column(place))


def _steps(table: Table, place: int) -> list[str]:
    """Return the steps of a column's path. In a data set, `inputs.team` is the column `team`."""
    first, *rest = steps = plain_heading(table.headings[place]).split(".")
    return rest if rest and first in table.unpacked and table.find(first) is None else steps


def _leads_into(inner: list[str], outer: list[str]) -> bool:
    """Return whether a path starts with another. One that names no item of a list goes into each.

    >>> [_leads_into(["docs", "gold"], outer) for outer in (["docs"], ["docs", "0"], ["docs", "0", "text"])]
    [True, True, False]
    """
    if not (inner and outer):
        return not outer
    if inner[0].isdecimal() and not outer[0].isdecimal():
        return _leads_into(inner[1:], outer)
    if outer[0].isdecimal() and not inner[0].isdecimal():
        return _leads_into(inner, outer[1:])
    return inner[0] == outer[0] and _leads_into(inner[1:], outer[1:])
