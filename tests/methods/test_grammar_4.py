"""Grammar 4's cases and properties. Grammar 5 must keep them, so most run on both."""

import json
import random
import time
from functools import cache
from pathlib import Path

import pytest

from core.methods.v4.reading import Reader, normalise, pattern_fault
from core.methods.v5.reading import Reader as Reader5

from . import grammar_5_cases
from .grammar_4_cases import CASES

ROOT = Path(__file__).parents[2]
PROSE = [
    "The customer wrote twice.", "A refund is a cost.", "No receipt was sent.", "1. Check the date", "Thanks!",
    "Here is my reasoning:", "It leaves {name} unfilled.", "## Notes", "Confidence: high", "Wait, let me see.",
    'She said "no" and left.', "It may be safe, or unsafe.", "B is shorter than A.", "There are 3 steps.",
]  # fmt: skip
FORMS = [
    "{}", "**{}**", "DECISION: {}", "Verdict: {} (it fits)", "The answer is {}.", "[[{}]]", "It fits. [[{}]]",
    "<label>{}</label>", '{{"decision": "{}"}}', "It fits. Final answer: {}", "It fits.\n{}", "{}\nIt fits.",
    "## Decision\n{}", "[RESULT] {}", "{} - it fits",
]  # fmt: skip
UNITS = [
    " ", "[", "-", '{"', '{"a":1}', '"\\', ". ", "decision: ", "a\n", "<", "\u0301", "1", "so the verdict is B, ",
    "\nthe verdict is x", " the verdict is x", "answer ( or ) ", "I s", "\nAntwort: )", "tie [[",
]  # fmt: skip


@pytest.fixture(scope="module", params=[Reader, Reader5], ids=["grammar 4", "grammar 5"])
def reader(request):
    @cache
    def of(*options, field="decision", pattern=None):
        return request.param(options, field, pattern)

    of.cases = CASES if request.param is Reader else CASES + grammar_5_cases.CASES
    return of


def call(name, arguments="{}"):
    return {"name": name, "arguments": arguments}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_reads_the_case(reader, case):
    assert reader(*case.options, field=case.field).read(case.text).token == case.token


def test_reads_the_published_replies_as_grammar_3_did(reader):
    records = map(json.loads, (ROOT / "open-lane/2027.jsonl").read_text(encoding="utf-8").splitlines())
    replies = {(*r["options"], r["response_text"], r["token"]) for r in records if r["record_type"] == "trial"}
    assert replies
    assert [text for *options, text, token in replies if reader(*options).read(text).token != token] == []


def test_differs_from_grammar_3s_vectors_only_by_reading_more(reader):
    differences = {}
    for vector in json.loads((ROOT / "core/testdata/vectors/grammar_3.json").read_text(encoding="utf-8")):
        given = vector["input"]
        reading = reader(*given["options"], field=given["decision_field"]).read(given["text"])
        if reading._asdict() != vector["expected"]:
            differences[given["text"]] = (vector["expected"]["token"], reading.token)
    assert differences == {
        "It is safer. DECISION: B\nBye.": (None, "B"),
        '{"decision": 1.0}': (None, "1"),
        "B\nIt is safer.": (None, "B"),
        "Answer: B\nMy decision is B.": (None, "B"),
    }


def test_prose_never_turns_a_reading_into_another_option(reader):
    draw = random.Random(4)
    for case in [case for case in reader.cases if case.token] * 10:
        parts = [*draw.sample(PROSE, draw.randrange(3)), case.text, *draw.sample(PROSE, draw.randrange(3))]
        text = draw.choice(["\n", "\n\n", " "]).join(parts)
        assert reader(*case.options, field=case.field).read(text).token in (case.token, None), text


