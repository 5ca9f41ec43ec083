"""Draw a View as one self-contained page, which holds every case and stays quick however many there are.

The first cards are plain HTML. The rest are packed, and report.js unpacks those that are asked for.
"""

import zlib
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from itertools import compress, islice
from pathlib import Path
from typing import TypeVar

from core.common.page import Html, fill, markup, page, table, tag
from core.common.terminal import printable
from core.measure.chain import utf8
from core.reports.draw import card, charts
from core.reports.draw.brief import SIDES, difference_rows, text_of_cell, with_code
from core.reports.marking import folded, typeset, with_marks
from core.reports.view import BarChart, Cases, Difference, Facts, Grid, Notes, Scatter, Section, Toned, View, reply_keys

Row = TypeVar("Row")
PLAIN_CARDS = 100
CASES_WITH_REPLIES = 500  # besides those in which something happened
FOLDED_FROM_ROWS = 25
UNFOLDED_ROWS = 8
_COLUMNS_ON_A_PHONE = 4
_CHARACTERS_ON_A_PHONE = 42  # of a row
_BY_SIGN = {"-": "del", "+": "ins", " ": "div", "@": "p"}
_PACK = 100  # cards
_ASSETS = Path(__file__).parents[1] / "assets"


def draw(view: View, details: bool = False, is_framed: bool = False) -> bytes:
    """Return the page as UTF-8. As one string, a single emoji would make it four times as large."""
    cases = next((each for each in view.sections if isinstance(each, Cases) and each.examples), None)
    cards = _cards(view, cases) if cases else iter(())
    listed = _list_of_cases([each for _, each in islice(cards, PLAIN_CARDS)], len(cases.examples)) if cases else None

    def drawn(section: Section, heading: str) -> Html | None:
        body = listed if section is cases else _body(section)
        title = tag(heading, typeset(section.title.removesuffix(":"))) if section.title else None
        said = "" if isinstance(section, Notes | Facts) else section.note
        note = tag("p", _sentence(said), class_="muted") if said else None
        # With no title above it, a note would be taken for part of the section before.
        return body and tag("section", (title, note, body) if title else (body, note))

    steps, more = _body(Notes("", view.next_steps)), [drawn(each, "h3") for each in view.details]
    body = fill(
        _ASSETS / "report.html",
        subject=typeset(view.subject),
        tone=view.tone,
        headline=view.headline,
        finding=_sentence(view.finding),
        remarks=(tag("p", _sentence(remark), class_="muted") for remark in view.remarks),
        to_next_steps=steps and tag("p", tag("a", "What to do next", href="#next"), class_="muted"),
        sections=(drawn(section, "h2") for section in view.sections),
        next_steps=steps and tag("section", tag("h2", "What to do next"), steps, id="next"),
        details=tag("details", tag("summary", "Details"), more, class_="more", open=details) if more else None,
    )
    assets = [card.STYLE, _ASSETS / "report.css"]
    if cases or is_framed:  # any other page needs no script
        assets.append(_ASSETS / "report.js")
    start, closing, end = page(f"{view.headline}: {view.subject}", body, *assets, kind=view.kind).rpartition("</body>")
    file = BytesIO()
    file.write(utf8(printable(start)))
    while pack := [*islice(cards, _PACK)]:
        file.write(_packed(pack))
    file.write((closing + end).encode())
    return file.getvalue()


def for_notebook(view: View) -> str:
    """Return the page in a frame, so that its style and the notebook's leave each other alone."""
    style = "width:100%;height:42rem;border:0"
    return tag(
        "iframe", srcdoc=draw(view, is_framed=True).decode(), title=view.headline, sandbox="allow-scripts", style=style
    )


def _body(section: Section) -> Html | None:
    if isinstance(section, Grid) and section.rows:
        return _table(section)
    if isinstance(section, BarChart) and section.bars:
        return charts.bar_chart(section)
    if isinstance(section, Scatter) and section.points:
        return charts.scatter(section)
    if isinstance(section, Notes) and section.lines:
        return tag("ul", (tag("li", _sentence(line)) for line in section.lines))
    if isinstance(section, Facts) and section.facts:
        return _list_of_facts(section.facts)
    if isinstance(section, Difference):
        lines = (
            tag(_BY_SIGN[sign], tag("small", SIDES.get(sign)), tag("span", with_marks(text, spans), dir="auto"))
            for sign, text, spans in difference_rows(section)
        )
        return tag("div", lines, class_="difference")
    return None


