"""A request in any provider's form reaches any other provider whole."""

import json
from contextlib import closing
from copy import deepcopy

import pytest

from core.common.errors import CallFailed, UserError
from core.measure.client import Meta
from core.methods.messages import Request
from core.subjects.chat_form import chat_form, form_of
from core.subjects.providers import connect
from core.subjects.subject import PROVIDERS, ModelOptions

SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
IMAGE = "data:image/png;base64,AAAA"
REFUND = {"name": "refund", "description": "Pay back", "strict": True}
ORDERS = {"a": {"order": 1}, "b": {"order": 2}}
CHAT = {
    "messages": [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [{"type": "text", "text": "See."}, {"type": "image_url", "image_url": {"url": IMAGE}}],
        },
        {
            "role": "assistant",
            "content": "Looking.",
            "tool_calls": [
                {"id": name, "type": "function", "function": {"name": "refund", "arguments": json.dumps(order)}}
                for name, order in ORDERS.items()
            ],
        },
        *({"role": "tool", "tool_call_id": name, "content": "done"} for name in ORDERS),
        {"role": "user", "content": "And 3?"},
    ],
    "max_tokens": 50,
    "tools": [{"type": "function", "function": REFUND | {"parameters": SCHEMA}}],
    "tool_choice": {"type": "function", "function": {"name": "refund"}},
    "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA}},
}
ANTHROPIC = {
    "system": "Be brief.",
    "messages": [
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "See."},
                {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
            ],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "text", "text": "Looking."},
                *({"type": "tool_use", "id": name, "name": "refund", "input": order} for name, order in ORDERS.items()),
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": name, "content": "done"} for name in ORDERS],
        },
        {"role": "user", "content": "And 3?"},
    ],
    "max_tokens": 50,
    "tools": [REFUND | {"input_schema": SCHEMA}],
    "tool_choice": {"type": "tool", "name": "refund"},
    "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
}
RESPONSES = {
    "input": [
        {"role": "system", "content": "Be brief."},
        {
            "role": "user",
            "content": [
                {"type": "input_text", "text": "See."},
                {"type": "input_image", "image_url": IMAGE, "detail": "auto"},
            ],
        },
        {"role": "assistant", "content": "Looking."},
        *(
            {"type": "function_call", "call_id": name, "name": "refund", "arguments": json.dumps(order)}
            for name, order in ORDERS.items()
        ),
        *({"type": "function_call_output", "call_id": name, "output": "done"} for name in ORDERS),
        {"role": "user", "content": "And 3?"},
    ],
    "store": False,
    "max_output_tokens": 50,
    "tools": [{"type": "function", **REFUND, "parameters": SCHEMA}],
    "tool_choice": {"type": "function", "name": "refund"},
    "text": {"format": {"type": "json_schema", "name": "reply", "schema": SCHEMA}},
}
OLLAMA = {
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "See.", "images": ["AAAA"]},
        {
            "role": "assistant",
            "content": "Looking.",
            "tool_calls": [
                {"id": name, "type": "function", "function": {"name": "refund", "arguments": order}}
                for name, order in ORDERS.items()
            ],
        },
        *({"role": "tool", "tool_call_id": name, "content": "done", "tool_name": "refund"} for name in ORDERS),
        {"role": "user", "content": "And 3?"},
    ],
    "truncate": False,
    "shift": False,
    "options": {"num_predict": 50},
    "tools": CHAT["tools"],
    "tool_choice": CHAT["tool_choice"],
    "format": SCHEMA,
}
FORMS = {"openai": CHAT, "anthropic": ANTHROPIC, "responses": RESPONSES, "ollama": OLLAMA}
HELLO = [{"role": "user", "content": "Hello"}]


def subject_for(provider, **options):
    return closing(connect(ModelOptions(provider, "m", "http://127.0.0.1:9", **options)))


def sent(provider, body, **options):
    """What would be sent, but for the model's name and the streaming. Nothing is."""
    with subject_for(provider, **{"request": body} | options) as subject:
        whole = subject.client.body(Request("", None, body))
    return {name: value for name, value in whole.items() if name not in ("model", "stream")}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("form", ["openai", "anthropic"])
def test_each_provider_gets_the_same_request_in_its_own_form(form, provider):
    body = deepcopy(FORMS[form])
    assert sent(provider, body) == FORMS[provider]
    assert body == FORMS[form]


def test_a_request_to_the_responses_api_reads_as_the_same_chat():
    expected = deepcopy(CHAT) | {"store": False}
    expected["messages"][1]["content"][1]["image_url"]["detail"] = "auto"
    assert chat_form(RESPONSES) == expected
    assert sent("anthropic", RESPONSES) == ANTHROPIC


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_request_in_the_providers_own_form_is_sent_as_it_is(provider, capsys):
    body = FORMS[provider] | {"a_new_setting": 1}
    assert sent(provider, body) == body
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("form", ["openai", "anthropic", "responses"])
def test_a_form_is_known_by_its_shape(form):
    assert form_of(FORMS[form]) == form
    assert form_of(chat_form(FORMS[form])) == "openai"


