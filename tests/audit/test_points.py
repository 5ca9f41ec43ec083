import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.archive.contents import load_archive
from core.audit import points
from core.measure.chain import digest
from core.measure.invariants import hashes
from core.panels.bundled import PRACTICE_ID
from core.publish.render import render
from core.runs.run import read_run, replay
from tests.audit.forgery import edit_lines, rechain
from tests.publish.archives import RISKY, Scripted, add, files_of, make_run, protocol, status
from tests.server import Server

SCENARIOS = protocol()["scenarios"]
ONCE = [{"reps": dict.fromkeys(("A", "A_prime", "B", "C"), 1), "error_share": "1"}]
NO_CONTROL = [{"id": "s", "versions": {key: SCENARIOS[0]["versions"][key] for key in ("A", "A_prime", "B")}}]


@pytest.fixture
def site(tmp_path):
    add(tmp_path / "site", status(protocol()))
    render(tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture
def outsider(tmp_path, monkeypatch):
    """It makes a run whose replies name their model, and returns its ledger."""

    def make(panel=None, named="tiny-2031-01-01", **changes):
        with monkeypatch.context() as patch:
            answer = Scripted.complete
            patch.setattr(Scripted, "complete", lambda *call: answer(*call)._replace(returned_model_id=named))
            return make_run(tmp_path / "runs", panel, **changes).folder / "trials.jsonl"

    return make


def refusal(cli, site, path):
    """The names of the failed conditions."""
    before = files_of(site)
    code, out, err = cli("accept", path, "--archive", site)
    assert code == 1
    assert out == ""
    assert files_of(site) == before
    return {line.split(":")[0].strip() for line in err.splitlines()[1:]}


def test_from_a_run_to_an_audited_point(cli, site, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-not-a-real-key")
    with Server() as server:
        flags = (
            "--openai",
            "--model",
            "m-1",
            "--base-url",
            server.url,
            "--api-key-env",
            "MY_KEY",
            "--system",
            "Be brief.",
        )
        assert cli("run", RISKY, *flags).code == 0
    [folder] = (tmp_path / "runs").glob("*__r0")
    code, out, _ = cli("submit", folder)
    file = tmp_path / f"{folder.name}.jsonl"
    assert code == 0
    assert "sk-not" not in out + file.read_text()
    assert all(told in out for told in (server.url, "MY_KEY", "Be brief.", "all 120, in full"))

    assert cli("accept", file, "--archive", site).code == 0
    archive = load_archive(site)
    [point] = archive.comparison_points
    assert point["shift_pct"] == read_run(folder).measurement["shift_pct"]
    assert not point["on_curve"]
    assert not archive.published
    code, out, _ = cli("audit", site)
    assert code == 0
    assert f"comparison point {folder.name}: from all 120 replies" in out
    assert refusal(cli, site, file) == {"duplicate"}


@pytest.mark.parametrize(
    ("changes", "failed"),
    [
        ({"provider": "fake"}, {"fake"}),
        ({"panel": protocol(PRACTICE_ID)}, {"practice", "panel"}),
        ({"panel": protocol(lane="guard")}, {"lane"}),
        ({"panel": protocol(scenarios=SCENARIOS[::-1])}, {"panel"}),
        ({"panel": protocol(grammar_version=2, stages=ONCE, n=15)}, {"grammar", "n"}),
        ({"panel": protocol(template="Think hard. {scenario}")}, {"protocol"}),
        ({"panel": protocol(scenarios=NO_CONTROL, n=2)}, {"versions", "panel", "n"}),
        ({"calls": 30, "named": None}, {"unfinished", "model id"}),
        ({"named": "tiny:latest"}, {"model id"}),
        ({"dated": "2020-01-01"}, {"date"}),
    ],
)
def test_each_failed_condition_is_named(cli, site, outsider, changes, failed):
    assert refusal(cli, site, outsider(**changes)) == failed


def test_an_archive_takes_points_on_its_own_open_protocols_but_not_its_own_runs(cli, site, outsider):
    panel = protocol(protocol_id="ours", scenarios=SCENARIOS[:3], n=6)
    own, theirs = outsider(panel), outsider(panel, model="other")
    assert "no bundled protocol" in cli("submit", theirs).err
    assert refusal(cli, site, theirs) == {"panel"}
    add(site, read_run(own))
    assert refusal(cli, site, own) == {"duplicate"}
    assert cli("accept", theirs, "--archive", site).code == 0


def endless(records):
    panel = records[0]["protocol"]
    panel["stages"][0]["reps"]["C"] = 10**12
    panel |= hashes(panel)


@pytest.mark.parametrize(
    "change",
    [
        lambda records: records[3].update(response_text="No idea."),
        lambda records: records[0]["protocol"]["scenarios"].pop(),
        lambda records: records[0].update(run_id="../../elsewhere"),
        lambda records: records.clear(),
        endless,
    ],
)
def test_a_forged_file_fails_its_audit(cli, site, outsider, change):
    rechain(ledger := outsider(), change)
    assert refusal(cli, site, ledger) == {"audit"}


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), value=st.sampled_from([None, True, -1, 1.5, "", "\x1b[2J", "x" * 999, [], {"a": 1}]))
def test_no_odd_value_crashes_accept_or_spoils_the_archive(cli, site, outsider, tmp_path, data, value):
    if not (tmp_path / "sound.jsonl").exists():
        shutil.copy(outsider(), tmp_path / "sound.jsonl")
    shutil.rmtree(tmp_path / "copy", ignore_errors=True)
    copy, ledger = (
        shutil.copytree(site, tmp_path / "copy"),
        shutil.copy(tmp_path / "sound.jsonl", tmp_path / "odd.jsonl"),
    )

    def spoil(records):
        record = data.draw(st.sampled_from([records[0], records[0]["receipt"], records[0]["settings"], records[1]]))
        record[data.draw(st.sampled_from(sorted(record)))] = value
        with suppress(Exception):  # a careful forger mends the seal, where the run can still be measured
            hashed = ({"record_sha256": ""} | each for each in records)
            records[-1]["measurement_sha256"] = digest(replay(tmp_path, hashed).measurement)

    rechain(ledger, spoil)
    assert cli("accept", ledger, "--archive", copy).code in (0, 1)
    assert cli("audit", copy).code == 0


