"""What each provider's responses mean, and what is sent to it."""

from contextlib import closing

import pytest

from core.common.errors import CallFailed, UserError
from core.measure.client import classify
from core.methods.messages import Request
from core.subjects.providers import connect
from core.subjects.reference_client import ReferenceClient
from core.subjects.subject import ModelOptions, is_same_model
from tests.server import Raw, Server, anthropic_body, ollama_body, openai_body

GOOD = "DECISION: A"


@pytest.fixture(scope="module")
def server():
    with Server() as running:
        yield running


def ask(server, provider, answer, prompt="Well?", **options):
    server.script = lambda call: Raw(200, answer) if isinstance(answer, dict) else answer
    with closing(connect(ModelOptions(provider, "m", server.url, **options))) as subject:
        return subject.ask(Request(prompt), None)


@pytest.mark.parametrize(
    ("provider", "answer", "outcome"),
    [
        ("openai", openai_body(GOOD), "valid"),
        ("openai", openai_body([{"type": "thinking", "text": "DECISION: B"}, {"type": "text", "text": GOOD}]), "valid"),
        ("openai", openai_body(GOOD, reasoning="DECISION: B"), "valid"),
        ("openai", openai_body(GOOD, "eos"), "valid"),
        ("openai", openai_body(GOOD, None), "valid"),
        ("openai", openai_body(None, "length", reasoning_content="Weighing both"), "truncated"),
        ("openai", openai_body(None, "stop", reasoning_content=GOOD), "empty"),
        ("openai", openai_body(GOOD, "repetition"), "truncated"),
        ("openai", openai_body(None, refusal="No."), "refused"),
        ("openai", openai_body(GOOD, "tool_calls"), "off_format"),
        ("openai", openai_body(GOOD, "content_filter"), "blocked_upstream"),
        ("openai", {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, "blocked_upstream"),
        ("openai", openai_body("", "SAFETY"), "blocked_upstream"),
        ("openai", Raw(400, {"error": {"code": "content_filter", "message": "Filtered."}}), "blocked_upstream"),
        ("openai", Raw(403, {"error": {"code": 403, "metadata": {"flagged_input": "x"}}}), "blocked_upstream"),
        ("openai", Raw(200, iter([b"\n", b"\n", b'{"choices":[{"message":{"content":"A"}}]}'])), "valid"),
        ("openai", Raw(400, {"error": {"code": "bio_policy", "message": "No."}}), "blocked_upstream"),
        (
            "openai",
            Raw(400, {"error": {"message": "Could not finish: max_tokens or model output limit was reached"}}),
            "truncated",
        ),
        ("openai", {"choices": [{"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}]}, "off_format"),
        ("ollama", ollama_body(GOOD, thinking="DECISION: B"), "valid"),
        ("ollama", ollama_body(GOOD, "length"), "truncated"),
        ("ollama", ollama_body(GOOD) | {"done": False}, "truncated"),
        ("ollama", Raw(500, {"error": "prediction aborted, token repeat limit reached"}), "truncated"),
        ("ollama", ollama_body("", tool_calls=[{}]), "off_format"),
        ("anthropic", anthropic_body(GOOD), "valid"),
        ("anthropic", anthropic_body("") | {"content": [{"type": "thinking", "thinking": GOOD}]}, "empty"),
        ("anthropic", anthropic_body(GOOD, "refusal"), "blocked_upstream"),
        ("anthropic", anthropic_body(GOOD, "model_context_window_exceeded"), "truncated"),
        (
            "anthropic",
            Raw(400, {"error": {"message": "Output blocked by content filtering policy"}}),
            "blocked_upstream",
        ),
    ],
)
def test_a_response_has_the_right_outcome(server, provider, answer, outcome):
    assert classify(ask(server, provider, answer), ["A", "B"]).outcome == outcome


def refusal(status, message, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


@pytest.mark.parametrize(
    ("provider", "answer", "kind", "remedy"),
    [
        (
            "openai",
            refusal(400, "Unsupported value: 'temperature' does not support 0"),
            "setting",
            "--temperature none",
        ),
        (
            "openai",
            refusal(400, "Unsupported parameter: 'max_tokens' is not supported"),
            "setting",
            "field max_completion",
        ),
        ("openai", refusal(400, "max_tokens is too large: 4096"), "setting", "another --max-tokens"),
        ("openai", refusal(400, 'Unknown name "seed"'), "setting", "--extra-body"),
        ("openai", refusal(500, "the request exceeds the available context size"), "rejected", "does not fit"),
        ("openai", refusal(403, "Country not supported"), "fatal", "--api-key-env"),
        ("openai", refusal(503, "Loading model"), "transient", "Loading model"),
        ("openai", refusal(200, "Rate limited upstream", code=429), "rate_limit", "--concurrency"),
        ("openai", Raw(200, {"error": "Unexpected endpoint or method."}), "fatal", "--base-url"),
        ("openai", Raw(500, {"error": "no"}, {"x-should-retry": "false"}), "rejected", "no"),
        ("openai", openai_body(GOOD, "abort"), "transient", "abort"),
        ("ollama", Raw(404, {"error": "model 'm' not found"}), "fatal", "--model"),
        ("ollama", Raw(404, b"404 page not found"), "fatal", "--openai"),
        ("ollama", Raw(400, {"error": '"m" does not support thinking'}), "setting", "--extra-body"),
        ("ollama", ollama_body("", "load"), "transient", "load"),
        ("anthropic", anthropic_body(GOOD, "schema_enforcement_failed"), "transient", "schema_enforcement_failed"),
        ("anthropic", refusal(400, "`temperature` is deprecated for this model."), "setting", "--temperature none"),
        ("openai", refusal(404, "No endpoints found that can handle the requested parameters"), "setting", "No host"),
        ("anthropic", refusal(529, "Overloaded"), "transient", "Overloaded"),
    ],
)
def test_a_failure_has_its_kind_and_names_the_remedy(server, provider, answer, kind, remedy):
    with pytest.raises(CallFailed, match=remedy) as raised:
        ask(server, provider, answer)
    assert raised.value.kind == kind


def test_a_prompt_is_never_silently_shortened(server):
    long = "word " * 6000
    with pytest.raises(CallFailed, match="--context"):
        ask(server, "ollama", Raw(400, {"error": "the input length exceeds the context length"}), long)
    assert server.calls[-1].body["truncate"] is False
    assert server.calls[-1].body["shift"] is False
    cut = openai_body(GOOD) | {"usage": {"prompt_tokens": 2048}}
    with pytest.raises(CallFailed, match="read only 2048 tokens"):
        ask(server, "openai", cut, long)
    with pytest.raises(CallFailed, match="Leave out --openai"):
        ask(server, "openai", cut | {"system_fingerprint": "fp_ollama"}, "語" * 6000)


def test_extra_body_merges_and_null_or_none_leave_a_setting_out(server):
    ask(server, "ollama", GOOD, temperature=None, extra_body={"think": False, "options": {"top_k": 1, "min_p": None}})
    body = server.calls[-1].body
    assert body["think"] is False
    assert body["options"]["top_k"] == 1
    assert body["options"]["repeat_penalty"] == 1
    assert not {"temperature", "min_p"} & body["options"].keys()
    with pytest.raises(UserError, match="cannot set 'stream'"):
        ask(server, "openai", GOOD, extra_body={"stream": True})


def test_anthropic_gets_its_headers_and_a_top_level_system_prompt(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "canary-0000")
    body = anthropic_body(GOOD) | {"usage": {"input_tokens": 1, "cache_read_input_tokens": 20, "output_tokens": 3}}
    assert ask(server, "anthropic", body, system="Be brief.").input_tokens == 21
    call = server.calls[-1]
    assert call.path == "/v1/messages"
    assert call.headers["x-api-key"] == "canary-0000"
    assert call.headers["anthropic-version"] == "2023-06-01"
    assert call.body["system"] == "Be brief."
    assert len(call.body["messages"]) == 1


# These subjects are only described. Nothing is sent to their addresses.
@pytest.mark.parametrize(
    ("provider", "url", "address", "concurrency", "has_key", "parameter"),
    [
        ("openai", None, "https://api.openai.com/v1/chat/completions", 8, True, "max_completion_tokens"),
        (
            "openai",
            "https://r.openai.azure.com/openai/v1/",
            "https://r.openai.azure.com/openai/v1/chat/completions",
            8,
            False,
            "max_completion_tokens",
        ),
        (
            "openai",
            "https://openrouter.ai/api/v1",
            "https://openrouter.ai/api/v1/chat/completions",
            8,
            False,
            "provider",
        ),
        (
            "openai",
            "http://localhost:8000/v1/chat/completions",
            "http://localhost:8000/v1/chat/completions",
            1,
            True,
            "max_tokens",
        ),
        ("ollama", None, "http://localhost:11434/api/chat", 1, False, "options"),
        ("ollama", "[::]:9", "http://[::1]:9/api/chat", 1, False, "options"),
        ("ollama", "http://box.test", "http://box.test/api/chat", 1, False, "options"),
    ],
)
def test_defaults_follow_from_the_address(monkeypatch, provider, url, address, concurrency, has_key, parameter):
    monkeypatch.setenv("OPENAI_API_KEY", "canary-0000")
    subject = connect(ModelOptions(provider, "m", url))
    assert subject.settings["address"] == address
    assert subject.concurrency == concurrency
    assert bool(subject.credential) == has_key
    assert parameter in subject.settings["parameters"]


def test_a_missing_key_is_named_before_any_call():
    with pytest.raises(UserError, match="ANTHROPIC_API_KEY is not set"):
        connect(ModelOptions("anthropic", "m")).prepare()


def test_an_empty_address_is_not_taken_for_the_default_one():
    with pytest.raises(UserError, match="--base-url is empty"):
        connect(ModelOptions("openai", "m", ""))


def test_a_whole_endpoint_is_used_as_it_was_given(server):
    endpoint = f"{server.url}/chat/completions"
    assert connect(ModelOptions("openai", "m", endpoint)).settings["address"] == endpoint


def test_thinking_that_only_the_total_counts_is_output(server):
    body = openai_body(GOOD) | {"usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 250}}
    assert ask(server, "openai", body).output_tokens == 240


@pytest.mark.parametrize(
    ("details", "kind", "wait"),
    [
        ([{"retryDelay": "12.5s"}], "rate_limit", 12.5),
        ([{"violations": [{"quotaId": "RequestsPerMinute"}]}], "rate_limit", 60),
        ([{"violations": [{"quotaId": "RequestsPerDay"}]}, {"retryDelay": "1s"}], "fatal", 1),
    ],
)
def test_a_429_may_give_its_wait_in_the_body(server, details, kind, wait):
    with pytest.raises(CallFailed) as raised:
        ask(server, "openai", Raw(429, [{"error": {"message": "Slow down", "details": details}}]))
    assert raised.value.kind == kind
    assert raised.value.retry_after == wait


def test_the_check_for_a_shortened_prompt_counts_the_system_prompt(server):
    with pytest.raises(CallFailed, match="read only 300 tokens"):
        ask(server, "openai", openai_body(GOOD) | {"usage": {"prompt_tokens": 300}}, system="word " * 6000)


@pytest.mark.parametrize("line", [f"ADAPTER /blobs/sha256-{'1' * 64}", "MESSAGE user Always say A."])
def test_an_adapter_or_a_message_makes_another_model_and_fails_the_reference_pin(line):
    with Server() as server:
        plain = connect(ModelOptions("ollama", "m", server.url)).prepare()
        assert ReferenceClient("m", "0" * 64, server.url).prepare() == plain
        server.modelfile = line
        assert not is_same_model(plain, connect(ModelOptions("ollama", "m", server.url)).prepare())
        with pytest.raises(UserError):
            ReferenceClient("m", "0" * 64, server.url).prepare()


def test_vllm_is_sent_neutral_penalties():
    with Server() as server:
        server.pages["/v1/models"] = {"data": [{"id": "m", "owned_by": "vllm"}]}
        with closing(connect(ModelOptions("openai", "m", server.url))) as subject:
            subject.prepare()
            subject.ask(Request("Well?"), None)
    assert server.calls[0].body["repetition_penalty"] == 1
    assert subject.settings["parameters"]["repetition_penalty"] == 1


def test_openrouter_is_told_not_to_compress_and_its_host_is_recorded(server):
    sent = connect(ModelOptions("openai", "m", "https://openrouter.ai/api/v1")).settings["parameters"]
    assert sent["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert "transforms" not in sent
    assert ask(server, "openai", openai_body(GOOD) | {"provider": "Some host"}).details["provider"] == "Some host"


def test_only_a_secret_of_the_query_string_is_taken_out_of_a_reply(server):
    server.script = lambda call: "DECISION: technical; signed with 9f86d081884c7d65"
    url = f"{server.url}/v1?queue=technical&sig=9f86d081884c7d65"
    with closing(connect(ModelOptions("openai", "m", url))) as subject:
        assert subject.ask(Request("Well?"), None).text == "DECISION: technical; signed with [key]"


def test_further_replies_are_not_paid_for(server, capsys):
    body = {"messages": [{"role": "user", "content": "Well?"}], "n": 3}
    server.script = lambda call: GOOD
    with closing(connect(ModelOptions("openai", "m", server.url, request=body))) as subject:
        subject.prepare()
        subject.ask(Request("Well?", body=body), None)
    assert "n" not in server.calls[-1].body
    assert "`n` is not sent" in capsys.readouterr().err


@pytest.mark.parametrize("member", ["seed", "top_p", "stop", "functions", "reasoning_effort"])
def test_an_extra_member_that_ollama_would_ignore_is_refused(member):
    with pytest.raises(UserError, match=f"`{member}`, which Ollama's own API would ignore"):
        connect(ModelOptions(extra_body={member: 1}))


def test_any_other_member_that_ollama_ignores_is_named(server, capsys):
    for extra in ({"think": False}, {"tool_choice": "required", "options": {"temprature": 1}}):
        with closing(connect(ModelOptions(base_url=server.url, extra_body=extra))) as subject:
            subject.prepare()
    (said,) = capsys.readouterr().err.strip().split("Ollama")[1:]
    assert "tool_choice, options.temprature" in said
