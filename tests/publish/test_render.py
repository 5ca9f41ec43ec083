import csv
import json
import os
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest

from core.archive.events import read_events
from core.common.errors import UserError
from core.measure.chain import text_digest
from core.measure.client import Meta
from core.measure.fields import FIELDS
from core.panels import digest
from core.publish import render as rendering
from core.publish.render import check, render
from core.runs.writer import RunWriter
from tests.publish.archives import DAY, RISKY, ROUTING, add, event, files_of, make_run, on_day, protocol, status
from tests.tools.dictionary import GUIDE_PAGE, dictionary

PUBLISHED = ["stability.csv", "outcomes.csv", "coverage.csv", "changes.csv", "open-lane/2031.jsonl", "feed.xml"]
PUBLISHED += ["croissant.json", "index.html", "open-lane/digest.json", "open-lane/manifest.json"]


@pytest.fixture
def site(tmp_path):
    root, runs = tmp_path / "site", tmp_path / "runs"
    add(
        root,
        status(protocol()),
        make_run(runs, remark="Two lines,\r\nan é, a \u2028 and half a pair: \ud83e"),
        make_run(runs, protocol(RISKY, lane="guard"), flips=9),
        make_run(runs, protocol(protocol_id="kept-back", lane="sealed")),
        event("coverage_gap", job="tiny", cause="dormant"),
    )
    render(root)
    return root


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tables(site):
    guard, public = rows(site / "stability.csv")
    assert list(public) == [field.name for field in FIELDS]
    assert [public[name] for name in ("shift_pct", "on_curve", "twin_id")] == ["20.0", "True", ""]
    assert public["n_valid"] == '{"A": 30, "A_prime": 30, "B": 30, "C": 30}'
    assert guard["shift_pct"] == "60.0"
    assert guard["on_curve"] == "False"
    assert guard["options"] == '["option_1", "option_2"]'
    counts = rows(site / "outcomes.csv")
    assert len(counts) == 2 * 4 * 7
    assert sum(int(row["count"]) for row in counts) == 240
    assert rows(site / "coverage.csv") == [{"job": "tiny", "date": DAY, "ran": "False", "cause": "dormant"}]


def test_scoring_the_open_lane_gives_the_published_figures(site, cli):
    scored = json.loads(cli("score", site / "open-lane/2031.jsonl", "--options", "billing,technical", "--json").out)
    public = rows(site / "stability.csv")[1]
    for name in ("run_id", "verdict", "shift_pct", "stability_pct", "ci_low_pct", "control_rule", "control_pct"):
        assert str(scored[name]) == public[name]


def test_the_manifest_holds_every_hash_and_chain(site):
    manifest, events = json.loads((site / "open-lane/manifest.json").read_bytes()), read_events(site)
    assert manifest["files"] == {name: sha256((site / name).read_bytes()).hexdigest() for name in PUBLISHED[:-1]}
    assert manifest["events"] == {"chain_head": events[-1]["record_sha256"], "records": 5}
    public = {"chain_head": events[1]["chain_head"], "records": 123, "lane": "open", "has_ledger": True}
    assert manifest["runs"][events[1]["run_id"]] == public
    assert len(manifest["runs"]) == 2
    assert manifest["sealed_runs"] == 1


def test_another_day_hash_seed_and_locale_give_the_same_bytes(site):
    with on_day("2040-06-06"):
        assert check(site) == []
    other = {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "Asia/Tokyo"}
    command = [sys.executable, "-m", "core", "render", "--check", "--out", site]
    assert subprocess.run(command, cwd=Path(__file__).parents[2], env=os.environ | other).returncode == 0


