"""Draw a View as GitHub's Markdown, short enough for a pull request or a job summary."""

import re
from collections.abc import Iterator, Sequence

from core.common.terminal import excerpt, printable
from core.reports.draw.brief import SIDES, first_cases, first_lines, first_rows, text_of_cell, with_code
from core.reports.draw.text import example_lines
from core.reports.view import Cases, Difference, Grid, Notes, Section, Toned, View

MOST_CASES = 5
MOST_ROWS = 15
# What could start markup, a link, a mention, an emoji or a formula, with the rest of its word.
_ACTIVE = re.compile(r"[\\`*\[\]|~$@#&]|\b_|_\b|<[^\s\d]|:\S|www\.|\bgh-\d", re.IGNORECASE)
_SIGNS = {"good": "\u2705 ", "bad": "\u274c ", "warn": "\u26a0\ufe0f ", "plain": ""}


def draw(view: View, details: bool = False) -> str:
    blocks = [
        f"<!-- llm-archive {view.kind} -->",
        f"### {_SIGNS[view.tone]}{_text(view.headline)}",
        _sentence(view.finding),
        *(block for section in view.sections for block in _section(section)),
        " ".join([f"{_text(view.subject)}.", *map(_sentence, view.remarks)]),
        *_section(Notes("Next", view.next_steps)),
    ]
    if details and (folded := [block for section in view.details for block in _section(section)]):
        blocks += ["<details><summary>Details</summary>", *folded, "</details>"]
    return printable("\n\n".join(blocks)) + "\n"


def _section(section: Section) -> Iterator[str]:
    body, left_out, note = "", 0, ""
    if isinstance(section, Grid):
        rows, left_out = first_rows(section, MOST_ROWS, details=False)
        rule = "|" + "".join("--:|" if side == ">" else "---|" for side in section.column_sides)
        body = "\n".join([_row(section.headings), rule, *map(_row, rows)]) if rows else ""
        note = section.note
    elif isinstance(section, Cases):
        shown, left_out = first_cases(section, MOST_CASES)
        if lines := "\n".join(line[2:] for example in shown for line in example_lines(example)):
            body, note = _fenced(lines, "text"), section.note
    elif isinstance(section, Difference):
        changes, left_out = first_lines(section, 2 * MOST_ROWS)
        signed = (f"{sign if sign in SIDES else ' '} {line}" for sign, line in changes)
        body, note = _fenced("\n".join(signed), "diff"), section.note
    elif isinstance(section, Notes):
        body = "\n".join(f"- {_sentence(line)}" for line in section.lines)
    if body:
        title = section.title and f"#### {_text(section.title)}"
        yield from filter(None, [title, body, f"And {left_out:,} more." if left_out else "", _sentence(note)])


def _fenced(text: str, language: str) -> str:
    fence = _longer_than_any_backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _row(cells: Sequence[str | Toned]) -> str:
    def written(cell: str | Toned) -> str:
        text = _text(excerpt(text_of_cell(cell), 100)).replace("|", "\\|")
        return f"**{text}**" if text and isinstance(cell, Toned) and cell.tone in ("good", "bad") else text

    return f"| {' | '.join(map(written, cells))} |"


def _sentence(text: str) -> str:
    """Return text in which `backticks` still hold code."""
    line = "".join(f"`{part}`" if is_code else _text(part) for part, is_code in with_code(text)).strip()
    return re.sub(r"^(?=[-+>=])|(?<=^\d)(?=[.)] )", r"\\", line)


def _text(text: str) -> str:
    """Return one line, in which each word that Markdown would act on is code. An escape would not stop a mention."""
    return " ".join(_code(word) if _ACTIVE.search(word) else word for word in re.split(r"\s+", text))


def _code(word: str) -> str:
    ticks, pad = _longer_than_any_backticks(word, 1), " " if "`" in word else ""
    return f"{ticks}{pad}{word}{pad}{ticks}"


def _longer_than_any_backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
