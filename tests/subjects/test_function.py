"""A function in the caller's process: what it gets and returns, its hash, its failures, and a pattern's time."""

import enum
import json
import sys
import time
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, partial
from importlib import import_module
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import ClassVar
from uuid import uuid4

import pytest

from core import UserError, load_panel, run_panel, scan
from core.collect.budget import Budget, Limits
from core.collect.collector import Collector
from core.collect.jobs import Job, Stop
from core.common.errors import CallFailed
from core.measure.client import Meta
from core.methods.messages import Request
from core.subjects.function_client import function_subject, parameters_of

Priority = enum.IntEnum("Priority", {"LOW": 0, "HIGH": 1})


@dataclass
class Ticket:
    table: ClassVar[str] = "tickets"
    tags: frozenset
    priority: Priority


def ask(function, body=None, **settings):
    return function_subject(function, "f", **settings).ask(Request("text", body=body), Meta("s1", "A", 0)).text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"c", "a", 2, "b"}, '["a", "b", "c", 2]'),
        (["b", "a"], '["b", "a"]'),
        (Decimal("12.50"), "12.5"),
        (Decimal("12345678901234567891.0"), "12345678901234567891"),
        (Decimal("NaN"), "NaN"),
        (Ticket(frozenset("ba"), Priority.HIGH), '{"tags": ["a", "b"], "priority": "HIGH"}'),
        (SimpleNamespace(team="a", _session=object()), '{"team": "a"}'),
        (SimpleNamespace(model_dump=lambda: {"sum": Decimal(3)}), '{"sum": 3}'),
    ],
)
def test_what_a_function_may_return(value, text):
    assert ask(lambda _: value) == text


@pytest.mark.parametrize("value", [object(), iter([]), Ticket, ValueError("a"), b"a", 1j, ask])
def test_a_value_that_holds_no_decision_is_refused(value):
    with pytest.raises(CallFailed, match="must return text"):
        ask(lambda _: value)


@pytest.mark.parametrize(("known", "text"), [((), "HIGH"), (["0", "1"], "1"), (["0"], "1"), (["high", "1"], "HIGH")])
def test_an_integer_enum_is_spelt_as_the_user_spells_it(known, text):
    assert ask(lambda _: Priority.HIGH, known_answers=known) == text


def test_a_body_is_keywords_but_a_conversation_is_a_list_of_its_own():
    assert ask(lambda b, a: a + b, {"a": "1", "b": "2"}) == "12"
    body = {"messages": ["hello"]}
    assert ask(lambda turns: turns.pop(), body) == "hello"
    assert body == {"messages": ["hello"]}
    assert parameters_of(function_subject(lambda a, /, b, *rest, c=0, **more: 0, "f")) == ["b", "c"]


SCRIPT = """
PROMPT = 'Route it.'
calls = []
def helper(text):
    return PROMPT + text
@cache
def route(text):
    calls.append(text)
    return helper(text) in {'a', 'b'}
"""


def hash_of(function):
    return function_subject(function, "f").prepare()["source_sha256"]


def from_script(source):
    names = {"__name__": "__main__", "cache": cache}
    exec(source, names)
    return partial(names["route"])


def test_a_scripts_hash_follows_its_function_and_not_the_rest_of_it():
    route = from_script(SCRIPT)
    first = hash_of(route)
    route("text")
    assert hash_of(route) == hash_of(from_script(f"resume = True\n\n{SCRIPT}")) == first
    for old, new in [("Route it", "Sort it"), ("PROMPT + text", "text + PROMPT"), ("'b'", "'c'")]:
        assert hash_of(from_script(SCRIPT.replace(old, new))) != first


