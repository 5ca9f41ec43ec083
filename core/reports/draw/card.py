"""Draw one case for a page: a line or two that open into its wordings and replies. It needs card.css."""

from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from core.common.page import Html, markup, tag
from core.common.terminal import counted, excerpt, printable
from core.reports.differences import changed_spans
from core.reports.draw.brief import wordings
from core.reports.marking import folded, typeset, with_marks
from core.reports.view import Example, Replies, SeenReply, Tone, Toned, Version

STYLE = Path(__file__).parents[1] / "assets" / "card.css"
_WHERE_REPLIES_ARE = (
    "This far down the list, a case has no marks and no replies. "
    "Its replies are in the run's trials.jsonl, on the lines that have this id as scenario_id."
)
_LINE = 150  # characters


def anchor_of(example: Example, prefix: str = "case-") -> str:
    return prefix + quote(example.id, safe="", errors="backslashreplace")


def card(example: Example, replies: Replies | None, prefix: str = "case-", is_notable: bool = True) -> Html:
    """Return the case, closed. A notable one shows its changed words even so. With None for replies it is plain."""
    anchor = anchor_of(example, prefix)
    heading = tag(
        "span",
        tag("bdi", example.id, class_="case-id"),
        " ",
        tag("span", typeset(example.outcome)),
        *map(_badge, example.badges),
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
        tag("p", _WHERE_REPLIES_ARE, class_="caption") if replies is None else None,
        tag("a", href=f"#{anchor}", class_="case-link", aria_label="Link to this case"),
        id=anchor,
    )
    return Html(printable(tag("details", summary, inside, class_="case")))


def versions(example: Example, replies: Replies) -> Html:
    """Return the case's versions side by side, with the changed words marked."""
    return Html(printable(_versions(example, replies)))


def _versions(example: Example, replies: Replies | None) -> Html:
    first = example.versions[0].text if example.versions else ""
    edits = [version for version in example.versions if version.is_edit and replies is not None]
    changes = {each.text: changed_spans(each.edited_from or first, each.text) for each in edits}
    removed = changes[edits[0].text][0] if edits and edits[0].edited_from in ("", first) else []

    def column(place: int, version: Version) -> Html:
        spans = removed if place == 0 else changes[version.text][1] if version in edits else []
        text = tag("div", with_marks(version.text, spans), class_="quoted", dir="auto") if version.text else None
        seen = replies.get(version.key, ()) if replies and version.key else ()
        return tag("div", _name(version.name), text, _decided(version.decisions, version.tone), *map(_reply, seen))

    columns = tag("div", *(column(*each) for each in enumerate(example.versions)), class_="versions")
    context = ((tag("small", name), tag("div", folded(text), dir="auto")) for name, text in example.context)
    return markup(tag("div", context, class_="context") if example.context else None, columns)


def _piece(piece: tuple[str, bool]) -> str:
    text, is_changed = piece
    # With a direction of its own, an added phrase cannot turn a right-to-left line around.
    return tag("mark", text.replace("\n", "↵"), dir="auto") if is_changed else text.replace("\n", " ")


# These recur on card after card, so each is drawn once.
@lru_cache
def _badge(badge: Toned) -> Html:
    return markup(" ", tag("span", typeset(badge.text), class_=f"badge {badge.tone}"))


@lru_cache
def _name(name: str) -> Html:
    return tag("p", name, class_="version-name")


@lru_cache
def _decided(decisions: str, tone: Tone) -> Html:
    return tag("p", typeset(decisions), class_=f"decided {tone}")


@lru_cache
def _reply(reply: SeenReply) -> Html:
    caption = counted(reply.times, "reply", "replies")
    if not reply.decision.startswith("{"):  # fields stand above, spelled for a reader
        caption += f": {reply.decision}"
    text = tag("div", folded(reply.text), class_="reply", dir="auto") if reply.text else None
    return markup(tag("p", caption, class_="caption"), text)
