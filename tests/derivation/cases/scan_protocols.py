"""The scan's admission, requests and first format."""

import json

from tests.derivation.admission import hashes
from tests.derivation.cases import Case
from tests.derivation.cases.admission import GONE, changed
from tests.derivation.scan.protocols import USUAL_DECIDING


def kind(name, is_named=False, **keys):
    return {"name": name, "phrase": name, "is_named": is_named, "role": "text"} | keys


def scan_protocol(cases=({},), **changes):
    """Each case is given as changes. The hashes are right unless they are among the changes."""
    plain = {
        "record_type": "protocol",
        "method": "scan",
        "scan_format": 2,
        "status": "candidate",
        "lane": "open",
        "protocol_id": "p",
        "options": ["A", "B"],
        "template": "{scenario}",
        "prompts": [{"system": "{q}?"}],
        "decision_field": "decision",
        "deciding": USUAL_DECIDING,
        "tolerance_pct": 5,
        "least_shift_pct": 5,
        "within": 0,
        "doubts_parts": True,
        "seed": 0,
        "looks": [1],
        "text_columns": ["Q"],
        "kinds": [kind("k"), kind("p", presses=True, is_expected=False)],
        "not_tried": {},
        "scenarios": [
            changed({"id": f"c{i}", "row": 2, "columns": {"Q": "x"}, "variants": {}}, case)
            for i, case in enumerate(cases)
        ],
    }
    return changed(plain | hashes(changed(plain, changes)), changes)


def faults(name, keys, *cases, **changes):
    """A key may begin with the digit of its case."""
    stated = [[int(key[0]), key[1:]] if key[0].isdigit() else [None, key] for key in keys.split()]
    return Case(name, "scan_faults", {"protocol": scan_protocol(cases or [{}], **changes)}, stated)


def variants(name, *faulty, **case):
    """Each case has one of the variants, and so one fault."""
    cases = [case | {"variants": {"k": variant}} for variant in faulty]
    return faults(name, " ".join(f"{i}variants" for i in range(len(cases))), *cases)


def deciding(**changes):
    return changed(USUAL_DECIDING, changes)


def request(name, stated, variant=None, case=None, **changes):
    case = {"columns": {"Q": "Help", "Name": "Al"}, "variants": {"k": variant} if variant else {}} | (case or {})
    protocol = {"options": ["A", "B"], "template": "{name}: {scenario} ({options})", "text_columns": ["Q"]}
    protocol |= {"prompts": [{"system": "{q}?"}, {"template": "{q}!"}], "scenarios": [case]} | changes
    given = {"protocol": protocol, "case": 0, "version": "k" if variant else "original"}
    return Case(name, "scan_request", given, {"prompt": stated} if isinstance(stated, str) else stated)


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


TALK = {"messages": said("Hi", "Help"), "turn": [1, "content"]}
CHOICES = {"choices": ["cat", "dog"]}
EDITS = {"typo": {"Q": "Hlep"}, "names": {"Q": "Bo"}, "swap": {"Q": "2 1"}, "order": {}, "terse": {}, "long": {}}
FIRST_FORMAT = {
    "options": ["A", "B", "T"],
    "decision_field": "pick",
    "tolerance_pct": 5,
    "kinds": [
        kind("typo"),
        *(kind(role, role=role) for role in ("names", "swap", "order")),
        kind("long", role="prompt", template="{q}."),
        kind("terse", role="prompt", system="{q}?"),
    ],
    "scenarios": [
        {"id": "c", "row": 2, "columns": {"Q": "Help"}, "edits": EDITS, "group": "g", "order": [1, 0, 2], "label": "A"},
        {"id": "d", "row": 3, "columns": {"Q": "Hi"}, "edits": {}},
    ],
}

