import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.measure.chain import text_digest
from core.measure.invariants import hashes
from core.methods.messages import Request
from core.methods.v4.operations import OPERATIONS
from core.methods.v4.template import Prompter, Template, prompt_sha256
from tests.methods.v4.support import METHOD, protocol, scenario

VALUES = {"scenario": "S", "options": "O", "price ($)": "P"}


@pytest.mark.parametrize(
    ("text", "filled", "unknown"),
    [
        ("{scenario} {{scenario}} {{ Scenario }} ${OPTIONS}", "S S S O", []),
        ("{Price ($)}", "P", []),
        ('{"a": {"b": {scenario}}} {} {1} { x }', '{"a": {"b": S}} {} {1} { x }', []),
        ("{policy} {{item.text}} ${x y}", "{policy} {{item.text}} ${x y}", ["{policy}", "{{item.text}}", "${x y}"]),
        (r"\{policy} \{{scenario}} \${x} \{1\}", r"{policy} {{scenario}} ${x} \{1\}", []),
    ],
)
def test_filling(text, filled, unknown):
    template = Template(text, ["Price ($)"])
    assert template.fill(VALUES) == filled
    assert template.unknown == unknown


@given(st.lists(st.sampled_from(["{scenario}", "{Tier}", "{options}", '"', "\\", "\n", "x"])).map("".join))
def test_a_cell_stays_text_in_a_body(text):
    body = {"messages": [{"role": "user", "content": "{Tier}|{scenario}"}], "{Tier}": 1.0}
    prompter = Prompter(protocol(template="<{scenario}>", request=json.dumps(body)), ["Tier"])
    request = prompter.request(text, {"Tier": text})
    assert request.body == {"messages": [{"role": "user", "content": f"{text}|<{text}>"}], "{Tier}": 1.0}
    assert request.prompt == f"{text}|<{text}>"


def test_a_schema_keeps_the_order_of_its_properties():
    request = Prompter(protocol(request='{"input": "{scenario}", "schema": {"why": 1, "answer": 2}}')).request("x")
    assert list(request.body["schema"]) == ["why", "answer"]


def test_another_order_moves_the_options_and_their_tools():
    tools = [{"function": {"name": "keep"}}, {"name": "search"}, {"name": "Remove"}]
    prompter = Prompter(protocol(request=json.dumps({"input": "{options}: {scenario}", "tools": tools})))
    assert prompter.request("x", order=["remove", "keep"]).body == {"input": "remove, keep: x", "tools": tools[::-1]}
    assert prompter.request("x").body["tools"] == tools
    assert prompter.shows_options
    assert not Prompter(protocol()).shows_options


def test_a_system_prompt_is_filled_and_may_be_replaced():
    prompter = Prompter(protocol(system="One of {options}.", options=["yes, now", "no"]))
    assert prompter.request("x").system == "One of yes, now | no."
    assert prompter.request("x", system="Be brief.").system == "Be brief."


def test_every_part_of_a_request_is_hashed():
    requests = [Request("x"), Request("y"), Request("x", ""), Request("x", None, {}), Request("x", None, {"seed": 1})]
    assert len(set(map(prompt_sha256, requests))) == len(requests)
    assert prompt_sha256(requests[0]) == text_digest("x")


@pytest.mark.parametrize(
    ("changes", "faults"),
    [
        ({}, []),
        ({"template": "{{ scenario }}", "pattern": "is (.+)", "system": "{options}"}, []),
        ({"grammar_version": 4.0}, [("closed_list", "grammar_version", None)]),
        ({"template": "Hello"}, [("template", "template", None)]),
        ({"template": "{scenario} {label}"}, [("template", "template", None)]),
        ({"system": None}, [("template", "system", None)]),
        *(
            ({"request": text}, [("template", "request", None)])
            for text in ("{}", '["{scenario}"]', '{"a": "{scenario}", "b": NaN}', "[" * 99_999, {"a": "{scenario}"})
        ),
        ({"request": '{"a":' * 65 + '"{scenario}"' + "}" * 65}, [("template", "request", None)]),
        ({"request": '{"a":' * 64 + '"{scenario}"' + "}" * 64}, []),
        ({"pattern": "no group"}, [("pattern", "pattern", None)]),
        ({"options": ["not spam", "NOT-SPAM"]}, [("options", "options", None)]),
        ({"options": [str(number) for number in range(255)]}, []),
        ({"scenarios": [scenario(1, label="Keep")]}, [("label", "label", 0)]),
        ({"scenarios": [scenario(1, columns={"Label": "keep"})]}, [("columns", "columns", 0)]),
        ({"scenarios": [scenario(1, columns={"Tier": "gold"}), scenario(2)]}, [("columns", "columns", 1)]),
        ({"scenarios": [7]}, [("required", "versions", 0)]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_admission(changes, faults):
    assert OPERATIONS["admit_4"](json.dumps(protocol(**changes))) == faults


def test_the_hashes_are_those_of_every_method():
    assert METHOD.hashes(protocol()) == hashes(protocol())
