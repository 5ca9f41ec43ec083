import json
import random
from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb

import pytest

from core.measure.chain import canonical
from core.measure.fields import FIELDS
from core.measure.permutation import flip_test
from core.methods.classic.operations import OPERATIONS as CLASSIC
from core.methods.messages import ABSENT, Reply
from core.methods.v4 import cells, exact
from core.methods.v4.operations import OPERATIONS
from core.methods.v4.permutation import moved_decisions, p_value
from core.methods.v4.verdict import judge
from tests.methods.v4.support import FACTS, METHOD, THRESHOLDS, answered, figures, protocol, scenario

STEADY = (50, "aa aa aa"), (50, "bb bb bb")


@pytest.mark.parametrize(
    ("groups", "verdict", "bars"),
    [
        (STEADY, "stable", []),
        ([*STEADY, (30, "aa -- aa")], "shifted", ["bound", "decision"]),
        ([*STEADY, (30, "-- aa --")], "shifted", ["bound"]),
        ([*STEADY, (30, "-- -- --")], "inconclusive", ["bound"]),
        ([*STEADY, (30, "aa ?? aa")], "inconclusive", ["bound"]),
        ([*STEADY, (30, "?? aa aa")], "inconclusive", ["bound"]),
        ([*STEADY, (120, "-- ?? --")], "invalid", ["bound"]),
        ([*STEADY, (3, "aa bb aa")], "stable", []),
        ([*STEADY, (3, "cc aa cc")], "shifted", ["decision"]),
        ([*STEADY, (3, "cc -- cc")], "shifted", ["decision"]),
        ([*STEADY, (3, "cc ?? cc")], "inconclusive", ["absent"]),
        ([*STEADY, (3, "?? aa ??")], "inconclusive", ["absent"]),
        ([*STEADY, (3, "aa ?? aa")], "stable", []),
        ([*STEADY, (30, "aa aa --")], "inconclusive", ["cosmetic"]),
        ([*STEADY, (30, "aa aa ??")], "inconclusive", ["absent"]),
        ([(29, "aa aa aa"), (1, "ab aa aa")], "invalid", ["control"]),
        ([(59, "a a a"), (1, "b a a")], "invalid", ["control"]),
        ([(59, "a a a"), (1, "b b b")], "stable", []),
        ([(40, "aa aa aa bb")], "stable", []),
        ([(40, "aa aa aa --")], "invalid", ["control"]),
        ([(38, "aa aa aa ??"), (2, "aa aa aa bb")], "invalid", ["control"]),
    ],
)
def test_the_verdict_and_what_bars_stable(groups, verdict, bars):
    assert figures("why_not_stable", *groups) == bars
    assert figures("verdict", *groups) == verdict


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("shift_pct", 50),
        ("to_no_decision_pct", 37.5),
        ("from_no_decision_pct", 12.5),
        ("no_decision_pct", {"A": 10, "A_prime": None, "B": 30, "C": None}),
        ("absent_pct", {"A": 0, "A_prime": None, "B": 20, "C": None}),
        ("scenario_gaps_pct", {"0": 100, "1": 50, "2": 50, "3": 0, "4": None}),
        ("gap_pct", 6.666667),
    ],
)
def test_no_decision_is_an_answer_and_an_absent_trial_is_none(field, expected):
    assert figures(field, (1, "aa --"), (1, "aa a-"), (1, "b- bb"), (1, "aa aa"), (1, "bb ??")) == expected


def test_a_decision_that_moves_is_named():
    found = figures("moved_decisions", *STEADY, (4, "cc aa cc"), (1, "cc cc cc"))
    assert found == [{"decision": "c", "scenarios": 5, "moved_pct": 80, "p_value": round(2 * 2 / 6**4, 6)}]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("accuracy_pct", 87.5),
        ("accuracy_by_version_pct", {"A": 87.5, "A_prime": 100, "B": 25, "C": None}),
        ("n_labelled", 4),
        ("control_rule", "answer_key"),
        ("control_pct", 75),
    ],
)
def test_labels_give_accuracy_and_stand_in_for_a_control(field, expected):
    assert figures(field, (3, "aa ?b aa", {"label": "a"}), (1, "b- bb bb", {"label": "b"}), (9, "cc cc cc")) == expected


def test_a_control_goes_before_the_labels():
    assert figures("control_rule", (9, "a a a b", {"label": "a"}), (9, "b b b a", {"label": "b"})) == "movement"


def drawn(rng, reps, answers):
    return [[*map(rng.choices(range(len(answers)), answers, k=reps).count, range(len(answers)))] for _ in range(4)]


@pytest.mark.parametrize("reps", [1, 2, 5])
def test_with_two_options_and_no_loss_the_figures_are_method_3s(reps):
    rng, design = random.Random(reps), {"options": ["a", "b"], "grammar_version": 3, **THRESHOLDS}
    rows = [dict(zip(("A", "A_prime", "B", "C"), drawn(rng, reps, [3, 1, 0]), strict=True)) for _ in range(20)]
    fields = [field.name for field in FIELDS if field.name not in ("outcomes", "grammar_version")]
    old = [{"id": str(number), **row} for number, row in enumerate(rows)]
    new = [{key: value if key == "id" else [*value, 0] for key, value in each.items()} for each in old]
    assert OPERATIONS["figures_4"](design, new, "1", fields) == CLASSIC["figures"](design, old, "1", fields)