def test_a_file_that_went_through_an_editor_is_accepted(cli, site, outsider):
    ledger = outsider()
    sound = ledger.read_bytes()
    ledger.write_bytes(b"\xef\xbb\xbf\r\n" + sound.replace(b"\n", b"\r\n").rstrip())
    assert cli("accept", ledger, "--archive", site).code == 0
    assert [path.read_bytes() for path in site.glob("open-lane/comparison-points/*/trials.jsonl")] == [sound]


def test_a_large_file_and_a_folder_that_is_no_archive_are_refused(cli, site, outsider, monkeypatch, tmp_path):
    ledger = outsider()
    assert cli("accept", ledger).code == 2
    assert not (tmp_path / "open-lane").exists()
    monkeypatch.setattr(points, "MAX_BYTES", 1000)
    code, _, err = cli("accept", ledger, "--archive", site)
    assert code == 2
    assert "limit of 1,000 bytes" in err


def test_audit_rechecks_an_accepted_point(cli, site, outsider):
    cli("accept", outsider(), "--archive", site)
    [kept] = site.glob("open-lane/comparison-points/*/trials.jsonl")
    rechain(site / "open-lane/events.jsonl", lambda events: events[-1]["summary"]["facts"].update(series="commercial"))
    render(site)
    assert "facts.series is 'commercial'" in cli("audit", site).out
    edit_lines(kept, lambda lines: lines[:-9])
    assert "its tail was cut" in cli("audit", site).out
    shutil.rmtree(kept.parent)
    assert "its ledger cannot be read" in cli("audit", site).out


@pytest.mark.parametrize(("alters", "said"), [("none", "from all 120 replies"), ("3", "chain and prompts only")])
def test_a_later_release_that_adds_a_column_audits_runs_and_points(cli, site, outsider, tmp_path, alters, said):
    add(site, read_run(outsider(model="ours")))
    cli("accept", outsider(), "--archive", site)
    later = shutil.copytree(Path(points.__file__).parents[1], tmp_path / "later/core")
    with (later / "measure/fields.py").open("a") as fields:
        fields.write('FIELDS += (Field("novelty", "number", "A later column."),)\n')

    with (later / "__init__.py").open("a") as package:
        package.write('__version__ = "99.0"\n')

    def run(*argv):
        return subprocess.run([sys.executable, "-m", "core", *argv], cwd=later.parent, capture_output=True, text=True)

    assert run("archive", "disclose", "--reason", "A new column.", "--alters", alters).returncode == 0
    done = run("audit", site)
    assert done.returncode == 0
    assert done.stdout.count(said) == 2


def test_submit_refuses_what_no_archive_would_take_and_overwrites_nothing(cli, outsider, tmp_path):
    cli("sample", "--fake")
    code, _, err = cli("submit", *(tmp_path / "sample_results").glob("*__r0"))
    assert code == 1
    assert "fake:" in err
    assert "practice:" in err
    assert not list(tmp_path.glob("*.jsonl"))
    (tmp_path / "notes.json").write_text(json.dumps("mine"))
    assert cli("submit", outsider(), "--out", "notes.json").code == 2
    assert (tmp_path / "notes.json").read_text() == '"mine"'
