"""A reader's ordinary jobs on a report's page, in a browser."""

import pytest

from core import load_panel, run_panel
from core.reports.draw.page import draw
from core.reports.view import Cases, Example, Grid, Version, View
from tests.reports.cases import OPTIONS, model, panel, rows

pytestmark = pytest.mark.browser
MARKUP = '</script><img src=x onerror="document.title=1"> $finding & ' + "w" * 200
ODD_ID = "a/b #1 100% é"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    cases, folder, around = rows(230), tmp_path_factory.mktemp("page"), "so many words " * 100
    cases[0] |= {"original": f"{MARKUP} Case 0 came late.", "reworded": f"{MARKUP} Case 0 was delayed."}
    cases[1] |= {
        "original": f"{around}needle {around}Case 1 came",
        "reworded": f"{around}needle {around}Case 1 delayed",
    }
    cases[222] |= {"id": ODD_ID, "original": f"Case 222 isn't <Here> {MARKUP}"}
    result = run_panel(load_panel(cases, OPTIONS, reps=1), model(flips=40), name="<i>agent</i>", out=folder)
    result.write_html(folder / "page.html")
    return (folder / "page.html").as_uri()


@pytest.fixture
def visit(browser, address):
    pages, problems = [], []

    def opened(fragment="", width=1200, **settings):
        page = browser.new_page(viewport={"width": width, "height": 800}, **settings)
        page.set_default_timeout(10_000)
        page.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto(address + fragment)
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []


@pytest.mark.parametrize(("width", "scheme"), [(380, "dark"), (1200, "light")])
def test_a_case_opens_into_its_wordings(visit, width, scheme):
    page = visit(width=width, color_scheme=scheme)
    page.get_by_text("10 of 230").wait_for()
    card = page.locator(".case").first
    card.locator("summary").click()
    original, reworded = (card.locator(".quoted").nth(place) for place in (0, 1))
    assert original.inner_text() == f"{MARKUP} Case 0 came late."
    assert reworded.locator("mark").all_inner_texts() == ["was delayed"]
    assert (original.bounding_box()["y"] == reworded.bounding_box()["y"]) == (width == 1200)
    assert page.locator("img, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_any_case_is_found_and_linked(visit):
    page = visit()
    page.get_by_label("Find a case").fill("ISN'T <here>")
    page.get_by_text("1 of 1 found").wait_for()
    assert page.locator(".case-id").all_inner_texts() == [ODD_ID]
    linked = visit(page.get_by_label("Link to this case").get_attribute("href"))
    linked.locator(".quoted").first.wait_for()
    assert linked.locator(".case[open] .case-id").inner_text() == ODD_ID

    page.get_by_label("Find a case").fill("c22")
    page.get_by_text("10 of 10 found").wait_for()
    assert page.locator(".case[open] .case-id").all_inner_texts() == ["c22"]
    page.get_by_label("Find a case").fill("no such words")
    page.get_by_text("No case matches.").wait_for()


def test_a_link_to_no_case_says_so(visit):
    page = visit("#case-100%")
    page.get_by_text('This report has no case with the id "100%".').wait_for()
    page.evaluate("id => location.hash = 'case-' + id", ODD_ID.replace("%", "%25"))
    page.locator(".case[open] .case-id", has_text=ODD_ID).wait_for()


def drawn_page(visit, *sections, **settings):
    page = visit(**settings)
    page.goto("about:blank")
    page.set_content(draw(View("report", "s", None, "plain", "h", "f", sections=sections)).decode())
    return page


def test_paper_keeps_the_marks_the_columns_and_the_length_of_a_list(visit):
    versions = [Version("original", "It came late", "a"), Version("edit", "It was late", "b", is_edit=True)]
    cases = Cases("Cases", [Example(str(number), "a -> b", versions) for number in range(40)])
    wide = Grid("Wide", [f"heading {number}" for number in range(9)], [["a_long_name_of_a_field", *["100.0%"] * 8]])
    page = drawn_page(visit, wide, cases, width=680, color_scheme="dark")
    page.get_by_text("10 of 40").wait_for()
    page.emulate_media(media="print")
    style = "(element, [name, part]) => getComputedStyle(element, part)[name]"
    assert page.locator("mark").first.evaluate(style, ["textDecorationLine"]) == "underline"
    assert page.locator("body").evaluate(style, ["backgroundColor"]) == "rgb(255, 255, 255)"
    assert "10 of 40" in page.locator(".cases").evaluate(style, ["content", "::after"])
    assert page.locator(".scroll").evaluate("table => table.scrollWidth <= table.clientWidth")


def test_an_arrow_points_from_the_first_right_to_left_decision_to_the_second(visit):
    page = drawn_page(visit, Cases("Cases", [Example("1", "חיוב -> משלוח", [])]))
    lefts = page.locator(".case-heading > span").evaluate(
        """span => ["ח", "→", "מ"].map(letter => {
            const range = new Range(), place = span.textContent.indexOf(letter);
            range.setStart(span.firstChild, place);
            range.setEnd(span.firstChild, place + 1);
            return range.getBoundingClientRect().left;
        })"""
    )
    assert lefts == sorted(lefts)


def test_the_keyboard_reaches_a_folded_text_and_more_cases(visit):
    page = visit("#case-c1")
    page.locator(".case[open]").wait_for()
    text = page.locator(".case[open] .quoted").first
    assert "needle" not in text.inner_text()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "needle" in text.inner_text()
    page.get_by_role("button", name="Show more").press("Enter")
    page.get_by_text("60 of 230").wait_for()
    assert page.locator("summary:focus .case-id").inner_text() == "c10"


def test_the_finding_and_the_first_cases_need_no_script(visit):
    page = visit(java_script_enabled=False)
    assert page.locator(".lead").inner_text().startswith("Shifted: ")
    assert page.locator(".case:visible").count() == 100
    assert "the first 100 of 230 cases" in page.locator("main").inner_text()


def test_a_link_in_a_notebook_stays_in_the_report(visit, tmp_path):
    page = visit()
    page.goto("about:blank")
    page.set_content(run_panel(panel(), model(flips=8), out=tmp_path)._repr_html_())
    report = page.frames[1]
    report.get_by_role("link", name="What to do next").click()
    report.locator("#next:target").wait_for()
    assert report.locator("h1").inner_text() == "Rewording changed decisions"
