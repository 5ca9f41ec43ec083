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


@pytest.mark.parametrize("text", ["GET /orders/{id}", r"^\p{L}+$", "{Message} {{ Plan }} ${Team} {scenario}", "a{2,3}"])
def test_braces_in_a_schema_or_a_tool_are_sent_as_they_are(text):
    schema = {"type": "object", "properties": {"token": {"description": text, "pattern": text, "enum": [text]}}}
    described = {
        "tools": [{"function": {"name": "pay", "description": text, "parameters": schema}}, {"input_schema": schema}],
        "functions": [{"name": "ask", "description": text}],
        "response_format": {"json_schema": {"schema": schema}},
        "output_config": {"format": {"schema": schema}},
        "format": schema,
    }
    body = requests(request={"messages": MESSAGES} | described)[1].body
    assert body == {"messages": [{"role": "user", "content": "Delayed"}]} | described


@given(st.lists(st.sampled_from(["{", "}", "$", " ", "\n", "Plan", "id", "1", "scenario", r"\p"])).map("".join))
def test_any_description_is_sent_as_it_is(text):
    tools = [{"name": "pay", "description": text}]
    assert requests(request={"messages": MESSAGES, "tools": tools})[0].body["tools"] == tools


def test_a_schema_still_takes_the_options_and_a_backslash():
    body = requests(request={"messages": MESSAGES, "format": {"description": r"{options} \{id}"}})[0].body
    assert body["format"] == {"description": "pay, ask {id}"}


@pytest.mark.parametrize(
    "tools",
    [
        {"tools": [{"type": "custom", "custom": {"name": name}} for name in ("pay", "ask")]},
        {"functions": [{"name": "pay"}, {"name": "ask"}]},
    ],
)
def test_custom_tools_and_functions_give_the_options(tools):
    assert protocol(options=None, request={"messages": MESSAGES} | tools)["options"] == ["pay", "ask"]


@pytest.mark.parametrize(
    "members",
    [
        {"token": "canary"},
        {"client_secret": "canary"},
        {"input": {"auth": [{"accessToken": "canary"}]}},
        {"parameters": {"api_keys": ["canary"]}},
        {"extra_headers": {"Authorization": "Bearer canary"}},
        {"extra_headers": {"Ocp-Apim-Subscription-Key": "canary"}},
        {"mcp_servers": [{"authorization_token": "canary"}]},
        {"mcp_servers": [{"url": "https://example.org/mcp?token=canary"}]},
        {"database": "postgres://me:canary@example.org/db"},
        {"tools": [{"type": "mcp", "headers": {"X-API-Key": "canary"}}]},
        {"headers": [{"name": "Authorization", "value": "Bearer canary-0000"}]},
        {"password": "canary$ecret"},
        {"mcp_servers": [{"url": "https://example.org/api/s/canary9f86d081884c7d659a2f/mcp"}]},
        {"headers": [{"name": "X-Api-Key", "value": "canary"}]},
        {"headers": [{"key": "Cookie", "value": "id=canary"}]},
        {"auth": {"user": "bob", "pass": "canary"}},
        {"credentials": "bob:canary"},
        {"password": "The canary is a bird"},
        {"db_password": "canary horse battery staple"},
        {"appid": "canary0123456789abcdef"},
        {"anything": "sk-canary-0123456789abcdef"},
    ],
)
def test_a_secret_that_is_written_out_is_refused_and_not_repeated(members):
    with pytest.raises(UserError, match="must hold no") as refusal:
        protocol(request={"messages": MESSAGES} | members)
    assert "canary" not in str(refusal.value)


@pytest.mark.parametrize(
    "members",
    [
        {"max_tokens": 5, "eos_token": "</s>", "prompt_cache_key": "9f86d081884c7d659a2f", "key": "billing"},
        {"format": {"properties": {"token": {"type": "string"}}, "examples": [{"password": "abc"}]}},
        {"token": "$MY_KEY", "extra_headers": {"Authorization": "Bearer $MY_KEY", "Cookie": "id=$SESSION"}},
        {"intents": {"reset_password": "The user cannot sign in.", "lost_token": "asks for a new one"}},
        {"url": "https://example.org/v1/$MY_KEY/mcp", "headers": [{"name": "X-Api-Key", "value": "$MY_KEY"}]},
        {"url": "https://example.org/mcp?token=$MY_KEY&page=2", "api_key": "", "secret": None},
        {"history": [{"role": "assistant", "content": [{"type": "tool_use", "input": {"token": "ETH"}}]}]},
    ],
)
def test_what_is_no_secret_is_stored_as_it_is(members):
    assert json.loads(protocol(request={"messages": MESSAGES} | members)["request"]) == {"messages": MESSAGES} | members


def test_a_variable_in_braces_is_stored_by_name_unless_it_is_a_column():
    body = requests(request={"messages": MESSAGES, "token": "Bearer ${MY_KEY}", "tier": "${PLAN}"})[0].body
    assert (body["token"], body["tier"]) == ("Bearer $MY_KEY", "gold")
