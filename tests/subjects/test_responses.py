"""OpenAI's Responses API as a subject and as a batch, and its Decisions API as a service."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from core.common.errors import CallFailed
from core.measure.client import classify
from core.methods.messages import Request
from core.subjects.providers import connect
from core.subjects.subject import ModelOptions
from tests.server import Raw, Server, ToolCalls, responses_body

GOOD = "DECISION: A"
TOOLS = [{"type": "function", "name": name, "parameters": {"type": "object"}} for name in ("refund", "track")]


@pytest.fixture(scope="module")
def running():
    with Server() as server:
        yield server


@pytest.fixture
def server(running):
    running.calls.clear()
    return running


@pytest.fixture
def scan(cli):
    rows = (f"Order {number} is {'late' if number % 2 else 'broken'} again." for number in range(30))
    Path("cases.csv").write_text("\n".join(["text", *rows]))
    return lambda *flags: cli("scan", "cases.csv", "--edits", "case", *flags)


def ask(server, answer):
    server.script = lambda call: Raw(200, answer) if isinstance(answer, dict) else answer
    with closing(connect(ModelOptions("responses", "m", server.url))) as subject:
        return subject.ask(Request("Well?"), None)


def message(*parts, **members):
    return {"type": "message", "content": [*parts], **members}


def text(words):
    return {"type": "output_text", "text": words}


def incomplete(reason):
    return responses_body(GOOD, "incomplete", incomplete_details={"reason": reason})


def failed(code):
    return responses_body(GOOD, "failed", error={"code": code, "message": "No."})


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (responses_body(GOOD, instructions="DECISION: B"), "valid"),
        (responses_body("", output=[message(text("DECISION: B"), phase="commentary"), message(text(GOOD))]), "valid"),
        (responses_body("", output=[{"type": "reasoning", "summary": [{"text": GOOD}]}]), "empty"),
        (responses_body("", output=[message({"type": "refusal", "refusal": "No."})]), "refused"),
        (incomplete("content_filter"), "blocked_upstream"),
        *((incomplete(reason), "truncated") for reason in ("max_messages", "reasoning_deadline_exceeded", "steered")),
        (incomplete("max_output_tokens") | {"output": []}, "truncated"),
        *((failed(code), "blocked_upstream") for code in ("invalid_prompt", "bio_policy")),
        *((failed(f"{kind}_policy_violation"), "blocked_upstream") for kind in ("misalignment", "image_content")),
        (Raw(403, {"error": {"code": "misalignment_policy_violation", "message": "No."}}), "blocked_upstream"),
    ],
)
def test_what_a_response_becomes(server, answer, outcome):
    assert classify(ask(server, answer), ["A", "B"])[0] == outcome


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (failed("server_error"), "transient"),
        (failed("rate_limit_exceeded"), "rate_limit"),
        *((responses_body(GOOD, status), "transient") for status in ("failed", "cancelled", "queued", "in_progress")),
    ],
)
def test_an_unfinished_response_is_no_reply(server, answer, kind):
    with pytest.raises(CallFailed) as failure:
        ask(server, answer)
    assert failure.value.kind == kind


def test_calls_and_tokens_are_read_and_nothing_is_stored(server):
    reply = ask(server, responses_body("", output=[{"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"}]))
    assert reply.tool_calls == [{"name": "sql", "arguments": "SELECT 1"}]
    assert (reply.input_tokens, reply.output_tokens) == (100, 10)
    assert server.calls[0].path == "/v1/responses"
    settings = {"stream": False, "store": False, "max_output_tokens": 4096, "temperature": 0}
    assert server.calls[0].body == {"model": "m", "input": [{"role": "user", "content": "Well?"}], **settings}


def test_a_request_is_recognised_by_its_shape(scan, server):
    server.script = lambda call: ToolCalls([("track" if "late" in call.prompt else "refund", {})])
    request = json.dumps({"model": "m", "instructions": "Help.", "input": "{scenario}", "tools": TOOLS, "store": True})
    result = scan("--request", request, "--openai", "--base-url", server.url)
    assert "Shifted" in result.out
    assert {(call.path, call.body["store"]) for call in server.calls} == {("/v1/responses", True)}


def test_a_batch_goes_out_and_comes_back(scan):
    flags = "--responses", "--model", "m", "--options", "A,B"
    scan(*flags, "--export-batch", "requests.jsonl")
    requests = [json.loads(line) for line in Path("requests.jsonl").read_text().splitlines()]
    assert {(each["url"], each["body"]["store"]) for each in requests} == {("/v1/responses", False)}
    with Path("output.jsonl").open("w") as output:
        for each in requests:
            body = responses_body("DECISION: A" if "late" in json.dumps(each).lower() else "DECISION: B")
            print(json.dumps({"custom_id": each["custom_id"], "response": {"body": body}}), file=output)
    assert scan(*flags, "--import-batch", "output.jsonl").code == 0
    trials = next(Path("runs").glob("*/trials.jsonl")).read_text()
    assert trials.count('"outcome":"valid"') == len(requests)


@pytest.mark.parametrize("provider", ["--responses", "--anthropic"])
def test_like_sends_what_the_run_sent(cli, scan, server, provider):
    server.script = lambda call: ToolCalls([("track" if "late" in json.dumps(call.body) else "refund", {})])
    tools = [{"type": "function", "function": {"name": tool["name"], "description": "Of {options}"}} for tool in TOOLS]
    request = json.dumps({"messages": [{"role": "user", "content": "{scenario}"}], "tools": tools})
    scan("--request", request, provider, "--model", "m", "--base-url", server.url, "--max-tokens", "9")
    first = {json.dumps(call.body, sort_keys=True) for call in server.calls}
    server.calls.clear()
    assert cli("run", "--like", next(Path("runs").glob("*/trials.jsonl")).parent).code == 0
    assert {json.dumps(call.body, sort_keys=True) for call in server.calls} == first


QUESTIONS = json.dumps({"input": "{scenario}", "questions": [{"type": "choice"}, {"type": "choice"}]})


def decisions(call, refuses=False):
    """Answer as the Decisions API does, with a confidence and a usage that differ at each call."""
    team = {"type": "choice", "choice": "shipping" if "late" in call.prompt.lower() else "repairs"}
    urgency = {"type": "refusal"} if refuses else {"type": "choice", "choice": "low"}
    answers = [team | {"confidence": 1 / (call.number + 1)}, urgency]
    return Raw(200, {"model": "m", "usage": {"input_tokens": call.number}, "answers": answers})


@pytest.mark.parametrize("fields", [["answers.0.choice"], ["answers.0.choice", "answers.1.choice"], ["answers"]])
def test_the_decisions_api_is_read_by_paths_and_a_refusal_is_no_decision(scan, server, fields):
    server.script = lambda call: decisions(call, refuses="29" in call.prompt)
    paths = [word for field in fields for word in ("--decision-field", field)]
    assert "Shifted" not in scan("--url", f"{server.url}/v1/decisions", "--request", QUESTIONS, *paths).out
    lines = map(json.loads, next(Path("runs").glob("*/trials.jsonl")).read_text().splitlines())
    trials = [line for line in lines if line["record_type"] == "trial"]
    assert {(each["outcome"], "refusal" in each["response_text"]) for each in trials} == {
        ("valid", False),
        ("refused", True),
    }
    assert len({each["token"] for each in trials if each["outcome"] == "valid"}) == 2


def test_a_request_to_the_decisions_api_is_sent_to_no_model(scan):
    assert "asked with --url" in scan("--request", QUESTIONS, "--model", "m", "--dry-run").err


@pytest.mark.parametrize(
    ("original", "edited", "is_shifted"),
    [
        ([{"choice": "a"}, {"probability": 0.01}], [{"choice": "a"}, {"probability": 0.01}], False),
        ([{"choice": "a"}, {"probability": 0.01}], [{"choice": "a"}, {"probability": 0.99}], True),
        ([{"choice": "a"}, {"choice": "b"}], [{"choice": "b"}, {"choice": "a"}], True),
    ],
)
def test_each_answer_of_the_decisions_api_counts_and_its_usage_does_not(scan, server, original, edited, is_shifted):
    def script(call):
        is_edited = call.prompt.isupper() or call.prompt.islower()
        answers = [*(edited if is_edited else original), {"choice": "late" in call.prompt.lower()}]
        return Raw(200, {"usage": {"input_tokens": 10 + is_edited}, "answers": answers})

    server.script = script
    request = json.dumps({"input": "{scenario}", "questions": [{"type": "choice"}, {"type": "predicate"}]})
    assert scan("--url", server.url, "--request", request).out.startswith("Shifted") == is_shifted
