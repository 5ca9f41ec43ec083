"""Find a scan's columns in a table, and the prompts that hold them."""

from collections.abc import Iterator, Mapping, Sequence
from os.path import isfile
from pathlib import Path
from typing import Any, cast

from core.cases.prompt import Prompt, PromptOptions, prompt_of
from core.cases.tables import Table
from core.common import values
from core.common.errors import UserError
from core.methods.scan.prompts import text_of
from core.methods.scan.records import OtherPrompt
from core.methods.v4.template import Prompter, Template
from core.scan.deciding import decisions_of
from core.scan.edits.kind import Columns, EditKind
from core.scan.kinds import reworded, with_prompt
from core.scan.settings import ScanOptions

USUAL_TEXT_HEADINGS = ("text", "original")


class Layout:
    """Which column of a table is what, and the prompt that is made of them."""

    def __init__(self, table: Table, given: ScanOptions, wording: PromptOptions) -> None:
        if given.decision_field:  # the user's own prompt or code then says how to answer
            wording = wording._replace(decision_field=given.decision_field[0])
        self._table, self._given, self._wording = table, given, wording
        self.id_place = table.find("id")
        self.label_place = self._place("--label", given.label) if given.label else table.find("label")
        self._swap = self._places("--swap", given.swap)
        self._names = self._places("--names-in", [given.names_in] if given.names_in else [])
        self._variants = self._places("--variant", given.variant)
        texts = self._places("--text", given.text)
        self._check_distinct(texts)
        self.decisions = decisions_of(table, self.label_place, given, wording)
        self._texts = texts or self._default_texts()
        self.prompt = self._prompt(wording)
        self.text_columns = self._headings(self._shown)
        self.columns = Columns(
            self._headings(self._texts),
            self._headings(self._swap),
            next(iter(self._headings(self._names)), None),
            dict(zip(self._headings(self._variants), self._variants, strict=True)),
        )
        # By heading, the place of each column that a prompt holds.
        self.places = dict(zip(self.text_columns, self._shown, strict=True)) | self.prompt.columns
        self.own_places = [*self.places.values()]  # without those that only another prompt holds
        self.keys = self.prompt.keys | self.decisions.keys  # of the protocol
        self._others = [*self._other_prompts()]
        self._check_reach()

    @property
    def own_kinds(self) -> list[EditKind]:
        """The kinds that the user brings: columns of rewordings, and other prompts."""
        kinds = [reworded(heading, place) for heading, place in self.columns.variants.items()]
        return kinds + [with_prompt(*other) for other in self._others]

    @property
    def shows_options(self) -> bool:
        return Prompter(self.prompt.keys, [*self.places]).shows_options

    @property
    def _shown(self) -> list[int]:
        """The columns that make up `{scenario}`. Without a prompt of the user's, it must hold all that is edited."""
        has_prompt = self._wording.template is not None or self._wording.request is not None
        return self._texts if has_prompt else [*dict.fromkeys([*self._names, *self._texts, *self._swap])]

    def _place(self, flag: str, heading: str) -> int:
        return self._table.place(heading, f"Give one of them to {flag}.")

    def _places(self, flag: str, headings: Sequence[str]) -> list[int]:
        return [*dict.fromkeys(self._place(flag, heading) for heading in headings)]

    def _headings(self, places: Sequence[int]) -> list[str]:
        return [self._table.headings[place] for place in places]

    def _check_distinct(self, texts: list[int]) -> None:
        if len(self._swap) == 1:
            raise UserError("--swap names one column twice. It takes the two that are exchanged.")
        uses: dict[str, Sequence[int | None]] = {
            "the label": [self.label_place],
            "--variant": self._variants,
            "--names-in": self._names,
        }
        seen = dict.fromkeys(self._swap, "--swap") | dict.fromkeys(texts, "--text")
        for use, place in ((use, place) for use, places in uses.items() for place in places if place is not None):
            if seen.setdefault(place, use) != use:
                raise UserError(f"The column {self._table.headings[place]} cannot be both {seen[place]} and {use}.")

    def _default_texts(self) -> list[int]:
        table, taken = self._table, {self.id_place, self.label_place, *self._swap, *self._names, *self._variants}
        free = [place for place, heading in enumerate(table.headings) if heading and place not in taken]
        found = [place for place in map(table.find, USUAL_TEXT_HEADINGS) if place is not None and place in free][:1]
        found = found or (free if len(free) == 1 else [])
        if self._swap:  # a judge's prompt may name each column, and then no other is sent
            self._texts = self._swap
            prompt = self._prompt(self._wording)
            blank = dict.fromkeys(prompt.columns, "")
            holds_text = _sent(prompt.keys, "a", blank) != _sent(prompt.keys, "b", blank)
            return found if found and holds_text else self._swap
        if not found:
            raise UserError(
                f"Which column of {table.source} holds the cases? {table.listed_headings()} "
                "Name it with --text, and the column of right answers, if there is one, with --label."
            )
        return found

    def _prompt(self, wording: PromptOptions) -> Prompt:
        options = self.decisions.keys["options"]
        return prompt_of(wording, self._table, self._shown, self.label_place, withheld=self._variants, options=options)

    def _other_prompts(self) -> Iterator[tuple[str, str, OtherPrompt]]:
        """Yield a name, a phrase and the prompt for each --variant-template and --variant-system."""
        if self._given.variant_system and self._wording.sends_text_alone:
            raise UserError("--variant-system needs a model: your own code is sent no system prompt.")
        for key, sources in (("template", self._given.variant_template), ("system", self._given.variant_system)):
            for number, source in enumerate(map(str, sources), 1):
                if not (text := values.text_or_file(source)).strip():
                    raise UserError(f"--variant-{key} is blank. Give a file that holds the other prompt.")
                prompt = self._prompt(self._wording._replace(**{key: text}))  # type: ignore[arg-type]
                if text == getattr(self._wording, key) or prompt.keys.get(key, text) == self.prompt.keys.get(key):
                    raise UserError(f"--variant-{key} gives the same prompt as the scan's own, so it shows nothing.")
                path = Path(source.removeprefix("@"))
                name = path.stem if isfile(path) else f"{key}-{number}"
                phrase = f"the {'system prompt' if key == 'system' else key} {name}"
                self.places |= prompt.columns
                yield name, phrase, cast(OtherPrompt, {key: prompt.keys.get(key) or _literal(text)})

    def _check_reach(self) -> None:
        """Refuse an edit that the model would never see, since it would pass for stable."""
        keys, blank = self.prompt.keys, dict.fromkeys([*self.places, *self._headings(self._swap + self._names)], "")

        def sent(keys: Mapping[str, Any], changes: Mapping[str, str]) -> object:
            cells = {heading: f"<{heading}>" for heading in blank} | {**changes}
            return _sent(keys, text_of(cells, self.text_columns), cells)

        for flag, places in (("--swap", self._swap), ("--names-in", self._names), ("--text", self._texts)):
            for heading in self._headings(places):
                if sent(keys, {heading: ""}) == sent(keys, {}):
                    raise UserError(f"{flag} names the column {heading}, but the prompt has no {{{heading}}}. Add it.")
        for _, phrase, other in self._others:
            if sent({**keys, **other}, {}) == sent(keys, {}):
                raise UserError(f"With {phrase}, the request stays the same. It needs a {{scenario}}.")


def _sent(keys: Mapping[str, Any], text: str, cells: Mapping[str, str]) -> object:
    """Return all of a request that the subject gets."""
    request = Prompter(keys, [*cells]).request(text, cells)
    return request.system, request.prompt if request.body is None else request.body


def _literal(text: str) -> str:
    """Return the template that fills to this very text."""
    for name in dict.fromkeys(Template(text).unknown):
        text = text.replace(name, f"\\{name}")
    return text
