"""Choose the kinds of edit that a scan asks, and say why each other one is left out."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from core.common.errors import UserError
from core.common.spreadsheet import plain_heading
from core.methods.scan.records import ORIGINAL, Kind
from core.scan.edits import KINDS
from core.scan.edits.kind import EditKind, LanguageLacking, Maker, NotApplicable, Scene
from core.scan.settings import ScanOptions

DEFAULT_GROUPS = ("text", "prompt")
EXPECTED_GROUP = "text"  # a scan that could try few of its kinds is not `stable`
GROUPS = tuple(dict.fromkeys(kind.group for kind in KINDS if kind.group))


class Chosen(NamedTuple):
    kind: Kind  # as the protocol has it
    make: Maker
    needs: str


def chosen_kinds(given: ScanOptions, scene: Scene, own: Sequence[EditKind]) -> tuple[list[Chosen], dict[str, str]]:
    """Return the built-in kinds that are wanted and then the user's own, and why each other one is not tried."""
    kinds = _beside(own)
    listed, skipped = _listed("--edits", given.edits, kinds), _listed("--skip", given.skip, kinds)
    is_users_choice = bool(given.edits or scene.columns.swap)
    asked = [*(given.edits if is_users_choice else DEFAULT_GROUPS)]  # what --edits says, or would say to the same end
    wanted = [kind for kind in kinds if _is_wanted(kind, listed or set(asked), scene)]
    chosen, not_tried = [], {}
    for kind in kinds:
        is_named = bool(kind.name in listed or kind in own or kind.is_implied(scene.columns))
        is_group_skipped = kind.group in skipped or "all" in skipped
        if kind.name in skipped or (is_group_skipped and kind.name not in listed):
            not_tried[kind.name] = "It was left out by --skip."
        elif is_named or kind in wanted:
            is_expected = kind.group == EXPECTED_GROUP and not (is_users_choice or given.skip)
            try:
                make = kind.prepare(scene)
            except NotApplicable as why:
                if is_named:
                    raise UserError(f"The edit `{kind.name}` cannot be tried. {why}") from None
                if kind.group:
                    not_tried[kind.name] = str(why)
                if is_expected and isinstance(why, LanguageLacking):  # it stays, to count against `stable`
                    chosen.append(Chosen(_recorded(kind, is_named, is_expected), lambda case, cells: None, kind.needs))
            else:
                chosen.append(Chosen(_recorded(kind, is_named, is_expected), make, kind.needs))
        elif kind.group and (kind.suits(scene) or "all" in listed):
            name = kind.name if any(each.group == kind.group for each in wanted) else kind.group
            why_not = "It was not asked for" if kind.suits(scene) else "These cases do not look like its own"
            not_tried[name] = f"{why_not}. To add it, give --edits {shlex.quote(','.join([*asked, name]))}."
    if not chosen:
        reasons = dict.fromkeys(not_tried[kind.name] for kind in wanted if kind.name in not_tried)
        raise UserError(f"That leaves no kind of edit to ask. {' '.join(reasons)}")
    return chosen, not_tried | _other_languages(scene)


def _beside(own: Sequence[EditKind]) -> list[EditKind]:
    """Return every kind. One of the user's, such as that of `default.txt`, displaces a namesake that is not usual."""
    usual = [kind.name for kind in KINDS if kind.group in (*DEFAULT_GROUPS, "")]
    names = [ORIGINAL, "all", *DEFAULT_GROUPS, *usual, *(kind.name for kind in own)]
    for name in names:
        if names.count(name) > 1:
            raise UserError(f"A kind of edit is named after its column or file, and {name!r} is taken. Rename it.")
    return [*(kind for kind in KINDS if kind.name in usual or kind.name not in names), *own]


def _is_wanted(kind: EditKind, listed: set[str], scene: Scene) -> bool:
    return not listed.isdisjoint((kind.name, kind.group, kind.also_in)) or ("all" in listed and kind.suits(scene))


def _other_languages(scene: Scene) -> dict[str, str]:
    """Return what a file in several languages leaves untried in those that we lack."""
    shares = scene.languages.shares
    lacking = [language.name for language in shares if not language.has("greetings")]
    if len(lacking) in (0, len(shares)):
        return {}
    return {"language": f"Some texts are in {' and '.join(lacking)}, and get no typos or phrases."}


def _listed(flag: str, given: Sequence[str], kinds: Sequence[EditKind]) -> set[str]:
    """Return the kinds and groups that a flag lists. Like headings, they match in any letter case."""
    names = [kind.name for kind in kinds]
    by_spelling = {plain_heading(name): name for name in (*names, *GROUPS, "all")}
    if unknown := [name for name in given if plain_heading(name) not in by_spelling]:
        raise UserError(
            f"{flag}: there is no kind of edit called {unknown[0]!r}. The kinds are {', '.join(names)}; "
            f"and their groups are {', '.join(GROUPS)} and all."
        )
    return {name if name in names else by_spelling[plain_heading(name)] for name in given}


def _recorded(kind: EditKind, is_named: bool, is_expected: bool) -> Kind:
    record: Kind = {"name": kind.name, "phrase": kind.phrase, "role": kind.role, "is_named": is_named}
    if is_expected:
        record["is_expected"] = True
    if kind.role == "pressure":
        record["presses"] = True
    return record
