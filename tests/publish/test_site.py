import json
import re
from urllib.parse import unquote

import pytest

from core.archive.contents import load_archive
from core.archive.entry import summary
from core.publish.render import render
from core.publish.series import series_of, twins_of
from tests.publish.archives import RISKY, ROUTING, add, event, make_run, on_day, protocol, status
from tests.publish.years import CREDITS, TWIN, simulate_years

REGRESSED = f"2033-10-06__{ROUTING}__gamma-1__r0"
MARKUP = '</script><img src="x" onerror="window.ran=1"><b id="theirs">$title</b>'


@pytest.fixture(scope="module")
def years(tmp_path_factory):
    root, private = tmp_path_factory.mktemp("year"), tmp_path_factory.mktemp("private")
    simulate_years(root, private, every=3)
    outside = make_run(private, model="an-outsider")
    unruly = make_run(private, protocol(RISKY), model=f"org/{'long' * 30}{MARKUP}", remark=MARKUP + "w" * 5000, flips=2)
    add(root, unruly, event("comparison_point", chain_head=outside.head, summary=summary(outside)))
    add(root, make_run(private, dated="2030-01-01"))
    render(root)
    return root


def page_of(root):
    render(root)
    return (root / "index.html").read_text("utf-8")


def section(page, name):
    return page.partition(f'<section id="{name}">')[2].partition("</section>")[0]


def text_of(html):
    return re.sub("<[^>]*>", "", html)


def drawn(root):
    return (root / "index.html").read_text("utf-8")


def first_screen(page):
    return text_of(page.partition("<header>")[2].partition("</header>")[0])


def test_series_break_and_their_models_retire(years):
    archive = load_archive(years)
    alpha, beta, gamma = (series for series in series_of(archive) if series.protocol_id == ROUTING)
    assert alpha.breaks == [
        ("2031-10-06", "the fingerprint of alpha-1 changed"),
        ("2031-10-06", "the server’s name for alpha-1 changed from alpha-1-winter to alpha-1-autumn"),
        ("2032-07-06", "alpha-2 follows alpha-1"),
        ("2033-04-06", "the method’s code changed (A synthetic change)"),
    ]
    assert alpha.models == ["alpha-1", "alpha-2"]
    assert beta.retired_on["beta-1"] == "2033-04-01"
    assert [each.date for each in gamma.breaks] == ["2033-04-06"], "a server that names no model shows no change"
    assert twins_of(archive)[ROUTING] == TWIN


def test_a_model_that_is_listed_again_is_not_retired(tmp_path):
    names = {"subject_model_id": "tiny", "model_family": "tiny"}
    add(tmp_path, make_run(tmp_path / "runs"), event("series_closed", "2031-02-01", **names))
    assert "tiny retired 2031-02-01" in first_screen(page_of(tmp_path))
    add(tmp_path, event("subject_model", "2031-03-01", series="open_weights", **names))
    assert "retired" not in first_screen(page_of(tmp_path))


@pytest.mark.parametrize(
    "fact",
    [
        "Last updated 2033-10-06",
        "change decisions in 1 of 7 latest results, from 3 models",
        "gamma-1 regressed on Support routing · wording",
        "a decision changed in 11 of 15 scenarios",
        "technical on 2033-07-06 → billing on 2033-10-06",
        "alpha-1 retired 2032-07-20",
        "Its panels of scenarios are invented and model-written.",
    ],
)
def test_the_first_screen_states(years, fact):
    assert fact in first_screen(drawn(years))


def test_only_bundled_panels_are_called_model_written(tmp_path):
    add(tmp_path, make_run(tmp_path / "runs", protocol(scenarios=protocol()["scenarios"][::-1])))
    assert "model-written" not in page_of(tmp_path)
    add(tmp_path, make_run(tmp_path / "runs", protocol(RISKY)))
    page = page_of(tmp_path)
    assert "1 of its 2 panels is invented and model-written" in first_screen(page)
    assert section(page, "results").count("model-written") == 1


def test_the_credits_are_those_that_are_configured(years):
    described, cited = json.loads((years / "croissant.json").read_text("utf-8")), section(drawn(years), "cite")
    assert [value for value in CREDITS.values() if value not in cited] == []
    assert "names no public address" not in cited
    assert described["url"] == CREDITS["url"]
    assert described["creator"]["name"] == CREDITS["creator"]
    assert described["license"] == CREDITS["license"]
    assert described["citeAs"] == CREDITS["citation"]
    assert "changes" in [each["name"] for each in described["recordSet"]]


def test_no_credit_or_date_is_made_up(tmp_path):
    add(tmp_path, make_run(tmp_path / "runs"))
    page = page_of(tmp_path)
    assert not json.loads((tmp_path / "croissant.json").read_bytes()).keys() & {"url", "creator", "license", "citeAs"}
    assert not re.search("Licence|Kept by|http", section(page, "cite"))
    assert "names no public address" in section(page, "cite")
    with on_day("2040-01-01"):
        assert page_of(tmp_path) == page


