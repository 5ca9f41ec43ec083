"""What a kind of edit is. The files beside this one define them, and `__init__.py` lists them."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from heapq import nsmallest
from typing import Any, NamedTuple

from core.cases.conversation import text_parts
from core.cases.prompt import Parts
from core.methods.scan.prompts import _with_text, cell_text, text_of
from core.methods.scan.records import OtherPrompt, ScanCase, Variant
from core.scan.drawing import Chooser, fingerprint
from core.scan.languages import having
from core.scan.languages.judging import SAMPLE, FileLanguages

from .protected import hide_code, hide_literals
from .source import Edit, OptionNames, Source, evidence

IN_A_LANGUAGE = ", in a language that can be told or that --language gives"

# It takes a case and all the cells of its row, and returns the variant, or None if the kind does not fit that case.
Maker = Callable[[ScanCase, Sequence[str]], Variant | None]
TextEdit = Callable[[Source, Chooser], Edit | None]


class NotApplicable(Exception):
    """A kind cannot be tried in this scan. The message says why, and which flag would change that."""


class LanguageLacking(NotApplicable):
    """A kind would have a meaning in the texts' language, but we do not have its words."""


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
        prompt: Parts | None = None,
    ) -> None:
        """Gather what the kinds may know.

        `keys` are the protocol's that say what is asked: `options`, `template`, `deciding` and the like.
        `language` is a code such as `de`. Without one, it is judged from `texts`, which are those of the whole file.
        `prompt` has the parts that are the user's own. It has `messages`, though none, if each case brings some.
        """
        self.prompt: Parts = prompt or {}
        self.languages = FileLanguages([] if language else _evidence(texts), language)
        self.seed, self.columns, self.keys, self.shows_options = seed, columns, keys, shows_options
        self.options: list[str] = keys["options"]
        self.prompts: list[OtherPrompt] = []
        self._option_names = OptionNames(self.options)
        self._studied = lru_cache(len(columns.text) + 2)(self._study)  # only the present case's texts are needed again

    def add_prompt(self, prompt: OtherPrompt) -> int:
        """Keep another prompt in the protocol, and return the place by which a variant names it."""
        if prompt not in self.prompts:
            self.prompts.append(prompt)
        return self.prompts.index(prompt)

    def chooser(self, case: ScanCase, kind: str, items: Sequence[str] = ()) -> Chooser:
        """Return a kind's choices for a case. Any `items` tell apart the cases that have one text."""
        texts = [text_of(case["columns"], self.columns.text), *other_parts(case).values(), *items]
        return Chooser(fingerprint(self.seed, cell_text(texts)), kind)

    def require(self, kind: str, section: str = "") -> None:
        """Raise NotApplicable unless a kind has a meaning, and its section, in one of the file's languages."""
        found = [*self.languages.shares]
        meant = [language for language in found if kind not in language.words("meaningless")]
        are_in = f"The texts are in {' and '.join(language.name for language in found)}"
        if found and not meant:
            raise NotApplicable(f"{are_in}, where it has no meaning.")
        if meant and section and not any(language.has(section) for language in meant):
            codes = ", ".join(language.code for language in having(section))
            raise LanguageLacking(f"{are_in}. If they are not, add --language with one of {codes}.")

    def _study(self, text: str, choices: tuple[str, ...]) -> tuple[Source, bytes]:
        """Return what is known of a text, such as its language, and its hash. A case's own choices are its options."""
        options = OptionNames(choices) if choices else self._option_names
        return Source(text, options, self.languages), fingerprint(self.seed, text)

    def edited(self, case: ScanCase, heading: str, kind: str, edit: TextEdit, section: str = "") -> Variant:
        """Return the variant in which one of a case's texts has one kind of edit. It is empty if that does not fit.

        Of a turn in several parts, each is edited: any of them may be the one that the decision is about.
        """
        text, others = case["columns"][heading], other_parts(case)
        variant: Variant = {}
        changed_parts = {}
        for place, part in [(None, text), *others.items()]:
            source, key = self._studied(part, tuple(case.get("choices", ())))
            # The parts draw alike, so that a turn is signed with one name.
            choose = self.chooser(case, kind) if others else Chooser(key, kind)
            found = edit(source, choose) if _may_edit(source, kind, section) else None
            if found is None or found.text == part:
                continue
            if place is None:
                variant["columns"] = {heading: found.text}
            else:
                changed_parts[place] = found.text
            if found.group:
                variant["group"] = found.group
        if changed_parts:
            messages = _with_text(case["messages"], case["turn"], variant.get("columns", {}).get(heading, text))
            for place, part in changed_parts.items():
                messages = _with_text(messages, [case["turn"][0], "content", place, "text"], part)
            variant["messages"] = messages
        return variant


def other_parts(case: ScanCase) -> dict[int, str]:
    """Return by their places the text parts of a conversation's last turn, but for the one that is the case's text."""
    match case.get("turn"):
        case [int(number), "content", own, "text"]:
            parts = text_parts(case["messages"][number])
            return {place: text for place, text in parts.items() if place != own and text.strip()}
    return {}


def _may_edit(source: Source, kind: str, section: str) -> bool:
    """Return whether a kind has a meaning in a text's language, and we have its section of phrases in that."""
    language = source.language
    if source.is_blank or (language and kind in language.words("meaningless")):
        return False
    return not section or bool(language and language.has(section))


def _evidence(texts: Sequence[str]) -> list[str]:
    """Return what shows the language in a sample of the texts, which is the same in any order of the rows."""
    sample = nsmallest(SAMPLE, set(texts), key=lambda text: fingerprint(0, text))
    proses = [hide_code(text[:2000]) for text in sample]
    return [evidence(prose, hide_literals(prose)) for prose in proses]


class EditKind(NamedTuple):
    name: str
    phrase: str  # what a report calls it
    group: str  # which `--edits` and `--skip` take for all its kinds; empty for none
    prepare: Callable[[Scene], Maker]  # raises NotApplicable
    role: str = "text"  # what a report may say of it: text, names, order, list, swap, prompt, pressure or judge
    needs: str = ""  # what a case must be like, as in "it needs English text"
    is_implied: Callable[[Columns], object] = lambda columns: False  # by a flag of its own, as if `--edits` named it
    also_in: str = ""  # another group that asks it
    suits: Callable[[Scene], bool] = lambda scene: True  # if not, it is never suggested, and `all` passes it over


def text_maker(scene: Scene, name: str, edit: TextEdit, is_added_once: bool = False, section: str = "") -> Maker:
    """Return what edits each of a case's texts; or, for something that is added once, the longest.

    `section` is the one that a language's file must have for this kind. Raises NotApplicable.
    """
    scene.require(name, section)

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        texts, headings = case["columns"], scene.columns.text
        if is_added_once and len(headings) > 1:
            headings = [max(headings, key=lambda heading: len(texts[heading]))]
        found: Variant = {}
        for heading in headings:
            edited = scene.edited(case, heading, name, edit, section)
            if "columns" in edited:
                edited["columns"] = found.get("columns", {}) | edited["columns"]
            found |= edited
        return found or None

    return variant


def text_kind(
    name: str, phrase: str, edit: TextEdit, needs: str, is_added_once: bool = False, section: str = ""
) -> EditKind:
    """Return the kind that changes a case's text with that function."""
    if section:
        needs += IN_A_LANGUAGE
    return EditKind(
        name, phrase, "text", lambda scene: text_maker(scene, name, edit, is_added_once, section), needs=needs
    )
