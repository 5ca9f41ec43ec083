"""Draw a View for a terminal."""

from collections.abc import Iterator, Sequence

from core.common.terminal import excerpt
from core.reports.draw.brief import first_cases, first_lines, first_rows, text_of_cell, wordings
from core.reports.view import Cases, Difference, Example, Facts, Grid, Notes, Section, View
from core.reports.wording import without_middle

MOST_CASES = 5
MOST_ROWS = 30
_WIDTH = 100
_LONGEST_FACT = 800  # characters


def draw(view: View, details: bool = False) -> str:
    closing = [Notes("Next", view.next_steps), *(view.details if details else ())]
    blocks = [
        [view.finding],
        *(_section(section, details, view.page_flag) for section in view.sections),
        [f"{view.subject}.", *view.remarks],
        *(_section(section, details, view.page_flag) for section in closing),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def aligned(rows: Sequence[Sequence[object]], sides: str, indent: str = "  ") -> list[str]:
    """Return rows as columns, each set to the left (<) or the right (>). The last side serves the rest."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides.ljust(len(widths), sides[-1]), widths, strict=False)]
    return [indent + "  ".join(map(format, row, formats)).rstrip() for row in cells]


def example_lines(example: Example) -> Iterator[str]:
    """Yield a case's outcome, and then its wordings with the changed words in brackets."""
    badges = ", ".join(badge.text for badge in example.badges)
    heading = f"  {excerpt(example.id, 40)}: {excerpt(example.outcome, 2 * _WIDTH)}"
    yield f"{heading} ({excerpt(badges, 2 * _WIDTH)})" if badges else heading
    rows = [
        (
            excerpt(name, 24),
            "".join(f"[{piece}]" if changed else piece for piece, changed in pieces).replace("\n", r"\n"),
        )
        for name, pieces in wordings(example, _WIDTH - 16)
    ]
    yield from aligned(rows, "<", "    ")


def _section(section: Section, details: bool, page_flag: str) -> list[str]:
    lines, left_out, note = [], 0, ""
    if isinstance(section, Grid):
        rows, left_out = first_rows(section, MOST_ROWS, details)
        cells = [[excerpt(text_of_cell(cell), _WIDTH) for cell in row] for row in (section.headings, *rows)]
        lines, note = aligned(cells, section.sides) if rows else [], section.note
    elif isinstance(section, Cases):
        shown, left_out = first_cases(section, MOST_ROWS if details else MOST_CASES)
        lines, note = [line for example in shown for line in example_lines(example)], section.note
    elif isinstance(section, Difference):
        changes, left_out = first_lines(section, MOST_ROWS)
        lines, note = [f"  {line}" for _, line in changes], section.note
    elif isinstance(section, Notes):
        lines = [f"  {line}" for line in section.lines]
    elif isinstance(section, Facts) and section.notable:
        for name, text in section.facts[: section.notable]:
            fact = without_middle(text, _LONGEST_FACT, "[{} more characters]")
            lines.append(f"  {excerpt(name)}: {fact}".replace("\n", "\n    "))
        left_out = len(section.facts[section.notable :])
    elif isinstance(section, Facts):
        lines = aligned([(name, excerpt(text, _WIDTH)) for name, text in section.facts], "<")
    more = f"  and {left_out:,} more, which {page_flag} shows" if left_out else ""
    return [*filter(None, [section.title, *lines, more, note and f"  {note}"])] if lines else []
