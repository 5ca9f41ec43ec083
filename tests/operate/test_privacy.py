"""Private text stays out of the published folder. Every reply here is synthetic."""

import gzip
import html
import io
import json
import shutil
import subprocess
import unicodedata
import zipfile
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.archive.contents import load_archive
from core.common.files import json_text
from core.common.spreadsheet import csv_text
from core.operate.text_search import TextSearch, sought
from tests.publish.archives import ROUTING, add, files_of, make_run, protocol, status

MARK = b"PRIVATE"
PANEL = protocol(protocol_id="own", template="PRIVATE {scenario}")
TICKETS = Path(__file__).parents[2] / "guide/example/tickets.csv"
GUARD = PANEL | {"lane": "guard"}


@pytest.fixture
def site(tmp_path):
    add(tmp_path / "site", status(protocol()))
    return tmp_path / "site"


def published(folder):
    return b"".join(files_of(folder).values())


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("asked", [PANEL, protocol(protocol_id="other-name", template="PRIVATE? {scenario}")])
@pytest.mark.parametrize(("lane", "said"), [("sealed", "1 sealed run"), ("guard", "1 guard")])
def test_the_admitted_lane_wins_over_a_looser_one_in_the_run(cli, tmp_path, asked, lane, said):
    (tmp_path / "own.json").write_text(json_text(PANEL), "utf-8")
    cli("archive", "admit", "own.json", "--lane", lane, "--archive", "site")
    make_run(tmp_path / "runs", asked)
    assert said in cli("render", "runs", "--out", "site").out
    assert MARK not in published(tmp_path / "site")


def test_a_runs_own_lane_wins_over_a_looser_admission(cli, tmp_path, site):
    add(site, status(PANEL), make_run(tmp_path / "runs", GUARD))
    assert MARK not in published(site)


def test_a_comparison_point_cannot_publish_what_the_archive_keeps_private(cli, tmp_path, site):
    add(site, status(protocol(lane="guard")))
    run = make_run(tmp_path / "runs")
    assert "lane: the text of a guard protocol" in cli("accept", run.folder / "trials.jsonl", "--archive", site).err


def test_a_protocol_is_not_admitted_to_a_looser_lane_than_its_files(cli, tmp_path):
    (tmp_path / "own.json").write_text(json_text(GUARD), "utf-8")
    assert "stricter than open" in cli("archive", "admit", "own.json", "--lane", "open", "--archive", "site").err
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(("has_run", "lanes"), [(False, ["guard"]), (True, ["open", "open"])])
def test_a_cycle_takes_a_files_stricter_lane_unless_its_text_is_published(world, has_run, lanes):
    path = world.protocol("first", "open")
    world.configure("first", world.subject("m"))
    if has_run:
        world.cycle()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"lane": "guard"}))
    assert world.cycle("2030-02-01").code == 0
    assert [event["lane"] for event in world.events("run_closed")] == lanes


@pytest.mark.parametrize("folder", ["runs", "open-lane/runs", "deep/er"])
@pytest.mark.parametrize("calls", [None, 5])
def test_a_private_run_in_the_folder_is_named(cli, site, folder, calls):
    run = make_run(site / folder, GUARD, calls=calls)
    before = files_of(site)
    result = cli("render", "--out", site)
    assert result.code == 2
    assert f"{run.folder / 'trials.jsonl'} is a guard run" in result.err
    assert files_of(site) == before


def test_only_what_git_really_ignores_may_stay(cli, site):
    make_run(site / "runs", GUARD)
    (site / "runs/.gitignore").write_text("*\n")
    assert cli("render", site / "runs", "--out", site).code == 2, "without git, the folder goes out as it is"
    git(site, "init")
    assert cli("render", site / "runs", "--out", site).code == 0
    git(site, "add", "--force", "runs")
    assert cli("render", "--out", site).code == 2


def test_a_folder_that_git_ignores_altogether_is_published_in_another_way(cli, tmp_path, site):
    git(tmp_path, "init")
    (tmp_path / ".gitignore").write_text("/site/\n")
    make_run(site / "runs", GUARD)
    assert cli("render", "--out", site).code == 2


