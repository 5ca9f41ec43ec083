"""The one shell for all HTML. Values are escaped unless they are already `Html`, so text stays text."""

import html
from base64 import b64encode
from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from string import Template

_ASSETS = Path(__file__).parent / "assets"
_VOID = frozenset(("br", "hr", "input", "link", "meta"))


class Html(str):
    """Markup that was built here, and needs no escaping."""


def markup(*children: object) -> Html:
    """Join markup, text, numbers and iterables of them. None adds nothing."""
    return Html("".join(map(_escaped, children)))


def tag(element: str, /, *children: object, **attributes: object) -> Html:
    """Return an element, with its text and attributes escaped.

    >>> tag("td", "a < b", tag("b", 1), class_="number", data_sort=1, hidden=False)
    '<td class="number" data-sort="1">a &lt; b<b>1</b></td>'
    """
    opening = _opening(element, **attributes)
    if element in _VOID:
        return Html(opening)
    return Html(f"{opening}{''.join(map(_escaped, children))}</{element}>")


def table(headings: Iterable[object], rows: Iterable[Iterable[object]], label: str, **attributes: object) -> Html:
    """A table that scrolls sideways, by keyboard too, where it does not fit. A cell may be a ready `td` or `th`."""

    def cells(element: str, values: Iterable[object]) -> Html:
        return tag("tr", (value if _is_cell(value) else tag(element, value) for value in values))

    grid = tag(
        "table", tag("thead", cells("th", headings)), tag("tbody", (cells("td", row) for row in rows)), **attributes
    )
    return tag("div", grid, class_="scroll", role="region", aria_label=label, tabindex=0)


def fill(template: Path, **values: object) -> Html:
    """An HTML file with each $name replaced."""
    return Html(Template(_read(template)).substitute({name: markup(value) for name, value in values.items()}))


def page(title: str, body: Html, *assets: Path, may_connect: bool = False, kind: str = "", feed: str = "") -> str:
    """One self-contained page with its .css and .js assets inside. Its policy lets it load nothing else."""
    style = "".join(_read(path) for path in (_ASSETS / "page.css", *assets) if path.suffix == ".css")
    script = "".join(_read(path) for path in assets if path.suffix == ".js")
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    if script:
        policy += f"; script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
    if may_connect:
        policy += "; connect-src 'self'"
    scripts = tag("script", Html(script)) if script else None
    mark = tag("meta", name="generator", content=f"llm-archive {kind}") if kind else None  # for outputs.page_of
    link = tag("link", rel="alternate", type="application/atom+xml", href=feed) if feed else None
    return fill(
        _ASSETS / "page.html",
        mark=markup(mark, link),
        title=title,
        policy=policy,
        style=Html(style),
        body=body,
        script=scripts,
    )


@lru_cache(maxsize=256, typed=True)  # a page's thousands of cards have the same few
def _opening(element: str, /, **attributes: object) -> str:
    """Return a start tag. An attribute that is None or False is left out, and one that is True has no text."""
    written = ""
    for name, value in attributes.items():
        if value is not None and value is not False:
            text = "" if value is True else html.escape(str(value))
            written += f' {name.rstrip("_").replace("_", "-")}="{text}"'
    return f"<{element}{written}>"


def _escaped(child: object) -> str:
    if isinstance(child, Html):
        return child
    if isinstance(child, str):
        return html.escape(child)
    if child is None:
        return ""
    if isinstance(child, Iterable):
        return "".join(map(_escaped, child))
    return html.escape(str(child))


def _is_cell(value: object) -> bool:
    return isinstance(value, Html) and value.startswith(("<td>", "<td ", "<th>", "<th "))


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
