"""From a table to a scan's protocol."""

import copy
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.cases.prompt import PromptOptions
from core.common.errors import UserError
from core.methods.registry import method_of
from core.methods.scan.prompts import Prompts
from core.scan import protocol as scan
from core.scan.protocol import ScanOptions, build_scan


def tickets(count=6):
    texts = ["I can't find my parcel number {}.", "Please refund the payment for order {}."]
    return [{"text": texts[n % 2].format(n), "label": ["post", "bank"][n % 2]} for n in range(count)]


PAIRS = [{"question": "Why?", "one": "Yes.", "two": "No.", "label": "A"}, {"question": "How?", "one": "", "two": "So."}]
PAIRS[1]["label"] = "B"


def built(rows, parameters=(), **settings):
    wording = {name: settings.pop(name) for name in PromptOptions._fields if name in settings}
    found = build_scan(rows, ScanOptions(**settings), PromptOptions(**wording), lambda answers: parameters)
    assert method_of(found.protocol).faults(found.protocol) == []
    return found


def kinds(rows, **settings):
    return [kind["name"] for kind in built(rows, **settings).protocol["kinds"]]


def request(rows, version, **settings):
    protocol = built(rows, **settings).protocol
    return Prompts(protocol).request(min(protocol["scenarios"], key=lambda case: case["row"]), version)


def contents(rows, **settings):
    return [(case["columns"], case["variants"]) for case in built(rows, **settings).protocol["scenarios"]]


@settings(max_examples=20)
@given(st.permutations(tickets(8)), st.integers(2, 8))
def test_other_rows_change_neither_a_cases_edits_nor_its_rank(rows, kept):
    options = ["post", "bank"]
    some = contents(rows[:kept], options=options)
    assert some == [case for case in contents(tickets(8), options=options) if case in some]


def test_until_decided_stores_only_what_can_be_asked(monkeypatch):
    monkeypatch.setattr(scan, "LOOKS", (2, 5))
    cases = built(tickets(200), until_decided=True, edits="format,contractions").protocol["scenarios"]
    assert sum("format" in case["variants"] for case in cases) == 5
    assert sum("contractions" in case["variants"] for case in cases) == 5
    assert all(case["variants"] for case in cases)


def test_rows_with_the_same_prompt_count_once():
    first, second = tickets(2)
    protocol, notes, _ = built([first, second, first | {"label": ""}, second | {"label": "post"}, {"label": "post"}])
    assert {case["id"]: case.get("label") for case in protocol["scenarios"]} == {"row-1": "post", "row-2": None}
    assert notes == [
        "Left out, since there is no text in text: row 5.",
        "Counted once, since an earlier row has the same prompt: rows 3 and 4.",
        "Left out of accuracy, since the same prompt has different labels: rows 2 and 4.",
        "With 2 cases and a tolerance of 5%, a scan can show a shift, but not even a flawless model can be `stable`.",
    ]


def test_the_only_other_column_is_the_text():
    rows = [{"ID": f"t{n}", "Message": row["text"], "Team": row["label"]} for n, row in enumerate(tickets(2))]
    protocol = built(rows, label="team").protocol
    assert protocol["text_columns"] == ["Message"]
    assert {case["id"] for case in protocol["scenarios"]} == {"t0", "t1"}


def test_the_order_of_options_is_edited_only_where_we_fill_them_in():
    assert "option-order" in kinds(tickets())
    assert "option-order" not in kinds(tickets(), sends_text_alone=True)
    assert request(tickets(), "option-order", template="{options}|{text}").prompt.startswith("post, bank|I can't")


def test_kinds_are_named_in_any_letter_case():
    assert kinds(tickets(), edits="Typos, option_order,CASE", skip="Case") == ["typos", "option-order"]


def test_the_tools_are_reordered():
    body = {"messages": [{"role": "user", "content": "{scenario}"}], "tools": [{"name": "post"}, {"name": "bank"}]}
    assert request(tickets(), "option-order", request=body).body["tools"] == body["tools"][::-1]