def test_a_modules_hash_follows_what_it_imports_even_lazily(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_rules.py").write_text("WORDS = ['a']\n")
    (tmp_path / "own_router.py").write_text("def route(text):\n    import own_rules\n")
    router = import_module("own_router")
    first = hash_of(lambda text: router.route(text))
    router.route("")
    assert hash_of(lambda text: router.route(text)) == first
    (tmp_path / "own_rules.py").write_text("WORDS = ['b']\n")
    assert hash_of(lambda text: router.route(text)) != first
    del sys.modules["own_router"], sys.modules["own_rules"]


def collect(function, concurrency=1):
    """Ask 100 cases twice each, and return the collector and the number of replies."""
    saved = []
    subject = function_subject(function, "f")
    collector = Collector(subject, lambda job, reply: {}, saved.append, Limits(concurrency), Budget())
    collector.collect(Job(n, Request(str(n // 2)), Meta(str(n // 2), "A", n % 2)) for n in range(200))
    return collector, sum("record_type" not in record for record in saved)


@pytest.mark.parametrize("concurrency", [1, 4])
def test_texts_that_always_raise_are_retried_without_a_wait(monkeypatch, concurrency):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 8)
    calls, start = Counter(), time.monotonic()

    def route(text):
        calls[text] += 1
        if text[-1] in "345" and len(text) == 2 and int(text) < 90:
            raise RuntimeError
        return "a"

    collector, replies = collect(route, concurrency)
    assert time.monotonic() - start < 4
    assert (len(collector.given_up), replies) == (24, 152)
    assert 6 <= calls["13"] <= 6 * min(concurrency, 2)


@pytest.mark.parametrize("begins_at", [50, 195])
def test_an_outage_with_no_telling_name_is_waited_out_or_stops_the_run(monkeypatch, begins_at):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 0.004)

    def down_for(seconds):
        times = []

        def route(text):
            times.append(time.monotonic())
            if len(times) >= begins_at and times[-1] < times[begins_at - 1] + seconds:
                raise RuntimeError
            return "a"

        return route

    assert collect(down_for(0.03))[1] == 200
    with pytest.raises(Stop, match="RuntimeError"):
        collect(down_for(60))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer's signal")
@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_pattern_that_backtracks_is_stopped_and_the_replies_before_it_are_kept(cli, monkeypatch, concurrency):
    monkeypatch.setattr("core.common.patterns.LONGEST_SECONDS", 0.1)
    rows = [{"original": f"Case {n}.", "reworded": f"Case no. {n}."} for n in range(4)]
    panel, replies = load_panel(rows, ["a", "b"], pattern=r"^(?:\w+\s*)+: (\w)"), iter(["So: a"] * 5)
    with pytest.raises(UserError, match="The pattern took over 0.1 s"):
        run_panel(panel, lambda _: next(replies, "word" * 20), concurrency=concurrency)
    assert "So: a" in next(Path("runs").rglob("trials.jsonl")).read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer's signal")
def test_a_pattern_that_backtracks_is_stopped_on_stored_replies(cli, monkeypatch):
    monkeypatch.setattr("core.common.patterns.LONGEST_SECONDS", 0.1)
    rows = [{"scenario_id": "s1", "version": version, "response_text": "word" * 20} for version in "AB"]
    Path("replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = cli("score", "replies.jsonl", "--pattern", r"^(?:\w+\s*)+: (\w)")
    assert result.code == 2
    assert "The pattern took over 0.1 s" in result.err


def agent_in(form):
    """Return an agent whose calls have random ids, and which refunds less to a text in capitals."""

    def agent(text):
        if "parcel" in text.lower():
            said = "I am sorry to hear that, could you tell me more?"
            return {"role": "assistant", "content": said, "tool_calls": None}
        return form(uuid4().hex, {"amount": 5 if text.isupper() else 10})

    return agent


def openai_message(id, arguments):
    call = {"id": id, "type": "function", "function": {"name": "refund", "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


@pytest.mark.parametrize(
    "form",
    [
        openai_message,
        lambda id, given: openai_message(id, given)["tool_calls"],
        lambda id, given: {"id": id, "object": "chat.completion", "choices": [{"message": openai_message(id, given)}]},
        lambda id, given: {"type": "ai", "content": "", "tool_calls": [{"id": id, "name": "refund", "args": given}]},
        lambda id, given: {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": id, "name": "refund", "input": given}],
        },
    ],
)
def test_a_models_message_counts_as_its_tool_calls(form, tmp_path):
    cases = [{"text": f"Please refund order {n}.", "label": "refund"} for n in range(20)]
    cases += [{"text": f"Where is parcel {n}?", "label": "none"} for n in range(20)]
    found = scan(cases, agent_in(form), edits="case", out=tmp_path)
    assert (found.verdict, found.accuracy) == ("shifted", 100)
    assert "(amount in " in str(found)


@pytest.mark.parametrize(
    "text",
    [
        "billing",
        '{"team": "billing", "why": "it is all about the money"}',
        "It is all about the money.\nDECISION: billing",
    ],
)
def test_a_message_that_may_state_a_decision_is_its_text(text):
    assert ask(lambda _: {"role": "assistant", "content": text, "tool_calls": None}) == text


def test_a_message_with_a_field_of_the_applications_own_is_compared_whole():
    message = {"role": "assistant", "content": "I will pass that on to the right team.", "team": "billing"}
    assert json.loads(ask(lambda _: message)) == message


def test_a_message_that_was_cut_off_says_so():
    choice = {"finish_reason": "length", "message": {"role": "assistant", "content": "Answer: 12"}}
    subject = function_subject(lambda _: {"object": "chat.completion", "choices": [choice]}, "f")
    assert subject.ask(Request("text"), Meta("s1", "A", 0)).stop_reason == "max_tokens"


def test_a_slow_failure_that_later_replies_overtook_is_no_outage(monkeypatch):
    monkeypatch.setattr("core.collect.retries.FIRST_DELAY_SECONDS", 8)
    calls, start = count(), time.monotonic()

    def route(text):
        if text == "50":
            time.sleep(0.2 if next(calls) < 2 else 0)
            raise RuntimeError
        return "a"

    assert collect(route, 4)[1] == 198
    assert time.monotonic() - start < 4


def test_a_bare_name_and_arguments_stay_the_applications_own_fields():
    returned = {"name": "refund", "arguments": {"order": 1}}
    assert json.loads(ask(lambda _: returned)) == returned
