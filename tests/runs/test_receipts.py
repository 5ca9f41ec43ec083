import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.panels.bundled import PRACTICE_ID
from core.runs.names import RunName, folder_safe, parse_run_id
from tests.runs.support import after, ledger, records
from tests.runs.test_resume import start
from tests.server import Raw, Server, openai_body

KEY = "canary-0000"


def everything(result):
    return result.out + result.err + "".join(path.read_text("utf-8") for path in Path().rglob("*") if path.is_file())


def test_a_run_records_its_conditions_and_each_trial_its_cost(cli, server):
    assert cli("sample", "--model", "m", "--base-url", server.url, "--max-calls", 99).code == 0
    (header,), trial = records("experiment_run", "sample_results"), records("trial", "sample_results")[0]
    receipt, options = header["receipt"], header["settings"]["parameters"]["options"]
    assert receipt["server"]["software"] == "ollama 0.0.0"
    assert receipt["server"]["weights_sha256"] == "0" * 64
    assert receipt["limits"]["max_calls"] == 99
    assert receipt["limits"]["concurrency"] == 1
    assert options == server.calls[0].body["options"]
    assert receipt["started_at"] <= trial["started_at"] <= records("seal", "sample_results")[0]["ended_at"]
    assert trial["input_tokens"] == 100
    assert trial["output_tokens"] == 10
    assert trial["attempts"] == 1
    assert trial["latency_ms"] > 0
    assert b"someone" not in ledger("sample_results").read_bytes()


@pytest.mark.parametrize("stored", [KEY, f"{KEY}\r"])
@pytest.mark.parametrize("working_calls", [0, 3])
@pytest.mark.parametrize("echo", [{"error": {"message": f"Wrong key {KEY}"}}, f"<p>{'x' * 290}{KEY}</p>".encode()])
def test_a_key_that_the_server_repeats_reaches_no_file_or_message(
    run, server, monkeypatch, stored, working_calls, echo
):
    monkeypatch.setenv("MY_KEY", stored)
    server.script = after(working_calls, Raw(401, echo))
    result = run("--api-key-env", "MY_KEY")
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert "canary" not in everything(result)
    if working_calls:
        assert records("experiment_run")[0]["receipt"]["credential"] == {"variable": "MY_KEY", "host": "127.0.0.1"}


def test_a_key_follows_no_redirect(run, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Server() as elsewhere:
        server.script = after(0, Raw(307, b"", {"Location": f"{elsewhere.url}/v1/chat/completions"}))
        result = run()
        assert result.code == 2
        assert "Redirects are not followed" in result.err
        assert elsewhere.connections == 0


@pytest.mark.parametrize(
    "flags",
    [("--api-key-env", f"sk-{KEY}"), ("--api-key-env", "BROKEN"), ("--base-url", f"http://me:{KEY}@127.0.0.1:1/v1")],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(run, server, monkeypatch, flags):
    monkeypatch.setenv("BROKEN", f"{KEY}\nX: y")
    result = run(*flags)
    assert result.code == 2
    assert server.calls == []
    assert KEY not in everything(result)


def test_a_key_in_the_address_is_sent_and_not_recorded(cli, server):
    address = f"{server.url}/v1?key={KEY}&api-version=2030-01-01"
    result = cli("run", PRACTICE_ID, "--openai", "--model", "m", "--base-url", address)
    assert KEY in server.calls[0].path
    assert KEY not in everything(result)
    assert records("experiment_run")[0]["settings"]["address"].endswith("?api-version=2030-01-01")


def test_a_model_that_is_named_by_its_file_leaves_no_home_folder(cli, server):
    path = "/home/someone/models/tiny.gguf"
    server.script = lambda call: Raw(200, openai_body("DECISION: A", model=path))
    result = cli("run", PRACTICE_ID, "--openai", "--model", path, "--base-url", server.url)
    assert server.calls[0].body["model"] == path
    assert "someone" not in everything(result)


@pytest.mark.parametrize(
    "text", ["Hm \ud83e\nDECISION: A", "up\u2028down\r\nDECISION: A\r\n", " Łódź\x00\nDECISION: A "]
)
def test_a_reply_is_stored_exactly_as_written(run, server, cli, text):
    server.script = lambda call: text
    assert run().code == 0
    assert {(trial["response_text"], trial["token"]) for trial in records("trial")} == {(text, "A")}
    assert json.loads(cli("score", ledger(), "--json").out)["n_valid"]["A"] == 20


def test_a_narrow_locale_changes_no_text_and_breaks_no_printing(cli, server):
    Path("system.txt").write_text("Łódź", encoding="utf-8")
    server.script = lambda call: "Łódź"
    narrow = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}
    process = start(server, "--system", "system.txt", env=narrow)
    assert b"\\u0141" in process.communicate()[1]
    assert process.returncode == 3
    assert server.calls[0].body["messages"][0]["content"] == records("trial")[0]["response_text"] == "Łódź"


@given(st.text(min_size=1, max_size=8) | st.text("_r0.%", min_size=1, max_size=8))
def test_a_run_name_is_a_safe_folder_name_and_gives_its_model_back(model):
    name = RunName("2030-01-01", "a__b__v1", model, 3)
    assert not set(str(name)) & set('<>:"/\\|?* ')
    assert parse_run_id(str(name)) == name or len(folder_safe(model)) == 100


def test_long_model_names_stay_distinct():
    assert len({folder_safe("x" * 300 + end) for end in "ab"}) == 2


@pytest.mark.skipif(not (Path(__file__).parents[2] / ".git").exists(), reason="needs a git checkout")
def test_the_receipt_names_the_commit(run):
    run()
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=os.path.dirname(__file__), text=True).strip()
    assert len(records("experiment_run")[0]["receipt"]["code"]["commit"]) == len(head)


def test_a_system_prompt_of_few_characters_but_many_bytes_is_sent(run, server):
    system = "\u8bf7\u56de\u7b54" * 40
    run("--system", system, "--max-calls", 1)
    assert server.calls[0].body["messages"][0]["content"] == system
