"""Draw one case for a page: a line or two that open into its wordings and replies. It needs card.css."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from core.common.page import Html, markup, tag
from core.common.terminal import counted, excerpt, printable
from core.reports.differences import changed_spans
from core.reports.draw.brief import wordings
from core.reports.marking import folded, typeset, with_marks
from core.reports.view import Example, Replies, SeenReply, Version

STYLE = Path(__file__).parents[1] / "assets" / "card.css"
_LINE = 150  # characters


def anchor_of(example: Example, prefix: str = "case-") -> str:
    return prefix + quote(example.id, safe="", errors="backslashreplace")


def card(example: Example, replies: Replies, prefix: str = "case-", is_notable: bool = True) -> Html:
    """Return the case, closed. A notable one shows its changed words even so."""
    anchor = anchor_of(example, prefix)
    heading = tag(
        "span",
        tag("bdi", example.id, class_="case-id"),
        " ",
        tag("span", typeset(example.outcome)),
        *(markup(" ", tag("span", text, class_=f"badge {tone}")) for text, tone in example.badges),
        class_="case-heading",
    )
    if is_notable:
        lines = [
            markup(tag("small", name), tag("span", map(_piece, pieces), dir="auto"))
            for name, pieces in wordings(example, _LINE)
        ]
    else:
        lines = [tag("span", excerpt(version.text, _LINE), dir="auto") for version in example.versions[:1]]
    summary = tag("summary", heading, tag("span", *lines, class_="case-lines" if is_notable else "case-line"))
    # The link points inside, which makes a browser open the details.
    inside = tag(
        "div",
        _versions(example, replies),
        tag("a", href=f"#{anchor}", class_="case-link", aria_label="Link to this case"),
        id=anchor,
    )
    return Html(printable(tag("details", summary, inside, class_="case")))


def versions(example: Example, replies: Replies) -> Html:
    """Return the case's versions side by side, with the changed words marked."""
    return Html(printable(_versions(example, replies)))


def _versions(example: Example, replies: Replies) -> Html:
    first = example.versions[0].text if example.versions else ""
    changes = {each.text: changed_spans(first, each.text) for each in example.versions if each.is_edit}
    removed = next(iter(changes.values()))[0] if changes else []

    def column(place: int, version: Version) -> Html:
        spans = removed if place == 0 else changes[version.text][1] if version.is_edit else []
        return tag(
            "div",
            tag("p", version.name, class_="version-name"),
            tag("div", with_marks(version.text, spans), class_="quoted", dir="auto") if version.text else None,
            tag("p", typeset(version.decisions), class_=f"decided {version.tone}"),
            *_replies(replies.get(version.key, ()) if version.key else ()),
        )

    return tag("div", *(column(*each) for each in enumerate(example.versions)), class_="versions")


def _piece(piece: tuple[str, bool]) -> str:
    text, is_changed = piece
    return tag("mark", text.replace("\n", "↵")) if is_changed else text.replace("\n", " ")


def _replies(seen: Sequence[SeenReply]) -> Iterator[Html]:
    for decision, text, times in seen:
        yield tag("p", f"{counted(times, 'reply', 'replies')}: {decision}", class_="caption")
        if text:
            yield tag("div", folded(text), class_="reply", dir="auto")
