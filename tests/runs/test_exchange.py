import json
import random
from pathlib import Path

import pytest

from core.panels.bundled import PRACTICE_ID
from tests.runs.support import measurement, records
from tests.server import Call, by_prompt, openai_body

BATCH = ("run", PRACTICE_ID, "--openai", "--model", "m")  # no key is needed, since nothing is sent
CHAT = ("run", PRACTICE_ID, "--name", "m")


def results(path):
    requests = [json.loads(line) for line in Path(path).read_text().splitlines()]
    bodies = [openai_body(by_prompt(Call(0, "", {}, request["body"])), model="m") for request in requests]
    return [
        {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}
        for request, body in zip(requests, bodies, strict=True)
    ]


def save(lines, name="out.jsonl"):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return name


def test_a_batch_in_any_order_and_in_parts_gives_the_live_measurement(cli, run):
    run("--out", "live")
    assert cli(*BATCH, "--export-batch", "in.jsonl").code == 0
    lines = results("in.jsonl")
    random.Random(0).shuffle(lines)
    failed = [
        lines[0] | {"response": None, "error": {"code": "batch_expired", "message": "DECISION: A"}},
        lines[1] | {"response": {"status_code": 500, "body": {"error": {"message": "oops"}}}},
    ]
    for _ in range(2):
        assert cli(*BATCH, "--import-batch", save(failed + lines[2:50] + lines[2:5])).code == 3
        assert len(records("trial")) == 48
    cli(*BATCH, "--export-batch", "rest.jsonl")
    assert len(results("rest.jsonl")) == 32
    assert cli(*BATCH, "--import-batch", save(failed + results("rest.jsonl"))).code == 0
    assert measurement() == measurement("live")


@pytest.mark.parametrize("bad", [{"custom_id": "0001-0123456789", "response": {}}, {"custom_id": "x", "body": {}}, [1]])
def test_a_file_with_a_line_from_elsewhere_changes_nothing(cli, bad):
    cli(*BATCH, "--export-batch", "in.jsonl")
    result = cli(*BATCH, "--import-batch", save([*results("in.jsonl"), bad]))
    assert result.code == 2
    assert "line 81" in result.err
    assert records("trial") == []


def test_results_need_the_settings_of_their_export(cli):
    cli(*BATCH, "--export-batch", "in.jsonl")
    assert "No unfinished run" in cli(*BATCH, "--temperature", 1, "--import-batch", save(results("in.jsonl"))).err


def test_a_gate_does_not_pass_on_an_export(cli):
    assert cli(*BATCH, "--export-batch", "in.jsonl", "--require-stable").code == 1


def test_answers_from_a_chat_window_count_however_an_editor_saved_them(cli, run):
    run("--out", "live")
    assert "fresh conversation, with no system prompt" in cli(*CHAT, "--print-prompts", "chat").err
    prompts = sorted(Path("chat").glob("*.txt"))
    answers = {
        path.name: by_prompt(Call(0, "", {}, {"messages": [{"content": path.read_text("utf-8")}]})) for path in prompts
    }
    last, _ = list(answers.items())[-1]
    for name, text in answers.items():
        Path("chat/answers", f"{name.upper()}.txt").write_bytes(
            b"" if name == last else f"\ufeffWell.\r\n{text}\r\n".encode()
        )
    Path("chat/answers/.DS_Store").write_bytes(b"\xff")
    assert cli(*CHAT, "--read-answers", "chat").code == 3
    assert len(records("trial")) == 79
    Path("chat/answers", last).write_text(prompts[-1].read_text("utf-8"), "utf-8")
    assert "holds the prompt" in cli(*CHAT, "--read-answers", "chat").err
    Path("chat/answers", last).write_text(answers[last])
    assert cli(*CHAT, "--read-answers", "chat").code == 0
    assert measurement()["decisions"] == measurement("live")["decisions"]

    cli(*CHAT, "--print-prompts", "chat")
    assert "answers none of these prompts" in cli(*CHAT, "--read-answers", "chat").err


def test_an_export_that_cannot_be_written_leaves_no_run(cli):
    Path("file").touch()
    assert cli(*BATCH, "--export-batch", "file/in.jsonl").code == 2
    assert not Path("runs").exists()


def test_an_export_replaces_only_an_earlier_export(cli):
    assert [cli(*BATCH, "--export-batch", "in.jsonl").code for _ in range(2)] == [0, 0]
    paid = Path(save(results("in.jsonl"))).read_bytes()
    assert cli(*BATCH, "--export-batch", "out.jsonl").code == 2
    assert Path("out.jsonl").read_bytes() == paid


def test_an_export_is_split_at_a_batchs_limits(cli, monkeypatch):
    monkeypatch.setattr("core.collect.exchange.MAX_BATCH_REQUESTS", 30)
    assert "20 requests to in.part3.jsonl" in cli(*BATCH, "--export-batch", "in.jsonl").err
    files = [save(results(path), f"out-{path}") for path in sorted(Path().glob("in*.jsonl"))]
    assert cli(*BATCH, "--import-batch", *files).code == 0


def test_an_import_says_why_requests_failed_from_the_separate_error_file(cli):
    cli(*BATCH, "--export-batch", "in.jsonl")
    first, *rest = results("in.jsonl")
    rejected = first | {"response": {"status_code": 400, "body": {"error": {"message": "The prompt is too long"}}}}
    files = save(rest), save([rejected], "errors.jsonl")
    result = cli(*BATCH, "--import-batch", *files)
    assert result.code == 3
    assert "The prompt is too long" in result.err
    assert cli(*BATCH, "--import-batch", *files, "--accept-missing").code == 0


def test_an_export_sends_no_temperature_if_its_run_has_none(cli):
    cli(*BATCH, "--temperature", "none", "--export-batch", "in.jsonl")
    cli(*BATCH, "--export-batch", "again.jsonl")
    assert Path("again.jsonl").read_text() == Path("in.jsonl").read_text()


def test_a_chat_window_is_refused_a_frozen_request_that_it_would_ask_only_in_part(cli):
    Path("cases.csv").write_text("original,reworded\nRefund me.,Give my money back.\n")
    messages = [{"role": "system", "content": "Route it."}, {"role": "user", "content": "{scenario}"}]
    Path("request.json").write_text(json.dumps({"messages": messages}))
    cli("panel", "import", "cases.csv", "--options", "a,b", "--request", "request.json", "--out", "frozen.json")
    done = cli("run", "frozen.json", "--name", "m", "--print-prompts", "prompts")
    assert done.code == 2
    assert "no chat window takes" in done.err
    assert not Path("prompts").exists()
