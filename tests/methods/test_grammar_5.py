"""What grammar 5 adds. It also runs through test_grammar_4.py. Every reply here is synthetic."""

import json
from pathlib import Path

import pytest

from core.methods.v5.reading import Reader
from core.runs.run import LEDGER
from tests.server import Raw, Server, ollama_body

from .grammar_5_cases import CASES

TOOLS = {"tools": [{"type": "function", "function": {"name": name}} for name in ("refund", "deny")]}
CALL_AS_TEXT = '<tool_call>{"name": "refund", "arguments": {}}</tool_call>'
MESSAGES = {"messages": [{"role": "user", "content": "{scenario}"}]}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_reads_the_case(case):
    assert Reader(case.options, case.field).read(case.text).token == case.token


@pytest.mark.parametrize(
    ("name", "arguments", "token"),
    [
        ("functions.refund", "{}", "refund"),
        ("refund<|channel|>commentary", "{}", "refund"),
        ("functions.deny", "{}", "functions.deny"),
        ("route", json.dumps('{"decision": "refund"}'), "refund"),
        ("route", '"{broken', None),
    ],
)
def test_a_call_is_read_as_the_model_meant_it(name, arguments, token):
    reader = Reader(["refund", "deny", "functions.deny"])
    assert reader.classify(None, "tool_calls", None, [{"name": name, "arguments": arguments}]).token == token


def test_a_call_that_came_as_text_is_no_decision():
    read = Reader(["refund", "deny"], request=TOOLS).read
    assert read(CALL_AS_TEXT).reason == "arguments_not_json"
    assert read(f"deny\n{CALL_AS_TEXT}").token is None
    assert read(f"<think>{CALL_AS_TEXT}</think>deny").token == "deny"


@pytest.mark.parametrize(
    ("text", "stop_reason", "body", "token"),
    [
        ("billing", "max_tokens", {"max_tokens": 1}, "billing"),
        (" Billing", "length", {"max_completion_tokens": 1}, "billing"),
        ("billing", "max_tokens", {}, None),
        ("billing", "max_tokens", {"max_tokens": 500}, None),
        ("billing", "max_tokens", {"max_tokens": True}, None),
        ("billing", "max_tokens", {"max_tokens": 1, **TOOLS}, None),
        ("billing", "timeout", {"max_tokens": 1}, None),
        ("bill", "max_tokens", {"max_tokens": 1}, None),
        ("billing?", "max_tokens", {"max_tokens": 2}, None),
        ("Answer: billing", "max_tokens", {"max_tokens": 3}, None),
        ("card", "max_tokens", {"max_tokens": 1}, None),
        ("1", "max_tokens", {"max_tokens": 1}, None),
    ],
)
def test_a_cut_reply_is_read_only_if_the_request_meant_it(text, stop_reason, body, token):
    reading = Reader(["billing", "card", "card_lost", "1", "10"], request=body).classify(text, stop_reason, None)
    assert reading[:2] == ("valid" if token else "truncated", token)


def ask(cli, command, script, body, *flags):
    words = ["invoice", "parcel"] * 4
    rows = [f"Where is my {word} {n}?,Where has my {word} {n} gone?" for n, word in enumerate(words)]
    Path("cases.csv").write_text("\n".join(["text,other" if command == "scan" else "original,reworded", *rows]))
    Path("body.json").write_text(json.dumps(MESSAGES | body))
    flags += ("--text", "text") if command == "scan" else ("--reps", 1)
    with Server(script) as server:
        model = "--model", "mock", "--base-url", server.url
        return cli(command, "cases.csv", "--request", "body.json", *model, "--out", "runs", *flags)


def one_token(call):
    return Raw(200, ollama_body("billing" if "invoice" in call.prompt.lower() else "shipping", "length"))


def outcomes():
    (ledger,) = Path("runs").glob(f"*/{LEDGER}")
    return {record.get("outcome") for record in map(json.loads, ledger.read_text().splitlines())} - {None}


@pytest.mark.parametrize("command", ["run", "scan"])
@pytest.mark.parametrize(("flags", "outcome"), [((), "valid"), (("--grammar", 4), "truncated")])
def test_a_classifier_of_one_token(cli, command, flags, outcome):
    ask(cli, command, one_token, {"max_tokens": 1}, "--options", "billing,shipping", *flags)
    assert outcomes() == {outcome}


def test_cut_replies_are_read_again_from_a_ledger_and_from_published_lines(cli):
    ask(cli, "run", one_token, {"max_tokens": 1}, "--options", "billing,shipping", "--lane", "open")
    (ledger,) = Path("runs").glob(f"*/{LEDGER}")
    assert cli("audit", ledger.parent).code == 0
    cli("render", "runs", "--out", "site")
    assert cli("audit", "site").code == 0
    (published,) = Path("site/open-lane").glob("2*.jsonl")
    for source in (ledger, published):
        assert json.loads(cli("score", source, "--json").out)["n_valid"]["B"] == 8


@pytest.mark.parametrize("command", ["run", "scan"])
def test_a_call_that_came_as_text_is_blamed_on_the_server(cli, command):
    result = ask(cli, command, lambda call: CALL_AS_TEXT, TOOLS)
    assert "The server did not parse its tool call" in result.out + result.err
