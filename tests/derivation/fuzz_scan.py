"""Random inputs for the operations of the scan."""

import json

from tests.derivation import fuzz, fuzz4
from tests.derivation.cases import scan_decisions, scan_protocols
from tests.derivation.cases.scan_protocols import kind, said
from tests.derivation.scan.decisions import Terms

JUNK = [*fuzz4.JUNK, 2, 4, 5, 100, 1e30, "free", "k", "content", "{choices}", {"Q": "y"}, {"A": "B", "B": "A"}, []]
VALUES = [None, True, False, 0, 1, 2, 1.5, -1, 1200, "1,200", "1.0", "", " ", "A", "a.", "B", "(b)", "cat", "The cat"]
VALUES += ["a  dog", "Dog", "5 pm", "5pm;", "true", "{x", ".", "\uff21", "none", "pay"]
KEYS = ["a", "a", "A", "b", "b", "decision", "tool", "reason", "0", "a.b", "label"]
PATHS = ["a", "A", "b", "a.b", "b.a", "a.0", "a.0.b", "a.1.a", "decision", "tool", "reason", "a.reason"]
OPTIONS = [[], [], ["A", "B"], ["1", "2", "1.5"], ["true", "false"], ["0", "1"], ["pay", "cat", "none"]]
PIECES = [*'\n\n .,"`$[]{}', "**", "Answer: ", "The answer is ", "\nDecision:\n", "\\boxed{", "\\text{", "<answer>"]
PIECES += [
    "</answer>",
    "\n#### ",
    "```",
    "```json\n",
    "<think>",
    "</think>",
    "<tool_call>",
    "<|end|>",
    "</s>",
    "\uff1a",
]
PROSE = "this is a long remark that goes on for a while"
WORDS = ["my", "card", "was", "lost", "in", "Rome", "5", ",", ".", "Al"]


def some(random, items, most=2):
    return random.sample(items, random.choice([0, *range(most + 1)]))


def value(random, depth=2):
    shape = random.random() if depth else 1
    if shape < 0.2:
        return [value(random, depth - 1) for _ in range(random.randrange(4))]
    return members(random, depth - 1) if shape < 0.35 else random.choice(VALUES)


def members(random, depth=2):
    return {key: value(random, depth) for key in some(random, KEYS, 3) or some(random, KEYS)}


def mangled_protocol(random):
    protocol = scan_protocols.FAULTS[0].input["protocol"]
    key = random.choice([None, "scenarios", "scenarios", "kinds", "deciding"])
    if key is None:
        return "scan_faults", {"protocol": fuzz.mangled(random, protocol, JUNK, most=2)}
    return "scan_faults", {"protocol": protocol | {key: fuzz.mangled(random, protocol[key], JUNK, most=2)}}


def request(random):
    def template():
        return "".join(random.choices([*fuzz4.BITS, "{choices}", "{name}", "{options}"], k=random.randrange(5)))

    case = {"columns": {key: value(random) for key in ["Q", "Name", *some(random, ["q", "choices", "Options"])]}}
    case |= random.choice([{}, scan_protocols.TALK]) | random.choice([{}, scan_protocols.CHOICES])
    changes = {"columns": {"Q": value(random)}, "order": [1, 0], "prompt": random.randrange(2)}
    changes |= {key: new for key, new in (("messages", said("Yo", "x")), ("choices", ["b", "c", "a"])) if key in case}
    keys = {
        "system": template(),
        "request": json.dumps({"messages": said(template(), random.choice([template(), [{"text": template()}] * 2]))}),
        "text_columns": ["Name", "Q"],
        "sends_columns": some(random, ["Q", "Name", *case.keys() & {"choices"}]),
    }
    variant, keys = dict(some(random, list(changes.items()), 3)), dict(some(random, list(keys.items()), 4))
    return "scan_request", scan_protocols.request("", ..., variant, case, template=template(), **keys).input


def first_format(random):
    protocol = scan_protocols.FIRST_FORMAT
    kinds = random.sample(protocol["kinds"], random.randint(1, 6))
    edits = {each["name"]: scan_protocols.EDITS[each["name"]] for each in kinds if random.random() < 0.7}
    case = random.choice([{"group": "h", "order": [2, 1, 0]} | protocol["scenarios"][1], protocol["scenarios"][0]])
    return "scan_migrated", {"protocol": protocol | {"kinds": kinds, "scenarios": [case | {"edits": edits}]}}


def comparison(random):
    terms = {
        "options": random.choice(OPTIONS),
        "ordered": some(random, PATHS),
        "within": {path: random.choice([0, 0.5, 1]) for path in some(random, ["", "", "a", "B", "a.b", "decision"])},
        "is_free": random.random() < 0.3,
        "field": random.choice(["decision", "a"]),
        "label_field": random.choice(KEYS),
    }
    one = random.choice([members(random), members(random), {terms["field"]: value(random)}])
    other = random.choice([fuzz.mangled(random, one, VALUES, most=2), members(random), {terms["field"]: value(random)}])
    one, other = (Terms(**terms).decision_of(each) for each in (one, other))
    return "scan_compare", {"comparing": terms, "one": random.choice([one] * 20 + [None]), "other": other}


