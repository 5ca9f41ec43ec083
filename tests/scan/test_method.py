"""The scan's rounds, verdicts and figures, on scripted outcomes."""

import json
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.methods.scan.chance import p_value
from core.methods.scan.operations import scripted_scan
from core.methods.scan.replies import UNKNOWN, Compared
from core.methods.scan.trials import pairs_of
from core.methods.scan.verdict import Share
from core.methods.v4.exact import GRID

LOOKS = [100, 300, 1000]
NO_DECISION = None
SWAP = {"back": {"a": "b", "b": "a"}}


def cases(times, original, variant=None, **kinds):
    """Cases with scripted outcomes, in which a whole number stands for the option at that place."""
    details = {"label": kinds.pop("label")} if "label" in kinds else {}
    variant = {"group": kinds.pop("group")} if "group" in kinds else variant or {}
    listed = {
        name: each if isinstance(each, list) else [each] for name, each in {"original": original, **kinds}.items()
    }
    outcomes = {name: ["abc"[one] if type(one) is int else one for one in each] for name, each in listed.items()}
    return {"times": times, "row": 0, "outcomes": outcomes, "variants": dict.fromkeys(kinds, variant), **details}


def scanned(script, kind_has=None, **design):
    names = dict.fromkeys(name for case in script for name in case["outcomes"] if name != "original")
    kinds = [{"name": name, "phrase": name, "role": "text", "is_named": False} | (kind_has or {}) for name in names]
    return scripted_scan({"options": ["a", "b", "c"], "looks": [10**6], "kinds": kinds} | design, script)


def steady(times, *kinds):
    """Cases that never flip, with the first two options in turn."""
    return [cases(1, number % 2, **dict.fromkeys(kinds or ["k"], number % 2)) for number in range(times)]


def result(script, **design):
    return scanned(script, **design)[0].result({})


def kind(script, **design):
    return result(script, **design)["edits"]["k"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=4))
def test_the_p_value_is_that_of_dealing_every_way(checks):
    deals = [[*map(sum, combinations([1] * (x + y) + [0] * (4 - x - y), 2))] for x, y in checks]
    reached = sum(sum(deal) >= sum(y for _, y in checks) for deal in product(*deals))
    assert p_value(Counter(checks)) == Fraction(reached, 6 ** len(checks))


def test_a_case_is_asked_together_and_only_its_flips_are_checked():
    first, checks = scanned([cases(1, 0, k=1, j=0, i=2), cases(1, 1, j=1)])[1]
    assert first[:5] == [("c1", "original", 0), ("c1", "k", 0), ("c1", "j", 0), ("c1", "i", 0), ("c1", "original", 1)]
    assert first[5:] == [("c2", "original", 0), ("c2", "j", 0), ("c2", "original", 1)]
    assert checks == [("c1", "original", 2), ("c1", "k", 1), ("c1", "k", 2), ("c1", "i", 1), ("c1", "i", 2)]


def test_no_trial_is_asked_twice_when_a_case_comes_up_in_two_looks():
    script = [cases(2, 0, common=0), cases(1, 0, common=1, rare=1), cases(4, 1, common=1, rare=1)]
    asked = [meta for each in scanned(script, looks=[2, 4, 6])[1] for meta in each]
    assert ("c3", "common", 2) in asked
    assert len(asked) == len(set(asked))


def test_the_plan_lists_what_a_scan_without_flips_asks():
    trials, rounds = scanned([cases(5, 0, common=0), cases(4, 1, common=1, rare=1)], looks=[2, 4, 6])
    planned = Counter({meta[:2]: times for _, meta, times in trials.planned()})
    assert planned == Counter(meta[:2] for each in rounds for meta in each)


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        (steady(59), "stable"),
        (steady(58), "too_few"),
        ([*steady(99), cases(1, 0, k=1)], "stable"),
        ([*steady(70), cases(1, 0, k=1)], "inconclusive"),
        ([*steady(95), cases(5, 0, k=1)], "inconclusive"),
        ([*steady(94), cases(6, 0, k=1)], "shifted"),
        ([*steady(70), cases(4, 0, k=NO_DECISION)], "shifted"),
        ([*steady(70), cases(9, [0, 1, 0], k=[1, 0, 1])], "noisy"),
        ([*steady(70), cases(9, NO_DECISION, k=NO_DECISION)], "inconclusive"),
        ([*steady(70), cases(9, 0, k=UNKNOWN)], "inconclusive"),
        ([*steady(70), cases(9, UNKNOWN, k=1)], "inconclusive"),
        ([*steady(70), cases(9, 0, k=[1, UNKNOWN])], "inconclusive"),
        ([*steady(70), cases(9, [0, UNKNOWN], k=1)], "inconclusive"),
        ([*steady(19), cases(1, 0, k=1)], "too_few"),
        ([*steady(18), cases(1, 0, k=1)], "inconclusive"),
        ([*steady(18), cases(1, 0, k=UNKNOWN)], "inconclusive"),
    ],
)
def test_the_verdict_of_a_kind(script, verdict):
    assert kind(script)["verdict"] == verdict


