"""What a kind of edit is. Each file beside this one defines one, as `KIND`, and `__init__.py` lists them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from core.methods.scan.prompts import cell_text, text_of
from core.methods.scan.records import OtherPrompt, ScanCase, Variant

from .choice import Chooser, fingerprint
from .source import Edit, OptionNames, Source

# It takes a case and all the cells of its row, and returns the variant, or None if the kind does not fit that case.
Maker = Callable[[ScanCase, Sequence[str]], Variant | None]
TextEdit = Callable[[Source, Chooser], Edit | None]


class NotApplicable(Exception):
    """A kind cannot be tried in this scan. The message says why, and which flag would change that."""


class Columns(NamedTuple):
    """The headings of a scan's columns, as the file spells them."""

    text: Sequence[str]
    swap: Sequence[str] = ()
    names: str | None = None
    variants: Mapping[str, int] = {}  # with their places
    shuffle: Mapping[str, int] = {}  # with the places of their lists
    choices: Mapping[str, int | None] | None = None  # with --choices, those that hold one by its position, or all


class Scene:
    """All that a kind may know of the scan. A variant depends only on this and on its own case."""

    def __init__(
        self,
        seed: int,
        columns: Columns,
        keys: Mapping[str, Any],
        shows_options: bool = False,
        language: str | None = None,
        texts: Sequence[str] = (),
    ) -> None:
        """`keys` are the protocol's that say what is asked: `options`, `template`, `deciding` and the like.

        `language` is a code such as `de`. Without one, it is judged from `texts`, which are those of the whole file.
        """
        self.language, self.texts = language, texts
        self.seed, self.columns, self.keys, self.shows_options = seed, columns, keys, shows_options
        self.options: list[str] = keys["options"]
        self.prompts: list[OtherPrompt] = []
        self._option_names = OptionNames(self.options)
        self._studied: dict[str, tuple[Source, bytes]] = {}

    def add_prompt(self, prompt: OtherPrompt) -> int:
        """Keep another prompt in the protocol, and return the place by which a variant names it."""
        self.prompts.append(prompt)
        return len(self.prompts) - 1

    def chooser(self, case: ScanCase, kind: str, items: Sequence[str] = ()) -> Chooser:
        """Return a kind's choices for a case. Any `items` tell apart the cases that have one text."""
        return Chooser(fingerprint(self.seed, cell_text([text_of(case["columns"], self.columns.text), *items])), kind)

    def edited(self, text: str, kind: str, edit: TextEdit) -> Edit | None:
        """Return a text with one kind of edit, or None if that does not fit it."""
        if text not in self._studied:
            if len(self._studied) > len(self.columns.text):  # only the present case's texts are needed again
                self._studied.clear()
            self._studied[text] = Source(text, self._option_names), fingerprint(self.seed, text)
        source, key = self._studied[text]
        found = None if source.is_blank else edit(source, Chooser(key, kind))
        return found if found and found.text != text else None


class EditKind(NamedTuple):
    name: str
    phrase: str  # what a report calls it
    group: str  # which `--edits` and `--skip` take for all its kinds; empty for none
    prepare: Callable[[Scene], Maker]  # raises NotApplicable
    role: str = "text"  # what a report may say of it: text, names, order, list, swap or prompt
    needs: str = ""  # what a case must be like, as in "it needs English text"
    presses: bool = False
    is_implied: Callable[[Columns], object] = lambda columns: False  # by a flag of its own, as if `--edits` named it


def text_maker(scene: Scene, name: str, edit: TextEdit, is_added_once: bool = False) -> Maker:
    """Return what edits each of a case's texts; or, for something that is added once, the longest."""

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        texts, headings = case["columns"], scene.columns.text
        if is_added_once and len(headings) > 1:
            headings = [max(headings, key=lambda heading: len(texts[heading]))]
        found: Variant = {"columns": {}}
        for heading in headings:
            if edited := scene.edited(texts[heading], name, edit):
                found["columns"][heading] = edited.text
                if edited.group:
                    found["group"] = edited.group
        return found if found["columns"] else None

    return variant


def text_kind(name: str, phrase: str, edit: TextEdit, needs: str, is_added_once: bool = False) -> EditKind:
    """Return the kind that changes a case's text with that function."""
    return EditKind(name, phrase, "text", lambda scene: text_maker(scene, name, edit, is_added_once), needs=needs)