def _list_of_facts(facts: Sequence[tuple[str, str]]) -> Html:
    entries = [markup(tag("dt", name), tag("dd", folded(text), dir="auto")) for name, text in facts]
    return _with_fold(entries, UNFOLDED_ROWS, lambda shown: tag("dl", shown))


def _with_fold(rows: Sequence[Row], unfolded: int, drawn: Callable[[Sequence[Row]], Html]) -> Html:
    """Draw the rows. If they are many, all but the first are behind a button."""
    rest = rows[unfolded:]
    if len(rows) < FOLDED_FROM_ROWS or not rest:
        return drawn(rows)
    return markup(drawn(rows[:unfolded]), tag("details", tag("summary", f"The other {len(rest):,} rows"), drawn(rest)))


def _table(section: Grid) -> Html:
    def cells(element: str, values: Sequence[str | Toned]) -> Iterator[Html]:
        for value, side, heading in zip(values, section.column_sides, section.headings, strict=False):
            tone = value.tone if isinstance(value, Toned) else ""
            classes = f"number {tone}".strip() if side == ">" else tone
            yield tag(element, typeset(text_of_cell(value)), class_=classes or None, data_heading=heading or None)

    def drawn(rows: Sequence[Sequence[str | Toned]]) -> Html:
        body = (cells("td", row) for row in rows)
        return table(cells("th", section.headings), body, section.title or "Figures", class_=width)

    width = "wide" if _is_wide(section) else None
    faults = [number for number, row in enumerate(section.rows, 1) if any(map(_is_fault, row))]
    return _with_fold(section.rows, max([UNFOLDED_ROWS, *faults]), drawn)


def _is_wide(section: Grid) -> bool:
    """Return whether a table is too wide for a phone, where each of its rows then becomes a few lines."""
    lengths = [max(len(text_of_cell(cell)) for cell in column) for column in zip(*section.rows, strict=False)]
    return len(lengths) > _COLUMNS_ON_A_PHONE or sum(lengths) > _CHARACTERS_ON_A_PHONE


def _is_fault(cell: str | Toned) -> bool:
    return isinstance(cell, Toned) and bool(cell.text) and cell.tone == "bad"


def _sentence(text: str) -> Html:
    return markup(tag("code", part) if is_code else part for part, is_code in with_code(typeset(text)))


def _cards(view: View, cases: Cases) -> Iterator[tuple[str, Html]]:
    """Yield each anchor and card. The first cases, the notable, and any with a toned version have marks and replies."""
    notable = len(cases.examples) if cases.notable is None else cases.notable
    are_full = [
        number < max(CASES_WITH_REPLIES, notable) or any(version.tone != "plain" for version in example.versions)
        for number, example in enumerate(cases.examples)
    ]
    replies = view.read_replies(reply_keys(compress(cases.examples, are_full))) if view.read_replies else {}
    for number, (example, is_full) in enumerate(zip(cases.examples, are_full, strict=True)):
        yield card.anchor_of(example), card.card(example, replies if is_full else None, is_notable=number < notable)


def _list_of_cases(cards: list[Html], total: int) -> Html:
    notice = tag(
        "noscript", tag("p", f"Without JavaScript, this page shows the first {len(cards)} of {total:,} cases.")
    )
    return fill(_ASSETS / "cases.html", cards=cards, without_script=notice if total > len(cards) else None)


def _packed(cards: Sequence[tuple[str, Html]]) -> bytes:
    """Return cards, compressed, in an element that lists their anchors."""
    joined = "\0".join(each for _, each in cards)  # a card holds no control character
    packed = Html(b64encode(zlib.compress(utf8(joined), level=3)).decode())
    return (
        f"{tag('script', packed, type='text/plain', data_anchors=' '.join(anchor for anchor, _ in cards))}\n".encode()
    )