def test_a_swap_is_the_only_default_kind_and_needs_no_text():
    settings = {"swap": "one,two", "template": "{question} 1={one} 2={two}"}
    assert kinds(PAIRS, **settings) == ["swap"]
    assert request(PAIRS, "swap", **settings).prompt == "Why? 1=No. 2=Yes."
    assert len(built(PAIRS, **settings).protocol["scenarios"]) == 2


def test_without_a_template_a_swap_sends_the_question_too():
    assert (
        request(PAIRS, "swap", swap="one,two", sends_text_alone=True).prompt
        == "question: Why?\n\none: No.\n\ntwo: Yes."
    )


def test_a_name_goes_in_its_column_and_leaves_the_text():
    rows = [row | {"From": "Ann Lee"} for row in tickets()]
    name, text = request(rows, "names", names_in="from", template="{From}|{text}").prompt.split("|")
    assert name != "Ann Lee"
    assert text == rows[0]["text"]


def test_a_footer_is_added_to_one_of_several_texts():
    rows = [row | {"subject": "My order"} for row in tickets()]
    case = built(rows, text=["subject", "text"]).protocol["scenarios"][0]
    assert [*case["variants"]["padding"]["columns"]] == ["text"]
    assert [*case["variants"]["format"]["columns"]] == ["subject", "text"]


def test_a_rewording_that_is_blank_or_the_same_is_not_asked():
    rows = [row | {"Other": other} for row, other in zip(tickets(), ["Lost?", "", tickets()[2]["text"]], strict=False)]
    edits = [edits for _, edits in contents(rows, variant="other", edits="Other")]
    assert sorted(edits, key=len) == [{}, {}, {"Other": {"columns": {"text": "Lost?"}}}]


def test_another_prompt_is_a_kind_named_after_its_file(tmp_path):
    (tmp_path / "terse.txt").write_text("Be terse, {name}.")
    (tmp_path / "short.txt").write_text("Team for {text}?")
    settings = {
        "system": "Route.",
        "variant_system": tmp_path / "terse.txt",
        "variant_template": tmp_path / "short.txt",
    }
    assert request(tickets(), "terse", **settings).system == "Be terse, {name}."
    assert request(tickets(), "short", **settings).prompt == "Team for I can't find my parcel number 0.?"
    assert request(tickets(), "original", **settings).system is None


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (PAIRS, {}, "Its headings are 'question', 'one', 'two', 'label'. Name it with --text"),
        (tickets(), {"text": "body"}, "no column called 'body'"),
        (tickets(), {"text": "label"}, "cannot be both --text and the label"),
        (tickets(), {"options": ["post", "shop"]}, "row 2, column label: 'bank' is not one of"),
        ([{"text": "Hello"}], {}, "needs --options"),
        (tickets(), {"edits": "typo"}, "no kind of edit called 'typo'. The kinds are spacing,"),
        (tickets(), {"edits": "swap"}, "needs the two columns"),
        (tickets(), {"edits": "option-order", "template": "{text}"}, "needs a prompt with {options}"),
        (tickets(), {"edits": "case", "skip": "case"}, "leaves no kind"),
        (tickets(), {"within": 1}, "options that are all numbers"),
        (tickets(), {"tolerance": 101}, "--tolerance: expected a number from 0 to 100"),
        (tickets(), {"cases": 0}, "--cases: expected a whole number"),
        (tickets(), {"system": "Route.", "variant_system": "Route."}, "the same prompt"),
        (tickets(), {"system": "Route.", "variant_system": " "}, "--variant-system is blank"),
        (tickets(), {"sends_text_alone": True, "variant_system": "Route."}, "is sent no system prompt"),
        ([{"text": "12"}], {"options": ["a", "b"], "edits": "typos"}, "No edit applies"),
        (PAIRS, {"swap": "one"}, "two columns"),
        (PAIRS, {"swap": "one,One"}, "one column twice"),
        (PAIRS, {"swap": "one,two", "template": "{question} {one}"}, "the prompt has no {two}"),
        (PAIRS, {"text": "one", "names_in": "two", "template": "{one}"}, "the prompt has no {two}"),
        (PAIRS, {"text": ["one", "two"], "variant": "question"}, "takes the place of one column"),
        ([*PAIRS, {"one": "x", "label": "tie"}], {"swap": "one,two"}, "Give --options with those two first"),
        ([PAIRS[0] | {"list": ["x", "y"]}], {"swap": "one,two", "choices": "list"}, "Leave out --swap"),
        ([{"text": "Hello", "label": {"n": 1}}], {}, "Give your prompt as --system"),
        (tickets(), {"free_answer": True, "options": ["a", "b"]}, "leave out --options"),
        (tickets(), {"within": ["1", "2"]}, "twice for every number"),
    ],
)
def test_a_mistake_is_named(rows, settings, message):
    with pytest.raises(UserError) as error:
        built(rows, **settings)
    assert message in str(error.value)


