"""The page of `llm-eval serve`, in a browser at a phone's width."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.llm_eval.samples import INVOICES, bundled, fingerprint, report, right_records, run_of, save

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser
OTHER_RATE = '#thresholds [name="minimum_pass_rate"]'


@pytest.fixture
def tab(browser, served, cli):
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"], origin=served.url)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(served.url)
        expect(page.locator("#fingerprint")).to_have_text(fingerprint(bundled()))
        yield page
        assert errors == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def download(tab, button):
    with tab.expect_download() as started:
        tab.click(button)
    started.value.save_as(name := started.value.suggested_filename)
    return Path(name)


def run_copied_command(tab):
    """Run it as it is, in a folder outside the checkout and with nothing installed on PATH."""
    tab.click("#copy")
    expect(tab.locator("#copy-message")).to_contain_text("Copied")
    subprocess.run(shlex.split(tab.evaluate("navigator.clipboard.readText()")), check=True, env={"PATH": ""})


def warns_before_closing(tab):
    return tab.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_edits_are_checked_can_be_undone_and_survive_a_reload(tab):
    benchmark = bundled(maximum_p95_seconds=3.0) | {"own": 2**70}  # JavaScript would spell both otherwise
    Path("b.json").write_bytes(json.dumps(benchmark).encode("utf-8-sig"))
    tab.set_input_files("#import-benchmark", "b.json")
    shown = tab.locator("#fingerprint")
    expect(shown).to_have_text(fingerprint(benchmark))

    tab.get_by_text("Thresholds", exact=True).click()
    rate = tab.locator('[name="policy.minimum_pass_rate"]')
    for typed, problem in (("85", "from 0 to 1"), ("0,9", "such as 0.85")):
        rate.fill(typed)
        expect(tab.locator("#editor small")).to_contain_text(problem)
        expect(rate).to_have_attribute("aria-invalid", "true")
    expect(tab.locator("#editor")).to_contain_text("The boundary rule has no threshold")
    rate.fill(".9")
    benchmark["policy"]["minimum_pass_rate"] = 0.9

    tab.get_by_text("Cases", exact=True).click()
    tab.get_by_text("plain-quote").click()
    tab.locator(".remove").first.press("Enter")
    tab.click("#add-case")
    expect(tab.locator("#complaints button")).to_have_text("Case “case-10”, input")
    tab.keyboard.type("</textarea> é")
    added = {"case_id": "case-10", "family": "extraction", "input": "</textarea> é"}
    benchmark["cases"].append(benchmark["cases"][-1] | added)
    expect(shown).to_have_text(fingerprint(benchmark | {"cases": benchmark["cases"][1:]}))
    tab.get_by_text("Undo: put this case back").press("Enter")
    expect(shown).to_have_text(fingerprint(benchmark))

    tab.reload()
    expect(rate).to_have_value(".9")
    assert fingerprint(json.loads(download(tab, "#download-benchmark").read_bytes())) == fingerprint(benchmark)


def test_a_bad_file_changes_nothing_and_its_error_is_in_view(tab):
    tab.click("#use-demo")
    expect(tab.locator("#report")).to_contain_text("Candidate: steady.")
    Path("notes.json").write_text("Buy milk.")
    for button, section, name, cause in (
        ("#import-run", "run", "notes.json", "not valid JSON"),
        ("#import-run", "run", save("other.json", run_of(INVOICES, [])), "another benchmark"),
        ("#open-report", "report", "other.json", "is a run, not a report"),
        ("#import-benchmark", "benchmark", save("list.json", []), "not an llm-eval benchmark"),
        ("#import-benchmark", "benchmark", save("faulty.json", bundled(minimum_pass_rate=85)), "Lowest pass rate"),
    ):
        tab.set_input_files(button, name)
        expect(tab.locator(f"#{section}-message")).to_contain_text(cause)
        expect(tab.locator(f"#{section}-message")).to_be_in_viewport()
        expect(tab.locator("#run-name")).to_have_text("demo-run.json:")
        expect(tab.locator("#fingerprint")).to_have_text(fingerprint(bundled()))
        expect(tab.locator("#report")).to_contain_text("Candidate: steady.")
    assert "_" not in tab.inner_text("#report").replace("unit_price_eur", "").replace("evidence_ids", "")

    tab.click("#mend")
    tab.click("#complaints button")
    expect(tab.locator('[name="policy.minimum_pass_rate"]')).to_be_focused()
    expect(tab.locator("#report")).to_be_empty()  # a report never outlives its inputs


def test_the_copied_command_gives_the_report_on_the_page(tab):
    tab.click("#use-demo")
    tab.get_by_text("Try other thresholds").click()
    tab.fill(OTHER_RATE, "0.95")
    expect(tab.locator("#outcome")).to_have_text("No candidate.")
    tab.select_option("#format", "text")
    run_copied_command(tab)
    assert Path("report.txt").read_text().startswith("No candidate.")

    tab.set_input_files("#import-benchmark", save("invoices.json", INVOICES))
    expect(tab.locator("#outcome")).to_contain_text("another benchmark")
    records = right_records(INVOICES, response="<img src=x onerror=alert(1)>")
    tab.set_input_files("#import-run", save("-my run's.json", run_of(INVOICES, records)))
    expect(tab.locator("#run-message")).to_contain_text("Imported")
    tab.reload()
    expect(tab.locator("#report")).to_contain_text("<img src=x")
    expect(tab.locator(OTHER_RATE)).to_have_value("0.95")
    tab.select_option("#format", "json")
    tab.press("#evaluate", "Enter")
    expect(tab.locator("#report .lead")).to_be_in_viewport()
    expect(tab.locator("#report img")).to_have_count(0)
    downloaded = download(tab, "#download-report").replace("saved.json")
    run_copied_command(tab)
    assert Path("report.json").read_bytes() == downloaded.read_bytes()

    tab.set_input_files("#open-report", downloaded)
    expect(tab.locator("#report")).to_contain_text("minimum pass rate 0.95 (was 1)")
    expect(tab.locator("#copy")).to_be_hidden()


def test_with_the_server_stopped_no_edit_is_taken_for_saved(tab):
    tab.get_by_text("Instructions and details").click()
    tab.get_by_text("Cases", exact=True).click()
    assert not warns_before_closing(tab)
    tab.route("**/*", lambda route: route.abort())
    tab.fill('[name="description"]', "Mine.")
    assert warns_before_closing(tab)
    expect(tab.locator("#fingerprint")).to_contain_text("not known")
    tab.click("#add-case")
    expect(tab.locator("#benchmark-message")).to_contain_text("does not answer")
    tab.click("#download-benchmark")
    expect(tab.locator("#benchmark-message")).to_contain_text("Nothing was downloaded")
    assert warns_before_closing(tab)

    tab.unroute("**/*")
    assert json.loads(download(tab, "#download-benchmark").read_bytes()) == bundled() | {"description": "Mine."}
    assert not warns_before_closing(tab)


def test_a_large_run_and_an_opened_report_survive_a_reload_or_their_loss_is_told(tab):
    run = run_of(bundled(), right_records(bundled())) | {"notes": "x" * 6_000_000}
    tab.set_input_files("#import-run", save("large.json", run))
    expect(tab.locator("#run-message")).to_contain_text("Imported", timeout=30_000)
    tab.set_input_files("#open-report", save("saved.json", report(bundled(), [])))
    expect(tab.locator("#report .lead")).to_contain_text("No candidate.")
    tab.reload()
    expect(tab.locator("#outcome")).to_have_text("Candidate: c0.", timeout=30_000)
    expect(tab.locator("#opened")).to_contain_text("saved.json, as it was saved")
    expect(tab.locator("#report .lead")).to_contain_text("No candidate.")
    tab.click("#evaluate")
    expect(tab.locator("#report .lead")).to_have_text("Candidate: c0.", timeout=30_000)
    expect(tab.locator("#opened")).to_be_hidden()

    tab.evaluate("history.replaceState(null, '')")  # as a browser that keeps less would
    tab.reload()
    expect(tab.locator("#lost")).to_contain_text("could not keep large.json")
    expect(tab.locator("#run-name")).to_have_text("No run yet.")