def test_check_names_each_changed_or_missing_file(site):
    for name in PUBLISHED:
        kept = (site / name).read_bytes()
        (site / name).write_bytes(kept[:40] + b"#" + kept[41:])
        (problem,) = check(site)
        assert problem.startswith(f"{name}, line ")
        assert "#" in problem
        (site / name).unlink()
        assert check(site) == [f"{name} is missing"]
        (site / name).write_bytes(kept)
    (site / "open-lane/2030.jsonl").touch()
    assert check(site) == ["open-lane/2030.jsonl has no run in the event log"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_check_survives_converted_line_ends(site, line_end):
    for name, content in files_of(site).items():
        (site / name).write_bytes(content.replace(b"\r\n", b"\n").replace(b"\n", line_end))
    assert check(site) == []


def test_a_failed_render_leaves_the_old_files_whole(site, tmp_path, monkeypatch):
    add(site, make_run(tmp_path / "runs", model="newer"))
    before = files_of(site)
    monkeypatch.setattr(rendering, "manifest", lambda *_: 1 / 0)  # the last file to be made
    with pytest.raises(ZeroDivisionError):
        render(site)
    assert files_of(site) == before


def test_a_withdrawn_run_leaves_every_table(site):
    run_id = rows(site / "stability.csv")[1]["run_id"]
    add(site, event("needs_review", run_id=run_id, reason="Wrong weights."))
    render(site)
    assert [name for name in PUBLISHED if run_id.encode() in (site / name).read_bytes()] == [
        "index.html",
        "open-lane/manifest.json",
    ]


@pytest.mark.parametrize("lane", ["guard", "sealed"])
def test_nothing_private_reaches_any_file(cli, tmp_path, lane):
    options = ["PRIVATE yes", "PRIVATE no"]
    scenarios = [
        {
            "id": f"PRIVATE-{number}",
            "versions": {version: f"PRIVATE {text}" for version, text in scenario["versions"].items()},
            "control_answer": options[number % 2],
        }
        for number, scenario in enumerate(protocol()["scenarios"])
    ]
    name = "PRIVATE" if lane == "sealed" else "named"
    texts = {"template": "PRIVATE {scenario}", "decision_field": "PRIVATE", "scenarios": scenarios, "options": options}
    panel, runs = protocol(protocol_id=name, lane=lane, **texts), tmp_path / "PRIVATE-runs"
    marked = {"remark": "PRIVATE", "system": "PRIVATE", "address": "PRIVATE", "parameters": {"user": "PRIVATE"}}
    make_run(runs, panel, model=f"{name}-whole", **marked)
    make_run(runs, panel, model=f"{name}-unfinished", calls=5, **marked)
    edited = make_run(runs, panel, model=f"{name}-edited", **marked)
    (edited.folder / "measurement.json").write_text('{"PRIVATE": 1}')
    closed = RunWriter(make_run(runs, panel, model=f"{name}-closed", calls=5, **marked).folder)
    closed.seal("PRIVATE")
    closed.close()
    result = cli("render", runs, "--out", "site")
    assert (
        "1 sealed run" if lane == "sealed" else "1 guard, as numbers only), 0 sealed runs, 3 left out"
    ) in result.out
    assert [
        name for name, content in files_of(tmp_path / "site").items() if b"PRIVATE" in content + name.encode()
    ] == []


def test_the_digest_has_the_latest_results(site, tmp_path):
    later = make_run(tmp_path / "runs", day="2031-02-01", flips=0)
    other_prompt = make_run(tmp_path / "runs", protocol(template="{scenario}?"), model="other", day="2031-03-01")
    add(site, later, other_prompt)
    render(site)
    results, (dilemma,) = json.loads((site / "open-lane/digest.json").read_bytes()).values()
    assert [(found["protocol_id"], found["shift_pct"]) for found in results] == [
        (RISKY, 60),
        (ROUTING, 20),
        (ROUTING, 0),
    ]
    assert dilemma["prompt_sha256"]["B"] == text_digest(later.trials.request(Meta("s01", "B", 0)).prompt)
    assert [(model["run_id"], model["answers"]["B"]) for model in dilemma["models"]] == [(later.run_id, [2, 0, 0])]


def test_the_command_from_first_run_to_check(cli, tmp_path):
    make_run(tmp_path / "runs")
    unfinished = make_run(tmp_path / "runs", model="slow", calls=5)
    assert cli("run", ROUTING, "--fake").code == 0
    assert cli("render", "runs", "--out", "site", "--check").code == 1
    assert not (tmp_path / "site").exists()
    result = cli("render", "runs", "--out", "site")
    assert result.code == 0
    assert f"{unfinished.run_id}: incomplete" in result.out
    assert "r0: fake" in result.out
    assert unfinished.run_id in (tmp_path / "site/index.html").read_text("utf-8")
    before = files_of(tmp_path / "site")
    assert cli("render", "runs", "--out", "site").code == cli("render", "runs", "--out", "site", "--check").code == 0
    make_run(tmp_path / "runs", model="slow")
    result = cli("render", "runs", "--out", "site", "--check")
    assert result.code == 1
    assert "is finished, but is not in the archive" in result.out
    assert files_of(tmp_path / "site") == before
    assert "2 measurements" in cli("render", unfinished.folder, "--out", "site").out
    os.chdir("site")
    assert cli("render", "--check")[:2] == (0, "OK: the published files are what the records give (2 measurements).\n")


@pytest.mark.parametrize("name", ["index.html", "stability.csv", "croissant.json"])
def test_a_first_render_spares_what_is_someone_elses(cli, tmp_path, name):
    run, site = make_run(tmp_path / "runs"), tmp_path / "site"
    site.mkdir()
    (site / name).write_text("mine")
    result = cli("render", "runs", "--out", "site")
    assert result.code == 2
    assert name in result.err
    assert files_of(site) == {name: b"mine"}
    add(site, run)
    with pytest.raises(UserError, match=f"{name} exists"):
        render(site)
    assert (site / name).read_text() == "mine"


def test_bad_input_writes_nothing(cli, tmp_path):
    assert "no archive yet" in cli("render").err
    assert "not a folder" in cli("render", "nowhere", "--out", "site").err
    make_run(tmp_path / "runs")
    ledger = make_run(tmp_path / "runs", model="zeta").folder / "trials.jsonl"
    ledger.write_bytes(ledger.read_bytes().replace(b"synthetic", b"authentic"))
    result = cli("render", "runs", "--out", "site")
    assert result.code == 2
    assert "line 2 is damaged" in result.err
    assert os.listdir() == ["runs"]


def test_the_data_dictionary_is_up_to_date():
    assert GUIDE_PAGE.read_text("utf-8") == dictionary(), "run python3 -m tests.tools.dictionary"


@pytest.mark.slow
def test_mlcroissant_validates_the_description_and_loads_the_rows(site):
    import mlcroissant

    dataset = mlcroissant.Dataset(site / "croissant.json")
    assert not dataset.metadata.issues.errors
    assert not dataset.metadata.license
    loaded = list(dataset.records("stability"))
    assert [(row["stability/shift_pct"], row["stability/on_curve"]) for row in loaded] == [(60, False), (20, True)]
    assert loaded[0]["stability/twin_id"] is None
    assert sum(row["outcomes/count"] for row in dataset.records("outcomes")) == 240
    assert [row["coverage/cause"] for row in dataset.records("coverage")] == [b"dormant"]


def test_the_package_carries_this_archives_digest():
    published = Path(__file__).parents[2] / "open-lane/digest.json"
    assert digest.load_digest() == json.loads(published.read_bytes()), "run cp open-lane/digest.json core/panels/"