def test_a_private_protocol_file_stops_render_cycle_and_admit(world):
    path = world.protocol("first", "sealed")
    world.configure("first", world.subject("m"))
    (world.root / "copy.json").write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    admit = "archive", "admit", path, "--lane", "sealed", "--archive"
    for command in (("render", "--out"), ("cycle",), admit):
        assert "copy.json is a sealed protocol" in world.cli(*command, world.root).err
    assert world.server.calls == []


@pytest.mark.parametrize(("system", "named"), [("Be brief.", "archive.ini"), ("prompt.txt", "prompt.txt")])
@pytest.mark.parametrize("lane", ["open", "guard"])
def test_a_system_prompt_is_private_unless_an_open_run_will_publish_it(world, system, named, lane):
    world.protocol("first", lane)
    world.config.with_name("prompt.txt").write_text("Be brief.")
    world.configure("first", world.subject("m", keys=f"series = open_weights\nsystem = {system}"))
    for result in (world.cycle(), world.cli("render", "--out", world.root)):
        assert (f"{named} holds a system prompt" in result.err) == (lane == "guard")


def test_erasing_moves_the_text_out_and_can_be_undone(cli, tmp_path, site):
    run = make_run(tmp_path / "runs", PANEL, remark="PRIVATE")
    cli("render", "runs", "--out", site)
    (tmp_path / "earlier.json").write_bytes((site / "open-lane/manifest.json").read_bytes())
    result = cli("archive", "withdraw", run.run_id, "--erase", "--reason", "It names a customer.", "--archive", site)
    assert "Git history" in result.err
    assert (tmp_path / "site-private" / run.run_id / "trials.jsonl").exists()
    cli("archive", "withdraw", run.run_id, "--reason", "It names a customer.", "--archive", site)
    assert cli("render", "runs", "--out", site).code == 0
    assert MARK not in published(site)
    assert run.head.encode() in published(site)
    assert load_archive(site).left_out[0].remark == "It names a customer."
    assert cli("audit", site, "--since", "earlier.json").code == 0
    assert cli("archive", "reinstate", run.run_id, "--archive", site).code == 0
    assert len(load_archive(site).published) == 1
    assert cli("audit", site).code == 0


def test_the_audit_fails_while_an_erased_runs_folder_is_there(cli, tmp_path, site):
    run = make_run(tmp_path / "runs")
    add(site, run)
    cli("archive", "withdraw", run.run_id, "--erase", "--reason", "Private.", "--archive", site)
    run.folder.rename(site / "open-lane/runs" / run.run_id)
    assert "its folder is still in" in cli("audit", site).out


def test_replies_that_were_collected_elsewhere_are_never_published(cli, tmp_path, site):
    run = make_run(tmp_path / "made")
    assert cli("score", run.folder / "trials.jsonl", "--out", "runs").code == 0
    assert "is not published: its replies were collected elsewhere" in cli("render", "runs", "--out", site).err
    assert f"{ROUTING}__tiny".encode() not in published(site)
    assert "kind: its replies" in cli("submit", next((tmp_path / "runs").glob("*__r0"))).err


def test_a_scan_is_never_published(cli, tmp_path, site):
    cli("scan", TICKETS, "--fake", "--cases", 20, "--out", "runs")
    (folder,) = (tmp_path / "runs").glob("*__r0")
    assert "is not published: it is a scan" in cli("render", "runs", "--out", site).err
    assert "kind: it is a scan" in cli("submit", folder).err
    assert cli("accept", folder / "trials.jsonl", "--archive", site).code == 1
    folder.rename(site / "scan")
    assert "Private text would be published" in cli("render", "--out", site).err


@pytest.mark.parametrize(("flag", "name"), [("--html", "r.html"), ("--markdown", "r.md"), ("--csv", "r.csv")])
def test_a_report_in_an_archive_with_a_private_lane_is_refused(cli, tmp_path, site, flag, name):
    run = make_run(tmp_path / "runs", GUARD)
    add(site, run)
    cli("report", run.folder, flag, site / name)
    assert f"{name} is a report" in cli("render", "--out", site).err


