"""Draw a View as one self-contained page, which holds every case and stays quick however many there are.

A list's first cards are plain HTML. The rest are packed, and report.js unpacks those that are asked for.
"""

import zlib
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from core.common.page import Html, fill, markup, page, table, tag
from core.common.terminal import printable
from core.measure.chain import utf8
from core.reports.draw import card, charts
from core.reports.draw.brief import SIDES, difference_rows, text_of_cell, with_code
from core.reports.marking import folded, typeset, with_marks
from core.reports.view import (
    BarChart,
    Cases,
    Difference,
    Example,
    Facts,
    Grid,
    Notes,
    Replies,
    Scatter,
    Section,
    Toned,
    View,
    reply_keys,
)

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
    lists = [section for section in (*view.sections, *view.details) if isinstance(section, Cases) and section.examples]
    prefixes = {id(cases): f"case{number if number > 1 else ''}-" for number, cases in enumerate(lists, 1)}
    keys = reply_keys(example for cases in lists for example in _with_replies(cases))
    replies = {**view.read_replies(keys)} if view.read_replies and keys else {}
    if replies:  # else each reply is just its decision, which every card shows
        others = reply_keys(example for cases in lists for example in cases.examples) - keys
        replies |= dict.fromkeys(others, card.NOT_HELD)

    def drawn(section: Section, heading: str) -> Html | None:
        prefix = prefixes.get(id(section))
        body = _cases(section, prefix, replies) if isinstance(section, Cases) and prefix else _body(section)
        note = None if isinstance(section, Notes | Facts) or not section.note else _sentence(section.note)
        title = tag(heading, typeset(section.title.removesuffix(":"))) if section.title else None
        note = note and tag("p", note, class_="muted")
        # With no title above it, a note would be taken for part of the section before.
        return body and tag("section", (title, note, body) if title else (body, note))

    steps = _body(Notes("", view.next_steps))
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
        details=tag(
            "details",
            tag("summary", "Details"),
            (drawn(each, "h3") for each in view.details),
            class_="more",
            open=details,
        )
        if view.details
        else None,
    )
    assets = [card.STYLE, _ASSETS / "report.css"]
    if lists or is_framed:  # any other page needs no script
        assets.append(_ASSETS / "report.js")
    start, closing, end = page(f"{view.headline}: {view.subject}", body, *assets, kind=view.kind).rpartition("</body>")
    file = BytesIO()
    file.write(utf8(printable(start)))
    for cases in lists:
        file.writelines(_packs(cases, prefixes[id(cases)], replies))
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


def _with_replies(cases: Cases) -> Iterator[Example]:
    """Yield the examples whose replies the page holds: the first, the notable, and any with a marked version."""
    first = max(CASES_WITH_REPLIES, len(cases.examples) if cases.notable is None else cases.notable)
    for number, example in enumerate(cases.examples):
        if number < first or any(version.tone != "plain" for version in example.versions):
            yield example


def _cases(cases: Cases, prefix: str, replies: Replies) -> Html:
    total = len(cases.examples)
    without_script = f"Without JavaScript, this page shows the first {PLAIN_CARDS} of {total:,} cases."
    return fill(
        _ASSETS / "cases.html",
        prefix=prefix,
        cards=_cards(cases, 0, PLAIN_CARDS, prefix, replies),
        without_script=tag("noscript", tag("p", without_script)) if total > PLAIN_CARDS else None,
    )


def _cards(cases: Cases, start: int, end: int, prefix: str, replies: Replies) -> Iterator[Html]:
    for number, example in enumerate(cases.examples[start:end], start):
        yield card.card(example, replies, prefix, is_notable=cases.notable is None or number < cases.notable)


def _packs(cases: Cases, prefix: str, replies: Replies) -> Iterator[bytes]:
    for start in range(PLAIN_CARDS, len(cases.examples), _PACK):
        cards = "\0".join(_cards(cases, start, start + _PACK, prefix, replies))  # a card holds no control character
        packed = b64encode(zlib.compress(utf8(cards), level=3)).decode()
        anchors = " ".join(card.anchor_of(example, prefix) for example in cases.examples[start : start + _PACK])
        yield f"{tag('script', Html(packed), type='text/plain', data_list=prefix, data_anchors=anchors)}\n".encode()