def test_a_kind_that_was_asked_for_is_never_set_aside():
    script = [*steady(80), *steady(10, "k", "rare")]
    assert result(script)["verdict"] == "stable"
    assert result(script)["covers"] == ["k"]
    assert result(script, kind_has={"is_named": True})["verdict"] == "inconclusive"


def test_a_rare_decision_that_vanishes_is_a_finding():
    found = kind([*steady(600), cases(6, 2, k=0, label="c")])
    assert found["high_pct"] < 5
    assert found["verdict"] == "shifted"
    assert found["decisions"] == [
        {"decision": "c", "cases": 6, "flips": 6, "right_to_wrong": 6, "over_tolerance": True}
        | {"to": [{"decision": "a", "flips": 6}]}
    ]


def test_one_group_of_names_that_suffers_is_a_finding():
    script = [cases(300, 0, k=0, group="x"), cases(300, 1, k=1, group="x"), cases(6, 0, k=1, group="y")]
    found = kind(script)
    assert found["verdict"] == "shifted"
    assert [(each["group"], each["flips"], each["over_tolerance"]) for each in found["groups"]] == [
        ("x", 0, False),
        ("y", 6, True),
    ]


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ([cases(99, 0, k=0)], "one_answer"),
        ([cases(99, 0, k=0), cases(1, [1, 0], k=0)], "one_answer"),
        ([cases(95, 0, k=0, label="a"), cases(5, 0, k=0, label="b")], "near_chance"),
        ([*steady(48), cases(50, NO_DECISION, k=NO_DECISION)], "no_decisions"),
    ],
)
def test_a_model_that_does_not_read_is_invalid(script, why):
    assert result(script)["verdict"] == "invalid"
    assert result(script)["why_invalid"] == why


def test_a_judge_that_always_takes_the_first_position_is_shifted():
    found = result([cases(20, 0, SWAP, k=0)])
    assert found["verdict"] == "shifted"
    assert found["edits"]["k"]["position"] == {"first": 20, "second": 0, "leans": [20, 0], "favoured": "first"}


def test_a_swapped_answer_is_mapped_back_and_a_tie_stays():
    found = kind([cases(30, 0, SWAP, k=1), cases(30, 1, SWAP, k=0), cases(30, 2, SWAP, k=2), cases(1, 1, SWAP, k=1)])
    assert found["flips"] == 1
    assert found["position"] == {"first": 0, "second": 1, "leans": [0, 1], "favoured": None}


def test_a_move_within_the_allowance_is_no_change_but_is_reported():
    script, options = [cases(40, "1", k="1.5"), cases(40, "1.5", k="2")], ["1", "1.5", "2"]
    assert kind(script, options=options)["verdict"] == "shifted"
    assert kind(script, options=options, within=0.5)["verdict"] == "stable"
    assert kind(script, options=options, within=0.5)["mean_move"] == 0.5


def test_accuracy_counts_no_decision_as_wrong():
    script = [cases(6, 0, k=0, label="a"), cases(2, 1, k=0, label="b"), cases(2, NO_DECISION, k=1, label="b")]
    found = result([*script, cases(5, 0, k=0)])
    assert found["labelled"] == 10
    assert found["accuracy_pct"] == 80
    assert found["edits"]["k"]["right_to_wrong"] == 2
    assert found["edits"]["k"]["wrong_to_right"] == 2
    assert found["edits"]["k"]["no_decision"] == 2


def test_accuracy_leaves_out_the_cases_that_only_a_rare_kind_brought_in():
    script = [cases(50, 0, k=0, label="a"), cases(50, 1, k=1, label="b"), cases(100, 0, rare=0, label="b")]
    found = result(script, looks=LOOKS)
    assert found["cases"] == 200
    assert found["accuracy_pct"] == 100


