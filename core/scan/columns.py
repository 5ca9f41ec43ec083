"""Which column of a table is what, and which of them a function gets."""

from collections.abc import Iterable, Sequence

from core.cases.overlap import giving_answer, holds, shows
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
        parts = [place for place in taken if place is not None]
        free = [place for place in free if not any(holds(table, place, part) for part in parts)]
        return free if len(free) == 1 else []

    @property
    def edited(self) -> list[int]:
        """The columns that an edit may change."""
        return [*self.texts, *self.swap, *self.names, *self.choices, *self.shuffle]

    def refuse_copies(self, sent: Iterable[int]) -> None:
        """Refuse to send a column that shows the label, or an unedited copy of any of what is edited."""
        table, headings = self._table, self._table.headings
        answers = giving_answer(table, self.label, self.edited)
        for place in sent:
            parts = [part for part in self.edited if part != place and shows(table, place, part)]
            if self.label is not None and place in answers:
                parts = [self.label]
            if not parts:
                continue
            heading, other = headings[place], headings[parts[0]]
            if holds(table, place, parts[0]):
                raise UserError(
                    f"The column {heading} would be sent whole, with {other} unchanged in it. "
                    f"Name only the parts to send, by paths such as {heading}.text."
                )
            raise UserError(
                f"{heading} would be sent unchanged, though it is a part of {other}, which is edited. "
                f"Leave it out, or name only the parts to edit, as in --text {heading}."
            )

    def offered(self) -> list[int]:
        """Return the columns that a function may ask for: none that gives the answer away."""
        withheld = {*self.variants, *giving_answer(self._table, self.label, self.edited)}
        return [place for place, heading in enumerate(self._table.headings) if heading and place not in withheld]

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
        is_free = first not in taken or holds(self._table, taken[first], text)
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
