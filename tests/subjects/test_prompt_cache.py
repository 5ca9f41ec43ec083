"""Marks for a prompt cache, on any conversation."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.methods.messages import Request
from core.subjects.forms.anthropic import anthropic_conversation
from core.subjects.providers import connect
from core.subjects.subject import ModelOptions
from tests.billing import prefixes

TEXTS = st.lists(st.sampled_from(["word " * 250, "\n", " ", "語", "end"]), min_size=1, max_size=6).map("".join)
CONTENTS = TEXTS | st.lists(st.fixed_dictionaries({"type": st.just("text"), "text": TEXTS}), min_size=1, max_size=2)
MESSAGES = st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant"]), "content": CONTENTS})


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
@settings(max_examples=30)
@given(st.none() | TEXTS, st.lists(MESSAGES, min_size=1, max_size=3))
def test_any_mark_leaves_the_text_and_the_request_as_they_were(provider, system, messages):
    client = connect(ModelOptions(provider, "gpt-6", base_url="http://127.0.0.1/v1")).client  # nothing is sent
    mark = "cache_control" if provider == "anthropic" else "prompt_cache_breakpoint"
    body = client.body(Request("", system, {"messages": messages}))
    before, marks = copy.deepcopy(body), client.cache._marks
    for prefix in marks.prefixes(body):
        ends, marked = prefixes(marks.marked(body, prefix), mark)
        assert ends[-1] == prefixes(body, mark)[0][-1]
        assert len(marked) == 1
    assert body == before


@pytest.mark.parametrize(
    ("base_url", "takes_marks"),
    [(None, True), ("https://a.openai.azure.com/openai/v1", True), ("https://gateway.example/v1", False)],
)
def test_only_a_known_host_is_sent_marks(base_url, takes_marks):
    cache, sent = connect(ModelOptions("openai", "gpt-6-luna", base_url)).client.cache, []
    cache.send({"messages": [{"role": "user", "content": "word " * 1000}]}, sent.append)  # no call is made
    assert ("prompt_cache_options" in sent[0]) == takes_marks


def test_two_system_messages_keep_the_requests_own_mark():
    marked = {"type": "text", "text": "Policy.", "cache_control": {"type": "ephemeral"}}
    messages = [{"role": "system", "content": [marked]}, {"role": "system", "content": "Route."}]
    assert anthropic_conversation(messages)["system"] == [marked, {"type": "text", "text": "Route."}]
