"""The scan's rounds, verdicts and figures, on scripted outcomes."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.methods.scan.chance import p_value
from core.methods.scan.operations import scripted_scan
from core.methods.scan.outcomes import NO_DECISION, UNKNOWN
from core.methods.scan.trials import pairs_of

LOOKS = [100, 300, 1000]


def cases(times, original, **kinds):
    details = {key: kinds.pop(key) for key in ("label", "group") if key in kinds}
    outcomes = {"original": original, **kinds}
    listed = {name: each if isinstance(each, list) else [each] for name, each in outcomes.items()}
    return {"times": times, "row": 0, "outcomes": listed, **details}


def steady(times, *kinds):
    """Cases that never flip, with the first two options in turn."""
    return [cases(1, number % 2, **dict.fromkeys(kinds or ["k"], number % 2)) for number in range(times)]


def scanned(script, role="text", is_named=False, **design):
    names = dict.fromkeys(name for case in script for name in case["outcomes"] if name != "original")
    kinds = [{"name": name, "phrase": name, "role": role, "is_named": is_named} for name in names]
    usual = {"options": ["a", "b", "c"], "tolerance_pct": 5, "within": 0, "looks": [10**6], "kinds": kinds}
    return scripted_scan(usual | design, script)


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
        ([*steady(70), cases(2, 0, k=1)], "shifted"),
        ([*steady(70), cases(2, 0, k=NO_DECISION)], "shifted"),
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
    assert result(script, is_named=True)["verdict"] == "inconclusive"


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
    found = kind(script, role="names")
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
    found = result([cases(20, 0, k=0)], role="swap")
    assert found["verdict"] == "shifted"
    assert found["edits"]["k"]["position"] == {"first": 20, "second": 0, "favoured": "first"}


def test_a_swapped_answer_is_mapped_back_and_a_tie_stays():
    found = kind([cases(30, 0, k=1), cases(30, 1, k=0), cases(30, 2, k=2), cases(1, 1, k=1)], role="swap")
    assert found["flips"] == 1
    assert found["position"] == {"first": 0, "second": 1, "favoured": None}


def test_a_move_within_the_allowance_is_no_change_but_is_reported():
    script, options = [cases(40, 0, k=1), cases(40, 1, k=2)], ["1", "1.5", "2"]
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