SECRETS = [
    'Zoë wrote: "the merger & its <terms> close on Friday",\nso hold 100% of it 🙂',
    "Pay Ms. Ñandú's invoice no. 4417",
]
OWN = protocol(
    protocol_id="own",
    lane="guard",
    scenarios=[
        scenario | {"versions": scenario["versions"] | {"B": f"{SECRETS[number % 2]} ({number})"}}
        for number, scenario in enumerate(PANEL["scenarios"])
    ],
)
TEXT = OWN["scenarios"][0]["versions"]["B"]


def workbook(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/sharedStrings.xml", f"<si><t>{html.escape(text)}</t></si>")
    return packed.getvalue()


@pytest.fixture(scope="module")
def guard_runs(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("guard"), OWN).folder.parent


@pytest.mark.parametrize(
    "content",
    [
        csv_text([["id", "text"], [1, TEXT]]).encode(),
        csv_text([[TEXT]]).encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode("cp1252", "replace"),
        json.dumps({"body": {"messages": [{"content": f"Route this:\n{TEXT}\nAnswer."}]}}).encode(),
        json.dumps(json.dumps(TEXT)).encode(),
        html.escape(unicodedata.normalize("NFD", TEXT)).encode("ascii", "xmlcharrefreplace"),
        quote(TEXT).encode(),
        gzip.compress(TEXT.encode()),
        workbook(TEXT),
    ],
    ids=["csv", "utf-16", "windows", "batch", "json twice", "html", "link", "gzip", "workbook"],
)
def test_a_private_text_is_found_however_it_is_written(cli, site, guard_runs, content):
    (site / "notes.dat").write_bytes(content)
    before = files_of(site)
    result = cli("render", guard_runs, "--out", site)
    assert result.code == 2
    assert "notes.dat holds 1 text of a guard" in result.err
    assert "merger" not in result.err
    assert files_of(site) == before


def test_texts_that_are_public_already_may_stay(cli, site, guard_runs):
    (site / "panel.csv").write_text(csv_text(each["versions"].values() for each in PANEL["scenarios"]), "utf-8")
    assert cli("render", guard_runs, "--out", site).code == 0


def test_the_private_folder_gives_the_texts_and_render_says_when_nothing_does(cli, tmp_path, site, guard_runs):
    cli("render", guard_runs, "--out", site)
    (site / "source.txt").write_text(TEXT, "utf-8")
    assert "were not looked for" in cli("render", "--out", site).err
    shutil.copytree(guard_runs, tmp_path / "site-private")
    assert "source.txt holds 1 text" in cli("render", "--out", site, "--check").err


def test_a_cycle_looks_for_the_texts_of_its_configuration(world):
    path = world.protocol("first", "guard")
    world.configure("first", world.subject("m"))
    path.write_text(json_text(OWN), "utf-8")
    (world.root / "source.txt").write_text(TEXT, "utf-8")
    assert "source.txt holds 1 text" in world.cycle().err
    assert world.server.calls == []


@given(st.text(max_size=9), st.text(st.characters(codec="utf-8", exclude_characters="\\&%_"), max_size=40))
def test_any_text_is_found_at_any_place_in_json(before, ending):
    text = f"A private sentence {ending}"
    assert len(TextSearch(sought([text, "Another private sentence"])).in_text(json.dumps([before, text]))) == 1


def test_a_subjects_headers_are_sent_and_their_secret_is_not_published(world, monkeypatch):
    monkeypatch.setenv("GATE_TOKEN", "canary-0000")
    world.protocol("first", "open")
    keys = "series = open_weights\nheaders = anthropic-beta: fast\n  X-Gate: $GATE_TOKEN"
    world.configure("first", world.subject("m", keys=keys))
    assert world.cycle().code == 0
    assert {(call.headers["anthropic-beta"], call.headers["x-gate"]) for call in world.server.calls} == {
        ("fast", "canary-0000")
    }
    assert b"canary-0000" not in published(world.root)
