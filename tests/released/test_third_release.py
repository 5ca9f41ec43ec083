"""What version 0.3.0 stored must open for ever.

0.3.0.zip is what that version wrote on 2027-01-04, with `model` below as its synthetic subject. Never write it again.

    each name in COMMANDS     that command, finished
    NAME-unfinished/          the same, stopped halfway
    resumed/                  the scan, stopped halfway and then finished, so that it has `probe` records
    reused/                   the scan at another tolerance, with the replies of scan-unfinished/
    searched/                 IMPROVE, finished
    racing/, proving/         IMPROVE, stopped in its race, and in its test on the held-out cases
"""

import json
import re
from pathlib import Path

import pytest

from core import load_result
from core.collect.ledger import of_type, read_ledger
from core.runs.run import only_run
from tests.released.support import stored

MODEL = "--model", "mock", "--base-url", "http://127.0.0.1:36177"
COMMANDS = {
    "scan": ("scan", "cases.csv", "--cases", 16, "--system", "router.txt", *MODEL),
    "prompts": ("scan", "cases.csv", "--cases", 6, "--system", "router.txt", "--edits", "prompt,pressure", *MODEL),
    "fields": ("scan", "fields.jsonl", "--template", "json.txt", "--edits", "politeness,typos", *MODEL),
    "chat": ("scan", "chats.jsonl", "--options", "bank,post", "--edits", "padding,case", *MODEL),
    "choices": ("scan", "choices.jsonl", "--text", "question", "--choices", "choices", *MODEL),
    "panel": ("run", "panel.csv", "--reps", 2, *MODEL),
}
IMPROVE = "improve", "cases.csv", "--system", "router.txt", "--candidate", "idea.txt", "--max-calls", 800, *MODEL
SEALED = [*COMMANDS, "resumed", "reused"]


def model(call):
    """Route refunds to the bank. It misses each third one unless it is told to be careful, and minds a thank-you."""
    everything, text = json.dumps(call.body["messages"]).lower(), call.prompt.lower()
    if "which colour" in text:
        return "A"
    is_missed = "careful" not in everything and re.search(r"number \d*[0369]\b", text)
    team = "bank" if ("refund" in text and not is_missed) or "thank" in text else "post"
    if "in json" in everything:
        return json.dumps({"team": team, "amount": 100 if "thank" in text else 1, "tags": ["new", team]})
    return f"DECISION: {team}"


@pytest.fixture(autouse=True)
def server(released):
    return released("0.3.0", model)


def records(folder, record_type, pattern="*/trials.jsonl"):
    return [record for path in sorted(Path(folder).glob(pattern)) for record in of_type(read_ledger(path), record_type)]


@pytest.mark.parametrize("folder", SEALED)
def test_it_reports_the_figures_that_it_was_sealed_with(cli, folder):
    result = cli("report", folder, "--json", "--html", "r.html", "--csv", "r.csv", "--markdown", "r.md")
    assert json.loads(result.out) == stored(folder)
    assert load_result(folder).verdict == stored(folder)["verdict"]


@pytest.mark.parametrize("folder", [*SEALED, "searched"])
def test_the_audit_recomputes_it_from_all_its_replies(cli, folder):
    result = cli("audit", folder)
    assert result.code == 0
    assert result.out.count(": from all ") == len([*Path(folder).glob("*/trials.jsonl")])


def test_probes_and_reused_replies_are_told_from_fresh_ones(cli):
    assert records("resumed", "probe")
    assert only_run(Path("resumed")).replies == only_run(Path("scan")).replies
    reused = only_run(Path("scan-unfinished")).replies
    assert load_result("reused").reused == reused
    assert f"of which {reused} were reused" in cli("audit", "reused").out


@pytest.mark.parametrize("name", COMMANDS)
def test_the_same_command_finishes_it_and_loses_no_reply(cli, server, name):
    folder = f"{name}-unfinished"
    saved = records(folder, "trial")
    assert cli(*COMMANDS[name], "--out", folder).code == 0
    assert records(folder, "trial")[: len(saved)] == saved
    assert len(server.calls) - len(records(folder, "probe")) == len(records(name, "trial")) - len(saved)
    of_code = {"analysis_code_sha": None}  # which names the code that finished it
    assert stored(folder) | of_code == stored(name) | of_code


@pytest.mark.parametrize("name", ["scan", "fields", "panel"])
def test_it_is_still_a_baseline(cli, server, name):
    cli(*COMMANDS[name], "--out", "same")
    assert cli("compare", name, "same", "--fail-on-regression").code == 0
    server.script = lambda call: re.sub("bank|post", lambda team: "post" if team[0] == "bank" else "bank", model(call))
    cli(*COMMANDS[name], "--out", "worse")
    assert cli("compare", name, "worse", "--fail-on-regression").code == 1


@pytest.mark.parametrize("name", ["scan", "panel"])
def test_it_gives_its_replies_to_a_new_run(cli, name):
    assert cli(*COMMANDS[name], "--out", "new", "--tolerance", 20, "--reuse", name).code == 0
    assert load_result("new").reused == only_run(Path(name)).replies


def test_the_held_out_scans_of_a_search_still_compare(cli):
    assert cli("compare", *sorted(Path("searched").glob("*held-out*"))).out.startswith("Improved")


@pytest.mark.parametrize("folder", ["racing", "proving"])
def test_a_search_goes_on_in_its_ledger_and_pays_for_no_reply_again(cli, folder):
    (ledger,) = Path(folder).glob("searches/*.jsonl")
    before = {path: path.read_bytes() for path in Path(folder).rglob("*.jsonl")}
    assert cli(*IMPROVE, "--out", folder).code in (0, 1)
    assert [*Path(folder).glob("searches/*.jsonl")] == [ledger]
    assert [path for path, content in before.items() if not path.read_bytes().startswith(content)] == []
    asked = [(each["scenario_id"], each["version"]) for each in records(folder, "reply", "searches/*.jsonl")]
    assert len(asked) == len(set(asked))
    assert [*read_ledger(ledger)][-1]["record_type"] == "seal"


@pytest.mark.parametrize("folder", ["searched", "proving"])
def test_the_held_out_cases_that_a_search_used_still_count(cli, folder):
    assert json.loads(cli(*IMPROVE, "--out", folder, "--fresh", "--json").out)["earlier_proofs"] == 1