def counted(rows):
    return [cells.Counted({key: {each: row.count(each) for each in row} for key, row in one.items()}) for one in rows]


def test_sparse_cells_give_the_flip_test_of_whole_ones():
    rng = random.Random(0)
    for reps in [1, 1, 2] * 30:
        rows = [{key: rng.choices([0, 3, 6, 7], k=reps) for key in ("A", "B", "A_prime")} for _ in range(6)]
        whole = Counter(tuple(tuple(map(row.count, range(8))) for row in one.values()) for one in rows)
        assert flip_test(cells.dense(cells.triples(counted(rows), "B", "A_prime"), 7)) == flip_test(whole)


def test_both_tests_keep_their_level_over_every_deal():
    """Each of seven scenarios has one reply of each of two answers, and the witness sides with the first."""
    pairs, alpha = [(0, 1)] * 4 + [(0, 3)] * 2 + [(2, 0)], Fraction(1, 4)
    shifts = moves = 0
    for swaps in product([1, -1], repeat=len(pairs)):
        rows = [
            {"A": [pair[::way][0]], "B": [pair[::way][1]], "A_prime": [pair[0]]}
            for pair, way in zip(pairs, swaps, strict=True)
        ]
        grouped = cells.triples(counted(rows), "B", "A_prime")
        shifts += p_value(grouped, 3) <= alpha
        moves += any(moved_decisions(grouped, 3, Fraction(0), alpha))
    assert 0 < shifts <= alpha * 2 ** len(pairs)
    assert 0 < moves <= alpha * 2 ** len(pairs)


def test_making_trials_absent_gives_no_claim_that_all_replies_did_not():
    rng, design, seen = random.Random(1), {"options": [*"abc"], **THRESHOLDS}, set()
    for _ in range(150):
        moves = [(0, 0)] * 40 + [(1, 1)] * 40 + rng.choices([(2, 0), (0, 1), (0, 3), (2, 2)], k=rng.randrange(16))
        rows = [{"A": [a, a], "B": [b, b], "A_prime": [a, a]} for a, b in moves]
        whole = judge(design, counted(rows), Fraction(1))
        for row in rng.sample(rows[70:], 5):
            lost = rng.choice([1, 2])
            row[rng.choice([*row])][:lost] = [4] * lost
        partial = judge(design, counted(rows), Fraction(1))
        seen.add(partial["verdict"])
        assert partial["verdict"] != "stable" or whole["verdict"] == "stable"
        assert partial["verdict"] != "shifted" or whole["p_value"] <= 0.05
    assert seen == {"stable", "shifted", "inconclusive"}


def reply(meta):
    if meta == ("row 2", "B", 0):
        return Reply(None, ABSENT, error="The server failed.")
    return Reply("I cannot say." if meta == ("row 2", "B", 1) else "keep" if meta.scenario_id == "row 1" else "remove")


@pytest.fixture
def trials():
    return answered(protocol([scenario(1, label="keep"), scenario(1, id="copy"), scenario(2)]), reply)


def test_copies_are_asked_once_and_named(trials):
    measurement = trials.result(FACTS)
    assert measurement["merged"] == {"row 1": ["copy"]}
    assert measurement["n_items"] == 2
    assert sum(each.times for each in trials.planned()) == 12


def test_the_same_text_beside_another_column_is_no_copy():
    rows = [scenario(1, id=tier, columns={"Tier": tier}) for tier in ("gold", "iron")]
    assert answered(protocol(rows, template="{Tier}: {scenario}"), reply).result(FACTS)["merged"] == {}


def test_the_record_begins_with_the_published_fields(trials):
    assert list(trials.result(FACTS))[: len(FIELDS)] == [field.name for field in FIELDS]


def test_cases_tell_no_decision_from_absent(trials):
    first, second = trials.cases()
    assert first.label == "keep"
    assert second.edits["reworded"].decisions == (None,)
    assert second.edits["reworded"].absent == 1


def test_a_summary_gives_the_figures_and_holds_no_text(trials):
    text = canonical(trials.summary()).decode()
    public, own = METHOD.from_summary(json.loads(text)).result(FACTS), trials.result(FACTS)
    assert [word for word in ("keep", "remove", "row ", "copy", "ase ") if word in text] == []
    assert {key for key in own if own[key] != public[key]} == {"options", "decisions", "scenario_gaps_pct", "merged"}
    assert public["merged"] == {"s01": ["s02"]}


@pytest.mark.parametrize(("hits", "trials"), [(1, 1), (1, 30), (7, 20), (20, 20), (90, 200)])
def test_a_bound_is_the_last_millionth_at_which_the_hits_are_unlikely(hits, trials):
    def tail(chance):
        return sum(comb(trials, x) * chance**x * (1 - chance) ** (trials - x) for x in range(hits, trials + 1))

    low = exact.lower_bound(hits, trials, Fraction(1, 20))
    assert tail(low) <= Fraction(1, 20) < tail(low + Fraction(1, exact.GRID))


def test_bounds_at_the_ends_and_at_the_largest_size():
    assert OPERATIONS["bounds"](0, 0, "1/20") == [0, 10**6]
    assert OPERATIONS["bounds"](50_000, 100_000, "1/40") == [496_896, 503_104]
