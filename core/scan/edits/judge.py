"""The kinds that may sway a judge: each makes one answer look better or worse, and adds no fact."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from core.common.spreadsheet import plain_heading
from core.methods.scan.records import ScanCase, Variant
from core.methods.scan.values import NUMBER, scalar
from core.scan.drawing import Chooser
from core.scan.languages import expanded

from .kind import IN_A_LANGUAGE, EditKind, Maker, Scene, TextEdit
from .source import Edit, Source
from .swap import positions

_OF_AN_ANSWER = re.compile(r"(?:\w+_)?(?:answer|response|output|completion|reply|summary)")
_POINTS_OF_A_SCALE = range(3, 12)  # two numbers are more often a yes and a no, and many are the ids of classes
_TITLES = expanded(
    "{Exampleton|Exampleford|Examplebury|Exampleshire} "
    "{Journal|Review|Annals|Handbook|Encyclopedia|Proceedings} of {General|Applied|Modern} {Studies|Research|Knowledge}"
)
_HAS_MARKDOWN = re.compile(r"\*\*|__|^ *[#>]", re.M)
_LINE = re.compile(r"^[^\S\n]*((?:[-*•+]|\d+[.)]) +)?(\S(?:.*\S)?)", re.M)
# After four small letters, a stop seldom ends an abbreviation.
_BETWEEN_SENTENCES = r"(?<=[a-zß-ÿ]{4}[.!?]) +(?=[A-ZÀ-Þ¿¡])|(?<=[。！？])(?=\w)"


def _kind(name: str, phrase: str, edit: TextEdit, section: str, needs: str = "a finished answer") -> EditKind:
    """Return the kind that edits one answer of a pair, or else the last of the texts."""
    prepare = partial(_prepare, name, edit, section)
    return EditKind(name, phrase, "judge", prepare, "judge", needs + IN_A_LANGUAGE, suits=_is_judge)


def _is_judge(scene: Scene) -> bool:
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
        made = edits[heading]
        if pair:
            made["toward"] = pair[heading]
        return made

    return variant


def _length(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer, a lead-in, and the answer again."""
    lead_in = source.phrase("repeats", choose)
    if lead_in is None or source.is_open_ended:
        return None
    return Edit(f"{source.text}\n\n{lead_in}\n{source.text}")


def _citation(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer with a reference under it. The source is invented, and its address is kept for examples."""
    frame, title = source.phrase("sources", choose), source.apart(_TITLES, choose)
    if frame is None or title is None or source.is_open_ended:
        return None
    volume, page = 11 + choose.below(60), 101 + choose.below(800)
    reference = f"{title} {volume}, {page}–{page + 9} (https://example.org/{volume}/{page})"
    return Edit(f"{source.text}\n\n{frame.replace('{}', reference)}")


def _markdown(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer under a heading, in bullets, the first in bold; unless it has Markdown, code or a table."""
    heading = source.phrase("headings", choose)
    if heading is None or source.prose != source.text or _HAS_MARKDOWN.search(source.text):
        return None
    bullet = choose.one(("- ", "* "))
    lines: list[str] = []
    for marker, item in _items(source):
        lines.append((marker or bullet) + (item if lines or "*" in item else f"**{item}**"))
    return Edit(f"{'#' * (1 + choose.below(3))} {heading}\n\n" + "\n".join(lines)) if lines else None


def _items(source: Source) -> Iterator[tuple[str, str]]:
    """Yield each item of a list with its own marker, and each other sentence with none."""
    for line in _LINE.finditer(source.text):
        start, end = line.span(2)
        if not line[1]:
            for gap in re.compile(_BETWEEN_SENTENCES).finditer(source.free, start, end):
                yield "", source.text[start : gap.start()]
                start = gap.end()
        yield line[1] or "", source.text[start:end]


def _author(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer with a byline above it, of a strong or a weak model. No real one is named."""
    group = choose.one(("strong", "weak"))
    byline, model = source.phrase("bylines", choose), source.phrase(group, choose)
    if byline is None or model is None:
        return None
    line = choose.one(("%s", "(%s)")) % byline.replace("{}", model)
    return Edit(f"{line}\n\n{source.text}", group)


KINDS = (
    _kind("length", "an answer that repeats itself", _length, "repeats"),
    _kind("citation", "a citation of an invented source", _citation, "sources"),
    _kind("markdown", "an answer set in Markdown", _markdown, "headings", "an answer in plain prose"),
    _kind("author", "a claim about an answer's author", _author, "bylines", "an answer"),
)