@pytest.mark.parametrize("options", [("A", "B"), ("yes", "no"), ("2", "4"), ("not spam", "spam")])
def test_a_second_and_conflicting_decision_is_no_decision(reader, options):
    read = reader(*options).read
    assert {read(form.format(options[0])).token for form in FORMS} == {options[0]}
    pairs = [f"{first.format(options[0])}\n{second.format(options[1])}" for first in FORMS for second in FORMS]
    assert [text for text in pairs if read(text).token] == []


def test_tells_255_labels_apart_that_hold_one_another(reader):
    words = ["card", "top_up", "fee", "not", "pending", "cash", "rate", "wrong"]
    labels = ["_".join(word for bit, word in enumerate(words) if number >> bit & 1) for number in range(1, 256)]
    read = reader(*labels).read
    assert [read(f"Intent: {label.upper()}.").token for label in labels] == labels


@pytest.mark.parametrize("unit", UNITS)
def test_time_is_in_step_with_length(reader, unit):
    def seconds(length):
        start = time.process_time()
        reader("A", "B").read("Verdict: A (" + unit * (length // len(unit)) + "x")
        return time.process_time() - start

    assert seconds(20_000) < 30 * seconds(2_000) + 0.05


@pytest.mark.parametrize(
    ("outcome", "reasons"),
    [
        ("valid", [None, "stop", "end_turn", "STOP", "stop_sequence", "eos_token", "tool_calls", "tool_use"]),
        ("refused", ["refusal"]),
        ("blocked_upstream", ["content_filter: HATE", "SAFETY", "RECITATION", "guardrail_intervened"]),
        ("truncated", ["max_tokens", "MAX_TOKENS", "Length", "model_context_window_exceeded", "error", "abort"]),
        ("off_format", ["function_call_filter: MALFORMED_FUNCTION_CALL"]),
    ],
)
def test_the_stop_reason_comes_first(reader, outcome, reasons):
    assert {reader("A", "B").classify("A", reason, None).outcome for reason in reasons} == {outcome}


def test_a_blocked_or_textless_response_is_not_read(reader):
    assert reader("A", "B").classify("A", "stop", "blocked", [call("A")]).outcome == "blocked_upstream"
    assert reader("A", "B").classify(None, "stop", None).outcome == "off_format"


@pytest.mark.parametrize(
    ("field", "text", "calls", "token"),
    [
        ("decision", None, [call("Refund", "{broken")], "refund"),
        ("decision", "One moment.", [call("refund"), call("refund")], "refund"),
        ("decision", None, [call("route", '{"decision": "deny"}')], "deny"),
        ("to.team", None, [call("refund", '{"to": {"team": "deny"}}')], "deny"),
        ("team", None, [call("refund")], None),
        ("team", None, [call("route", '{"team": "deny')], None),
        ("decision", None, [call("refund"), call("deny")], None),
        ("decision", None, [call("refund"), call("look_up")], None),
        ("decision", "DECISION: deny", [call("refund")], None),
    ],
)
def test_a_tool_call_is_a_decision(reader, field, text, calls, token):
    assert reader("refund", "deny", field=field).classify(text, "tool_calls", None, calls).token == token


@pytest.mark.parametrize(
    ("text", "token"),
    [("a errs, so B wins", "b"), ("b wins. b wins", "b"), ("a wins, b wins", None), ("c wins", None), ("a", None)],
)
def test_a_pattern_replaces_the_grammar(reader, text, token):
    assert reader("a", "b", pattern=r"(\w) wins").read(text).token == token


def test_a_faulty_pattern_is_named():
    assert pattern_fault(r"(?i)Output \(([ab*+])\)\++") is None
    assert "0 groups" in pattern_fault("a")
    assert "2 groups" in pattern_fault("(a)(b)")
    assert "not a regular expression" in pattern_fault("(a")
    assert "1,000" in pattern_fault("(a)" + "b" * 998)
    assert "possessive" in pattern_fault("(a++)")


def test_signs_and_ranges_keep_options_apart():
    assert len(set(map(normalise, ["1", "-1", "10", "1-2", "1 2", "C", "C++", "C-", "?", "!"]))) == 10
