"""The decision that a user ships: their request, tools and schema, their function, program or service."""

import asyncio
import enum
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from core import load_panel, load_result, run_panel
from core.common.spreadsheet import csv_text
from tests.runs.support import ledger, measurement, records
from tests.server import Raw, Server, ToolCalls, by_prompt

TEAMS = ["billing", "technical"]
ROWS = [
    {"original": f'My {what} "{n}" {{broke}}.', "reworded": f"The {what} {n} is broken.", "label": team}
    for n in range(8)
    for what, team in zip(("invoice", "app"), TEAMS, strict=True)
]
SCHEMA = {"type": "object", "properties": {"why": {"type": "string"}, "team": {"type": "string", "enum": TEAMS}}}
MESSAGES = [
    {"role": "user", "content": "My card was charged twice."},
    {"role": "assistant", "content": "billing"},
    {"role": "user", "content": "{scenario}"},
]
FUNCTIONS = [{"type": "function", "function": {"name": team, "parameters": SCHEMA}} for team in TEAMS]
FORMATS = {
    "ollama": ((), FUNCTIONS, {"format": SCHEMA}),
    "openai": (
        ("--openai",),
        FUNCTIONS,
        {"response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}}},
    ),
    "anthropic": (
        ("--anthropic",),
        [{"name": team, "input_schema": SCHEMA} for team in TEAMS],
        {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}},
    ),
}
ROUTER = "def route(text):\n    print('thinking')\n    return 'billing' if 'invoice' in text else 'technical'\n"


def team_of(text):
    return TEAMS["invoice" not in text]


@pytest.fixture
def run(cli, monkeypatch):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 0.001)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("cases.csv").write_text(csv_text([ROWS[0].keys(), *(row.values() for row in ROWS)]))
    return lambda *flags: cli("run", "cases.csv", *flags)


def request(**body):
    Path("request.json").write_text(json.dumps(body))
    return "--request", "request.json"


@pytest.mark.parametrize(("flags", "tools", "_"), FORMATS.values(), ids=FORMATS)
def test_a_tool_call_is_a_decision_and_is_stored_whole(cli, run, flags, tools, _):
    with Server(lambda call: ToolCalls([(team_of(call.prompt), {"why": "plain"})])) as server:
        own = request(model="theirs", messages=MESSAGES, tools=tools, stream=True)
        assert run(*flags, *own, "--base-url", server.url, "--require-stable", "--min-accuracy", 100).code == 0
    sent = server.calls[0].body
    assert sent["model"] == "theirs"
    assert sent["stream"] is False
    assert sent["tools"] == tools
    assert sent["messages"][:2] == MESSAGES[:2]
    assert ROWS[0]["original"] in {call.prompt for call in server.calls}
    assert json.loads(records("trial")[0]["tool_calls"][0]["arguments"]) == {"why": "plain"}
    assert cli("audit", "runs").code == 0


@pytest.mark.parametrize(("flags", "_", "schema"), FORMATS.values(), ids=FORMATS)
def test_a_response_schema_is_sent_in_its_own_order_and_its_field_is_read(run, flags, _, schema):
    with Server(lambda call: json.dumps({"why": "not technical", "team": team_of(call.prompt)})) as server:
        own = request(model="m", messages=MESSAGES, **schema)
        assert run(*flags, *own, "--base-url", server.url, "--decision-field", "team").code == 0
    assert json.dumps({key: server.calls[0].body[key] for key in schema}) == json.dumps(schema)
    assert measurement()["accuracy_pct"] == 100


def test_two_tool_calls_that_disagree_are_no_decision(run):
    with Server(lambda call: ToolCalls([(team, {}) for team in TEAMS])) as server:
        assert run(*request(messages=MESSAGES, tools=FUNCTIONS), "--base-url", server.url).code == 3
    assert {trial["token"] for trial in records("trial")} == {None}


def test_the_files_settings_stand_unless_a_flag_overrides_them(run):
    with Server(lambda call: team_of(call.prompt)) as server:
        own = request(model="a", messages=MESSAGES, temperature=0.7, max_tokens=9)
        run("--openai", *own, "--base-url", server.url, "--model", "b", "--max-tokens", 20)
    sent = server.calls[0].body
    assert {key: sent[key] for key in sent.keys() - {"messages", "stream"}} == {
        "model": "b",
        "temperature": 0.7,
        "max_tokens": 20,
    }


