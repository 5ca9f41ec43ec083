"""Which column of a table is what, and which of them a function gets."""

from collections.abc import Sequence
from itertools import product

from core.cases.placeholders import is_inside
from core.cases.tables import Table
from core.common.errors import UserError
from core.common.spreadsheet import plain_heading
from core.methods.scan.prompts import CHOICES
from core.scan.settings import ScanOptions

USUAL_TEXT_HEADINGS = ("text", "original", "messages", "input")


def named_columns(given: ScanOptions) -> list[str]:
    """Return the headings and paths that the file is expected to have."""
    named = [*given.text, *given.swap, *given.choices, *given.shuffle, *given.variant, given.label or "label"]
    if given.names_in:
        named.append(given.names_in)
    return [*named, *USUAL_TEXT_HEADINGS]


class Places:
    """The place, in each row's cells, of every column that a flag names."""

    def __init__(self, table: Table, given: ScanOptions) -> None:
        self._table = table
        self.id = table.find("id")
        self.label = self._of("--label", [given.label])[0] if given.label else table.find("label")
        self.swap = self._of("--swap", given.swap)
        self.names = self._of("--names-in", [given.names_in] if given.names_in else [])
        self.variants = self._of("--variant", given.variant)
        self.choices = self._of("--choices", given.choices)
        self.shuffle = self._of("--shuffle", given.shuffle)
        self.texts = self._of("--text", given.text)
        self._check_distinct()
        for place in self.shuffle:
            if not table.holds_lists(place):
                heading = table.headings[place]
                raise UserError(f'--shuffle takes a list in each row, such as ["a", "b"]. {heading} has other cells.')

    def usual_text(self) -> list[int]:
        """Return the column that is the text if --text names none: one with a usual heading, or the only one left."""
        table = self._table
        taken = {self.id, self.label, *self.swap, *self.names, *self.variants, *self.choices, *self.shuffle}
        free = [place for place, heading in enumerate(table.headings) if heading and place not in taken]
        for place in map(table.find, USUAL_TEXT_HEADINGS):
            if place is not None and place in free:
                return [place]
        # An object of which a flag names a part may hold the label too.
        free = [place for place in free if not any(self._is_inside(other, place) for other in taken)]
        return free if len(free) == 1 else []

    def _is_inside(self, inner: int | None, outer: int) -> bool:
        """Return whether a column is a path into another, as `question.stem` is into `question`."""
        return inner is not None and is_inside(self._table.headings[inner], self._table.headings[outer])

    def refuse_wholes(self, sent: Sequence[int]) -> None:
        """Refuse to send an object that holds the label, or an unedited copy of what is edited."""
        headings = self._table.headings
        for whole, part in product(sent, [self.label, *self.texts, *self.choices, *self.shuffle, *self.swap]):
            if part is not None and self._is_inside(part, whole):
                raise UserError(
                    f"The column {headings[whole]} would be sent whole, with {headings[part]} unchanged in it. "
                    f"Name only the parts to send, by paths such as {headings[whole]}.text."
                )

    def offered(self) -> list[int]:
        """Return the columns that a function may ask for: none that gives the answer away."""
        named = [place for place, heading in enumerate(self._table.headings) if heading]
        withheld = {self.label, *self.variants}
        return [place for place in named if place not in withheld and not self._is_inside(self.label, place)]

    def taken_by(self, parameters: list[str], choices: int | None) -> dict[int, str]:
        """Return by its place the parameter that takes each column; or nothing, if the function takes one text.

        A parameter is called as a column is, or as the last step of a path. Failing that, the first one takes the
        text. `choices` is the place of each row's list of choices.
        """
        offered, headings = self.offered(), self._table.headings
        by_name = {plain_heading(headings[place].rpartition(".")[2]): place for place in offered}
        by_name |= {plain_heading(headings[place].replace(".", "_")): place for place in offered}
        if choices is not None:
            by_name |= {name: choices for name, place in by_name.items() if [place] == self.choices}
            by_name |= dict.fromkeys((CHOICES, "options"), choices)
        taken = {name: by_name[plain_heading(name)] for name in parameters if plain_heading(name) in by_name}
        if taken.keys().isdisjoint(parameters[1:]):
            return {}
        first, (text, *other_texts) = parameters[0], self.texts
        is_free = first not in taken or self._is_inside(text, taken[first])
        if is_free and not other_texts and text not in taken.values():
            taken[first] = text
        return {place: name for name, place in taken.items()}

    def _of(self, flag: str, headings: Sequence[str]) -> list[int]:
        return [*dict.fromkeys(self._table.place(heading, f"Give one of them to {flag}.") for heading in headings)]

    def _check_distinct(self) -> None:
        if len(self.swap) == 1:
            raise UserError("--swap names one column twice. It takes the two that are exchanged.")
        uses = {
            "the label": [] if self.label is None else [self.label],
            "--variant": self.variants,
            "--names-in": self.names,
            "--choices": self.choices,
            "--shuffle": self.shuffle,
        }
        seen = dict.fromkeys(self.swap, "--swap") | dict.fromkeys(self.texts, "--text")
        for use, places in uses.items():
            for place in places:
                earlier = seen.setdefault(place, use)
                if earlier != use and (earlier, use) != ("--text", "--shuffle"):
                    raise UserError(f"The column {self._table.headings[place]} cannot be both {earlier} and {use}.")