@pytest.mark.parametrize(
    ("provider", "body", "names"),
    [
        (
            "anthropic",
            {"messages": HELLO, "seed": 1, "response_format": {"type": "json_object"}},
            "seed, response_format",
        ),
        ("responses", {"messages": HELLO, "seed": 1, "stop": "x"}, "seed, stop"),
        ("openai", {"messages": HELLO, "system": "S", "top_k": 5}, "top_k"),
        ("openai", {"input": "Hello", "tools": [{"type": "web_search"}], "tool_choice": "auto"}, "the tool web_search"),
    ],
)
def test_what_a_provider_lacks_is_dropped_with_one_note(provider, body, names, capsys):
    assert sent(provider, body).keys() <= {"messages", "input", "store", "max_tokens"}
    assert capsys.readouterr().err == f"Not sent, since this provider has no equivalent: {names}.\n"


def test_settings_go_where_ollama_reads_them():
    body = {"messages": HELLO, "seed": 1, "stop": "x", "max_completion_tokens": 9, "options": {"top_k": 3}}
    assert sent("ollama", body)["options"] == {"seed": 1, "stop": ["x"], "num_predict": 9, "top_k": 3}


def test_a_converted_cap_has_the_name_that_openai_needs_and_yields_to_the_flag():
    for given, cap in (({}, 50), ({"max_tokens": 7}, 7)):
        with closing(connect(ModelOptions("openai", "m", request=ANTHROPIC, **given))) as subject:
            caps = {name: value for name, value in subject.settings["parameters"].items() if "max" in name}
        assert caps == {"max_completion_tokens": cap}


def test_a_function_does_not_become_strict_on_the_way_to_the_responses_api():
    body = {"messages": HELLO, "functions": [{"name": "refund"}]}
    assert sent("responses", body)["tools"] == [{"type": "function", "name": "refund", "strict": False}]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_conversation_with_no_request_gets_our_defaults_and_the_system_flag(provider):
    body = sent(provider, {"messages": CHAT["messages"]}, request=None, system="Route.")
    assert body.get("options", body)["temperature"] == 0
    assert json.dumps(body).count("Route.") == 1
    assert "Be brief." not in json.dumps(body)
    assert body.get("input", body.get("messages"))[-1] == {"role": "user", "content": "And 3?"}


def test_settings_are_converted_again_only_when_an_edit_changes_them(monkeypatch):
    with subject_for("anthropic", request=CHAT) as subject:
        usual = subject.client.body(Request("", None, CHAT | {"messages": HELLO}))
        edited = subject.client.body(Request("", None, CHAT | {"tools": [{"function": {"name": "other"}}]}))
        assert usual["tools"] is subject.settings["parameters"]["tools"]
    assert edited["tools"] == [{"name": "other", "input_schema": {"type": "object"}}]


@pytest.mark.parametrize(
    ("provider", "message", "fault"),
    [
        ("ollama", {"content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}, "images as data: URLs"),
        ("anthropic", {"tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{"}}]}, "no JSON object"),
        ("responses", {"role": "tool", "content": "done"}, "lacks its 'tool_call_id'"),
    ],
)
def test_a_conversation_that_cannot_be_carried_is_rejected_and_never_sent_in_part(provider, message, fault):
    with subject_for(provider) as subject, pytest.raises(CallFailed, match=fault) as failure:
        subject.ask(Request("", None, {"messages": [{"role": "user"} | message]}), Meta("q", "A", 0))
    assert failure.value.kind == "rejected"


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("member", ["conversation", "previous_response_id", "background"])
def test_a_request_that_does_not_stand_alone_is_refused(provider, member):
    with pytest.raises(UserError, match=f"`{member}`"):
        subject_for(provider, request={"input": "{scenario}", member: "x"})
    with pytest.raises(UserError, match=f"`{member}`"):
        subject_for("responses", extra_body={member: "x"})


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama", "responses"])
def test_a_system_prompt_replaces_only_the_first_system_message(provider):
    turns = [("system", "First."), ("system", "The passages."), ("user", "Well?")]
    request = {"messages": [{"role": role, "content": text} for role, text in turns]}
    client = connect(ModelOptions(provider, "m", system="Mine.", request=request)).client
    sent = json.dumps(client.body(Request("Well?", body=request)))
    assert [text in sent for text in ("First.", "Mine.", "The passages.")] == [False, True, True]
