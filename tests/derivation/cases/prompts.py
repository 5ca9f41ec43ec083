"""Method 4's requests and admission."""

import json

from tests.derivation.cases import Case, admission
from tests.derivation.cases.admission import GONE, scenario, stage


def request(name, template, stated, columns=None, text="T", options=("A", "B"), body=None, asked=None, **keys):
    protocol = {"options": list(options), "template": template} | keys
    protocol |= {"request": body if isinstance(body, str) else json.dumps(body)} if body else {}
    given = {"protocol": protocol, "text": text, "columns": columns or {}} | (asked or {})
    return Case(name, "request_4", given, {"prompt": stated} if isinstance(stated, str) else stated)


def admit(name, faults, **changes):
    return admission.case(name, faults, **{"grammar_version": 4} | changes)._replace(op="admit_4")


def with_columns(name, faults, *columns, **changes):
    scenarios = [scenario(id=f"s{i}", columns=each) for i, each in enumerate(columns)]
    return admit(name, faults, scenarios=scenarios, n=2 * len(columns), **changes)


def nested(depth):
    return '{"a":' + "[" * (depth - 1) + '"{scenario}"' + "]" * (depth - 1) + "}"


ASK = "{scenario}"
TOOLS = [{"function": {"name": "no_way"}}, {"name": "search"}, {"function": None, "name": "Yes"}, 7]
MESSAGES = [{"content": "S"}, 1, {"content": None}, {"content": [{"text": ASK}, {"image": "x"}, "y", {"text": "Z"}]}]
# fmt: off
REQUESTS = [
    request("a prompt alone", "Q: {scenario}", {"prompt": "Q: T", "system": None, "body": None}),
    request("three ways to write a placeholder", "{scenario} {{ Scenario }} ${SCENARIO}", "T T T"),
    request("a space after one brace makes text", "{ scenario} {scenario }", "{ scenario} T"),
    request("JSON is text", '{"a": {scenario}} {} {1}', '{"a": T} {} {1}'),
    request("a backslash keeps braces", r"\{scenario} \{{policy}} \{1}", r"{scenario} {{policy}} \{1}"),
    request("three braces", "{{{scenario}}}", "{T}"),
    request("columns, folded", "{stra\xdfe} {{#}}", "x y", {"STRASSE": "x", "#": "y"}),
    request("a value is not searched", "{scenario}{a}", r"{a}{scenario}\1", {"a": r"{scenario}\1"}, "{a}"),
    request("options", "{options}", "A, B"),
    request("options with a comma", "{options}", "yes, but | no", options=["yes, but", "no"]),
    request("another order", "{options}", "B, A", asked={"order": ["B", "A"]}),
    request("a system prompt", "Q: {scenario}", {"system": "T of A, B"}, system="{scenario} of {options}"),
    request("another system prompt", ASK, {"system": "New T"}, system="Old", asked={"system": "New {scenario}"}),
    request("an empty system prompt is hashed", ASK, {"system": ""}, system=""),
    request("a body takes the filled template", "Q: {scenario}", {"prompt": "Q: T", "body": {ASK: ["Q: T", 0.5, None]}},
            body={ASK: [ASK, 0.5, None]}),
    request("the texts of messages", ASK, "S\n\nT\n\nZ", body={"messages": MESSAGES}),
    request("a repeated key in a body", ASK, {"body": {"a": "T"}}, body='{"a":"x","a":"{scenario}"}'),
    request("tools are sorted among their places", ASK, {"body": {"tools": [TOOLS[2], TOOLS[1], TOOLS[0], 7]}},
            options=["No way", "yes"], body={"tools": TOOLS}, asked={"order": ["yes", "No way"]}),
    request("without an order, tools stay", ASK, {"body": {"tools": TOOLS}}, options=["yes", "No way"],
            body={"tools": TOOLS}),
]

INVARIANTS = [
    admit("every new key", "", system="Be {tone}.", request='{"input":"{scenario}"}', pattern="(A|B)",
          scenarios=[scenario(label="B", columns={"Tone": "brief"})]),
    admit("several stages", "", stages=[stage("1/2"), stage("1/2")], n=4),
    admit("copies count towards n", "", scenarios=[scenario(), scenario(id="t")], n=4),
    admit("the version is an integer", "closed_list:grammar_version", grammar_version=4.0),
    admit("options with one name", "options:options", options=["needs_review", "Needs-review?"]),
    admit("numbers with one name", "options:options", options=["1", "1.0"]),
    admit("double braces hold the scenario", "", template="{{ scenario }}"),
    admit("an escaped placeholder is none", "template:template", template=r"\{scenario}"),
    admit("unknown placeholders", "template:request template:system template:template", template="{scenario}{x}",
          system="{{item.text}}", request='{"a":["{scenario}","${x}"]}'),
    admit("a missing template has one fault", "required:template", template=GONE),
    admit("null is not text", "pattern:pattern template:request template:system", system=None, request=None,
          pattern=None),
    admit("a request that is a list", "template:request", request='["{scenario}"]'),
    admit("a key is no placeholder", "template:request", request='{"{scenario}":1}'),
    admit("a repeated key hides its first value", "", request='{"a":"{x}","a":"{scenario}"}'),
    admit("a number that is not finite", "template:request", request='{"a":"{scenario}","b":1e999}'),
    admit("a request 64 deep", "", request=nested(64)),
    admit("a request 65 deep", "template:request", request=nested(65)),
    admit("a pattern that does not compile", "pattern:pattern", pattern="(A"),
    admit("a pattern with two groups", "pattern:pattern", pattern="(A)|(B)"),
    admit("a possessive pattern", "pattern:pattern", pattern="(A++)"),
    admit("a flag after the start", "pattern:pattern", pattern="(A)(?i)"),
    admit("the same signs in a set, or escaped", "", pattern=r"(?i)([AB])[*+]\++"),
    admit("a label is spelled as an option", "label:label:0", scenarios=[scenario(label="a")]),
    with_columns("the first scenario gives the headings", "columns:columns:1 columns:columns:2", {"a": ""}, GONE,
                 {"a": "", "b": ""}),
    with_columns("a cell that is not text", "columns:columns:0", {"a": 1}),
    with_columns("headings that fold alike", "columns:columns:0", {"a": "", "A": ""}),
    with_columns("a reserved heading", "columns:columns:0", {"Label": ""}),
]
# fmt: on

GROUPS = {"requests": REQUESTS, "invariants_4": INVARIANTS}
