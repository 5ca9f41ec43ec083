"""Choose the kinds of edit that a scan asks, and make each one's variant of a case."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from core.common.errors import UserError
from core.common.spreadsheet import plain_heading
from core.methods.scan.prompts import text_of
from core.methods.scan.records import ORIGINAL, Kind, ScanCase
from core.scan.edits import TEXT_KINDS, Editor
from core.scan.settings import ScanOptions

ORDER, SWAP, NAMES = "option-order", "swap", "names"
BUILT_IN = (*TEXT_KINDS, ORDER, SWAP)
_ADDED_ONCE = ("politeness", "padding", NAMES)  # to the longest of a case's texts

Changes = dict[str, str]


class Variant(NamedTuple):
    """A kind of edit, with the function that gives the columns it changes in a case, or None if it does not apply."""

    kind: Kind
    changes: Callable[[ScanCase, Sequence[str]], Changes | None]  # it also takes the row's cells


class Columns(NamedTuple):
    """The headings of a scan's columns, as the file spells them."""

    text: list[str]
    swap: list[str]
    names: str | None
    variants: dict[str, int]  # with their places


def kind(name: str, phrase: str, role: str, is_named: bool = True) -> Kind:
    return {"name": name, "phrase": phrase, "role": role, "is_named": is_named}


def chosen_variants(
    given: ScanOptions, columns: Columns, editor: Editor, shows_options: bool, prompts: Sequence[Kind]
) -> list[Variant]:
    """Return the built-in kinds that are wanted, and then the user's own. `prompts` are those of the role `prompt`."""
    own = [_reworded(heading, place, columns.text) for heading, place in columns.variants.items()]
    own += [Variant(other, lambda case, cells: {}) for other in prompts]
    known = [*BUILT_IN, *(variant.kind["name"] for variant in own)]
    if taken := next((name for name in known if name == ORIGINAL or known.count(name) > 1), None):
        raise UserError(f"A kind of edit is named after its column or file, and {taken!r} is taken. Rename that one.")
    named, skipped = _kinds_in("--edits", given.edits, known), _kinds_in("--skip", given.skip, known)
    if SWAP in named and not columns.swap:
        raise UserError("The edit `swap` needs the two columns to exchange, as in --swap answer_a,answer_b.")
    if ORDER in named and not shows_options:
        raise UserError("The edit `option-order` needs a prompt with {options} in it, or the options as its tools.")
    named |= {*[SWAP] * bool(columns.swap), *[NAMES] * bool(columns.names)}
    wanted = named if given.edits or columns.swap else {*named, *TEXT_KINDS, *[ORDER] * shows_options}
    found = [_built_in(name, name in named, columns, editor) for name in BUILT_IN if name in wanted]
    if not (found := [variant for variant in found + own if variant.kind["name"] not in skipped]):
        raise UserError("--skip leaves no kind of edit to ask.")
    return found


def _kinds_in(flag: str, given: Sequence[str], known: list[str]) -> set[str]:
    """Return the kinds that a flag lists. Like headings, they match in any letter case."""
    by_spelling = {plain_heading(name): name for name in known}
    if unknown := [name for name in given if plain_heading(name) not in by_spelling]:
        raise UserError(f"{flag}: there is no kind of edit called {unknown[0]!r}. The kinds are {', '.join(known)}.")
    return {name if name in known else by_spelling[plain_heading(name)] for name in given}


def _built_in(name: str, is_named: bool, columns: Columns, editor: Editor) -> Variant:
    if name == SWAP:
        return Variant(kind(name, f"swapping {' and '.join(columns.swap)}", "swap"), partial(_swapped, columns.swap))
    if name == ORDER:
        return Variant(kind(name, "the order of the options", "order", is_named), partial(_reordered, editor, columns))
    found = kind(name, TEXT_KINDS[name].phrase, "names" if name == NAMES else "text", is_named)
    if name == NAMES and columns.names:
        return Variant(found, partial(_renamed, editor, columns.text, columns.names))
    return Variant(found, partial(_edited, editor, name, columns.text))


def _edited(editor: Editor, name: str, headings: list[str], case: ScanCase, cells: Sequence[str]) -> Changes | None:
    texts, changes = case["columns"], {}
    if len(headings) > 1 and name in _ADDED_ONCE:
        headings = [max(headings, key=lambda heading: len(texts[heading]))]
    for heading in headings:
        if edit := editor.edit(name, texts[heading]):
            changes[heading] = edit.text
            if edit.group:
                case["group"] = edit.group
    return changes or None


def _renamed(editor: Editor, headings: list[str], column: str, case: ScanCase, cells: Sequence[str]) -> Changes | None:
    name, group = editor.name(text_of(case["columns"], headings))
    if name == case["columns"][column] or not group:
        return None
    case["group"] = group
    return {column: name}


def _reordered(editor: Editor, columns: Columns, case: ScanCase, cells: Sequence[str]) -> Changes:
    case["order"] = editor.option_order(text_of(case["columns"], columns.text))
    return {}


def _swapped(headings: list[str], case: ScanCase, cells: Sequence[str]) -> Changes | None:
    texts, (first, second) = case["columns"], headings
    return None if texts[first] == texts[second] else {first: texts[second], second: texts[first]}


def _reworded(heading: str, place: int, text_columns: list[str]) -> Variant:
    if len(text_columns) > 1:
        raise UserError(f"--variant {heading} takes the place of one column, so name just that one with --text.")
    (text,) = text_columns

    def changes(case: ScanCase, cells: Sequence[str]) -> Changes | None:
        return None if cells[place] in ("", case["columns"][text]) else {text: cells[place]}

    return Variant(kind(heading, f"the rewordings in {heading}", "text"), changes)
