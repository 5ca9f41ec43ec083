"""An answer is set under a heading, in bullets, with its first sentence in bold. No word of it changes."""

import re
from collections.abc import Iterator

from core.scan.drawing import Chooser

from .judged import judge_kind
from .source import Edit, Source

_HAS_MARKDOWN = re.compile(r"\*\*|__|^ *[#>]", re.M)
_LINE = re.compile(r"^[^\S\n]*((?:[-*•+]|\d+[.)]) +)?(\S(?:.*\S)?)", re.M)
# After four small letters, a stop seldom ends an abbreviation.
_BETWEEN_SENTENCES = r"(?<=[a-zß-ÿ]{4}[.!?]) +(?=[A-ZÀ-Þ¿¡])|(?<=[。！？])(?=\w)"


def edit(source: Source, choose: Chooser) -> Edit | None:
    """Return the answer in Markdown, unless it has some already, or has code or a table."""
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


KIND = judge_kind("markdown", "an answer set in Markdown", edit, "headings", "an answer in plain prose")
