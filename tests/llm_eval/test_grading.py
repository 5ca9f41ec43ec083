import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.llm_eval.benchmark import benchmark_from
from core.llm_eval.contract import SUPPLIER
from core.llm_eval.grading import grade
from tests.llm_eval.samples import INVOICES

FIELDS = {"supplier": "Acme", "units": 5, "unit_price_eur": 80}
EXPECTED = {"decision": "accept", "fields": FIELDS, "evidence_ids": ["a", "b"], "reason": "r"}
RIGHT = json.dumps(EXPECTED)


def answer(**changes):
    fields = {key: changes.pop(key) for key in FIELDS if key in changes}
    return json.dumps(EXPECTED | {"fields": FIELDS | fields} | changes)


@pytest.mark.parametrize(
    ("response", "is_strict", "codes"),
    [
        (f"\u2003\n{RIGHT}\xa0", True, []),
        (answer(unit_price_eur=80.0, evidence_ids=["b", "a"], reason="other"), True, []),
        (f"```JSON\n{RIGHT}\n```", False, ["non_strict_json"]),
        (f"```{RIGHT}```", False, ["non_strict_json"]),
        ("```json {} ```", False, ["non_strict_json", "invalid_schema"]),
        (f"```\n{answer(units=6)}\n```", False, ["non_strict_json", "fields_match_failed"]),
        ("```json\n[1]\n```", False, ["invalid_json"]),
        (f"Here:\n```json\n{RIGHT}\n```", False, ["invalid_json"]),
        (f"```{RIGHT}``` ```{RIGHT}```", False, ["invalid_json"]),
        (RIGHT + RIGHT, False, ["invalid_json"]),
        ("\ufeff" + RIGHT, False, ["invalid_json"]),
        ("", False, ["invalid_json"]),
        ('{"a": 1, "a": 1}', False, ["invalid_json"]),
        (answer(unit_price_eur=float("nan")), False, ["invalid_json"]),
        pytest.param("[" * 400_000 + "]" * 400_000, False, ["invalid_json"], id="nested"),
        pytest.param("```" + " " * 500_000 + "{" + "} " * 200_000, False, ["invalid_json"], id="long fence"),
        ("null", True, ["invalid_schema"]),
        (answer(supplier="acme"), True, ["fields_match_failed"]),
        (answer(unit_price_eur=80.0000001), True, ["fields_match_failed"]),
        (
            answer(units=None, decision="review", evidence_ids=[" "]),
            True,
            ["fields_match_failed", "decision_match_failed", "evidence_match_failed"],
        ),
    ],
)
def test_grades(response, is_strict, codes):
    graded = grade(response, EXPECTED, SUPPLIER)
    assert graded["strict_json"] == is_strict
    assert graded["reason_codes"] == codes
    assert graded["accepted"] == (not codes)
    assert graded["diagnostic_fenced_json"] == ("non_strict_json" in codes)
    assert (graded["fields_match"] is None) == bool({"invalid_json", "invalid_schema"} & set(codes))
    assert bool(graded.get("differences")) == bool(codes)
    assert ("schema_error" in graded) == ("invalid_schema" in codes)


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({"extra": 1, "decision": "maybe"}, 'the response has the unknown key "extra"'),
        ({"decision": "Accept", "units": 0}, "decision must"),
        ({"decision": []}, "decision must"),
        ({"fields": {}}, 'fields lacks the key "supplier"'),
        ({"supplier": " "}, "fields.supplier"),
        *(({"units": units}, "fields.units") for units in (0, 5.0, True, "5", 1_000_001)),
        *(({"unit_price_eur": price}, "fields.unit_price_eur") for price in (-1, False, 10**400)),
        ({"evidence_ids": ["a", "a"], "reason": ""}, "evidence_ids[1] repeats"),
        ({"evidence_ids": [""]}, "evidence_ids[0]"),
        ({"evidence_ids": [[]]}, "evidence_ids[0]"),
        ({"reason": "\n"}, "reason"),
    ],
)
def test_the_first_violation_is_described(changes, start):
    assert grade(answer(**changes), EXPECTED, SUPPLIER)["schema_error"].startswith(start)


def test_a_failure_shows_expected_beside_actual():
    assert grade(answer(units=6, decision="review"), EXPECTED, SUPPLIER)["differences"] == [
        {"path": "fields.units", "expected": 5, "actual": 6},
        {"path": "decision", "expected": "accept", "actual": "review"},
    ]


@pytest.mark.parametrize(
    ("fields", "codes"),
    [
        ({"total": 5.0}, []),
        ({"currency": None}, ["fields_match_failed"]),
        *((wrong, ["invalid_schema"]) for wrong in ({"paid": 1}, {"paid": None}, {"currency": "GBP"}, {"total": -1})),
    ],
)
def test_a_benchmark_declares_its_own_contract(fields, codes):
    expected = INVOICES["cases"][0]["expected"]
    response = json.dumps(expected | {"fields": expected["fields"] | fields})
    assert grade(response, expected, benchmark_from(INVOICES, "b").contract)["reason_codes"] == codes


VALUES = st.recursive(st.none() | st.booleans() | st.integers(0, 99) | st.text(max_size=3), st.lists, max_leaves=3)


@given(st.sampled_from([*FIELDS, "decision", "fields"]), VALUES)
def test_a_value_is_accepted_only_if_it_is_the_expected_one(key, value):
    is_same = json.dumps(value) == json.dumps((EXPECTED | FIELDS)[key])
    assert grade(answer(**{key: value}), EXPECTED, SUPPLIER)["accepted"] == is_same
