import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from core.publish.render import render
from tests.audit.forgery import edit_lines, edit_table, rechain, rehash, set_cell, set_release
from tests.publish.archives import DAY, ROUTING, add, event, files_of, make_run, protocol, status

OPEN, GUARD, OTHER = (f"{DAY}__{name}__r0" for name in (f"{ROUTING}__a", "twin__b", f"{ROUTING}__c"))
EVENTS, MANIFEST, YEAR = "open-lane/events.jsonl", "open-lane/manifest.json", "open-lane/2031.jsonl"
SCRIPT = Path(__file__).parents[2] / "guide/recompute_stability.py"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    add(
        folder / "site",
        status(protocol()),
        event("coverage_gap", job="weekly", cause="provider_outage"),
        make_run(folder / "open", model="a", remark="Line\u2028separator, \ud83e."),
        make_run(folder / "guard", protocol(protocol_id="twin", lane="guard"), model="b"),
        make_run(folder / "sealed", protocol(protocol_id="secret", lane="sealed")),
        make_run(folder / "fake", provider="fake"),
        make_run(folder / "open", model="c", flips=None),
    )
    render(folder / "site")
    return folder


@pytest.fixture
def site(made, tmp_path):
    shutil.copy(made / "site" / MANIFEST, tmp_path / "earlier.json")
    return shutil.copytree(made / "site", tmp_path / "site")


def failure(cli, *argv):
    code, out, _ = cli("audit", *argv)
    assert code == 1
    assert "The audit failed" in out
    return out


def test_the_published_files_alone_pass_and_say_what_was_checked(cli, site):
    before = files_of(site)
    code, out, _ = cli("audit", "site")
    assert code == 0
    assert files_of(site) == before
    for line in (
        f"OK         {OPEN}: from all 120",
        f"{GUARD}: from counts only",
        "UNCHECKED  1 sealed run",
        "LEFT OUT",
    ):
        assert line in out
    assert cli("audit", "site/open-lane").out == cli("audit", "site/open-lane/runs").out == out


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_converted_line_ends_pass(cli, site, end):
    for name, content in files_of(site).items():
        (site / name).write_bytes(content.replace(b"\r\n", b"\n").replace(b"\n", end))
    assert cli("audit", "site", "--since", "earlier.json").code == 0


@pytest.mark.parametrize(
    ("name", "row", "column", "value", "said"),
    [
        (
            "stability.csv",
            1,
            "shift_pct",
            "2.0",
            f"{OPEN}: from all 120 replies\n    stability.csv: shift_pct is 2.0, recomputed 20.0",
        ),
        ("stability.csv", 3, "n", "300", "stability.csv: n is 300, recomputed 30"),
        ("stability.csv", 1, "on_curve", "no", "on_curve is 'no', recomputed True"),
        ("stability.csv", 1, "schema_sha256", "0", "schema_sha256 is '0'"),
        ("outcomes.csv", 1, "count", "29", "version A, outcome valid: count is 29, recomputed 30"),
        ("coverage.csv", 1, "cause", "dormant", "cause is 'dormant', recomputed 'provider_outage'"),
    ],
)
def test_a_changed_cell_is_named_even_if_the_manifest_fits(cli, site, name, row, column, value, said):
    set_cell(site / name, row, column, value)
    rehash(site)
    assert said in failure(cli, "site")


@pytest.mark.parametrize("name", ["stability.csv", "outcomes.csv", YEAR])
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: lines[:-1], "this row is missing"),
        (lambda lines: lines + lines[-1:], "this row is repeated"),
        (lambda lines: [*lines[:-2], lines[-1], lines[-2]], "out of order"),
    ],
)
def test_changed_rows_fail_even_if_the_manifest_fits(cli, site, name, change, said):
    edit_lines(site / name, change)
    rehash(site)
    assert said in failure(cli, "site")


def test_a_changed_reply_in_the_year_file_is_named(cli, site):
    edit_lines(site / YEAR, lambda lines: [lines[0].replace(b"Line", b"Lime"), *lines[1:]])
    assert f"{YEAR}, index 0: response_text is 'Lime" in failure(cli, "site")


def test_no_published_file_can_be_removed(cli, site):
    for name, content in files_of(site).items():
        if not name.endswith("measurement.json"):  # the ledger rebuilds it
            (site / name).unlink()
            failure(cli, "site")
            (site / name).write_bytes(content)


@pytest.mark.parametrize("name", ["index.html", "croissant.json", "open-lane/digest.json"])
def test_a_forged_file_is_never_ok_whatever_the_manifest_says(cli, site, name):
    (site / name).write_text("All is stable.")
    assert f"{name}: expected the hash" in failure(cli, "site")
    rehash(site)
    assert f"MISMATCH   {name}" in failure(cli, "site")
    for release in ("99.0", None):
        set_release(site, release)
        result = cli("audit", "site")
        assert result.code == 0
        assert f"UNCHECKED  {name}: it is not as this release draws it" in result.out


def test_a_claim_of_another_release_excuses_no_figure(cli, site):
    set_cell(site / "stability.csv", 1, "shift_pct", "2.0")
    rehash(site)
    set_release(site, "99.0")
    assert "shift_pct is 2.0, recomputed 20.0" in failure(cli, "site")


