"""Reading a reply's whole decision, and when two decisions are the same."""

import json
from decimal import Context, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.methods.messages import Reply
from core.methods.scan.decisions import Comparer, decision_of
from core.methods.scan.operations import protocol_of
from core.methods.scan.reading import Decider
from core.methods.seam import Comparing

SCALARS = st.sampled_from([None, True, False, 0, 1, 1.0, "1", 1200, "1,200", -5, 5, "a", "A.", " a ", "b", ""])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner), max_leaves=6
)
OBJECTS = st.dictionaries(st.sampled_from("pq"), VALUES, min_size=1)
NUMBERS = st.decimals(allow_nan=False, allow_infinity=False, places=25, min_value=-(10**25), max_value=10**25)


def read(reply, options=(), choices=(), field="decision", **deciding):
    deciding.setdefault("remarks", ["reason"])
    deciding.setdefault("measures", ["confidence"])
    design = {"options": [*options], "decision_field": field, "deciding": deciding}
    return Decider(protocol_of(design)).read(Reply(reply) if isinstance(reply, str) else reply, choices)


def decision(reply, *more, **settings):
    return read(reply, *more, **settings).reading.token


def calls(*named):
    return Reply(None, "tool_calls", tool_calls=[{"name": name, "arguments": json.dumps(args)} for name, args in named])


def differs(one, other, **comparing):
    return Comparer(Comparing(field="v", **comparing)).differs(
        *(decision_of({"v": each}, "v") for each in (one, other))
    )


def shuffled(value, random):
    if isinstance(value, dict):
        return {key: shuffled(value[key], random) for key in random.sample([*value], len(value))}
    return [shuffled(each, random) for each in random.sample(value, len(value))] if isinstance(value, list) else value


@given(st.lists(OBJECTS | st.dictionaries(st.just("p"), SCALARS), min_size=3, max_size=6))
def test_equality_is_an_equivalence(objects):
    comparer = Comparer(Comparing())
    decisions = [decision_of(each, "p") for each in objects] + [None]
    for one in decisions:
        for other in decisions:  # any relation that is the equality of keys is reflexive, symmetric and transitive
            assert comparer.differs(one, other) == (comparer.key(one) != comparer.key(other))


@given(OBJECTS, st.randoms())
def test_the_order_of_keys_and_tags_is_no_change(members, random):
    one, other = decision(json.dumps(members)), decision(json.dumps(shuffled(members, random), indent=1))
    assert one is not None
    assert not Comparer(Comparing()).differs(one, other)


@given(st.lists(st.tuples(st.sampled_from(["pay", "ask"]), OBJECTS), min_size=1, max_size=3), st.randoms())
def test_the_order_of_calls_is_no_change(named, random):
    others = [(name, shuffled(arguments, random)) for name, arguments in random.sample(named, len(named))]
    assert not Comparer(Comparing()).differs(decision(calls(*named)), decision(calls(*others)))


@given(NUMBERS, st.sampled_from(["0", "1", "1e-25", "1e-17", "0.001"]), st.sampled_from(["{:f}", '"{:f}"', '"{:,f}"']))
def test_numbers_are_equal_just_if_their_values_are(number, step, form):
    other = Context(prec=99).add(number, Decimal(step))
    one, two = (decision(f'{{"n": {text}}}') for text in (f"{number:f}", form.format(other)))
    assert Comparer(Comparing()).differs(one, two) == (number != other)


@pytest.mark.parametrize(
    "same",
    [
        ["1,200", 1200.0, "1200", "１２００", "1200."],
        ["New  York.", "new york", "NEW\xa0YORK"],
        ["café", "cafe\u0301"],
        ["7 pm", "7PM", "7 pm,"],
        [["a", "b"], ["B", "A"]],
        [None, "", [], {}],
        [True, "true", "True"],
        ["a", ["a"]],
    ],
)
def test_mere_differences_of_form(same):
    assert not any(differs(same[0], other) for other in same[1:])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[("1.5", "15"), ("-5", "5"), ("1/12/2024", "11/2/2024"), ("1,5", "15"), ("1 2", "12"), ("10²", "102")],
        *[(".5", "5"), ("02134", "2134"), ("not able", "notable"), (["a", "a"], ["a"]), (0, None), (False, None)],
        (10**20, 10**20 + 1),
    ],
)
def test_real_differences(one, other):
    assert differs(one, other)


def test_a_ranking_keeps_its_order():
    assert differs(["a", "b"], ["b", "a"], ordered=["v"])


def test_within_is_for_numbers_and_for_its_own_path():
    comparer = Comparer(Comparing(within={"": 1, "cost": 10}))
    before = '{"cost": 5, "n": 1, "ok": true, "items": [{"n": 1}, {"n": 5}]}'
    assert comparer.changed(before, '{"cost": 15, "n": 2, "ok": true, "items": [{"n": 6}, {"n": 2}]}') == ()
    assert comparer.changed(before, '{"cost": 16, "n": 3, "ok": false, "items": []}') == ("cost", "items", "n", "ok")


