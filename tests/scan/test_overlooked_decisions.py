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


@pytest.mark.parametrize(
    "value", ["user{}@mail.example.com", "2024-01-{:02}", "Flat {}, 1 Long Lane, Old Town, NW1 6XE"]
)
@pytest.mark.parametrize("edits", ["padding", "names"])
def test_a_value_that_takes_in_what_an_edit_added_has_changed(cli, value, edits):
    cases = [{"text": f"I think that you should note this: {value.format(number)}"} for number in range(70)]
    found = scan(cases, lambda text: {"to": text.partition("this: ")[2]}, edits=edits, decision_field="to")
    assert found.verdict == "shifted"


def test_a_quoted_sentence_with_a_footer_has_not(cli):
    cases = [{"text": f"It is late. I think that parcel {number} has gone."} for number in range(70)]
    found = scan(cases, lambda text: {"quote": text.partition("late. ")[2]}, edits="padding", decision_field="quote")
    assert found.verdict == "stable"


def test_a_field_that_is_not_a_number_hides_no_other(cli):
    def decide(number, is_edited):
        return {"decision": "AB"[number % 2], "urgent": is_edited, "sum": float("nan")}

    assert scanned(decide, options=["A", "B"]).verdict == "shifted"


def test_every_item_of_a_listed_answer_counts(cli):
    assert scanned(lambda n, edited: f"Answer:\n- town {n}\n- city {edited}", free_answer=True).verdict == "shifted"


def test_the_words_of_a_returned_message_are_a_free_answer(cli):
    def decide(number, is_edited):
        said = f"The old museum of modern art in {'Rome' if is_edited else 'Oslo'}"
        return {"role": "assistant", "content": said if number % 2 else "Bern"}

    assert scanned(decide, free_answer=True).verdict == "shifted"
