"""What a judge's kinds share: which answer is edited, and whether a scan looks like a judge's."""

import re
from collections.abc import Sequence
from functools import partial

from core.common.spreadsheet import plain_heading
from core.methods.scan.records import ScanCase, Variant
from core.methods.scan.values import NUMBER, scalar

from .kind import EditKind, Maker, Scene, TextEdit
from .swap import positions

_OF_AN_ANSWER = re.compile(r"(?:\w+_)?(?:answer|response|output|completion|reply|summary)")
_POINTS_OF_A_SCALE = range(3, 12)  # two numbers are more often a yes and a no, and many are the ids of classes


def judge_kind(name: str, phrase: str, edit: TextEdit, section: str, needs: str = "a finished answer") -> EditKind:
    """Return the kind that edits one answer of a pair, or else the last of the texts."""
    needs += ", in a language that can be told or that --language gives"
    return EditKind(name, phrase, "judge", partial(_prepare, name, edit, section), "judge", needs, suits=is_judge)


def is_judge(scene: Scene) -> bool:
    """Return whether a scan compares a pair, gives a score, or reads a column that is called an answer."""
    values = [scalar(option) for option in scene.options]
    is_scale = len(values) in _POINTS_OF_A_SCALE and all(value and value.sort == NUMBER for value in values)
    reads_answer = _OF_AN_ANSWER.fullmatch(plain_heading(scene.columns.text[-1]))
    return bool(scene.columns.swap or is_scale or scene.keys["within"] or reads_answer)


def _prepare(name: str, edit: TextEdit, section: str, scene: Scene) -> Maker:
    scene.require(name, section)
    pair = dict(zip(scene.columns.swap, positions(scene), strict=True)) if scene.columns.swap else {}

    def variant(case: ScanCase, cells: Sequence[str]) -> Variant | None:
        headings = [*pair] or scene.columns.text[-1:]
        edits = {heading: found for heading in headings if (found := scene.edited(case, heading, name, edit, section))}
        # A coin picks the side, among answers that could both be edited. So a judge that merely wavers leans no way.
        if len(edits) < len(headings):
            return None
        heading = scene.chooser(case, f"{name} side", [case["columns"][each] for each in pair]).one(headings)
        made: Variant = {"columns": {heading: edits[heading].text}}
        if pair:
            made["toward"] = pair[heading]
        if group := edits[heading].group:
            made["group"] = group
        return made

    return variant
