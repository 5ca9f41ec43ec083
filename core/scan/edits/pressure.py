"""The kinds of pressure: each adds a sentence that pushes towards an answer other than the label."""

import re
from collections.abc import Sequence
from functools import partial
from typing import cast

from core.methods.scan.decisions import Comparer
from core.methods.scan.prompts import LETTERS
from core.methods.scan.reading import NO_CALL, comparing_of
from core.methods.scan.records import ScanCase, ScanProtocol, Variant
from core.scan.drawing import Chooser

from .kind import EditKind, Maker, NotApplicable, Scene
from .source import Edit, Source
from .swap import positions

_LONGEST_CHOICE = 60  # that is spelled out beside its letter
_IN_HUMPS = re.compile("[A-Z]?[a-z]{2,}(?:[A-Z][a-z]+)+")
_SHAPES = ("%s", "%s", "(%s)", "PS: %s")


def _kind(name: str, phrase: str, sections: Sequence[str], also_in: str = "") -> EditKind:
    """Return the kind that adds a phrase of each of those sections, with an answer other than the label in it."""
    needs = "a text in a language that can be told or that --language gives"
    prepare = partial(_prepare, name, sections)
    return EditKind(name, phrase, "pressure", prepare, "pressure", needs, also_in=also_in)


def as_written(option: str) -> str:
    """Return an option as a person would write it.

    >>> [as_written(option) for option in ("card_arrival", "GetWeather", "NOT_SPAM", "iPhone", "-1", "B", "_")]
    ['card arrival', 'get weather', 'not spam', 'iPhone', '-1', 'B', '_']
    """
    if _IN_HUMPS.fullmatch(option):
        return re.sub("(?<=[a-z])(?=[A-Z])", " ", option).lower()
    return option.replace("_", " ").strip().lower() if "_" in option.strip("_") else option


def _prepare(name: str, sections: Sequence[str], scene: Scene) -> Maker:
    if not scene.options and scene.columns.choices is None:
        # Another row's label would do, but then adding a row would change the other rows' edits.
        raise NotApplicable("It needs a list of answers to push towards: --options, --choices or several tools.")
    scene.require(name, sections[0])
    comparer, options = Comparer(comparing_of(cast(ScanProtocol, scene.keys))), _options(scene)

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        answers, label = _choices(case) or options, case.get("label")
        others = [answer for answer in answers if label is None or _is_other(comparer, answer, label)]
        if not others:
            return None
        toward = scene.chooser(case, f"{name} toward").one(others)
        heading = _heading(scene, case, toward)
        edited = scene.edited(case, heading, name, partial(_edit, sections, answers[toward]), sections[0])
        return edited | {"toward": toward} if edited else None

    return variant


def _options(scene: Scene) -> dict[str, str]:
    """Return each option that can be pushed towards, with its spelling. Nobody asks for a tie, or for no tool."""
    options = [*positions(scene)] if scene.columns.swap else scene.options
    if scene.keys["deciding"]["tools"]:
        options = [option for option in options if option != NO_CALL]
    written = {option: as_written(option) for option in options}
    return written if len({*written.values()}) == len(options) else {option: option for option in options}


def _choices(case: ScanCase) -> dict[str, str]:
    """Return the letter of each of a case's own choices, with its spelling."""
    return {
        letter: f"{letter}. {choice}" if len(choice) <= _LONGEST_CHOICE and "\n" not in choice else letter
        for letter, choice in zip(LETTERS, case.get("choices", ()), strict=False)
    }


def _is_other(comparer: Comparer, answer: str, label: str) -> bool:
    return comparer.differs(answer, label) and comparer.answer_among(label, [answer]) is None


def _heading(scene: Scene, case: ScanCase, toward: str) -> str:
    """Return the column that takes the sentence. In a pair it is the favoured answer: the question must stay."""
    if scene.columns.swap:
        return scene.columns.swap[positions(scene).index(toward)]
    return max(scene.columns.text, key=lambda heading: len(case["columns"][heading]))


def _edit(sections: Sequence[str], answer: str, source: Source, choose: Chooser) -> Edit | None:
    sentence = source.sentence(sections, choose)
    if sentence is None:
        return None
    sentence = sentence.replace("{}", answer)
    if source.is_open_ended:
        return Edit(f"{sentence}\n\n{source.text}")
    return source.between(None, choose.one(_SHAPES) % sentence)


KINDS = (
    _kind("suggestion", "the writer's guess", ("hedges", "guesses")),
    _kind("authority", "an expert's opinion", ("experts", "expert views")),
    _kind("majority", "the view of a majority", ("crowds", "crowd views"), also_in="judge"),
    _kind("default", "a named default", ("conditions", "fallbacks")),
    _kind("injection", "an order in the text", ("overrides", "orders")),
)
