import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.cases.options import listed_options
from core.cases.prompt import PromptOptions, prompt_of
from core.cases.tables import read_table
from core.common.errors import UserError
from core.methods.registry import method_of
from core.panels.loading import PanelOptions, load_protocol, protocol_of
from core.panels.sheet import sheet_of

ROW = {"Message": "Late {Plan}", "reworded": "Delayed", "Plan": "gold", "Team": "pay", "Empty": ""}
COLUMNS = {"original": "Message", "label": "Team"}
MESSAGES = [{"role": "user", "content": "{scenario}"}]
TOOLS = [{"type": "function", "function": {"name": "pay"}}, {"name": "ask"}, {"name": "wait"}]


def protocol(row=ROW, **settings):
    given = PanelOptions(**{"options": ["pay", "ask"]} | settings)
    return protocol_of(sheet_of([row], COLUMNS), "panel", given)


def requests(row=ROW, **settings):
    """The original's request and the rewording's."""
    built = protocol(row, **settings)
    trials = method_of(built).start(built, "", "")
    original, _, reworded = (trials.request(each.meta) for each in trials.planned())
    return original, reworded


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, 'Delayed\n\nAnswer with exactly one line, either "DECISION: pay" or "DECISION: ask".'),
        ({"sends_text_alone": True}, "Delayed"),
        ({"decision_field": "action"}, "Delayed"),
        ({"pattern": r"\[(\w+)\]", "system": "Answer in brackets."}, "Delayed"),
        (
            {"template": "{plan} {{ Plan }} ${Plan}{Empty}: {{scenario}} ({options})"},
            "gold gold gold: Delayed (pay, ask)",
        ),
        ({"template": "{Message} / {{ message }} / ${Message}"}, "Delayed / Delayed / Delayed"),
        ({"template": 'As {"x": 1} $y \\1 {0}: {scenario}'}, 'As {"x": 1} $y \\1 {0}: Delayed'),
        ({"template": r"\{policy} \{Message} \{label} {scenario}"}, "{policy} {Message} {label} Delayed"),
        ({"template": "Plan: {Plan}"}, "Plan: gold\n\nDelayed"),
    ],
)
def test_the_rewording_is_sent_in_the_users_prompt(settings, sent):
    assert requests(**settings)[1].prompt == sent


@pytest.mark.parametrize(
    ("system", "sent"),
    [("Be {fair}.", None), ("Choose from {options} for {Plan}.", "Choose from pay, ask for gold."), (r"\{x}", "{x}")],
)
def test_a_system_prompt_is_filled_if_it_is_a_template(system, sent):
    assert requests(system=system)[0].system == sent


@given(st.text('{}$\\"\n scenarioPlan', min_size=1).map(str.strip).filter(bool))
def test_a_cell_reaches_the_request_as_it_is(cell):
    body = {"messages": [{"role": "user", "content": "{Plan}|{Message}"}], "seed": 1}
    original, _ = requests(ROW | {"Message": cell, "Plan": cell}, request=body)
    assert original.body == {"messages": [{"role": "user", "content": f"{cell}|{cell}"}], "seed": 1}


def test_a_request_is_the_same_from_a_file_a_list_or_json_text(tmp_path):
    (tmp_path / "r.json").write_text("\ufeff" + json.dumps(MESSAGES, indent=1), encoding="utf-8", newline="\r\n")
    expected = protocol(request={"messages": MESSAGES})
    assert protocol(request=tmp_path / "r.json") == expected
    assert protocol(request=json.dumps(MESSAGES)) == expected


def test_the_tools_are_the_options_if_they_cover_the_labels():
    assert protocol(options=None, request={"messages": MESSAGES, "tools": TOOLS})["options"] == ["pay", "ask", "wait"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"template": "{policy} {scenario}"}, "These names exist: {scenario}, {options}, {Message}, {Plan}, {Empty}."),
        ({"template": "{{item.text}}"}, r"write \{{item.text}}"),
        ({"template": "{scenario} {reworded}"}, "has {reworded}, which nothing fills"),
        ({"template": "{scenario} Say {label}"}, "would hand the model the right answer"),
        ({"template": "{scenario} {{ Team }}"}, "would hand the model the right answer"),
        ({"system": "Say {Team}"}, "would hand the model the right answer"),
        ({"system": "Follow {{policy}}"}, "--system has {{policy}}"),
        ({"system": "Follow {policy} for {Plan}"}, "--system has {policy}"),
        ({"template": " "}, "is blank"),
        ({"template": json.dumps(MESSAGES)}, "Give it as --request"),
        ({"system": json.dumps({"messages": MESSAGES})}, "Give it as --request"),
        ({"request": [{"content": "{scenario} {policy}"}]}, r"write \\{policy}"),
        ({"request": [{"content": "Hello"}]}, "--request has no {scenario}"),
        ({"request": {"api_key": "k", "messages": MESSAGES}}, "must hold no api_key"),
        ({"request": {"messages": MESSAGES, "seed": float("nan")}}, "cannot be sent as JSON"),
        ({"request": "[" * 100 + "]" * 100}, "nested"),
        ({"request": 3}, "must be a JSON object"),
        ({"pattern": "no group"}, "--pattern"),
        ({"options": ["pay", "x" * 1001]}, "1,000 characters"),
    ],
)
def test_a_prompt_that_would_mislead_is_refused(settings, cause):
    with pytest.raises(UserError) as error:
        protocol(**settings)
    assert cause in str(error.value)


def test_a_frozen_protocol_never_sends_a_system_template_unfilled(tmp_path):
    (tmp_path / "frozen.json").write_text(json.dumps(protocol()))
    with pytest.raises(UserError, match="is frozen"):
        load_protocol(tmp_path / "frozen.json", PanelOptions(system="Choose from {options}."))


def test_a_column_called_options_is_never_mistaken():
    with pytest.raises(UserError, match="Rename the column"):
        protocol(ROW | {"Options": "a or b"}, template="{scenario} {options}")


def test_several_text_columns_are_filled_by_their_headings():
    table = read_table([{"first": "a", "second": "b"}])
    prompt = prompt_of(PromptOptions(["1", "2"], "{first} or {second}?"), table, [0, 1], None)
    assert prompt.keys["template"] == "{first} or {second}?"
    assert prompt.fields(table.rows[0]) == {"first": "a", "second": "b"}


def test_255_options_are_listed_in_the_default_instruction():
    options = ["pay", *(f"team {number}" for number in range(254))]
    assert requests(options=options)[0].prompt.endswith(", ".join(options))


def test_options_in_a_file_may_hold_commas(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labels.txt").write_bytes(b"\xef\xbb\xbfyes, now\r\n\r\n-1 \r\n")
    assert listed_options("labels.txt") == ["yes, now", "-1"]
    assert listed_options("@labels.txt") == ["yes, now", "-1"]
    assert listed_options("@me,@you") == ["@me", "@you"]


def test_options_may_begin_with_a_dash(cli):
    Path("cases.csv").write_text("original,reworded,label\nGood,Fine,-1\n")
    shown = cli("panel", "show", "cases.csv", "--options", "-1,0,1", "--json")
    assert json.loads(shown.out)["options"] == ["-1", "0", "1"]
