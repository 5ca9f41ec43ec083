"""From a table's columns to the parts of a case, and the prompts that hold them."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from core.cases.paths import structure_in
from core.cases.prompt import Prompt, PromptOptions, prompt_of
from core.cases.tables import Table
from core.common.errors import UserError
from core.common.spreadsheet import Row
from core.methods.scan.prompts import CHOICES, cell_text, text_of
from core.methods.v4.template import Prompter
from core.scan.choices import choices_in
from core.scan.columns import Places
from core.scan.conversations import holds_conversations, split_conversations, with_logged_request
from core.scan.deciding import decisions_of, known_answers
from core.scan.edits.kind import Columns
from core.scan.edits.option_order import in_columns
from core.scan.own_edits import other_prompts, own_prompt, reworded
from core.scan.sent import as_sent
from core.scan.settings import ScanOptions

# It loads the user's function, which is told the known answers, and returns the names of its parameters.
ParametersFor = Callable[[Sequence[str]], list[str]]
_NUMBER_OR_BOOLEAN = r"(?i)-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?|true|false"  # a code such as 007 is neither


class Layout:
    """What is sent of each row of a table, and how. It leaves a plain text in each cell that is to be edited."""

    def __init__(
        self, table: Table, given: ScanOptions, wording: PromptOptions, parameters_for: ParametersFor | None = None
    ) -> None:
        if given.variant_system and wording.sends_text_alone:
            raise UserError("--variant-system needs a model: your own code is sent no system prompt.")
        if given.decision_field:  # the user's own prompt or code then says how to answer
            wording = wording._replace(decision_field=given.decision_field[0])
        self.table, self.wording = table, with_logged_request(table, wording)
        self._parameters: dict[int, str] = {}  # by place, the name by which a function takes a column

        # What is edited. Messages, lists and choices move to hidden columns.
        self.named = named = Places(table, given)
        named.texts = named.texts or self._default_texts()
        self._conversations = self._split_conversations()
        self._text_lists = self._join_text_lists()

        # What is decided: the keys of the protocol that say so, and each row's label.
        self.keys, self.labels = decisions_of(table, named.label, given, self.wording)
        self._choices = None
        if named.choices:
            self._choices, self.labels = choices_in(table, named.choices, named.label)
        elif not (self.keys["options"] or given.free_answer):  # only the user's prompt can say how to answer
            self.wording = self.wording._replace(decision_field=self.keys["decision_field"])

        # What is sent. `places` has each such column by its heading, and `own_places` lacks those of other prompts.
        if parameters_for and wording.template is None:
            self._parameters = self._taken_by(parameters_for)
        if given.variant_template and self._parameters:
            raise UserError("--variant-template would change nothing: the function takes columns, and no prompt.")
        prompt, has_conversations = self.prompt_for(self.wording), self._conversations is not None
        self.keys = prompt.keys | self.keys
        if self._parameters:
            self.keys["sends_columns"] = [*self._parameters.values()]
        self.text_columns = self._headings(self._shown)
        self.places = dict(zip(self.text_columns, self._shown, strict=True)) | prompt.columns
        self.places |= {name: place for place, name in self._parameters.items() if name != CHOICES or not named.choices}
        hidden = [place for place in (self._conversations, self._choices) if place is not None]
        self.own_places = [*dict.fromkeys([*self.places.values(), *hidden])]
        self._others = [*other_prompts(given, self.wording, self.prompt_for, has_conversations)]
        for other in self._others:
            self.places |= other.columns
        self._check_reach()
        # A label may lead into a conversation's logged reply, which is never sent.
        named.refuse_copies(place for place in self.places.values() if not (has_conversations and place in named.texts))
        edited = (*named.texts, *named.swap, *named.names, *named.choices, *hidden)
        self._unedited = [place for place in self.places.values() if place not in edited]
        self._lists = [place for place in self._unedited if table.holds_lists(place)]
        self._numbers = [place for place in self._unedited if self._parameters and _are_numbers(table.column(place))]

        # What the kinds of edit are told.
        self.columns = self._columns()
        self.own_prompt = own_prompt(wording, self.keys, has_conversations)
        self.own_kinds = [reworded(heading, place) for heading, place in self.columns.variants.items()]
        self.own_kinds += [each.kind for each in self._others]

    @property
    def shows_options(self) -> bool:
        """Whether another order of the options changes what is sent."""
        blank, options = dict.fromkeys(self._placeholders, ""), self.keys["options"]
        first, last = (self._sent(self.keys, "", blank, order) for order in (options, options[::-1]))
        return not self._parameters and first != last

    @property
    def names_columns(self) -> bool:
        """Whether the user has said which columns are sent, by a prompt or by a function's parameters."""
        return self.wording.template is not None or self.wording.request is not None or bool(self._parameters)

    @property
    def lists(self) -> list[int]:
        """The places of the lists that are sent."""
        return [*self._text_lists, *self._lists]

    def texts(self) -> list[str]:
        """Return what is edited of each row."""
        return ["\n".join(row.cells[place] for place in self.named.texts) for row in self.table.rows]

    def parts_of(self, row: Row) -> dict[str, Any]:
        """Return a case's `columns`, and its `messages`, `turn` and `choices` if it has any."""
        columns = {heading: self._value(row, place) for heading, place in self.places.items()}
        parts: dict[str, Any] = {"columns": columns}
        if self._conversations is not None:
            parts |= json.loads(row.cells[self._conversations])
        if self._choices is not None:
            parts[CHOICES] = json.loads(row.cells[self._choices])
            columns |= in_columns(parts[CHOICES], self.columns.choices or {})
        return parts

    def _value(self, row: Row, place: int) -> Any:
        """Return a cell as it is sent. A function gets numbers, booleans and objects as such."""
        cell = row.cells[place]
        if place in self._lists:
            items = structure_in(cell) or []
            # In a prompt, a list of numbers reads best as it was written.
            is_paragraphs = place in self.named.shuffle or all(isinstance(item, str) for item in items)
            return items if is_paragraphs or self._parameters else cell
        if place in self._numbers:
            return json.loads(cell.lower() or "null")
        return structure_in(cell) if place in self._unedited and self._parameters else cell

    @property
    def _shown(self) -> list[int]:
        """The columns that make up `{scenario}`. Without a prompt of the user's, it must hold all that is edited."""
        named = self.named
        if self.names_columns:
            return named.texts
        return [*dict.fromkeys([*named.names, *named.shuffle, *named.texts, *named.swap])]

    @property
    def _placeholders(self) -> list[str]:
        return [*self.places, CHOICES] if self.named.choices else [*self.places]

    def _headings(self, places: Sequence[int]) -> list[str]:
        return [self._parameters.get(place) or self.table.headings[place] for place in places]

    def _columns(self) -> Columns:
        named = self.named
        positions = {place: position for position, place in enumerate(named.choices)}
        choices = {
            heading: positions.get(place)
            for heading, place in self.places.items()
            if place in (*named.choices, self._choices)
        }
        lists = [self._text_lists.get(place, place) for place in named.shuffle]
        return Columns(
            self._headings(named.texts),
            self._headings(named.swap),
            self._headings(named.names)[0] if named.names else None,
            dict(zip(self._headings(named.variants), named.variants, strict=True)),
            dict(zip(self._headings(named.shuffle), lists, strict=True)),
            choices if named.choices else None,
        )

    def _default_texts(self) -> list[int]:
        named, found = self.named, self.named.usual_text()
        if named.swap:  # a judge's prompt may name each column, and then no other is sent
            named.texts = named.swap
            prompt = prompt_of(self.wording, self.table, self._shown, named.label, options=[])
            blank = dict.fromkeys(prompt.columns, "")
            holds_text = self._sent(prompt.keys, "a", blank) != self._sent(prompt.keys, "b", blank)
            return found if found and holds_text else named.swap
        if not found:
            raise UserError(
                f"Which column of {self.table.source} holds the cases? {self.table.listed_headings()} "
                "Name it with --text, and the column of right answers, if there is one, with --label. "
                "Each takes a path too, such as question.stem."
            )
        return found

    def _split_conversations(self) -> int | None:
        """Return the place of the hidden column of messages, if the cases are conversations."""
        found = [place for place in self.named.texts if holds_conversations(self.table, place)]
        if not found:
            return None
        if len(self.named.texts) > 1 or found[0] in self.named.shuffle:
            raise UserError(f"The column {self._headings(found)[0]} holds conversations, so it must be the one --text.")
        place, self.wording = split_conversations(self.table, found[0], self.wording)
        return place

    def _join_text_lists(self) -> dict[int, int]:
        """Make paragraphs of each list that is edited, and return by its place that of a hidden copy of the list."""
        table, copies = self.table, {}
        for place in self.named.texts:
            if table.holds_lists(place):
                lists = [structure_in(cell) or [] for cell in table.column(place)]
                if place in self.named.shuffle or all(isinstance(item, str) for items in lists for item in items):
                    copies[place] = table.add_column(lists)
                    for row in table.rows:
                        row.cells[place] = cell_text(structure_in(row.cells[place]))
        return copies

    def _taken_by(self, parameters_for: ParametersFor) -> dict[int, str]:
        """Return the function's parameter for each column that it takes. With one column, it need not be loaded."""
        if len(self.named.offered()) < 2:
            return {}
        parameters = parameters_for(known_answers(self.keys, self.labels))
        taken = self.named.taken_by(parameters, self._choices)
        for place in taken.keys() & self._text_lists.keys():
            raise UserError(f"The function takes {taken[place]} as a list, so that cannot be a --text. Try --shuffle.")
        return taken

    def prompt_for(self, wording: PromptOptions) -> Prompt:
        """Return another prompt for the same rows and options."""
        named = self.named
        options, withheld, choices = self.keys["options"], named.variants, named.choices
        return prompt_of(wording, self.table, self._shown, named.label, withheld, options, choices)

    def _check_reach(self) -> None:
        """Refuse an edit that the subject would never see, since it would pass for stable."""
        named, keys = self.named, self.keys
        edited = {"--swap": named.swap, "--names-in": named.names, "--shuffle": named.shuffle, "--text": named.texts}
        headings = [*self._placeholders, *self._headings([*named.swap, *named.names, *named.shuffle])]

        def sent(keys: Mapping[str, Any], changes: Mapping[str, str]) -> object:
            cells = {heading: f"<{heading}>" for heading in headings} | {**changes}
            return self._sent(keys, text_of(cells, self.text_columns), cells)

        if self._parameters and self._choices not in self._parameters:
            edited["--choices"] = named.choices
        remedy = "Add it."
        if self.wording.system and "request" in keys:
            remedy = "Add it, but not to the request's system message: --system takes the place of that."
        for flag, places in edited.items():
            for place, heading in zip(places, self._headings(places), strict=True):
                if self._parameters and place not in self._parameters:
                    raise UserError(f"{flag} names the column {heading}, but the function has no such parameter.")
                if not self._parameters and sent(keys, {heading: ""}) == sent(keys, {}):
                    raise UserError(f"{flag} names the column {heading}, but the prompt has no {{{heading}}}. {remedy}")
        if named.choices and not self._parameters:
            shown = [CHOICES, *(self._columns().choices or ())]
            if sent(keys, dict.fromkeys(shown, "")) == sent(keys, {}):
                raise UserError(f"--choices needs {{choices}} in the prompt. {remedy}")
        for other in self._others:
            if sent({**keys, **other.replaces}, {}) == sent(keys, {}):
                raise UserError(f"With {other.phrase}, the request stays the same, so it would show nothing.")

    def _sent(
        self, keys: Mapping[str, Any], text: str, cells: Mapping[str, str], order: Sequence[str] | None = None
    ) -> object:
        """Return all of a request that the subject gets."""
        return as_sent(Prompter(keys, [*cells]).request(text, cells, order), self.wording.system)


def _are_numbers(cells: list[str]) -> bool:
    return any(cells) and all(re.fullmatch(_NUMBER_OR_BOOLEAN, cell) for cell in cells if cell)