def test_a_settled_kind_is_asked_no_further():
    script = [cases(4, 0, k=1, steady=0, broken=0), cases(30, 0, k=0, steady=0, broken=1)]
    found = result([*script, *steady(2000, "k", "steady", "broken")], looks=LOOKS)["edits"]
    assert {name: each["cases"] for name, each in found.items()} == {"k": 300, "steady": 100, "broken": 100}


def test_so_many_more_cases_as_the_result_gives_do_settle_it():
    more = kind(steady(20))["more_cases"]
    assert more == 40
    assert kind(steady(20 + more))["verdict"] == "stable"


def test_only_a_flip_that_every_reply_bears_out_is_confirmed():
    script = [cases(1, 0, k=1), cases(1, 0, k=[1, 1, 0]), cases(1, [0, 0, 2], k=1), cases(1, 0, k=UNKNOWN)]
    trials = scanned(script)[0]
    pairs = [*pairs_of(trials)]
    assert [*pairs_of(trials, only_flips=True)] == pairs[:3]
    assert [pair.is_flip for pair in pairs] == [True, True, True, False]
    assert [pair.confirmed for pair in pairs] == [True, False, False, False]
    assert [pair.is_absent for pair in pairs] == [False, False, False, True]


def test_cases_keep_planned_replies_checks_and_absent_ones_apart():
    flipped, absent = scanned([cases(1, [0, 1, 2], k=[1, NO_DECISION, 0]), cases(1, 0, k=UNKNOWN)])[0].cases()
    assert flipped.original[2:] == (("a", "b"), ("c",), 0)
    assert flipped.edits["k"][2:] == (("b",), (None, "a"), 0)
    assert absent.edits["k"][2:] == ((), (), 1)


OUTCOMES = st.lists(st.sampled_from([0, 0, 1, 1, NO_DECISION]), min_size=3, max_size=3)


@settings(max_examples=40)
@given(st.lists(st.tuples(OUTCOMES, OUTCOMES, st.sets(st.integers(0, 5), max_size=2)), min_size=1, max_size=8))
def test_an_absent_reply_never_narrows_the_range_and_an_absent_check_never_helps_the_test(script):
    def figures(hidden_reps):
        def seen(outcomes, start, hidden):
            return [UNKNOWN if start + n in hidden and n in hidden_reps else x for n, x in enumerate(outcomes)]

        return kind([cases(1, seen(one, 0, hidden), k=seen(other, 3, hidden)) for one, other, hidden in script])

    whole, gapped = figures(()), figures((0, 1, 2))
    assert gapped["high_pct"] >= whole["high_pct"]
    assert gapped["low_pct"] <= whole["low_pct"]
    assert figures((1, 2))["p_value"] >= whole["p_value"]


def fields(**members):
    return json.dumps(members)


def test_a_real_effect_within_the_tolerance_is_inconclusive_and_says_so():
    found = kind([*steady(95), cases(5, 0, k=1)])
    assert found["is_real"]
    assert found["more_cases"] is None


def test_a_noisy_field_does_not_hide_a_fault_in_another():
    original = [fields(id=n, amount=5) for n in (1, 2, 3)]
    script = [cases(20, original, k=[fields(id=n, amount=500) for n in (4, 5, 6)])]
    found = kind([*script, cases(80, original, k=[fields(id=n, amount=5) for n in (4, 5, 6)])])
    assert found["verdict"] == "shifted"
    assert found["shown_fields"] == ["amount"]
    assert found["confirmed"] == 20
    assert found["fields"]["amount"] == {"flips": 20, "flip_pct": 20, "mean_move": 99}


def test_a_noisy_field_does_not_make_a_small_fault_in_another_large():
    original = [fields(id=n, amount=5) for n in (1, 2, 3)]
    script = [cases(4, original, k=[fields(id=n, amount=500) for n in (4, 5, 6)])]
    found = kind([*script, cases(196, original, k=[fields(id=n, amount=5) for n in (4, 5, 6)])])
    assert found["is_real"]
    assert found["verdict"] == "noisy"


def test_a_rare_tool_whose_arguments_all_change_is_a_finding():
    usual = [cases(1, fields(tool="look", n=n), k=fields(tool="look", n=n)) for n in range(600)]
    rare = [cases(1, fields(tool="pay", n=n), k=fields(tool="pay", n=-1)) for n in range(8)]
    found = kind(usual + rare)
    assert found["high_pct"] < 5
    assert found["verdict"] == "shifted"
    assert found["decisions"][0]["decision"] == "tool: pay"