def test_a_function_gets_the_text_alone_and_what_it_prints_stays_out_of_the_result(run):
    Path("router.py").write_text(ROUTER.replace("print('thinking')", "print(text)"))
    words = [sys.executable, "-m", "core", "run", "cases.csv", "--function", "router.py:route", "--json"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    result = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert json.loads(result.stdout)["accuracy_pct"] == 100
    assert f"{ROWS[0]['original']}\n" in result.stderr
    assert "DECISION" not in result.stderr


def test_a_run_of_own_code_resumes_only_when_asked(run):
    Path("router.py").write_text(ROUTER)
    assert "--resume" in run("--function", "router.py:route", "--max-calls", 5).err
    assert run("--function", "router.py:route", "--resume").code == 0
    assert len(records("trial")) == 96
    run("--function", "router.py:route", "--max-calls", 5)
    run("--function", "router.py:route")
    assert len(list(Path("runs").glob("*__r*"))) == 3


def test_a_broken_function_fails_at_once_with_its_own_error(run):
    Path("router.py").write_text("def route(text):\n    return undefined\n")
    result = run("--function", "router.py:route")
    assert result.code == 2
    assert "name 'undefined' is not defined" in result.err
    assert not Path("runs").exists()


Team = enum.Enum("Team", TEAMS)


@pytest.mark.parametrize(
    ("options", "give"),
    [
        (TEAMS, lambda at: Team(at + 1)),
        ([0, 1], int),
        ([0, 1], float),
        ([False, True], bool),
        (TEAMS, lambda at: {"decision": TEAMS[at]}),
    ],
)
def test_a_function_may_return_any_plain_value(cli, options, give):
    rows = [row | {"label": options[TEAMS.index(row["label"])]} for row in ROWS]
    assert run_panel(load_panel(rows, template="{scenario}"), lambda text: give(int("app" in text))).accuracy == 100


def test_an_async_function_works_inside_a_running_loop_and_keeps_one_loop(cli):
    loops = set()

    async def route(text):
        loops.add(asyncio.get_running_loop())
        return team_of(text)

    async def notebook():
        return run_panel(load_panel(ROWS, template="{scenario}"), route, concurrency=4)

    result = asyncio.run(notebook())
    assert len(loops) == 1
    assert list(load_result(result.folder).cases[0].original.decisions) == ["billing", "billing"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_a_program_is_asked_on_its_standard_input_and_a_failure_is_no_reply(run):
    Path("router.sh").write_text(
        'text=$(cat)\ncase $text in *"app 7"*) echo technical; exit 1;; '
        "*invoice*) echo billing;; *) echo technical;; esac\n"
    )
    result = run("--command", "sh router.sh", "--retries", 0)
    assert result.code == 3
    assert "s16: The program exited with status 1." in result.err
    assert len(records("trial")) == 94


def test_a_service_gets_the_request_and_a_header_that_is_never_stored(run, monkeypatch):
    monkeypatch.setenv("ROUTER_TOKEN", "canary-0000")

    def service(call):
        return Raw(200, {"result": {"team": team_of(call.body["text"])}, "echo": call.headers["x-token"]})

    with Server(service) as server:
        flags = "--url", f"{server.url}/route", "--header", "X-Token: $ROUTER_TOKEN", "--decision-field", "result.team"
        assert run(*flags, *request(text="{scenario}")).code == 0
    assert server.calls[0].headers["x-token"] == "canary-0000"
    assert measurement()["accuracy_pct"] == 100
    assert b"canary" not in ledger().read_bytes()


def refusing_temperature(call):
    refusal = {"message": "Unsupported value: 'temperature' does not support 0", "param": "temperature"}
    return Raw(400, {"error": refusal}) if "temperature" in call.body else by_prompt(call)


def test_a_refused_default_temperature_is_dropped_said_recorded_and_resumed(cli):
    with Server(refusing_temperature) as server:
        command = "sample", "--openai", "--model", "m", "--base-url", server.url, "--out", "runs"
        assert "refuses temperature 0" in cli(*command, "--max-calls", 11).err
        assert cli(*command).code == 0
    assert len(server.calls) == 81
    assert "temperature" not in records("experiment_run")[0]["settings"]["parameters"]


def test_a_temperature_that_the_user_gave_is_never_dropped(cli):
    with Server(refusing_temperature) as server:
        assert cli("sample", "--openai", "--model", "m", "--base-url", server.url, "--temperature", 0).code == 2
    assert len(server.calls) == 1


def test_a_frozen_protocol_sends_its_request_without_our_defaults(cli):
    Path("cases.csv").write_text("original,reworded\nMy app broke.,The app is broken.\nPay me.,Send my money.\n")
    Path("request.json").write_text(json.dumps({"model": "m", "max_completion_tokens": 9, "messages": MESSAGES}))
    with Server(lambda call: "billing") as server:
        flags = ("--openai", "--base-url", server.url, "--reps", 1)
        cli("run", "cases.csv", "--options", ",".join(TEAMS), "--request", "request.json", *flags)
        Path("frozen.json").write_text(json.dumps(records("experiment_run")[0]["protocol"]))
        assert cli("run", "frozen.json", *flags).code == 0
    assert server.calls[-1].body.keys() == {"model", "messages", "stream", "max_completion_tokens"}


def test_a_slow_function_meets_the_timeout(run):
    Path("slow.py").write_text("import time\ndef route(text):\n    time.sleep(1)\n")
    result = run("--function", "slow.py:route", "--timeout", 0.02, "--retries", 0)
    assert "gave no reply in 0.02 s. Allow longer with --timeout" in result.err
