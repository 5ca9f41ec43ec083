import re
from urllib.parse import unquote

import pytest

from core.archive.contents import load_archive
from core.archive.entry import summary
from core.publish.render import render
from core.publish.series import series_of, twins_of
from tests.publish.archives import RISKY, ROUTING, add, event, make_run, protocol, simulate_year, status

MARKUP = '</script><img src="x" onerror="window.ran=1"><b id="theirs">$title</b>'


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    root, private = tmp_path_factory.mktemp("year"), tmp_path_factory.mktemp("private")
    simulate_year(root, private)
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


def test_series_break_and_close(year):
    archive = load_archive(year)
    alpha, beta = (series for series in series_of(archive) if series.protocol_id == ROUTING)
    assert alpha.breaks == [
        ("2031-03-31", "the fingerprint of alpha-1 changed"),
        ("2031-08-18", "alpha-2 follows alpha-1"),
        ("2031-11-10", "the method's code changed (A synthetic change)"),
    ]
    assert [len(stretch) for stretch in alpha.stretches] == [2, 5, 3, 2]
    assert (alpha.closed_on, beta.closed_on, beta.breaks) == (None, "2031-10-13", [])
    assert twins_of(archive)[ROUTING] == "support_routing__wording__v102"


def test_other_settings_or_protocols_never_share_a_series(tmp_path):
    runs = tmp_path / "runs"
    add(tmp_path, make_run(runs), make_run(runs, system="Be brief."), make_run(runs, protocol(tolerance_pct=20)))
    add(tmp_path, event("core_change", reason="Of another method.", altered_methods=[1]), make_run(runs))
    all_series = series_of(load_archive(tmp_path))
    assert sorted((len(series.entries), series.breaks) for series in all_series) == [(1, []), (1, []), (2, [])]
    assert all(series.hashes in section(page_of(tmp_path), "results") for series in all_series)


def test_a_year_shows_what_happened_in_it(year):
    page = (year / "index.html").read_text("utf-8")
    state, over_time = text_of(section(page, "status")), text_of(section(page, "time"))
    for fact in ("2031-03-036provider_outage", "2031-04-286dormant", "2031-09-152budget_halted", "r0backdated"):
        assert fact in state
    assert "2031-06-23The check failed (reference_fingerprint: fail)" in state
    assert "2031-08-18alpha-1 shifted 33.3%alpha-2 stable 0.0%" in over_time
    assert re.search("alpha-2.{30,40}stable 0.0% open, .{40,50}inconclusive 6.7% guard", over_time)
    assert "an-outsider" in section(page, "comparison") and page.count("an-outsider") == 1


def test_a_line_stops_at_gaps_alarms_and_breaks(year):
    figure = section((year / "index.html").read_text("utf-8"), "time").split("<figure>")[2]
    alpha = re.search('d="([^"]*)" class="line"', figure)[1]
    assert [piece.count("L") + 1 for piece in alpha.split("M")[1:]] == [2, 1, 1, 2, 3, 2]


def test_the_page_grows_with_series_and_not_with_replies(tmp_path):
    runs = tmp_path / "runs"
    old, new = make_run(runs, remark="An old reply."), make_run(runs, remark="A new reply.", day="2031-02-01")
    add(tmp_path, old, new)
    page = page_of(tmp_path)
    assert "A new reply." in page and "An old reply." not in page
    assert f'href="open-lane/runs/{old.run_id}/trials.jsonl"' in page


def test_one_day_of_invalid_runs_claims_no_stability(tmp_path):
    add(tmp_path, event("archive", title="Day one", reference_model=None), status(protocol(RISKY)))
    empty = text_of(page_of(tmp_path))
    assert "illustration with invented answers" in empty and "declares no reference model" in empty
    add(tmp_path, make_run(tmp_path / "runs", protocol(RISKY), flips=None))
    page = page_of(tmp_path)
    assert "tinyinvalidalways answered A–failed" in text_of(page) and "<figure>" not in page
    assert "did not move" in section(page, "idea") and "Invalid: the model failed the control" in section(page, "idea")
    add(tmp_path, status(protocol()), make_run(tmp_path / "runs", flips=8))
    page = page_of(tmp_path)
    assert "answers moved" in section(page, "idea") and "8 of 15 scenarios" in section(page, "idea")
    assert "no trend can be read yet" in page and page.count("<figure>") == 1


def test_a_shift_with_a_failed_control_says_so(tmp_path):
    add(tmp_path, make_run(tmp_path / "runs", protocol(theta_positive_pct=50), flips=8))
    page = page_of(tmp_path)
    assert "The control failed" in section(page, "idea") and "In 1 shifted result the control failed too" in page


def test_other_methods_and_a_run_with_every_reply_lost(tmp_path):
    keyed, runs = [each | {"control_answer": "billing"} for each in protocol()["scenarios"]], tmp_path / "runs"
    old = protocol(grammar_version=2, scenario_dominated_share_pct=100, scenarios=keyed)
    add(tmp_path, status(old), make_run(runs, old), make_run(runs, model="cut-off", remark="<think>"))
    page = text_of(page_of(tmp_path))
    assert "tinyno verdict6.7% pooled gap93.3%" in page and "Shift, or pooled gap" in page
    assert "cut-offinvalidcannot be judged" in page and "lost: unparseable ×2" in page


@pytest.fixture
def tab(browser, year):
    tab = browser.new_page()
    tab.faults = []
    tab.on("request", lambda request: request.url.endswith("/index.html") or tab.faults.append(request.url))
    tab.on("console", lambda message: tab.faults.append(message.text))
    tab.on("pageerror", lambda error: tab.faults.append(error))
    tab.goto((year / "index.html").as_uri())
    yield tab
    tab.close()


@pytest.mark.browser
@pytest.mark.parametrize("width", [400, 1000])
def test_it_fits_asks_for_nothing_and_keeps_text_as_text(tab, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.evaluate("document.querySelectorAll('[aria-expanded], summary').forEach(each => each.click())")
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert MARKUP in tab.inner_text("#results") and not tab.query_selector("#theirs")
    assert tab.faults == []


@pytest.mark.browser
def test_every_link_leads_somewhere(tab, year):
    for link in set(tab.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")):
        if not link.startswith("https://"):
            assert tab.query_selector(link) if link.startswith("#") else (year / unquote(link)).is_file(), link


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
    assert rising == sorted(rising) and rising[0] < rising[-1]
    press("Space")
    assert shifts() == rising[::-1]
    assert tab.locator("#results samp:visible").count() == 0
    press(*["Tab"] * 4, "Enter", "Tab", "Enter")
    assert tab.locator("[aria-expanded=true]").count() == 1
    assert "beta-1" in tab.inner_text(".open > tr") and "beta-1__r0" in tab.inner_text(".open .more")
    assert tab.locator("#results samp:visible").all_inner_texts()[:2] == [
        "A synthetic reply.\nDECISION: billing",
        "A synthetic reply.\nDECISION: technical",
    ]