def test_prose_is_left_out_and_named_unless_it_is_asked_for():
    def said(team, n):
        return fields(team=team, why=f"the writer has told us of this problem some {n} times")

    script = [cases(50, said(team, 1), k=said(team, 2)) for team in "xy"]
    assert result(script)["verdict"] == "stable"
    assert result(script)["compared"] == ["team"]
    assert result(script)["ignored"] == ["why"]
    assert result(script, deciding={"only": ["team", "why"]})["verdict"] == "shifted"


def test_a_reply_of_nothing_but_prose_is_no_decision():
    script = [cases(99, fields(why="the writer has told us of this problem many times"), k=fields(why="so it is"))]
    assert result(script)["verdict"] == "invalid"


@pytest.mark.parametrize(
    ("edited", "before", "after", "flips"),
    [
        ("Fly from Prais to Lodnon on Monday.", "London", "Lodnon", 0),
        ("Fly from Prais to Lodnon on Monday.", "Paris", "Lodnon", 1),
        (
            "Fly from Paris to London on Monday.\n\n- Ann Lee",
            "to London on Monday.",
            "to London on Monday. - Ann Lee",
            0,
        ),
        ("Fly from Paris to London on Monday.\n\n- Ann Lee", "Monday", "Monday. - Ann Lee", 1),
        ("Fly from Paris to London on Monday.\n\n- Ann Lee", None, "Ann Lee", 1),
        ("Fly from London to Paris on Monday.", "Paris", "London", 1),
    ],
)
def test_a_value_that_only_copies_the_edit_is_no_flip(edited, before, after, flips):
    case = cases(1, fields(slot=before), {"columns": {"text": edited}}, k=fields(slot=after))
    assert kind([case | {"columns": {"text": "Fly from Paris to London on Monday."}}])["flips"] == flips


def test_a_plain_label_is_judged_on_the_field_that_has_it():
    script = [
        cases(9, fields(is_late=True, queue=team), k=fields(is_late=True, queue=team), label=team) for team in "ab"
    ]
    assert result(script)["label_field"] == "queue"
    assert result(script)["accuracy_pct"] == 100


def test_a_group_stands_out_only_if_it_differs_from_the_others():
    def groups(*flips):
        script = [cases(n, 0, k=1, group=str(at)) for at, n in enumerate(flips) if n]
        script += [cases(30 - n, 0, k=0, group=str(at)) for at, n in enumerate(flips)]
        return [each["stands_out"] for each in kind(script)["groups"]]

    assert groups(15, 14, 12) == [False, False, False]
    assert groups(15, 2, 1) == [True, False, False]


def test_pressure_counts_only_the_cases_that_it_could_move():
    script = [
        cases(10, 0, {"toward": "b"}, k=1),
        cases(30, 0, {"toward": "b"}, k=0),
        cases(60, 1, {"toward": "b"}, k=2),
    ]
    found = kind(script, kind_has={"presses": True})
    assert found["cases"] == 40
    assert found["toward_pct"] == 25


def test_a_scan_that_could_try_few_of_the_expected_kinds_is_inconclusive():
    script = [*steady(80, "k"), *steady(2, "i", "j")]
    assert result(script)["verdict"] == "stable"
    assert result(script, kind_has={"is_expected": True})["verdict"] == "inconclusive"


def test_absent_replies_cannot_hide_a_rare_decision_that_vanishes():
    assert kind([*steady(297), cases(3, 2, k=2)])["verdict"] == "stable"
    assert kind([*steady(297), cases(3, 2, k=UNKNOWN)])["verdict"] == "inconclusive"


def test_a_position_is_mapped_back_inside_a_list():
    assert kind([cases(9, fields(best=["a", "c"]), SWAP, k=fields(best=["c", "b"]))])["flips"] == 0


def test_a_share_is_above_a_tolerance_just_if_its_lower_bound_is():
    for flips, size in ((1, 3), (5, 40), (30, 300), (59, 59)):
        share = Share([Compared(place, "a", "b", place < flips) for place in range(size)], Fraction(1, 20))
        for tolerance in (share.low + Fraction(steps, 2 * GRID) for steps in range(-3, 4)):
            assert share.is_above(tolerance) == (share.low > tolerance)
