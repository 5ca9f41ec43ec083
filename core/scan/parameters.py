"""Which columns a function gets, if its parameters are named after them."""

from collections.abc import Callable, Sequence

from core.cases.tables import Table
from core.common.spreadsheet import plain_heading
from core.methods.scan.prompts import CHOICES
from core.scan.columns import Places

# It loads the function, which is told the options, and returns the names of its parameters.
ParametersFor = Callable[[Sequence[str]], list[str]]
_NAMES_OF_CHOICES = (CHOICES, "options")


def offered_columns(table: Table, places: Places) -> list[int]:
    """Return the columns that a function may ask for: none that gives the answer away."""
    withheld = {places.label, *places.variants}
    return [
        place
        for place, heading in enumerate(table.headings)
        if heading and place not in withheld and not places.is_inside(places.label, place)
    ]


def columns_taken(parameters: list[str], table: Table, places: Places, choices: int | None) -> dict[int, str]:
    """Return by its place the parameter that takes each column; or nothing, if the function takes one text.

    A parameter is called as a column is, or as the last step of a path. Failing that, the first one takes the text.
    `choices` is the place of each row's list of choices.
    """
    offered = offered_columns(table, places)
    by_name = {plain_heading(table.headings[place].rpartition(".")[2]): place for place in offered}
    by_name |= {plain_heading(table.headings[place].replace(".", "_")): place for place in offered}
    if choices is not None:
        by_name |= {name: choices for name, place in by_name.items() if [place] == places.choices}
        by_name |= dict.fromkeys(_NAMES_OF_CHOICES, choices)
    taken = {name: by_name[plain_heading(name)] for name in parameters if plain_heading(name) in by_name}
    if taken.keys().isdisjoint(parameters[1:]):
        return {}
    first, (text, *other_texts) = parameters[0], places.texts
    is_free = first not in taken or places.is_inside(text, taken[first])
    if is_free and not other_texts and text not in taken.values():
        taken[first] = text
    return {place: name for name, place in taken.items()}
