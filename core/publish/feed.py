"""feed.xml: the rows of changes.csv as an Atom feed (RFC 4287), the latest first."""

from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement

from core.archive.changes import Change
from core.archive.contents import Archive
from core.common.terminal import excerpt
from core.common.xml_text import xml_text
from core.publish.site.parts import change_anchor

FEED = "feed.xml"
_LONGEST_TEXT = 300


def feed(archive: Archive, page: str) -> str:
    """Return the document. Its ids follow from the log's first event, so they outlast a new title or address."""
    first = archive.events[0] if archive.events else {"record_sha256": archive.head, "date": "1970-01-01"}
    updated = archive.changes[-1].later["run_date"] if archive.changes else first["date"]
    home = (archive.url or "") + page
    root = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _describe(root, first["record_sha256"], f"{archive.title}: what changed", updated, home)
    SubElement(root, "link", rel="self", href=(archive.url or "") + FEED)
    SubElement(SubElement(root, "author"), "name").text = archive.creator or archive.title
    if archive.license:
        SubElement(root, "rights").text = archive.license
    for change in reversed(archive.changes):
        entry, name = SubElement(root, "entry"), f"{first['record_sha256']}/{change.later['run_id']}"
        _describe(entry, name, change.headline, change.later["run_date"], f"{home}#{change_anchor(change.later)}")
        SubElement(entry, "category", term=change.finding)
        SubElement(entry, "summary").text = change.evidence
        SubElement(entry, "content").text = _content(change)
    return xml_text(root)


def _describe(element: Element, name: str, title: str, day: str, link: str) -> None:
    SubElement(element, "id").text = uuid5(NAMESPACE_URL, name).urn
    SubElement(element, "title").text = title
    SubElement(element, "updated").text = f"{day}T00:00:00Z"
    SubElement(element, "link", href=link)


def _content(change: Change) -> str:
    scenarios = (
        f"{case.id} ({case.kind}), {case.before or 'no decision'} → {case.after or 'no decision'}: "
        + excerpt(case.text, _LONGEST_TEXT)
        for case in change.scenarios
    )
    return "\n\n".join([change.evidence, *scenarios, f"Runs: {change.earlier['run_id']}, {change.later['run_id']}"])
