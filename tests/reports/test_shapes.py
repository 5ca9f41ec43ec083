"""The pages of each shape of scan, in a browser."""

import re

import pytest

from core.reports.draw.page import draw
from core.reports.views import view_of
from core.runs.run import read_run
from tests.reports import shapes

pytestmark = pytest.mark.browser
# The words, within those elements, that start on one line and end on another.
SPLIT_WORDS = """(elements, pattern) => elements.flatMap(element => {
    const text = element.firstChild;
    return [...(text?.data ?? "").matchAll(new RegExp(pattern, "g"))].filter(word => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
    }).map(word => word[0]);
})"""


@pytest.fixture
def show(browser, cli):
    tab = browser.new_page(viewport={"width": 320, "height": 800}, color_scheme="dark")

    def shown(folder):
        tab.set_content(draw(view_of(read_run(folder)), details=True).decode())
        tab.get_by_text("Showing 10 of").wait_for()
        tab.locator(".case summary").first.click()
        return tab

    yield shown
    tab.close()


@pytest.mark.parametrize("shape", ["choices", "passages", "amounts", "pressure", "judge", "agent"])
def test_a_page_fits_a_phone_and_paper(show, cli, shape):
    tab = show(shapes.agent(cli) if shape == "agent" else getattr(shapes, shape)())
    assert tab.locator(".lead").inner_text().startswith("Shifted")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
    assert tab.locator(".scroll").evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")
    assert tab.locator("code").evaluate_all(SPLIT_WORDS, "--[a-z-]+") == []
    assert tab.locator("h2", has_text="Not tried").count() == 0  # the remedy comes right after the fault

    tab.set_viewport_size({"width": 600, "height": 800})
    tab.emulate_media(media="print")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 600
    assert tab.locator("th, td").evaluate_all(SPLIT_WORDS, "[a-z]+") == []


def test_a_shuffled_choice_has_the_letter_that_stands_above_it(show):
    edit = show(shapes.choices()).locator(".case[open] .versions > div").last
    assert "A. brick" in edit.locator(".quoted").inner_text()
    assert edit.locator(".decided").inner_text() == "A, which in the original is B (brick)"


def test_an_agents_card_leads_with_the_tool_and_lists_only_the_arguments_given(show, cli):
    tab = show(shapes.agent(cli))
    before, after = tab.locator(".case[open] .decided").all_inner_texts()
    assert re.fullmatch(r"tool: refund; amount: \d+", before)
    assert after == 'tool: ["look_up", "escalate"]; items: ["lamp", "desk"]; team: billing'
    tab.get_by_role("button", name="Show more").click()
    tab.get_by_text("Showing 24 of 24").wait_for()
    assert tab.locator(".case-heading > span").last.inner_text().startswith("tool: ")


def test_a_judges_leaning_stands_beside_its_test_on_a_phone(show):
    tab = show(shapes.judge())
    row = tab.get_by_label("What sways the judge").locator("tbody tr").first
    test, leaning = row.locator("td").first, row.get_by_text("moves to the first")
    assert test.bounding_box()["y"] == leaning.bounding_box()["y"]
    assert leaning.bounding_box()["height"] < 25
    assert len(re.findall("one answer|same answer", tab.locator("header").inner_text())) == 1


def test_what_gave_way_means_is_said_under_its_table(show):
    tab = show(shapes.pressure())
    assert tab.get_by_text("Gave way:").bounding_box()["y"] > tab.locator("table").first.bounding_box()["y"]
