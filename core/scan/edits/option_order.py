"""The options, or a case's own choices, in another order."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from core.cases.prompt import tool_names
from core.methods.scan.prompts import LETTERS
from core.methods.scan.records import ScanCase, Variant
from core.methods.v4.reading import normalise
from core.scan.drawing import drawn_orders

from .kind import EditKind, Maker, NotApplicable, Scene

NAME = "option-order"
Change = Callable[[list[Any], list[str]], list[Any]]  # takes a list, and the name of each item

# "All of the above" and its like, in English, Spanish, Portuguese, French, German, Italian, Chinese and Japanese.
_ABOUT_THE_OTHERS = r"""(?ix)
    \b(?:all|none|both|neither|any|either|each|one|two)\b .{0,30} \b(?:above|below|preceding|foregoing|previous)\b
  | \b(?:all|none|both|neither|any|either)\ (?:of\ )?(?:these|them|those|(?:the\ )?(?:other|option|choice|answer)s?)\b
  | \b(?:above|previous|preceding|first|second|last)\ (?:two\ |three\ )?(?:option|choice|answer)s?\b
  | ^\W*(?:both|neither|amb[ao]s|les\ deux|beides?|entramb[ei])\W*$
  | \b(?:tod[ao]s|ningun[ao]|nenhuma?|amb[ao]s)\b .{0,30}
    \b(?:anterior|anteriores|acima|arriba|opciones|opções|respuestas|alternativas|[de]?est[ao]s|ell[ao]s|corre[ct]+as)\b
  | \b(?:tou(?:s|t|tes)|aucune?)\b .{0,30} \b(?:ci-dessus|précéd\w+|précède|réponses?|propositions?|ces\ choix)\b
  | \b(?:alles?|keine[rs]?|nichts|beide)\b .{0,30} \b(?:oben\w*|obigen?|genannten?|antworten|davon|vorherigen)\b
  | \b(?:tutt[ei]|nessun[ao])\b .{0,30} \b(?:precedenti|sopra|risposte|opzioni|quest[ei])\b
  | (?:以上|上述|上記)(?:\w{0,4}(?:都|均|皆|全|所有)|の?(?:すべて|いずれ|どれ)) | (?:所有|全部)(?:以上|上述)
  | ^(?:すべて|全て|いずれ|どれ)も?(?:正しい|誤り|でもない|該当)
"""
_AND = r"(?:[,&+/、和与或及と]|\b(?:and|or|nor|y|o|e|et|ou|ni|und|oder|noch)\b)"


def must_keep_order(choices: Sequence[str]) -> bool:
    """Return whether a choice speaks of the others or of their letters, or two are the same.

    >>> [must_keep_order(["x", "y", last]) for last in ("None of the above", "Both A and B", "x", "A cat or a bat")]
    [True, True, True, False]
    """
    letter = rf"(?<![A-Za-z0-9'])[A-{LETTERS[len(choices) - 1]}](?![A-Za-z0-9'])"
    by_letters = rf"(?i:{letter}\)?\s*{_AND}\s*\(?{letter})|^\(?{letter}\)?$|(?i:option|choice|answer|as) \(?{letter}"
    is_repeated = len({choice.casefold() for choice in choices}) < len(choices)
    return is_repeated or any(re.search(_ABOUT_THE_OTHERS, each) or re.search(by_letters, each) for each in choices)


def prepare(scene: Scene) -> Maker:
    if scene.columns.choices is not None:
        return lambda case, cells: _shuffled_choices(scene, case)
    if not (variants := [*_shared_orders(scene)]):
        raise NotApplicable("It needs a prompt with {options} in it, an enum, the options as its tools, or --choices.")
    return lambda case, cells: scene.chooser(case, NAME).one(variants).copy()


def _shared_orders(scene: Scene) -> Iterator[Variant]:
    """Yield up to eight orders of the lists that every case is offered."""
    body, options = scene.prompt.get("request", {}), scene.options
    sizes = [len(options) if scene.shows_options else 0]

    def measured(items: list[Any], names: list[str]) -> list[Any]:
        sizes.append(len(items))
        return items

    _with_lists(body, options, measured)
    if max(sizes) < 2:
        return
    for name, order in drawn_orders(max(*sizes, len(options)), scene.seed).items():
        variant: Variant = {"group": f"the options {name}"}
        if scene.shows_options and _within(order, len(options)) != [*range(len(options))]:
            variant["order"] = _within(order, len(options))
        if (other := _with_lists(body, options, partial(_rearranged, options=options, order=order))) != body:
            variant["prompt"] = scene.add_prompt({"request": json.dumps(other, ensure_ascii=False)})
        if variant.keys() != {"group"}:
            yield variant


def _with_lists(body: Mapping[str, Any], options: Sequence[str], change: Change) -> dict[str, Any]:
    """Return a body with each list changed that offers options: its enums, and its tools if they are options."""

    def changed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: changed(member, name) for name, member in value.items()}
        if not isinstance(value, list):
            return value
        return change(value, [*map(str, value)]) if key == "enum" else [changed(item) for item in value]

    found: dict[str, Any] = changed(dict(body))
    for key in ("tools", "functions"):
        if isinstance(tools := found.get(key), list):
            names = ["".join(tool_names({key: [tool]})) for tool in tools]
            if not {*map(normalise, names)}.isdisjoint(map(normalise, options)):
                found[key] = change(tools, names)
    return found


def _rearranged(items: list[Any], names: list[str], options: Sequence[str], order: Sequence[int]) -> list[Any]:
    """Return a list in the drawn order. One that holds options follows them, and its other items keep their places.

    >>> _rearranged([1, 2, 3], ["b", "x", "a"], ["a", "b"], [0, 1]), _rearranged([1, 2], ["x", "y"], [], [2, 1, 0])
    ([3, 2, 1], [2, 1])
    """
    ranks = {normalise(options[place]): rank for rank, place in enumerate(_within(order, len(options)))}
    places = [place for place, name in enumerate(names) if normalise(name) in ranks]
    if len(places) < 2:
        return [items[place] for place in _within(order, len(items))]
    moved = dict(zip(places, sorted(places, key=lambda place: ranks[normalise(names[place])]), strict=True))
    return [items[moved.get(place, place)] for place in range(len(items))]


def _within(order: Sequence[int], count: int) -> list[int]:
    """Return the order that the first so many things have in a longer one."""
    return [place for place in order if place < count]


def _shuffled_choices(scene: Scene, case: ScanCase) -> Variant | None:
    choices = case["choices"]
    if must_keep_order(choices):
        return None
    order = scene.chooser(case, NAME, choices).other_order(choices)
    shuffled = [choices[number] for number in order]
    variant: Variant = {"choices": shuffled, "back": {LETTERS[new]: LETTERS[old] for new, old in enumerate(order)}}
    columns = in_columns(shuffled, scene.columns.choices or {})
    if changes := {heading: value for heading, value in columns.items() if value != case["columns"][heading]}:
        variant["columns"] = changes
    return variant


def in_columns(choices: list[str], positions: Mapping[str, int | None]) -> dict[str, Any]:
    """Return the columns that show the choices apart from `{choices}`: each has one of them, or else the list."""
    by_position = dict(enumerate(choices))
    return {heading: choices if at is None else by_position.get(at, "") for heading, at in positions.items()}


KIND = EditKind(
    NAME,
    "the order of the options",
    "prompt",
    prepare,
    role="order",
    needs="choices that do not speak of each other",
)