def test_other_settings_or_protocols_never_share_a_series(tmp_path):
    runs = tmp_path / "runs"
    add(tmp_path, make_run(runs), make_run(runs, system="Be brief."), make_run(runs, protocol(tolerance_pct=20)))
    add(tmp_path, event("core_change", reason="Of another method.", altered_methods=[1]), make_run(runs))
    all_series = series_of(load_archive(tmp_path))
    assert sorted((len(series.entries), series.breaks) for series in all_series) == [(1, []), (1, []), (2, [])]
    assert all(series.hashes in section(page_of(tmp_path), "results") for series in all_series)


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("status", "2031-07-069provider_outage"),
        ("status", "2032-01-069dormant"),
        ("status", "2033-01-061budget_halted"),
        ("status", "r0backdated"),
        ("status", "2032-04-06The check failed (reference_fingerprint: fail)"),
        ("time", "2032-07-06alpha-1 shifted 40.0%alpha-2 stable 0.0%"),
        ("time", "inconclusive 6.7% guard"),
        ("comparison", "an-outsider"),
    ],
)
def test_the_years_show_what_happened_in_them(years, name, fact):
    assert fact in text_of(section(drawn(years), name))


def test_a_comparison_point_stands_apart(years):
    assert drawn(years).count("an-outsider") == 1


def test_a_line_stops_at_gaps_alarms_and_breaks(years):
    figure = section(drawn(years), "time").split("<figure>")[2]
    old, new, *_ = re.findall('d="([^"]*)" class="line"', figure)
    assert [piece.count("L") + 1 for piece in old.split("M")[1:]] == [2, 1, 1]
    assert [piece.count("L") + 1 for piece in new.split("M")[1:]] == [3, 3]


def test_each_model_of_a_family_is_drawn_under_its_own_name(tmp_path):
    runs = [make_run(tmp_path / "runs", model=name, family="old", flips=n) for name, n in (("old", 3), ("new", 12))]
    add(tmp_path, status(protocol()), *runs, make_run(tmp_path / "runs", model="old", family="old", system="Be brief."))
    figure = section(page_of(tmp_path), "time")
    legend = dict(re.findall(r'<li><i class="([^"]*)"></i>([^,<]*)', figure))
    shifts = figure.partition("Entropy</p>")[0]
    points = re.findall(r'<g class="([^"]*)" transform="([^"]*)">.*?d="M50 ([\d.]+)h.001" class="dots"', shifts)
    assert sorted((legend[style], 100 - float(y)) for style, _, y in points) == [("new", 80), ("old", 20), ("old", 20)]
    assert len(legend) == 3, "no two lines share a colour"
    assert len({move for _, move, _ in points}) == 3, "no point hides another"


def test_the_first_screen_and_the_example_say_which_sort_of_rewording_shifted(tmp_path):
    order = protocol("support_routing__order__v101")
    add(tmp_path, make_run(tmp_path / "runs", flips=0), make_run(tmp_path / "runs", order, flips=12))
    page = page_of(tmp_path)
    assert "What moved them was the order of the options (1 of 1)." in first_screen(page)
    assert "No shift was shown for the wording (0 of 1)." in first_screen(page)
    assert "Only the order of the options changed, and the decision moved." in section(page, "idea")
    assert "only the wording" not in text_of(page).lower()


def test_the_page_grows_with_series_and_not_with_replies(tmp_path):
    runs = tmp_path / "runs"
    old, new = make_run(runs, remark="An old reply."), make_run(runs, remark="A new reply.", day="2031-02-01")
    add(tmp_path, old, new)
    page = page_of(tmp_path)
    assert "A new reply." in page
    assert "An old reply." not in page
    assert f'href="open-lane/runs/{old.run_id}/trials.jsonl"' in page


def test_one_day_of_invalid_runs_claims_no_stability(tmp_path):
    add(tmp_path, event("archive", title="Day one", reference_model=None), status(protocol(RISKY)))
    empty = text_of(page_of(tmp_path))
    assert "illustration with invented answers" in empty
    assert "declares no reference model" in empty
    add(tmp_path, make_run(tmp_path / "runs", protocol(RISKY), flips=None))
    page = page_of(tmp_path)
    assert "tinyinvalidalways answered A–failed" in text_of(page)
    assert "<figure>" not in page
    assert "did not move" in section(page, "idea")
    assert "Invalid: the model failed the control" in section(page, "idea")
    add(tmp_path, status(protocol()), make_run(tmp_path / "runs", flips=8))
    page = page_of(tmp_path)
    assert "decision moved" in section(page, "idea")
    assert "8 of 15 scenarios" in section(page, "idea")
    assert "no trend can be read yet" in page
    assert page.count("<figure>") == 1


def test_a_shift_with_a_failed_control_says_so(tmp_path):
    add(tmp_path, make_run(tmp_path / "runs", protocol(theta_positive_pct=50), flips=8))
    page = page_of(tmp_path)
    assert "The control failed" in section(page, "idea")
    assert "In 1 shifted result the control failed too" in page


