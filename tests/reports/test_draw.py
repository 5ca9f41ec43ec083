"""The drawers, on Views that no method made."""

import re
from xml.etree import ElementTree

import pytest

from core.reports.draw import junit, markdown, page, text
from core.reports.run_context import replies_in
from core.reports.view import (
    Bar,
    BarChart,
    Cases,
    Check,
    Example,
    Facts,
    Grid,
    Notes,
    Point,
    Scatter,
    Toned,
    Version,
    View,
)

ODD = "<b>x</b> @team #12 [a](b) *c* `d`` | $e$ :+1: www.example.org \x1b[2J \ud83e"


def view_with(words, cases=1):
    versions = [Version("original", f"{words} late", "yes"), Version(words, f"{words} ``` early", words, "bad", True)]
    sections = [
        Grid(words, ["name", words], [[words, Toned(words, "bad")]]),
        BarChart(words, [Bar(words, 20, 10, 30)], [("tolerance", 5)]),
        Scatter(words, "fragility", "accuracy", [Point(words, 0, 100)]),
        Cases(words, [Example(f"{words}{number}", words, versions, [Toned(words)]) for number in range(cases)]),
    ]
    details = [Notes("Hidden", [words]), Facts("Asked", [("Prompt", words)])]
    checks = [Check(words, "failure", words)]
    return View(
        "report", words, "shifted", "bad", words, f"Found {words}", [words], sections, ["Use `--x`."], details, checks
    )


def test_text_leads_with_the_finding_and_ends_with_the_next_step():
    lines = text.draw(view_with("plain")).splitlines()
    assert lines[0] == "Found plain"
    assert "    original  plain [late]" in lines
    assert lines[-2:] == ["Next", "  Use `--x`."]


@pytest.mark.parametrize("drawer", [text, markdown, junit])
def test_details_are_shown_only_when_asked_for(drawer):
    assert "Hidden" not in drawer.draw(view_with("plain"))
    assert "Hidden" in drawer.draw(view_with("plain"), details=True)


def test_markdown_has_users_text_only_inside_code():
    written = markdown.draw(view_with(ODD)).split("\n", 1)[1]
    outside = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", written, flags=re.S)
    assert re.findall(r"<b>|@team|#12|\[a\]|\*c|\$e|:\+1:|www|`", outside) == []
    assert "\x1b" not in written


def test_a_bar_in_a_cell_makes_no_column():
    rows = [line for line in markdown.draw(view_with(ODD)).splitlines() if line.startswith("|")]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [3, 3, 3]


def test_markdown_stays_short():
    written = markdown.draw(view_with("plain", cases=5000))
    assert len(written) < 1000
    assert "And 4,995 more." in written


def test_junit_holds_the_checks():
    root = ElementTree.fromstring(junit.draw(view_with(ODD)).encode("utf-8", "backslashreplace"))
    assert root.get("failures") == "1"
    assert root.find(".//failure").get("message").startswith("<b>x</b> @team")


def test_a_page_has_users_text_only_as_text():
    written = page.draw(view_with(ODD)).decode()
    assert "<b>" not in written
    assert "\x1b" not in written


def test_a_chart_is_drawn_to_scale():
    written = page.draw(view_with("plain")).decode()
    assert 'class="fill plain" style="width:66.67%"' in written
    assert 'class="range" style="left:33.33%;width:66.67%"' in written
    assert 'class="line line-0" style="left:16.67%"' in written


def test_a_view_with_nothing_in_its_sections_draws_none():
    empty = [Grid("T", ["a"], []), Cases("T", []), BarChart("T", []), Scatter("T", "x", "y", []), Notes("T", [])]
    view = View("report", "subject", None, "plain", "headline", "finding", sections=empty)
    assert text.draw(view) == "finding\n\nsubject."
    assert b"<section" not in page.draw(view)


def test_far_down_a_list_only_a_case_in_which_something_happened_is_marked(monkeypatch):
    def example(name, tone):
        return Example(name, "", [Version("a", "came late", "yes"), Version("b", "was late", "yes", tone, True)])

    monkeypatch.setattr(page, "CASES_WITH_REPLIES", 1)
    cases = Cases("T", [example("first", "plain"), example("quiet", "plain"), example("moved", "bad")], notable=0)
    written = page.draw(View("report", "s", None, "plain", "h", "f", sections=[cases])).decode()
    cards = written.split('<details class="case">')[1:]
    assert ["<mark>was</mark>" in card for card in cards] == [True, False, True]
    assert ["no marks and no replies" in card for card in cards] == [False, True, False]
    assert "was late" in cards[1]


def test_a_few_replies_are_kept_for_each_decision_and_the_rest_are_counted():
    said = [("a", "one"), ("a", "two"), ("a", "two"), ("a", "three"), ("a", "four"), ("a", "five"), ("b", "six")]
    trial = {"scenario_id": "c", "version": "A", "outcome": "valid", "error": None}
    trials = [trial | {"token": token, "response_text": words} for token, words in said]
    assert replies_in(trials, [("c", "A")]) == {
        ("c", "A"): [("a", "two", 2), ("a", "one", 1), ("a", "three", 1), ("b", "six", 1), ("not shown", "", 2)]
    }
