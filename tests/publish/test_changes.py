"""What an archive says has changed. Every reply here is synthetic."""

import csv
import json
from xml.etree import ElementTree

import pytest

from core import __version__
from core.archive.contents import load_archive
from core.publish.render import render
from tests.audit.forgery import rehash, set_cell, set_release
from tests.publish.archives import ROUTING, add, event, files_of, make_run, protocol

ATOM = {"": "http://www.w3.org/2005/Atom"}


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def monthly(tmp_path, site):
    """Enter a run a month, each with its own arguments to `make_run`, and return the changes."""

    def enter(*months):
        runs = [make_run(tmp_path / "runs", day=f"2031-{n:02}-01", **given) for n, given in enumerate(months, 1)]
        add(site, *runs)
        render(site)
        return load_archive(site).changes

    return enter


@pytest.mark.parametrize("method", [3, 4])
@pytest.mark.parametrize("lane", ["open", "guard"])
def test_a_model_that_reverses_every_decision_has_changed_though_its_figures_are_the_same(monthly, method, lane):
    panel = protocol(lane=lane, grammar_version=method)
    (change,) = monthly({"panel": panel}, {"panel": panel, "offset": 1})
    assert change.earlier["shift_pct"] == change.later["shift_pct"]
    assert change.finding == "changed"
    assert change.changed_cases == 15
    assert len(change.scenarios) == (10 if lane == "open" else 0)


@pytest.mark.parametrize(
    ("months", "findings"),
    [
        ([{}, {}, {}], []),
        ([{"flips": 0}, {"flips": 12}, {"flips": 12}, {"flips": 0}], ["regressed", "improved"]),
        ([{}, {"flips": None}, {"flips": None}], ["invalid"]),
        ([{"flips": None}, {"flips": None, "offset": 1}], ["changed"]),
        ([{}, {"offset": 1, "model": "other"}, {}], []),
        ([{}, {"offset": 1, "system": "Be brief."}, {}], []),
        ([{}, {"offset": 1, "panel": protocol(tolerance_pct=20)}, {}], []),
        ([{}, {"panel": protocol(lane="guard")}, {"offset": 1}], ["changed"]),
    ],
)
def test_a_run_is_compared_with_the_last_of_its_protocol_model_and_settings(monthly, months, findings):
    assert [change.finding for change in monthly(*months)] == findings


def test_a_withdrawn_run_is_passed_over(monthly, site):
    first, _ = monthly({}, {"offset": 1}, {})
    add(site, event("needs_review", run_id=first.later["run_id"], reason="Wrong weights."))
    assert load_archive(site).changes == []


def test_a_change_is_a_row_and_an_entry(monthly, site):
    add(site, event("archive", title="A <title>", url="https://example.org/a/", reference_model=None))
    (change,) = monthly({"flips": 0}, {"flips": 12})
    (row,) = csv.DictReader((site / "changes.csv").read_text("utf-8").splitlines())
    assert row["finding"] == "regressed"
    assert row["earlier_run_id"] == f"2031-01-01__{ROUTING}__tiny__r0"
    assert "rose from 0.0% to 80.0%" in row["summary"]
    assert json.loads(row["scenario_ids"])[0] == "s01"
    feed = ElementTree.parse(site / "feed.xml")
    assert feed.findtext("title", namespaces=ATOM) == "A <title>: what changed"
    assert feed.findtext("updated", namespaces=ATOM) == "2031-02-01T00:00:00Z"
    (entry,) = feed.findall("entry", ATOM)
    assert entry.findtext("title", namespaces=ATOM) == f"tiny regressed on {ROUTING}"
    assert entry.find("link", ATOM).get("href") == "https://example.org/a/index.html#change/" + change.later["run_id"]
    assert change.scenarios[0].text == protocol()["scenarios"][0]["versions"]["B"]
    assert change.scenarios[0].text[:30] in entry.findtext("content", namespaces=ATOM)


def test_a_change_of_a_guard_run_shows_none_of_its_text(monthly, site):
    panel = protocol(lane="guard")
    monthly({"panel": panel}, {"panel": panel, "offset": 1})
    assert b"billing" not in b"".join(files_of(site)[name] for name in ("changes.csv", "feed.xml"))


def test_the_audit_recomputes_both_files(monthly, site, cli):
    monthly({}, {"offset": 1})
    assert cli("audit", site).code == 0
    set_cell(site / "changes.csv", 1, "finding", "improved")
    (site / "feed.xml").write_text("<feed/>")
    rehash(site)
    for release in (__version__, None):  # the first release, which names none, wrote neither
        set_release(site, release)
        out = cli("audit", site).out
        assert "MISMATCH   changes.csv" in out
        assert "MISMATCH   feed.xml" in out


def test_an_archive_that_was_rendered_without_them_passes_and_is_told_what_it_lacks(monthly, site, cli):
    monthly({}, {"offset": 1})
    for name in ("changes.csv", "feed.xml"):
        (site / name).unlink()
    rehash(site)
    assert cli("audit", site).code == 1
    set_release(site, None)
    result = cli("audit", site)
    assert result.code == 0
    assert "UNCHECKED  feed.xml: the archive was rendered without it; the records give 1 change" in result.out


def test_a_feed_of_the_maintainers_own_is_not_overwritten(monthly, site, cli):
    monthly({})
    (site / "feed.xml").unlink()
    rehash(site)
    (site / "feed.xml").write_text("mine")
    assert "feed.xml exists" in cli("render", "--out", site).err
    assert (site / "feed.xml").read_text() == "mine"
