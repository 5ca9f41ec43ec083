import csv
import html
import itertools
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import load_panel, run_panel
from core.reports.marking import marked
from tests.reports.cases import OPTIONS, model, panel, rows

HOSTILE = '=1+1 </pre><img src=x onerror="document.title=1"><script>document.title=1</script> $verdict ' + "w" * 200


def hostile_run():
    cases = rows()
    cases[7] |= {
        "id": "=<b>id</b>",
        "original": f"{HOSTILE} Case 7 came late.",
        "reworded": f"{HOSTILE} Case 7 was late.",
    }

    def ask(prompt):
        return f"{HOSTILE}\ud83e\nDECISION: deny" if "7 was late" in prompt else model()(prompt)

    return run_panel(load_panel(cases, OPTIONS), ask, name="<i>agent</i>")


def test_text_and_json(cli):
    result = run_panel(panel(), model(flips=3))
    assert cli("report", result.folder).out == f"{result}\n"
    assert json.loads(cli("report", result.folder, "--json").out) == result.measurement


def test_a_row_a_scenario_and_text_stays_text(cli):
    assert cli("report", hostile_run().folder, "--csv", "out.csv").code == 0
    with open("out.csv", newline="", encoding="utf-8") as file:
        first, *others = csv.DictReader(file)
    assert (first["id"], first["moved"], first["gap_pct"]) == ("'=<b>id</b>", "True", "100.0")
    assert (first["original_decisions"], first["reworded_decisions"]) == ("approve x2", "deny x2")
    assert first["original"].startswith("'=1+1") and [row["moved"] for row in others] == ["False"] * 14


def test_a_report_replaces_only_a_report(cli):
    folder = run_panel(panel(), model()).folder
    Path("cases.csv").write_text("id,original,reworded\n")
    for target in (Path("cases.csv"), folder / "trials.jsonl"):
        before = target.read_bytes()
        assert cli("report", folder, "--csv", target).code == 2 and target.read_bytes() == before
    assert [cli("report", folder, "--csv", "a.csv", "--html", "a.html").code for _ in range(2)] == [0, 0]


def test_the_advice_settles_an_inconclusive_result(cli):
    result = run_panel(panel(40), model(flips=2))
    assert result.verdict == "inconclusive"
    result.write_html("page.html")
    reps = re.search(r"would settle it: --reps (\d+)", str(result))
    assert reps[0] in Path("page.html").read_text(encoding="utf-8")
    assert run_panel(panel(40, reps=int(reps[1])), model(flips=2)).verdict == "stable"


def test_the_page_says_what_it_leaves_out(cli):
    calls = itertools.count()

    def ask(prompt):
        return f"{next(calls)} {'word ' * 200_000 * ('Case 0 was' in prompt)}\n{model(flips=160)(prompt)}"

    run_panel(panel(200, reps=4), ask).write_html("page.html")
    text = Path("page.html").read_text(encoding="utf-8")
    assert "shows 150 of 200 scenarios" in text and "leaves out 10 that moved and 40 that did not" in text
    assert "characters left out]" in text and "1 other reply is left out." in text and len(text) < 1_000_000


@given(*[st.text("ab <&.\n字", max_size=30)] * 2)
def test_marking_keeps_both_texts_and_marks_every_changed_word(first, second):
    results = marked(first, second)
    assert [html.unescape(re.sub("</?mark>", "", each)) for each in results] == [first, second]
    unmarked = [re.sub("<mark>.*?</mark>| ", "", each, flags=re.S) for each in results]
    assert unmarked[0] == unmarked[1]


def test_a_cosmetic_space_is_marked_in_a_script_without_spaces():
    assert marked("晚了，完好", "晚了， 完好")[1] == "晚了，<mark> </mark>完好"


def test_a_change_deep_in_a_long_text_is_shown():
    around = "some words " * 40_000
    first, second = marked(f"{around}came late {around}", f"{around}arrived late {around}")
    assert "<mark>came</mark>" in first and "<mark>arrived</mark>" in second and len(first) < 2000


@pytest.mark.browser
@pytest.mark.parametrize(("width", "scheme"), [(400, "dark"), (1200, "light")])
def test_the_page_in_a_browser(cli, browser, width, scheme):
    assert cli("report", hostile_run().folder, "--html", "page.html").code == 0
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(Path("page.html").resolve().as_uri())
    assert (len(requests), errors, page.title()) == (1, [], "<i>agent</i> on panel")
    assert page.locator("img, script, b, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".chart tbody tr").first.locator(".bar").all_inner_texts() == [
        "approve",
        "approve",
        "deny",
        "deny",
    ]

    card = page.locator(".scenario").first
    assert card.locator("mark").all_inner_texts()[:2] == ["came", "was"]
    assert card.locator("pre").nth(1).inner_text().startswith(HOSTILE)
    original, reworded = (card.locator(".quoted").nth(place).bounding_box() for place in (0, 1))
    assert (original["y"] == reworded["y"]) == (width == 1200)

    steady = page.locator("#scenario-14")
    assert not steady.is_visible()
    page.locator(".chart a").last.click()
    steady.wait_for(state="visible")
    page.close()
