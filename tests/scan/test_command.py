"""`llm-archive scan`, from a file to a verdict."""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.runs.support import ledger, measurement, records
from tests.server import Call, Raw, Server, openai_body

ROOT = Path(__file__).parents[2]
TICKETS = ROOT / "guide/example/tickets.csv"
SCAN = ("scan", "cases.csv", "--edits", "typos,format", "--tolerance", 30)
BATCH = (*SCAN, "--openai", "--model", "m")


@pytest.fixture(autouse=True)
def cases(cli):
    rows = [f"I want a refund for {n},bank\nThe parcel {n} is late,post\n" for n in range(6)]
    Path("cases.csv").write_text("text,label\n" + "".join(rows))


def router(call):
    """It needs the word `refund`, spelt right."""
    return "DECISION: bank" if "refund" in call.prompt else "DECISION: post"


@pytest.fixture
def server():
    with Server(router) as started:
        yield started


@pytest.fixture
def scan(cli, server):
    return lambda *more: cli(*BATCH, "--base-url", server.url, *more)


def test_the_example_tells_something_with_no_model(cli):
    result = cli("scan", TICKETS, "--fake", "--json")
    found = json.loads(result.out)
    assert result.code == 0
    assert found["verdict"] == "shifted"
    assert found["edits"]["typos"]["over_tolerance"]
    assert found["edits"]["typos"]["accuracy_pct"] < found["accuracy_pct"]
    assert found["edits"]["case"]["verdict"] == "stable"


def test_a_scan_finds_the_fault_and_counts_its_calls(scan, server):
    found = json.loads(scan("--json").out)
    assert found["covers"] == ["typos"]
    assert found["edits"]["typos"]["confirmed"] == 6
    assert found["edits"]["typos"]["right_to_wrong"] == 6
    assert found["edits"]["format"]["verdict"] == "stable"
    assert found["calls"] == len(server.calls) == 12 * 4 + 6 * 3


@pytest.mark.parametrize(
    ("flags", "code"),
    [(["--require-stable"], 1), (["--require-stable", "--skip", "typos"], 0), (["--min-accuracy", 100], 0)],
)
def test_the_gates(scan, flags, code):
    assert scan(*flags).code == code


def test_a_preview_and_a_dry_run_ask_and_keep_nothing(scan, server):
    assert "48 (1 at once)" in scan("--dry-run", "--concurrency", 1).out
    assert scan("--preview", "edits.csv").code == 0
    assert scan("--preview", "edits.csv").code == 0
    rows = [*csv.DictReader(Path("edits.csv").read_text("utf-8-sig").splitlines(keepends=True))]
    assert len(rows) == 24
    assert all(row["original"] != row["edited"] for row in rows)
    assert not server.calls
    assert not Path("runs").exists()


def test_a_preview_never_replaces_the_cases(scan):
    assert scan("--preview", "cases.csv").code == 2
    assert Path("cases.csv").read_text().startswith("text,label")


def test_a_budget_stops_it_in_either_round_and_nothing_is_paid_twice(scan, server):
    scan("--out", "whole")
    server.calls.clear()
    assert [scan("--max-calls", calls).code for calls in (25, 35, 60)] == [3, 3, 0]
    assert len(server.calls) == 66 + len(records("probe"))
    assert measurement() == measurement("whole")


def test_a_kill_among_the_checks_loses_only_the_call_in_flight(scan, server):
    scan("--out", "whole")
    server.calls.clear()
    command = [sys.executable, "-m", "core", *map(str, BATCH), "--base-url", server.url, "--concurrency", "1"]
    command[command.index("cases.csv")] = str(Path("cases.csv").resolve())

    def killing(call):
        if call.number == 55:
            child.kill()
        return router(call)

    server.script = killing
    with subprocess.Popen([*command, "--out", Path("runs").resolve()], cwd=ROOT, stderr=subprocess.DEVNULL) as child:
        assert child.wait() != 0
    assert scan().code == 0
    assert len(server.calls) == 67 + len(records("probe"))
    assert measurement() == measurement("whole")


def test_cases_that_keep_failing_can_be_accepted_and_then_bar_stable(scan, server):
    server.script = lambda call: Raw(400, {"error": "too long"}) if "parcel 3" in call.prompt else router(call)
    assert scan("--skip", "typos").code == 3
    assert scan("--skip", "typos", "--accept-missing").code == 0
    assert measurement()["absent"] == 3
    assert measurement()["verdict"] == "inconclusive"


def answered(name):
    requests = [json.loads(line) for line in Path(name).read_text().splitlines()]
    with Path("out.jsonl").open("w") as file:
        for request in requests:
            response = {"status_code": 200, "body": openai_body(router(Call(0, "", {}, request["body"])), model="m")}
            print(json.dumps({"custom_id": request["custom_id"], "response": response, "error": None}), file=file)
    return len(requests)


def test_the_checks_of_flips_are_a_second_batch(cli, scan):
    scan("--out", "live")
    cli(*BATCH, "--export-batch", "first.jsonl")
    assert answered("first.jsonl") == 48
    assert cli(*BATCH, "--import-batch", "out.jsonl").code == 3
    cli(*BATCH, "--export-batch", "second.jsonl")
    assert answered("second.jsonl") == 18
    assert cli(*BATCH, "--import-batch", "out.jsonl").code == 0
    assert measurement() == measurement("live")


def test_report_and_audit_recompute_it_without_the_file(cli, scan):
    said = scan().out
    Path("cases.csv").unlink()
    assert cli("report", ledger().parent).out == said
    assert cli("audit", ledger().parent).code == 0


def test_audit_sees_altered_figures(cli, scan):
    scan()
    ledger().with_name("measurement.json").write_text(json.dumps(measurement() | {"verdict": "stable"}))
    assert cli("audit", ledger().parent).code == 1


def test_render_publishes_nothing_of_it(cli, scan):
    scan()
    result = cli("render", "runs", "--out", "site")
    assert result.code == 2
    assert "it is a scan" in result.err
    assert not Path("site").exists()


def test_another_system_prompt_takes_the_place_of_the_one_in_a_request(scan, server):
    Path("new.txt").write_text("New rules.")
    messages = [{"role": "system", "content": "Old rules."}, {"role": "user", "content": "{text}"}]
    Path("request.json").write_text(json.dumps(messages))
    assert scan("--request", "request.json", "--variant-system", "new.txt", "--skip", "typos,format").code == 0
    sent = Counter(tuple(message["content"] for message in call.body["messages"][:-1]) for call in server.calls)
    assert sent == {("Old rules.",): 24, ("New rules.",): 12}


def test_a_chat_window_cannot_pass_a_system_prompt_that_it_never_gets(cli):
    result = cli(*SCAN, "--variant-system", "Be brief.", "--name", "m", "--print-prompts", "chat")
    assert result.code == 2
    assert "takes no system prompt" in result.err


def test_a_preview_follows_the_options_into_the_system_prompt(cli):
    cli("scan", "cases.csv", "--template", "{text}", "--system", "One of {options}.", "--preview", "edits.csv")
    assert ",option-order," in Path("edits.csv").read_text("utf-8")


def test_a_function_gets_the_text_alone(cli):
    Path("mine.py").write_text("def route(text):\n    return 'bank' if text.strip('`\"<>\\n')[0] in 'It' else 'post'\n")
    assert cli("scan", "cases.csv", "--edits", "case", "--function", "mine.py:route").code == 0
    assert len(records("trial")) >= 36
    assert measurement()["accuracy_pct"] == 100
