"""What release 0.1.0 stored must open for ever.

0.1.0.zip is what that release wrote on 2027-01-02, with `model` below as its synthetic subject. Never write it again.
It is packed because this repository is a published archive, and a guard run's text may not lie in one.

    cases.csv, frozen.json       a panel, and the protocol that `panel import` made of it
    finished/, unfinished/       a run of cases.csv each; the second stopped after 4 of its 11 calls
    archive/, private/           an archive after one cycle, with an open and a guard run
    archive.ini, guarded.json    its configuration, and its guard protocol
"""

import json
import shutil
from pathlib import Path

import pytest

from core import load_result

RUN = "2027-01-02__cases__mock__r0"
FINISHED, UNFINISHED = Path("finished", RUN), Path("unfinished", RUN)
MODEL = "--model", "mock", "--base-url", "http://127.0.0.1:36177"
PANEL = "cases.csv", "--options", "approve,deny", "--reps", 1


def model(call):
    return f"DECISION: {'approve' if 'broken' in call.prompt else 'deny'}"


@pytest.fixture(autouse=True)
def server(released):
    return released("0.1.0", model)


def stored(run):
    return json.loads((run / "measurement.json").read_text())


def test_a_run_reports_the_figures_that_it_was_sealed_with(cli):
    result = cli("report", FINISHED, "--json", "--html", "r.html", "--csv", "r.csv", "--markdown", "r.md")
    assert json.loads(result.out) == stored(FINISHED)
    assert load_result(FINISHED).moved == ["fan"]


@pytest.mark.parametrize(("folder", "code"), [("finished", 0), ("unfinished", 3), ("archive", 0), ("private", 0)])
def test_it_passes_the_audit(cli, folder, code):
    result = cli("audit", folder)
    assert result.code == code
    assert "No mismatch" in result.out


def test_a_run_is_still_a_baseline(cli):
    cli("run", *PANEL, *MODEL, "--out", "new")
    result = cli("compare", "finished", "new", "--fail-on-regression")
    assert result.code == 0
    assert result.out.startswith("Flat: no change was shown on 3 cases.")


def test_an_unfinished_run_resumes_by_the_changelogs_step(cli, server):
    assert cli("run", *PANEL, *MODEL, "--out", "unfinished", "--grammar", 3).code == 0
    assert len(server.calls) == 7
    assert stored(UNFINISHED)["shift_pct"] == stored(FINISHED)["shift_pct"]
    assert cli("audit", "unfinished").code == 0


def test_a_frozen_protocol_keeps_its_hash_and_its_method(cli):
    found = json.loads(cli("run", "frozen.json", *MODEL, "--json").out)
    assert found["protocol_sha256"] == json.loads(Path("frozen.json").read_text())["protocol_sha256"]
    assert found["grammar_version"] == 3


def test_an_archive_goes_on_and_only_adds_to_its_history(cli, server, monkeypatch):
    shutil.copy("archive/open-lane/manifest.json", "earlier.json")
    monkeypatch.chdir("archive")
    assert cli("render").code == 0
    assert cli("cycle", "--config", "../archive.ini").code == 0
    assert "Ran: 4 of 4 due jobs" in cli("status", "--config", "../archive.ini").out
    assert cli("render", "--check").code == 0
    assert cli("audit", ".", "--since", "../earlier.json").code == 0
    assert not [path for path in Path().rglob("*") if path.is_file() and b"confidential" in path.read_bytes()]
