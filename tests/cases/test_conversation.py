"""A conversation is the same in every form, and never holds the logged reply."""

import json

import pytest

from core.cases.conversation import conversation_in

ASK, AGAIN = {"role": "user", "content": "Where is it?"}, {"role": "user", "content": "Thanks."}
CALLED = {"id": "call_1_0", "type": "function", "function": {"name": "find", "arguments": '{"n": 1}'}}
CALL = {"role": "assistant", "content": None, "tool_calls": [CALLED]}
RESULT = {"role": "tool", "content": "Sent.", "tool_call_id": "call_1_0"}
REPLY = {"role": "assistant", "content": "It was sent."}
FORMS = {
    "anthropic": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "call_1_0", "name": "find", "input": {"n": 1}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "call_1_0", "content": "Sent."}]},
    ],
    "responses": [
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "call_1_0", "name": "find", "arguments": '{"n": 1}'},
        {"type": "function_call_output", "call_id": "call_1_0", "output": "Sent."},
    ],
    "opentelemetry": [
        {"role": "assistant", "parts": [{"type": "tool_call", "name": "find", "arguments": {"n": 1}}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "response": "Sent."}]},
    ],
    "sharegpt": [
        {"from": "function_call", "value": '{"name": "find", "arguments": {"n": 1}}'},
        {"from": "observation", "value": "Sent."},
    ],
    "langchain": [
        {"id": ["AIMessage"], "kwargs": {"content": "", "tool_calls": [{"name": "find", "args": {"n": 1}}]}},
        {"id": ["ToolMessage"], "kwargs": {"content": "Sent."}},
    ],
}


@pytest.mark.parametrize("middle", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_chat_form(middle):
    assert conversation_in(json.dumps([ASK, *middle, AGAIN, REPLY | {"weight": 1}])) == [ASK, CALL, RESULT, AGAIN]


def test_the_logged_reply_goes_with_the_calls_that_led_to_it():
    assert conversation_in(json.dumps([ASK, CALL, RESULT, REPLY])) == [ASK]
    assert conversation_in(json.dumps([ASK, CALL])) == [ASK]
    assert conversation_in(json.dumps([ASK, CALL, RESULT])) == [ASK, CALL, RESULT]


@pytest.mark.parametrize("cell", ["Hi", "[]", '["a"]', '[{"text": "a"}]', '[{"role": "user"}]', json.dumps([REPLY])])
def test_other_cells_are_no_conversation(cell):
    assert conversation_in(cell) is None


def test_geminis_calls_and_results_are_read():
    call = {"role": "model", "parts": [{"functionCall": {"name": "find", "args": {"n": 1}}}]}
    result = {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": "Sent."}}]}
    assert conversation_in([ASK, call, result, AGAIN]) == [ASK, CALL, RESULT, AGAIN]


def test_a_call_of_a_custom_tool_stays_one():
    custom = {"name": "find", "input": "parcel 1"}
    call = CALL | {"tool_calls": [{"id": "call_1_0", "type": "custom", "custom": custom}]}
    items = [
        {"type": "custom_tool_call", "call_id": "call_1_0", **custom},
        {"type": "custom_tool_call_output", "call_id": "call_1_0", "output": "Sent."},
    ]
    assert conversation_in([ASK, call, RESULT]) == conversation_in([ASK, *items]) == [ASK, call, RESULT]