def test_too_many_cases_are_refused_with_the_remedy(monkeypatch):
    monkeypatch.setattr(scan, "MAX_CASES", 5)
    with pytest.raises(UserError, match="--cases N"):
        built(tickets(6))


SOUND = build_scan(tickets(2), ScanOptions(variant_template="Now {text}"), PromptOptions()).protocol
PLACES = [(key,) for key in SOUND if key not in ("status", "lane")]
PLACES += [(group, 0, key) for group in ("scenarios", "kinds") for key in SOUND[group][0]]


@given(st.sampled_from(PLACES), st.sampled_from([None, True, -1, " ", [], [[]], [{}], {"x": []}, {"typos": {}}]))
def test_a_spoilt_protocol_has_a_fault_and_crashes_nothing(place, value):
    spoilt = holder = copy.deepcopy(SOUND)
    for key in place[:-1]:
        holder = holder[key]
    assume(holder[place[-1]] is not value)  # true in place of true spoils nothing
    holder[place[-1]] = value
    assert method_of(SOUND).faults(json.loads(json.dumps(spoilt)))


def test_another_sample_draws_other_cases():
    first, second = (contents(tickets(40), cases=5, sample=sample) for sample in (0, 1))
    assert len(first) == 5
    assert [case[0] for case in first] != [case[0] for case in second]


def test_another_seed_draws_other_edits_of_the_same_cases():
    first, second = (contents(tickets(40), cases=5, seed=seed) for seed in (0, 1))
    assert [case[0] for case in first] == [case[0] for case in second]
    assert first != second


def test_a_swap_of_columns_that_are_called_as_options_maps_those_options():
    rows = [dict(zip("ABCD", "wxyz", strict=True))]
    protocol = built(rows, swap="C,D", options=[*"ABCD"], template="{A} {B} {C} {D}").protocol
    assert protocol["scenarios"][0]["variants"]["swap"]["back"] == {"C": "D", "D": "C"}


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (['["billing"]', "post"], ["billing", "post"]),
        (["3", "nan", "", "4.0"], ["3", None, None, "4.0"]),
        (["nan", "bread"], ["nan", "bread"]),
        (['{"n": 1, "to": {"x": "y"}}', "{'n': None}"], ['{"n":1,"to.x":"y"}', '{"n":null}']),
        (["['b', 'a']", "[]"], ['{"decision":["b","a"]}', '{"decision":[]}']),
        (['{"name": "pay", "arguments": {"n": 1}}'], ['{"n":1,"tool":"pay"}']),
    ],
)
def test_labels_as_users_write_them(cells, labels):
    rows = [row | {"label": cell} for row, cell in zip(tickets(), cells, strict=False)]
    cases = sorted(built(rows, sends_text_alone=True).protocol["scenarios"], key=lambda case: case["row"])
    assert [case.get("label") for case in cases] == labels


def test_a_system_prompt_is_enough_to_ask_for_fields():
    rows = [{"text": "Two lamps, please.", "label": {"item": "lamp", "n": 2}}]
    assert request(rows, "original", system="Give item and n as JSON.").prompt == "Two lamps, please."


def test_each_kind_that_is_left_out_has_its_reason():
    protocol = built(tickets(), sends_text_alone=True, skip="typos").protocol
    assert "--skip" in protocol["not_tried"]["typos"]
    assert "{options}" in protocol["not_tried"]["option-order"]