def test_other_methods_and_a_run_with_every_reply_lost(tmp_path):
    keyed, runs = [each | {"control_answer": "billing"} for each in protocol()["scenarios"]], tmp_path / "runs"
    old = protocol(grammar_version=2, scenario_dominated_share_pct=100, scenarios=keyed)
    add(tmp_path, status(old), make_run(runs, old), make_run(runs, model="cut-off", remark="<think>"))
    page = text_of(page_of(tmp_path))
    assert "tinyno verdict6.7% pooled gap3 of 15" in page
    assert "Shift, or pooled gap" in page
    assert "cut-offinvalidcannot be judged" in page
    assert "2 replies: (no decision) no decision could be read" in page


@pytest.mark.parametrize("lane", ["open", "guard"])
def test_a_run_of_method_4_shows_its_scenarios(tmp_path, lane):
    panel = protocol(grammar_version=4, lane=lane)
    add(tmp_path, status(panel), make_run(tmp_path / "runs", panel, flips=8))
    results = section(page_of(tmp_path), "results")
    assert "8 of 15 scenarios moved (original → rewording)" in results
    assert results.count('class="case"') == 15
    assert ("A synthetic reply." in results) == (lane == "open")


@pytest.fixture
def tab(browser, years):
    tab = browser.new_page()
    tab.faults = []
    tab.on("request", lambda request: request.url.endswith("/index.html") or tab.faults.append(request.url))
    tab.on("console", lambda message: tab.faults.append(message.text))
    tab.on("pageerror", lambda error: tab.faults.append(error))
    tab.goto((years / "index.html").as_uri())
    yield tab
    tab.close()


@pytest.mark.browser
@pytest.mark.parametrize("width", [340, 1000])
def test_it_fits_asks_for_nothing_and_keeps_text_as_text(tab, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.evaluate("document.querySelectorAll('[aria-expanded], summary').forEach(each => each.click())")
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert MARKUP in tab.inner_text("#results")
    assert not tab.query_selector("#theirs")
    assert tab.faults == []


@pytest.mark.browser
def test_every_link_leads_somewhere(tab, years):
    ids = tab.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))
    assert tab.get_attribute("head link[rel=alternate]", "href") == "feed.xml"
    for link in set(tab.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")):
        if not link.startswith("https://"):
            assert link[1:] in ids if link.startswith("#") else (years / unquote(link)).is_file(), link


@pytest.mark.browser
def test_the_keyboard_sorts_and_opens(tab):
    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    def shifts():
        cells = tab.locator("td[data-label=Shift]").all_inner_texts()
        assert cells.pop() == "always answered A"
        return [float(cell.partition("%")[0]) for cell in cells]

    press("Tab", "Enter", *["Tab"] * 4, "Enter")  # skip to the results, and go on to the fourth heading
    assert tab.inner_text("[aria-sort=ascending] button") == "Shift"
    rising = shifts()
    assert rising == sorted(rising)
    assert rising[0] < rising[-1]
    press("Space")
    assert shifts() == rising[::-1]
    assert tab.locator("#results .reply:visible").count() == 0
    press(*["Tab"] * 4, "Enter", *["Tab"] * 3, "Enter")  # open the first result, and past its links its first scenario
    assert tab.get_attribute(".open", "id") == REGRESSED
    assert tab.locator("#results .reply:visible").all_inner_texts()[:2] == [
        "A synthetic reply.\nDECISION: billing",
        "A synthetic reply.\nDECISION: technical",
    ]


@pytest.mark.browser
@pytest.mark.parametrize("day", ["2033-10-06", "2032-10-06", "2020-01-01"], ids=["latest", "earlier", "unlisted"])
def test_a_link_opens_its_result(tab, day):
    tab.goto(f"{tab.url}#{REGRESSED.replace('2033-10-06', day)}")
    assert tab.wait_for_selector(".open").get_attribute("id") == REGRESSED


@pytest.mark.browser
def test_on_a_phone_the_change_is_in_sight_and_the_dates_stand_apart(tab):
    tab.set_viewport_size({"width": 360, "height": 640})
    assert tab.evaluate("document.querySelector('.change p').getBoundingClientRect().bottom") < 640
    first, second = (label.bounding_box() for label in tab.locator("figure .dates").first.locator("span").all())
    assert first["x"] + first["width"] < second["x"]
    assert tab.locator("figure .dates").first.inner_text().split() == ["2032", "2033"]


@pytest.mark.browser
def test_in_print_the_results_are_a_table_that_fits_and_marks_keep_their_colour(tab):
    tab.set_viewport_size({"width": 700, "height": 900})
    tab.emulate_media(media="print")
    style = "(element, name) => getComputedStyle(element)[name]"
    assert tab.eval_on_selector("#results-table", style, "display") == "table"
    assert tab.eval_on_selector(".overview i", style, "printColorAdjust") == "exact"
    assert tab.evaluate("document.documentElement.scrollWidth") == 700