def test_arguments_that_are_dealt_otherwise_among_calls_are_a_change():
    one = decision(calls(("pay", {"to": "ann", "n": 1}), ("pay", {"to": "bob", "n": 2})))
    other = decision(calls(("pay", {"to": "ann", "n": 2}), ("pay", {"to": "bob", "n": 1})))
    assert Comparer(Comparing()).changed(one, other) == ("(calls)",)


@pytest.mark.parametrize(
    ("reply", "settings", "expected"),
    [
        ('{"team": "a", "n": 2, "reason": "so"}', {}, '{"n":2,"team":"a"}'),
        ('Here it is:\n```json\n{"team": "a",}\n```', {}, '{"team":"a"}'),
        ('<think>{"team": "b"}</think>{"team": "a"}', {}, '{"team":"a"}'),
        ('{"team": "a"} or {"team": "b"}', {}, None),
        ('{"team": "a", "team": "b"}', {}, None),
        ('{"reason": "so"}', {}, None),
        ('{"decision": "A", "n": 2}', {"options": "ab"}, '{"decision":"a","n":2}'),
        ('It says {"n": 2}.\nDECISION: b', {"options": "ab"}, "b"),
        ('["b", "a"]', {"options": "ab"}, '{"decision":["b","a"]}'),
        ('{"tags": ["Not-Spam", "x"]}', {"options": ["not_spam", "spam"]}, '{"tags":["not_spam","x"]}'),
        ("[[7]]", {"options": "789"}, "7"),
        ("true", {"options": "01"}, "1"),
        ("12.5", {}, "12.5"),
        ("billing", {}, None),
        ('{"r": {"team": "a"}, "n": 1}', {"only": ["r.team"], "field": "r.team"}, "a"),
        ('{"answers": [{"choice": "a"}]}', {"only": ["answers.0.choice"], "field": "answers.0.choice"}, "a"),
        ('{"team": "z"}', {"only": ["team"], "field": "team", "options": "ab", "is_closed": True}, None),
        ('{"n": 1}', {"only": ["team"], "field": "team"}, None),
        ('{"n": 1, "reason": "late"}', {"only": ["n", "reason"]}, '{"n":1,"reason":"late"}'),
        ('{"items": [{"id": 1, "n": 2}]}', {"ignore": ["items.id"]}, '{"items":[{"n":2}]}'),
        (Reply('{"team": "a"}', "max_tokens"), {}, None),
        (calls(("pay", {"n": 5})), {"tools": ["pay"]}, '{"n":5,"tool":"pay"}'),
        (calls(("pay", {})), {"tools": ["pay"]}, "pay"),
        (calls(("pay", {"n": 5}), ("log", {})), {"tools": ["pay"], "only": ["n"], "field": "n"}, "5"),
        (calls(("pay", {"n": 5})), {"tools": ["pay"], "only": ["tool"], "field": "tool"}, "pay"),
        ("I will not pay.", {"tools": ["pay", "ask"], "options": ["pay", "ask"]}, "none"),
        ('<tool_call>{"name": "pay", "arguments": {}}</tool_call>', {"tools": ["pay"]}, None),
        ("The Louvre.", {"form": "free"}, "The Louvre."),
        ("Let me see.\nIt is old.\n**Answer:** Paris", {"form": "free"}, "Paris"),
        ("So 6 x 7 gives \\boxed{42}.", {"form": "free"}, "42"),
        ("Paris<EOS_TOKEN>", {"form": "free"}, "Paris"),
        ("Answer: Paris\nAnswer: Rome", {"form": "free"}, None),
        ("It may be one.\nIt may be another.", {"form": "free"}, None),
        ("A lion", {"choices": ["a cat", "a lion"]}, "B"),
        ("The answer is (A).", {"choices": ["a cat", "a lion"]}, "A"),
    ],
)
def test_the_decision_of_a_reply(reply, settings, expected):
    assert decision(reply, **settings) == expected


def test_a_reading_names_what_it_left_out():
    assert read('{"a": 1, "b": {"confidence": 0.9, "c": 2}, "d": 3}', ignore=["d"]).left_out == ["b.confidence", "d"]


@pytest.mark.parametrize(
    ("found", "label", "comparing", "is_right"),
    [
        ('{"n":5,"team":"a"}', '{"Team":"A"}', {}, True),
        ('{"n":5,"team":"a"}', '{"n":6,"team":"a"}', {}, False),
        ('{"n":5,"team":"a"}', '{"n":null}', {}, False),
        ('{"n":5,"tool":"pay"}', "pay", {"field": "tool"}, True),
        ('{"ok":true}', '{"ok":1}', {}, True),
        ("the Louvre", "Louvre.", {"is_free": True}, True),
        ("Louvre", '{"decision":["The Louvre","a museum"]}', {"is_free": True}, True),
        ("a", '{"decision":["a","b"]}', {}, False),
    ],
)
def test_a_label_is_judged_on_the_fields_that_it_has(found, label, comparing, is_right):
    assert Comparer(Comparing(**comparing)).is_right(found, label) == is_right
