"""Decisions that a scan could pass without having looked at them, or fail for their form."""

import re
from datetime import timedelta
from itertools import count

import pytest

from core import scan
from core.common.errors import CallFailed, RunIncomplete
from core.scan.remarks import REMARKS, remarks_under
from core.subjects.returned import reply_from

CASES = [{"text": f"I think that my parcel {number} has probably disappeared."} for number in range(70)]


def scanned(decide, cases=CASES, **settings):
    """`decide` takes a case's number, and whether its text was edited."""

    def model(text):
        return decide(int(re.search(r"\d+", text)[0]), text.isupper() or text.islower())

    return scan(cases, model, edits="case", **settings)


def said(found):
    return " ".join(str(found).split())


def test_an_object_under_a_remarks_name_counts(cli):
    found = scanned(lambda n, edited: {"n": n, "summary": {"total": 0 if edited else n}, "confidence": int(edited)})
    assert found.verdict == "shifted"
    assert "summary.total" in said(found)


def test_a_declared_enum_is_no_remark():
    properties = {
        "reason": {"anyOf": [{"$ref": "#/$defs/Why"}, {"type": "null"}]},
        "Notes": {"type": "array", "items": {"enum": ["a"]}},
        "summary": {"type": ["number", "null"]},
        "comment": {"$ref": "#/$defs/Loop"},
        "analysis": {"type": "string"},
    }
    schema = {"properties": properties, "$defs": {"Why": {"enum": ["a"]}, "Loop": {"$ref": "#/$defs/Loop"}}}
    assert {*REMARKS} - {*remarks_under({"tools": [{"input_schema": schema}]})} == {"reason", "notes", "summary"}


def test_fields_that_are_always_wrong_are_invalid(cli):
    found = scanned(lambda n, _: {"n": n}, [case | {"label": {"n": -1}} for case in CASES])
    assert found.verdict == "invalid"
    assert "15%" in said(found)


def test_a_misspelt_field_is_not_stable(cli):
    found = scanned(lambda n, edited: {"n": n, "amount": int(edited)}, decision_field="n,amuont")
    assert said(found).startswith("Inconclusive: no reply had the field amuont")


def test_a_list_in_any_order_is_named(cli):
    assert "in any order: rank" in said(scanned(lambda n, _: {"rank": [n, -1]}))


def test_an_id_in_a_list_is_named_early(cli):
    ids = count()
    with pytest.raises(RunIncomplete, match=r"(?s)--ignore lines\.id;.*--reuse"):
        scanned(lambda n, _: {"lines": [{"amount": n, "id": f"x{next(ids)}"}]})


def test_replies_that_all_differ_are_noisy(cli):
    ids = count()
    assert scanned(lambda n, _: {"x": next(ids)}).verdict == "noisy"


def test_the_field_of_an_unusable_value_is_named():
    with pytest.raises(CallFailed, match="returned timedelta in the field wait"):
        reply_from({"wait": timedelta(1)})