def test_only_another_release_may_add_a_column(cli, site):
    edit_table(site / "stability.csv", lambda rows: [row.append("novelty") for row in rows])
    set_cell(site / "stability.csv", 1, "schema_version", "4")
    rehash(site)
    assert "does not write novelty" in failure(cli, "site")
    set_release(site, "99.0")
    result = cli("audit", "site")
    assert result.code == 0
    assert "UNCHECKED  stability.csv: against the records, but for novelty" in result.out


@pytest.mark.parametrize("lane", ["open", "guard"])
def test_a_run_of_method_4_enters_renders_and_passes(cli, tmp_path, lane):
    labelled = [scenario | {"label": "billing"} for scenario in protocol()["scenarios"]]
    run = make_run(tmp_path / "runs", protocol(grammar_version=4, lane=lane, scenarios=labelled))
    assert "1 measurement" in cli("render", "runs", "--out", "new").out
    assert "A,absent,0" in (tmp_path / "new/outcomes.csv").read_text()
    assert f"OK         {run.run_id}" in cli("audit", "new").out
    assert cli("audit", "new").code == 0
    if lane == "open":
        scored = json.loads(cli("score", tmp_path / "new" / YEAR, "--json").out)
        for name in ("grammar_version", "shift_pct", "accuracy_pct"):
            assert scored[name] == run.measurement[name]


def test_a_removed_column_fails(cli, site):
    edit_table(site / "stability.csv", lambda rows: [row.pop() for row in rows])
    rehash(site)
    assert "has no column options" in failure(cli, "site")


def test_a_cut_tail_is_no_unfinished_run_where_the_archive_knows_better(cli, site):
    folder = site / "open-lane/runs" / OPEN
    edit_lines(folder / "trials.jsonl", lambda lines: lines[:50])
    (folder / "measurement.json").unlink()
    assert "the event log has" in failure(cli, "site")
    assert "had 123 records and has 50: its tail was cut" in failure(cli, folder)
    alone = shutil.copytree(folder, site.parent / "renamed")
    assert cli("audit", alone).code == 3
    assert "its tail was cut" in failure(cli, alone, "--since", "earlier.json")
    (site / MANIFEST).unlink()
    assert "its tail was cut" in failure(cli, shutil.move(alone, site / "working-copy"))


def test_a_cut_an_extended_and_a_broken_event_log_fail(cli, site):
    whole = (site / EVENTS).read_bytes()
    edit_lines(site / EVENTS, lambda lines: lines[:-1])
    out = failure(cli, "site")
    assert "its tail was cut" in out
    assert "but not in the event log" in out
    (site / EVENTS).write_bytes(whole.replace(b"weekly", b"weakly"))
    assert "line 2 is damaged" in failure(cli, "site")
    (site / EVENTS).write_bytes(whole)
    add(site, event("series_closed", subject_model_id="a", model_family="a"))
    assert "1 event more than it covers" in failure(cli, "site")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda events: events[3]["summary"]["tally"]["scenarios"]["s01"].update(B=[2, 1, 0]),
            "B.valid is 30, recomputed 31",
        ),
        (lambda events: events[2].update(reply_days=[]), "reply_days is []"),
    ],
)
def test_an_event_that_contradicts_its_run_fails(cli, site, change, said):
    rechain(site / EVENTS, change)
    render(site)
    assert said in failure(cli, "site")


def test_history_that_was_added_to_passes(cli, site, tmp_path):
    add(site, make_run(tmp_path / "new", model="d"))
    render(site)
    code, out, _ = cli("audit", "site", "--since", "earlier.json")
    assert code == 0
    assert "OK         history: 1 event added since" in out


def test_only_an_earlier_manifest_shows_a_thorough_rewrite(cli, site):
    rechain(site / EVENTS, lambda events: events.__setitem__(-1, events[0]))
    shutil.rmtree(site / "open-lane/runs" / OTHER)
    render(site)
    code, out, _ = cli("audit", "site")
    assert code == 0
    assert "Not checked: whether the whole history was rewritten" in out
    out = failure(cli, "site", "--since", "earlier.json")
    assert f"{OTHER} was dropped" in out
    assert "the event log was rewritten" in out


def test_a_manifest_ties_private_runs_and_shows_a_dropped_one(cli, made, site, tmp_path):
    assert cli("audit", made / "guard", "--since", "earlier.json").code == 0
    assert cli("audit", made / "open", "--since", "earlier.json").code == 0
    shutil.copytree(made / "open" / OPEN, tmp_path / "runs" / OPEN)
    assert f"MISMATCH   {OTHER}\n" in failure(cli, "runs", "--since", "earlier.json")


def test_a_manifest_cannot_point_outside_and_must_be_one(cli, site):
    stored = json.loads((site / MANIFEST).read_text())
    stored["files"]["../earlier.json"] = "0"
    (site / MANIFEST).write_text(json.dumps(stored))
    assert "no file of the archive" in failure(cli, "site")
    code, _, err = cli("audit", "site", "--since", "site/croissant.json")
    assert code == 2
    assert "is not a manifest" in err


def test_the_stand_alone_script_recomputes_stability(site, tmp_path):
    def run():
        command = [sys.executable, "-I", shutil.copy(SCRIPT, tmp_path), "site"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    done = run()
    assert done.returncode == 0
    assert f"{OPEN}: published 93.333333, recomputed 93.333333" in done.stdout
    set_cell(site / "stability.csv", 1, "stability_pct", "99.0")
    done = run()
    assert done.returncode == 1
    assert f"MISMATCH {OPEN}: published 99.0, recomputed 93.333333" in done.stdout
