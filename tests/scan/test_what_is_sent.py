"""Each edit reaches the subject, and no label or unedited copy does."""

import json
import re
from pathlib import Path

import pytest

from core import scan
from core.cases.placeholders import literal
from core.common.errors import UserError
from core.methods.scan.prompts import Prompts
from core.methods.seam import Case
from core.methods.v4.template import Template
from core.reports.case_context import context_of
from core.scan.alternatives import other_orders
from core.scan.prompt_difference import changed_parts
from tests.scan.test_building import built, request, tickets
from tests.scan.test_shapes import assistant, in_a_folder, system, user  # noqa: F401

POLICY = "We don't refund the cost of shipping, and every request should reach the proper team without delay."


def in_parts(count):
    def turn(text):
        return user([{"type": "text", "text": POLICY}, {"type": "text", "text": text}])

    return [{"messages": [turn(row["text"])], "label": row["label"]} for row in tickets(count)]


def refusal(rows, **settings):
    with pytest.raises(UserError) as error:
        built(rows, **settings)
    return str(error.value)


def test_a_model_that_breaks_on_the_shorter_part_is_shifted(cli):
    labels = {row["text"]: row["label"] for row in tickets(70)}
    found = scan(in_parts(70), lambda messages: labels.get(messages[-1]["content"][1]["text"], "lost"), edits="typos")
    assert found.verdict == "shifted"


@pytest.mark.parametrize("kind", ["case", "typos", "padding", "names", "format", "authority", "length"])
def test_every_part_of_a_turn_is_edited(kind):
    protocol = built(in_parts(20), edits=kind, system="Route.", decision_field="team").protocol
    for case in protocol["scenarios"]:
        before, after = (Prompts(protocol).request(case, each).body["messages"][0] for each in ("original", kind))
        assert all(old != new for old, new in zip(before["content"], after["content"], strict=True))


def test_cases_that_share_their_longest_part_draw_their_own_edits():
    cases = built(in_parts(20), edits="names").protocol["scenarios"]
    assert len({case["variants"]["names"]["group"] for case in cases}) > 3


def test_a_rewording_never_takes_the_place_of_another_part():
    assert "several parts" in refusal([row | {"other": "Where is it?"} for row in in_parts(2)], variant="other")


ROWS = [row | {"passages": ["One.", "Two."]} for row in tickets()]
OPENING = "Pick one of {options}, by {passages}"
REQUESTS = [
    {"messages": [system(OPENING), user("{scenario}")]},
    {"system": OPENING, "messages": [user("{scenario}")]},
    {"instructions": OPENING, "input": "{scenario}"},
]


@pytest.mark.parametrize("body", REQUESTS)
def test_what_a_system_prompt_replaces_is_not_counted_as_sent(body):
    assert built(ROWS, request=body, shuffle="passages", edits="option-order")
    assert "--system takes the place" in refusal(ROWS, request=body, system="Route.", shuffle="passages")
    assert "option-order" in built(ROWS, request=body, system="Route.").protocol["not_tried"]


def test_choices_in_a_replaced_system_message_are_refused():
    rows, body = [{"text": "Which?", "c": ["x", "y"]}], [system("{choices}"), user("{scenario}")]
    assert "needs {choices}" in refusal(rows, request=body, system="Pick.", choices="c")


def test_another_system_prompt_counts_only_where_it_is_another():
    body = [system("Route."), user("{scenario}")]
    assert "stays the same" in refusal(ROWS, request=body, variant_system=["Route."])
    rows = [{"text": json.dumps([system(opening), user("Hello there.")])} for opening in ("Route.", "Sort.")]
    cases = built(rows, options=["a", "b"], variant_system=["Route."]).protocol["scenarios"]
    assert [case["row"] for case in cases if "system-1" in case["variants"]] == [2]


@pytest.mark.parametrize(
    ("starts", "closing", "options"),
    [
        (["- **A. ", "- **B. "], "Reply with A or B.", ["A", "B"]),
        (["- (a) ", "- (b) "], "", ["billing", "sales"]),
        (["- 1. ", "- 2. "], "Reply with that alone.", ["1", "2"]),
        (["1. ", "2. "], "If unsure, pick 2.", ["billing", "sales"]),
        (["1. ", "2. "], "Pick 2 if unsure.", ["billing", "sales"]),
        (["1. ", "2. "], "Reply in JSON with team and team_id.", ["billing", "sales"]),
    ],
)
def test_options_keep_their_order_where_their_numbers_are_used(starts, closing, options):
    bold = "**" if "**" in starts[0] else ""
    listed = f"Categories:\n{starts[0]}billing{bold}: refunds\n{starts[1]}sales{bold}: quotes"
    assert not other_orders({"system": f"{listed}\n\n{closing}"}, options)
    assert not other_orders({"system": listed, "template": f"{{scenario}}\n\n{closing}"}, options)


def test_an_amount_is_no_options_number():
    text = "Categories:\n1. billing: refunds\n2. sales: quotes\n\nReply in 2 words, within 1.5 seconds."
    assert "1. sales: quotes" in other_orders({"system": text}, ["billing", "sales"])[0].parts["system"]


def test_a_system_message_after_the_last_turn_is_sent():
    rows = [{"messages": [system("Route."), user("Hello there."), system("Be brief."), assistant("LOGGED")]}]
    assert request(rows, "original", options=["a", "b"]).body["messages"] == rows[0]["messages"][:-1]