def reading(random):
    def mutated(text):
        for _ in range(random.choice([0, 0, 1, 2, 3])):
            at = random.choice([0, len(text), random.randint(0, len(text))])
            text = text[:at] + random.choice(random.choice([PIECES, PIECES, [written()]])) + text[at:]
        return text

    def written():
        known = random.choice(scan_decisions.READINGS).input["reply"]["text"] or ""
        return random.choice([json.dumps(members(random)), json.dumps(value(random)), str(value(random, 0)), known])

    reply = {"text": mutated(written()), "stop_reason": random.choice(["stop"] * 20 + ["length", "absent"])}
    if random.random() < 0.25:
        arguments = [json.dumps(members(random)) for _ in range(4)] + [mutated(written())]
        names = ["pay", "cat", "functions.pay<|x"]
        reply["tool_calls"] = [{"name": random.choice(names), "arguments": each} for each in some(random, arguments, 3)]
    deciding = {key: some(random, PATHS) for key in ("only", "ignore", "ordered")}
    deciding |= {"form": random.choice(["whole"] * 6 + ["free"] * 3 + ["option"]), "grammar": random.choice([4, 5])}
    deciding |= {
        "is_closed": random.random() < 0.5,
        "remarks": ["reason"],
        "measures": ["n"] * random.randrange(2),
        "tools": random.choice([[], [], ["pay"]]),
    }
    deciding |= random.choice([{}, {"edition": 2}])
    design = {"options": random.choice(OPTIONS), "deciding": deciding, "decision_field": random.choice(PATHS[:9:4])}
    design |= random.choice([{}] * 9 + [{"pattern": r"(\w+)?\.|:"}, {"request": '{"max_tokens":1}'}])
    choices = random.choice([{}, {}, {"choices": scan_decisions.PETS}]) if not design["options"] else {}
    return "scan_reading", {"design": design, "reply": reply} | choices


def checks(random):
    every = [[x, y, random.randint(1, 9)] for x in range(3) for y in range(3)]
    return "scan_p_value", {"checks": some(random, every, 9)}


def quoting(random):
    """One case, whose decisions quote its text before and after an edit."""

    def quotation(words):
        start = random.randrange(len(words))
        return " ".join(words[start : start + random.randint(1, 9)])[random.random() < 0.1 :] or "x"

    old = random.choices(WORDS, k=random.randint(1, 8))
    new = list(old)
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, len(new))
        new[at : at + random.randrange(3)] = random.choices([*WORDS, "crad", "Bo"], k=random.randrange(4))
    answers = [Terms().decision_of({"q": quotation(words), "n": 1}) for words in (old, new or old)]
    case = {"columns": {"Q": " ".join(old)}, "variants": {"k": {"columns": {"Q": " ".join(new)}}}}
    design = {"kinds": [kind("k")], "looks": [2]}
    outcomes = {"original": answers[:1], "k": answers[1:]}
    return "scan_result", {"design": design, "cases": [case | {"times": 2, "outcomes": outcomes}]}


def answers(random, options):
    """The decisions that a scripted model gives."""
    if options and random.random() < 0.8:
        return options
    fields = {
        "decision": options or ["x", "X.", "y"],
        "n": [1, 2, 3.5, None],
        "tags": [["a", "b"], ["b", "a"], ["x", "A"], [], {"k": 1}],
        "why": [PROSE, PROSE + " more", "short"],
    }
    names = random.sample(sorted(fields), random.randint(1, 3))
    drawn = [{name: random.choice(fields[name]) for name in names if random.random() < 0.9} for _ in range(5)]
    return [Terms().decision_of(each) for each in drawn]


def scan(random):
    def outcomes(usual, straying):
        first = random.choice(pool) if random.random() < straying else usual
        return [random.choice(pool) if random.random() < noise else first for _ in range(3)]

    def variant(each, has):
        found = {"group": random.choice("ghi"), "toward": random.choice([*plain, "y"])}
        found["back"] = dict(zip(plain, random.sample(plain, len(plain)), strict=True))
        return {key: found[key] for key in found if key in has or (key == "toward" and each["presses"])}

    options = random.choice([[], [], ["A", "B"], ["B", "A", "T"], ["1", "2", "3.5", "-1"]])
    decisions, plain = answers(random, options), options or ["x", "y"]
    flags = ("is_named", "presses", "is_expected")
    kinds = [kind(f"k{i}", **{flag: random.random() < 0.3 for flag in flags}) for i in range(random.randint(1, 3))]
    pool = [*decisions, *random.choice([[], [None], [None, ""]])]
    noise, labelled = random.choice([0, 0, 0.1, 0.7]), random.choice([0, 0.8, 1])
    habits = [
        (random.choice([1, 1, 0.4, 0]), random.choice([0, 0.1, 0.7]), some(random, ["group", "toward", "back"]))
        for _ in kinds
    ]
    cases, has_plain_labels = [], random.random() < 0.4
    for _ in range(random.randint(1, 10)):
        usual = random.choice(decisions)
        case = {"times": random.randint(1, 5), "outcomes": {"original": outcomes(usual, 0.2)}, "variants": {}}
        for each, (fitting, straying, has) in zip(kinds, habits, strict=True):
            if random.random() < fitting:
                case["outcomes"][each["name"]] = outcomes(usual, straying)
                case["variants"][each["name"]] = variant(each, has)
        if random.random() < labelled:
            case["label"] = random.choice([*plain, "2"]) if has_plain_labels else usual
        cases.append(case)
    design = {"options": options, "kinds": kinds, "looks": random.choice([[50], [5, 10, 20], [8, 30]])}
    design |= {key: random.choice([0, 12.5, 30, 60]) for key in ("tolerance_pct", "least_shift_pct")}
    design["doubts_parts"] = random.random() < 0.8
    design["within"] = random.choice([0, 0, 1, 1.5])
    design["deciding"] = {key: some(random, ["tags", "why", "N", "z"], 1) for key in ("only", "ignore", "ordered")}
    design["deciding"] |= random.choice([{}, {"edition": 2}])
    return random.choice(["scan_rounds", *["scan_result"] * 4]), {"design": design, "cases": cases}


DRAWS = {mangled_protocol: 300, request: 200, first_format: 20, comparison: 800, reading: 600, checks: 30}
DRAWS |= {quoting: 30, scan: 15}