# fmt: off
FAULTS = [
    faults("a sound scan", "",
           TALK | CHOICES | {"label": '{"a":1}', "variants": {
               "k": {"columns": {"Q": [1]}, "order": [1, 0], "prompt": 0, "group": "g", "back": {"A": "B", "B": "A"}},
               "p": {"messages": said("Hi", "Hlep"), "choices": ["dog", "cat"], "toward": "A"}}},
           {"choices": ["c"] * 26}, template="{choices}", tolerance_pct=100, not_tried={"typo": "Korean."},
           deciding=deciding(form="free", edition=2, grammar=5, only=["a"], within={"a": 0.5})),
    faults("no options, and a blank template", "", options=[], template=" ", prompts=[], request="{}"),
    faults("missing keys end the check", "looks seed", looks=GONE, seed=GONE, lane="x"),
    faults("the protocol's keys end the check", "deciding kinds lane least_shift_pct looks not_tried options pattern "
           "prompts protocol_id scan_format seed status template text_columns tolerance_pct within", {"row": None},
           lane="x", seed=1.5, tolerance_pct=101, least_shift_pct=100.5, panel_sha256="0", within=-1, looks=[2, 2],
           options=["A"], scan_format=1, status="x", not_tried={"a": " "}, pattern="A", prompts=[{}], protocol_id="/",
           text_columns=["q"], template="{choices}", kinds=[kind("original")], deciding=deciding(grammar=3)),
    faults("other faults of the same keys", "deciding decision_field kinds looks method prompts record_type seed "
           "text_columns within", deciding=deciding(form="x"), decision_field=" ", kinds=[kind("x"), kind("x")],
           looks=[0, 1], method="x", prompts=[{"system": "{x}"}], record_type="x", seed=True, text_columns=[],
           within=True),
    faults("keys that nothing has", "deciding doubts_parts kinds looks prompts", deciding=deciding(x=1),
           doubts_parts=1, kinds=[kind("x", x=True)], looks=[], prompts=[{"system": "", "pattern": "(A)"}]),
    faults("values of another type", "deciding kinds request scenarios system text_columns", scenarios=[], system=1,
           deciding=deciding(within={"a": "1"}), kinds=[kind("x", presses=1)], request="[]", prompts=[]),
    faults("a missing member, and a number too large", "kinds within", kinds=[{"name": "k"}], within=1e30),
    faults("hashes come with the cases", "panel_sha256 0id 0label 0row 2id", {"id": " ", "row": True, "label": 1}, {},
           {"id": "c1"}, panel_sha256="0"),
    faults("choices are in every case or in none", "1choices 2choices 3choices 4choices", CHOICES, {},
           {"choices": ["a"]}, {"choices": ["a"] * 27}, {"choices": ["a", " "]}),
    faults("choices in a later case only", "1choices", {}, CHOICES),
    faults("a turn leads to a string", "0messages 1messages 2messages 3messages", TALK | {"turn": [1]},
           TALK | {"turn": [-1, "content"]}, TALK | {"turn": [2, "content"]}, TALK | {"turn": GONE}),
    faults("faulty columns hide the variants", "1columns 2variants 3variants", {}, {"columns": {}, "variants": 1},
           {"variants": {"x": {"prompt": 0}}}, {"variants": {"p": {"prompt": 0}}}),
    variants("a variant changes something", {}, {"group": "g"}, {"columns": {}}, {"columns": {"Q": "x"}},
             {"order": [0, 1]}, CHOICES, {"messages": TALK["messages"]}, **TALK, **CHOICES),
    variants("a variant changes what the case has", {"columns": {"R": "y"}}, CHOICES, {"messages": said("a", "b")},
             {"order": [1, 1]}, {"order": [2, 1, 0]}, {"prompt": 1}, {"prompt": -1}, turn=TALK["turn"]),
    variants("what else a variant has", *({"prompt": 0} | each for each in [
        {"x": 1}, {"group": " "}, {"toward": 1}, {"back": {"A": "A"}}, {"back": {"A": "B", "B": "B"}}])),
]

REQUESTS = [
    request("the original", {"prompt": "Al: Help (A, B)", "system": None, "body": None}),
    request("an edit of the text", "Al: Hlep (A, B)", {"columns": {"Q": "Hlep"}}),
    request("an edit of another column", "Bo: Help (A, B)", {"columns": {"Name": "Bo"}}),
    request("another order", "Al: Help (B, A)", {"order": [1, 0]}),
    request("another system prompt", {"system": "Help?"}, {"prompt": 0}, system="Old"),
    request("another template", {"prompt": "Help!", "system": "Old"}, {"prompt": 1}, system="Old"),
    request("several text columns", "Name: Al\n\nQ: Help", template="{scenario}", text_columns=["Name", "Q"]),
    request("cells", 'a\n\n1\n\nnull: {"a": [1, 2], "b": "\xe9"} (A, B)',
            case={"columns": {"Q": {"b": "\xe9", "a": [1, 2]}, "Name": ["a", [1, None]]}}),
    request("choices", "A. dog\nB. cat", {"choices": ["dog", "cat"]},
            CHOICES | {"columns": {"Q": "", "choices": "x"}}, template="{choices}"),
    request("the later of two headings wins", "y A, B", case={"columns": {"Q": "x", "options": "z", "q": "y"}},
            template="{q} {options}"),
    request("a conversation", {"prompt": "Hi\n\nAl: Help (A, B)", "body": {"messages": said("Hi", "Al: Help (A, B)")}},
            case=TALK),
    request("a conversation in a body", {"body": {"messages": said("S", "Yo", "1\n\nHelp"), "n": 1}},
            {"messages": said("Yo", "Help")}, TALK, template="{scenario}",
            request=json.dumps({"messages": said("S", [{"text": "1"}, {"text": "{scenario}"}]), "n": 1})),
    request("columns are sent as they are", {"body": {"Name": [1], "choices": ["cat", "dog"]}},
            {"columns": {"Name": [1]}}, CHOICES, sends_columns=["Name", "choices"]),
    request("a conversation among the columns", {"body": {"Q": said("Hi", "Hlep")}}, {"columns": {"Q": "Hlep"}}, TALK,
            sends_columns=["Q"]),
    Case("the first format", "scan_migrated", {"protocol": FIRST_FORMAT}, {"least_shift_pct": 0}),
    Case("the second format stays", "scan_migrated", {"protocol": {"scan_format": 2}}, {"scan_format": 2}),
]
# fmt: on

GROUPS = {"scan_protocols": FAULTS + REQUESTS}