def test_tools_that_a_tracer_noted_as_messages_are_offered():
    tools = [{"type": "function", "function": {"name": name}} for name in ("refund", "track")]
    noted = [user("Hello there."), *({"role": "tool", "content": tool} for tool in tools)]
    body = request([{"type": "GENERATION", "input": noted}], "original").body
    assert body == {"messages": noted[:1], "tools": tools}
    assert "defines tools" in refusal([{"text": noted}], options=["a", "b"])


GOLD = {"gold": {"team": "a"}}


@pytest.mark.parametrize(
    ("row", "label", "name"),
    [
        ({"messages": [user("Hello there.")], "meta": GOLD}, "meta.gold.team", "meta.gold"),
        ({"text": "Hello there.", "meta": GOLD}, "meta.gold", "meta.gold.team"),
        ({"text": "Hello there.", "docs": [GOLD]}, "docs.gold.team", "docs.0"),
        ({"inputs": {"text": "Hello there."}, "outputs": {"team": "a", "why": "x"}}, "outputs.team", "label.team"),
        ({"inputs": {"text": "Hello there.", "team": "a"}}, "inputs.team", "team"),
        ({"vars": {"text": "Hello there.", "meta": GOLD}}, "vars.meta.gold.team", "meta"),
    ],
)
def test_no_path_leads_the_label_into_the_prompt(row, label, name):
    settings = {"label": label, "template": f"{{{name}}} {{scenario}}", "options": ["a", "b"]}
    assert "the right answer" in refusal([row], **settings)


def test_a_function_is_not_handed_the_label_under_another_name():
    rows = [{"inputs": {"text": "Hello there.", "plan": "free"}, "outputs": {"team": "a", "why": "x"}}]
    protocol = built(rows, parameters=["text", "plan", "label"], label="outputs.team", options=["a", "b"]).protocol
    assert protocol["sends_columns"] == ["text", "plan"]


def test_a_part_of_the_text_is_never_sent_unedited():
    rows, settings = [{"input": {"question": "Hello there."}}], {"template": "Q: {input.question}"}
    assert "as in --text input.question" in refusal(rows, **settings)
    assert request(rows, "case", text="input.question", **settings).prompt in ("Q: hello there.", "Q: HELLO THERE.")


def test_a_heading_with_a_dot_may_be_a_column_of_its_own():
    rows = [{"text": "Hello there.", "text.1": "Hi", "label": "a", "label.1": "b"}]
    assert request(rows, "original", template="{text} {text.1} {label.1}").prompt == "Hello there. Hi b"


USE = {"type": "tool_use", "id": "1", "name": "track", "input": {"n": 1}}


@pytest.mark.parametrize(
    "label",
    [
        USE,
        [{"type": "text", "text": "I will look."}, USE],
        assistant([USE]),
        {"role": "assistant", "tool_calls": [{"function": {"name": "track", "arguments": '{"n": 1}'}}]},
        {"functionCall": {"name": "track", "args": {"n": 1}}},
    ],
)
def test_a_call_is_one_label_in_every_form(label):
    body = {"messages": [user("{scenario}")], "tools": [{"name": "track", "input_schema": {}}]}
    (case,) = built([{"text": "Hello there.", "label": label}], request=body).protocol["scenarios"]
    assert json.loads(case["label"]) == {"tool": "track", "n": 1}


def test_a_function_may_return_the_very_block_of_its_label(cli):
    def block(text):
        return USE | {"input": {"n": int(re.search(r"\d+", text)[0])}}

    rows = [row | {"label": block(row["text"])} for row in tickets(70)]
    assert scan(rows, block, edits="case").verdict == "stable"


@pytest.mark.parametrize("text", ["{x} ${x} {{x}}", r"\{x} \${x}", '{scenario} {"a": 1} { x}'])
def test_a_literal_template_fills_to_its_text(text):
    assert Template(literal(text)).fill({}) == text


def test_a_preview_shows_every_part_as_text():
    protocol = built(in_parts(1), edits="case", options=["post", "bank"]).protocol
    (case,) = protocol["scenarios"]
    ((_, before, after),) = changed_parts(protocol, case, case["variants"]["case"], None)
    assert before == f"[user]\n{POLICY}\n\n{tickets(1)[0]['text']}"
    assert after != before and after.lower() == before.lower()


def test_a_card_shows_the_other_parts_of_the_last_turn():
    parts = [{"type": "text", "text": text} for text in ("A long document.", "My ticket.")]
    case = Case("c1", None, {}, None, columns={"messages": [{"role": "user", "content": parts}]})
    assert context_of(case, "A long document.") == [("user, also edited", "My ticket.")]


def test_numbered_columns_of_a_flat_file_are_no_parts_of_others(cli):
    rows = "".join(f"[URGENT] Is order {n} late?,Since {n},Yes {n},No {n},{'AB'[n % 2]}\n" for n in range(12))
    Path("flat.csv").write_text(f"text,text.1,answer.1,answer.2,answer.best\n{rows}")
    flags = ("--text", "text", "--label", "answer.best", "--template", "{text} {text.1} {answer.1} {answer.2}")
    assert cli("scan", "flat.csv", *flags, "--fake").code == 0
