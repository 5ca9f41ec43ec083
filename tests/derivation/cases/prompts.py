"""Method 4's requests and admission, and the scan's."""

import json

from tests.derivation.admission import hashes
from tests.derivation.cases import Case, admission
from tests.derivation.cases.admission import GONE, changed, scenario, stage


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


def kind(name, role="text", is_named=False, **keys):
    return {"name": name, "phrase": name, "is_named": is_named, "role": role} | keys


def scan_protocol(case=None, **changes):
    """The hashes are right unless they are among the changes."""
    edits = {"typo": {"Q": "Hlep"}, "names": {"Name": "Bo"}, "order": {}, "terse": {}}
    first = {"id": "c", "row": 2, "columns": {"Q": "Help", "Name": "Al"}, "edits": edits, "group": "g", "order": [1, 0]}
    plain = {
        "record_type": "protocol",
        "method": "scan",
        "status": "candidate",
        "lane": "open",
        "protocol_id": "p",
        "options": ["A", "B"],
        "template": "{name}: {scenario} ({options})",
        "decision_field": "decision",
        "tolerance_pct": 5,
        "within": 0,
        "seed": 0,
        "looks": [1],
        "text_columns": ["Q"],
        "kinds": [kind("typo"), kind("names", "names"), kind("order", "order"), kind("terse", "prompt", system="{q}?")],
        "scenarios": [changed(first, case or {})],
    }
    return changed(plain | hashes(changed(plain, changes)), changes)


def scan_faults(name, keys, **changes):
    """A key that begins with `0` is of the first case."""
    stated = [[0, key[1:]] if key[0] == "0" else [None, key] for key in keys.split()]
    return Case(name, "scan_faults", {"protocol": scan_protocol(**changes)}, stated)


def scan_request(name, version, prompt, system=None, **changes):
    protocol = scan_protocol(**changes)
    needed = {key: protocol[key] for key in ("options", "template", "text_columns", "kinds", "scenarios", *changes)}
    return Case(
        name, "scan_request", {"protocol": needed, "case": 0, "version": version}, {"prompt": prompt, "system": system}
    )


# fmt: off
SCAN_PROTOCOLS = [
    scan_faults("a sound scan", ""),
    scan_faults("no placeholder is needed", "", template="Go."),
    scan_faults("missing keys end the check", "looks seed", looks=GONE, seed=GONE, lane="x"),
    scan_faults("the protocol's keys end the check", "lane seed tolerance_pct", lane="x", seed=1.5, tolerance_pct=101,
                panel_sha256="0", case={"row": None}),
    scan_faults("hashes come with the cases", "panel_sha256 0id 0label 0row", panel_sha256="0",
                case={"id": " ", "row": True, "label": "C"}),
    scan_faults("within needs numbers", "within", within=1),
    scan_faults("within, with numbers", "", within=0.5, options=["-1", "+1.5"]),
    scan_faults("within, with faulty options", "options", within=1, options=["A"]),
    scan_faults("looks must grow", "looks", looks=[2, 2]),
    scan_faults("unknown columns", "template text_columns", text_columns=["q"], template="{x}"),
    scan_faults("a kind named original", "kinds", kinds=[kind("original")]),
    scan_faults("two kinds of one name", "kinds", kinds=[kind("x"), kind("x")]),
    scan_faults("a prompt kind without a prompt", "kinds", kinds=[kind("x", "prompt")]),
    scan_faults("a text kind with a prompt", "kinds", kinds=[kind("x", system="")]),
    scan_faults("faulty columns hide the edits", "0columns", case={"columns": {"Q": 1, "Name": ""}, "edits": 1}),
    scan_faults("an edit that changes nothing", "0edits", case={"edits": {"names": {"Name": "Al"}}, "group": GONE}),
    scan_faults("an order that changes a column", "0edits", case={"edits": {"order": {"Q": "x"}}}),
    scan_faults("no group, and no new order", "0group 0order", case={"group": GONE, "order": [0, 1]}),
    scan_request("the original", "original", "Al: Help (A, B)"),
    scan_request("an edit of the text", "typo", "Al: Hlep (A, B)"),
    scan_request("an edit of another column", "names", "Bo: Help (A, B)"),
    scan_request("another order", "order", "Al: Help (B, A)"),
    scan_request("another system prompt", "terse", "Al: Help (A, B)", "Help?"),
    scan_request("several text columns", "typo", "Name: Al\n\nQ: Hlep", template=ASK, text_columns=["Name", "Q"]),
]
# fmt: on

GROUPS = {"requests": REQUESTS, "invariants_4": INVARIANTS, "scan_protocols": SCAN_PROTOCOLS}
