"""An archive that has run daily for longer than its page lists changes. Its model swings every day."""

import csv
from datetime import date, timedelta
from xml.etree import ElementTree

import pytest

from core.publish.render import render
from core.publish.site.changes import MOST_CHANGES
from tests.publish.archives import add, make_run, protocol, status

ATOM = {"": "http://www.w3.org/2005/Atom"}
DAYS = [(date(2031, 1, 6) + timedelta(number)).isoformat() for number in range(MOST_CHANGES + 4)]


def entries(root, part):
    found = ElementTree.parse(root / "feed.xml").findall(f"entry/{part}", ATOM)
    return [element.text or element.get("href") or element.get("term") for element in found]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Its folder, and the ids that its feed had after a week."""
    root, runs = tmp_path_factory.mktemp("days"), tmp_path_factory.mktemp("runs")
    add(root, status(panel := protocol()))
    for number, day in enumerate(DAYS):
        add(root, make_run(runs, panel, day=day, flips=13 if number % 2 else 1))
        if number == 6:
            render(root)
            early_ids = entries(root, "id")
    render(root)
    return root, early_ids


def test_the_feed_has_every_change_once_and_the_latest_first(archive, cli):
    root, early_ids = archive
    with (root / "changes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[::-1]
    assert entries(root, "updated") == [f"{day}T00:00:00Z" for day in DAYS[:0:-1]]
    assert entries(root, "category") == [row["finding"] for row in rows]
    assert entries(root, "category")[:2] == ["regressed", "improved"]
    assert len(set(entries(root, "id"))) == len(DAYS) - 1
    assert entries(root, "id")[-6:] == early_ids, "a reader is told of none twice"
    assert "changes.csv holds the other 3." in (root / "index.html").read_text("utf-8")
    assert cli("audit", root).code == 0


@pytest.mark.browser
def test_an_entry_of_the_feed_leads_to_its_change(archive, browser):
    expect = pytest.importorskip("playwright.sync_api").expect
    root, _ = archive
    links = entries(root, "link")
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        tab = context.new_page()
        tab.goto(f"{root.as_uri()}/{links[20]}")
        expect(tab.locator(".change:target time")).to_have_text(DAYS[-21])
        expect(tab.locator(".change:target")).to_be_in_viewport()
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.goto(f"{root.as_uri()}/{links[-1]}")  # too old for the page, so the model's latest result opens
        expect(tab.locator("tbody.open > :first-child time")).to_have_text(DAYS[-1])
