import json
import shlex
import threading
from http.client import HTTPConnection
from pathlib import Path

import pytest

from core.llm_eval.server import MAX_BODY_BYTES, PageServer
from tests.llm_eval.samples import INVOICES, bundled, fingerprint, report, right_records, run_of, save


@pytest.fixture(scope="module")
def served():
    with PageServer(0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def send(served, path, body=None, **headers):
    connection = HTTPConnection(*served.server_address, timeout=10)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, data, {"Content-Type": "application/json", **named})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def file(value):
    return {"name": "f.json", "text": json.dumps(value)}


def test_it_answers_only_its_own_page(served):
    host, port = served.server_address
    assert host == "127.0.0.1"
    assert send(served, "/")[0] == send(served, "/", Host=f"localhost:{port}")[0] == 200
    assert send(served, "/examples", {}, Origin=served.url[:-1])[0] == 200
    assert send(served, "/", Host=f"other.invalid:{port}")[0] == 403
    assert send(served, "/examples", b"", Host=f"other.invalid:{port}", Origin=f"http://other.invalid:{port}")[0] == 403
    for origin in ("http://other.invalid", "null", "http://127.0.0.1:1"):
        assert send(served, "/examples", b"", Origin=origin)[0] == 403
    assert send(served, "/examples", b"", Content_Type="text/plain")[0] == 415


def test_bad_requests_get_a_refusal(served):
    assert send(served, "/evaluate", b"", Content_Length=str(MAX_BODY_BYTES + 1))[0] == 413
    assert send(served, "/evaluate", b"", Content_Length="-1")[0] == 411
    for action in ("/edit", "/command", "/evaluate", "/saved"):
        assert [send(served, action, body)[0] for body in (b"\xff", b"[", [], {})] == [400] * 4


def test_a_name_is_never_a_path(served, tmp_path):
    run = save(tmp_path / "run.json", run_of(bundled(), []))
    assert send(served, "/benchmark.json")[0] == 404
    request = {"benchmark": file(bundled()), "run": {"name": str(run), "text": ""}, "thresholds": {}}
    assert "not valid JSON" in send(served, "/evaluate", request)[1]


def test_a_report_without_the_added_fields_opens_and_a_broken_one_is_refused(served):
    saved = report(bundled(), right_records(bundled(), response="{}"))
    del saved["comparisons"], saved["replaced_policy"]
    for key in ("pass_rate_interval", "sample_support", "families", "missing_attempts"):
        del saved["configurations"][0][key]
    for row in saved["configurations"][0]["cases"]:
        del row["differences"]
    for form in (None, "text", "junit"):
        status, reply = send(served, "/saved", {"report": file(saved), "format": form})
        assert status == 200 and "does_not_meet_sample_rules" in reply
    for broken in (saved | {"configurations": [1]}, saved | {"deployment_readiness": "ready"}, bundled()):
        assert send(served, "/saved", {"report": file(broken)})[0] == 400


def test_a_busy_port_is_a_message(served, cli):
    code, _, err = cli("eval", "serve", "--no-browser", "--port", served.server_address[1])
    assert code == 2 and "--port" in err


@pytest.fixture
def expect():
    return pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def tab(browser, served, expect):
    with browser.new_context(viewport={"width": 400, "height": 800}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"], origin=served.url)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(served.url)
        expect(page.locator("#fingerprint")).to_have_text(fingerprint(bundled()))
        yield page
        assert errors == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


def download(tab, button):
    with tab.expect_download() as started:
        tab.click(button)
    started.value.save_as(name := started.value.suggested_filename)
    return Path(name)


@pytest.mark.browser
def test_editing_updates_the_fingerprint_and_the_error(tab, expect, cli):
    benchmark = bundled(maximum_p95_seconds=3.0) | {"own": 2**70}  # JavaScript would spell both otherwise
    Path("b.json").write_bytes(json.dumps(benchmark).encode("utf-8-sig"))
    tab.set_input_files("#import-benchmark", "b.json")
    shown, error = tab.locator("#fingerprint"), tab.locator("#benchmark-error")
    expect(shown).to_have_text(fingerprint(benchmark))

    tab.get_by_text("Policy (").click()
    rate = tab.locator('[name="policy.minimum_pass_rate"]')
    for typed, fault in (("85", "from 0 to 1"), ("0,9", "such as 0.85")):
        rate.fill(typed)
        expect(error).to_contain_text(fault)
        expect(rate).to_have_attribute("aria-invalid", "true")
    rate.fill("0.9")
    benchmark["policy"]["minimum_pass_rate"] = 0.9
    expect(shown).to_have_text(fingerprint(benchmark))

    tab.get_by_text("Cases (9)").click()
    tab.get_by_text("Add a case").click()
    expect(error).to_contain_text("cases[9].input must not be blank")
    tab.fill('[name="cases[9].input"]', "</textarea> é")
    tab.get_by_text("plain-quote").click()
    tab.get_by_text("Remove this case").first.click()
    added = {"case_id": "case-10", "family": "extraction", "input": "</textarea> é"}
    benchmark["cases"] = [*benchmark["cases"][1:], benchmark["cases"][-1] | added]
    expect(shown).to_have_text(fingerprint(benchmark))
    assert fingerprint(json.loads(download(tab, "#download-benchmark").read_bytes())) == fingerprint(benchmark)


@pytest.mark.browser
def test_the_copied_command_gives_the_downloaded_report(tab, expect, cli):
    records = right_records(INVOICES, response="<img src=x onerror=alert(1)>")
    tab.set_input_files("#import-run", save("-my run's.json", run_of(INVOICES, records)))
    tab.click("#evaluate")
    expect(tab.locator("#report-error")).to_contain_text("--benchmark")
    tab.set_input_files("#import-benchmark", save("invoices.json", INVOICES))
    expect(tab.locator("#fingerprint")).to_have_text(fingerprint(INVOICES))
    tab.get_by_text("Try other thresholds").click()
    tab.fill('#thresholds [name="minimum_pass_rate"]', "0.5")
    tab.select_option("#format", "json")
    tab.click("#evaluate")
    expect(tab.locator("#report")).to_contain_text("<img src=x")
    expect(tab.locator("#report img")).to_have_count(0)
    downloaded = download(tab, "#download-report").replace("saved.json")
    download(tab, "#download-policy")
    tab.click("#copy")
    expect(tab.locator("#copy")).to_have_text("Copied")
    assert cli("eval", *shlex.split(tab.evaluate("navigator.clipboard.readText()"))[1:]).code == 0
    assert Path("report.json").read_bytes() == downloaded.read_bytes()

    tab.click("#use-demo")
    expect(tab.locator("#report")).to_be_empty()  # a report never outlives its inputs
    tab.set_input_files("#open-report", downloaded)
    expect(tab.locator("#report")).to_contain_text("minimum_pass_rate 0.5 (was 1)")
