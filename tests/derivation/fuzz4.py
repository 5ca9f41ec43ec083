"""Random inputs for the operations of methods 4 and 5."""

import json
import re

from tests.derivation import fuzz
from tests.derivation.cases import admission, method4, prompts, replies4, replies5, runs
from tests.derivation.schema import VERSIONS

OWN_FIELDS = ["why_not_stable", "moved_decisions", "to_no_decision_pct", "from_no_decision_pct", "n_labelled"]
OWN_FIELDS += ["accuracy_pct", "accuracy_by_version_pct", "no_decision_pct", "absent_pct"]
BITS = [*"{}{}\\$ \n#.\xc9", "{{", "}}", "scenario", "Options", "q", "x", "{scenario}", "{q}", "{{#}}", "{x}"]
JUNK = [
    *fuzz.JUNK,
    "{x}",
    "{scenario}",
    "original",
    "prompt",
    "order",
    "Q",
    [1, 0],
    ["1", "2"],
    {"Q": "x"},
    {"Label": ""},
]


PIECES = [
    *"\n\n\n/=\u2013\u0131",
    *["Verdict: ", "\nScore: ", "\nAnswer\n", " the answer is ", "Final ", "Based on it, ", "my pick: ", "response "],
    *[
        "[[",
        "]]",
        "[RESULT]",
        "<label>",
        "</label>",
        "[[ ## answer ## ]]",
        '{"x": 1,}',
        '{"decision": 3.0}',
        ".0",
        "/5",
    ],
    *[
        " not ",
        " but ",
        "no ",
        "Yes, ",
        " instead",
        "Wait, ",
        " actually ",
        " I choose ",
        " should be ",
        " (x)",
        ") has ",
    ],
    *["<|end|>", "<|channel|>final", "assistantfinal", "analysis", " with ", "changes", " legal", " out of ", "\n- "],
]
PIECES_5 = [", so the answer is ", " The answer is ", "the verdict is ", "if ", "\nI. ", "\nII. ", "\na) ", "(not x)"]
PIECES_5 += ["\nAntwort: ", "</s>", "<tool_call>", " A lot ", " I think ", " (A or B)", "tie [[", "- ", "none", "("]
STOP_REASONS = ["end_turn", "end_turn", "stop", None, "tool_calls", "LENGTH", "other", "another", "SAFETY", "absent"]
PATTERNS = [None] * 9 + [r"(\w+)\W*$", r"(?i)decision: (\w+)?"]


def reply(random):
    def mutated(text):
        for _ in range(random.randrange(5)):
            at = random.choice([0, len(text), len(text), random.randint(0, len(text))])
            source = random.choice([PIECES, PIECES, fuzz.PIECES, options, ["\n" + sample()]])
            text = text[:at] + random.choice(source) + text[at:]
        return text

    def sample():
        text = random.choice([*fuzz.TEXTS, *[given["text"]] * 100])
        return "".join(random.choice(options) if word in ("A", "B") else word for word in re.split(r"\b", text))

    given = random.choice(replies4.READINGS).input
    options = given["options"]
    response = {"text": mutated(sample())}
    if random.random() < 0.15:
        arguments = [mutated(json.dumps({given["decision_field"]: option})) for option in options]
        calls = [{"name": random.choice(["route", *options]), "arguments": each} for each in arguments]
        response |= {
            "tool_calls": random.sample(calls, random.randrange(3)),
            "stop_reason": random.choice(STOP_REASONS),
        }
    grammar = {"options": options, "decision_field": given["decision_field"], "pattern": random.choice(PATTERNS)}
    return "classify_4", {"response": response} | {key: value for key, value in grammar.items() if value}


def reply_5(random):
    def mutated(text):
        for _ in range(random.randrange(4)):
            at = random.choice([0, len(text), len(text), random.randint(0, len(text))])
            other = random.choice(replies5.READINGS).input["text"]
            text = text[:at] + random.choice(random.choice([PIECES, PIECES_5, options, ["\n" + other]])) + text[at:]
        return text

    given = reply(random)[1]
    if random.random() < 0.7:
        case = random.choice(replies5.READINGS).input
        options = given["options"] = case["options"]
        given["response"]["text"] = mutated(random.choice([case["text"]] * 9 + options[:1]))
    if random.random() < 0.1:
        given["response"]["stop_reason"] = random.choice(["length", "max_tokens", "LENGTH"])
    for call in given["response"].get("tool_calls", []):
        call["name"] = random.choice(["{}", "functions.{}", "{}<|x"]).format(call["name"])
        call["arguments"] = random.choice([call["arguments"], json.dumps(call["arguments"])])
    body = {"max_tokens": random.choice([1, 1, 3, 1.0]), "tools": random.choice([[], [], [{}]])}
    return "classify_5", given | random.choice([{}, {"request": json.dumps(body)}])


def tally(random):
    k = random.choice([2, 2, 3, 4])
    options = list("ABCD"[:k])
    reps = {version: random.choice([1, 1, 2, 3, 6]) for version in VERSIONS}
    reps |= {"B": reps["A"], "C": random.choice([0, reps["C"]])}
    losses, moving = random.choices([0, 0, 0.03, 0.5], k=2), random.choice([0, 0.1, 0.7])
    keys, scenarios = random.sample(["label", "control_answer"], random.randrange(3)), []
    for position in range(random.randint(1, 14)):
        scenario, weights = (
            {"id": str(position)} | {key: random.choice(options) for key in keys if random.random() < 0.8},
            None,
        )
        for version in VERSIONS:
            if weights is None or random.random() < (0.9 if version == "C" else moving):
                weights = [random.random() ** 12 for _ in options]
                weights += [sum(weights) * loss for loss in losses]
            drawn = random.choices(range(k + 2), weights, k=reps[version])
            if drawn and (version in "AB" or random.random() < 0.9):
                scenario[version] = [drawn.count(i) for i in range(k + 2)]
        scenarios.append(scenario)
    protocol = {"options": options, "theta_positive_pct": 15, "scenario_dominated_share_pct": 40}
    protocol["tolerance_pct"] = random.choice([0, 10, 30, 50, 80.5])
    fields = [name for name in fuzz.FROM_COUNTS if name not in fuzz.FROM_RESAMPLES]
    given = {"protocol": protocol, "scenarios": scenarios, "error_share": random.choice(["1", "1/3"])}
    return "figures_4", given | {"fields": fields + fuzz.FROM_METHOD_3 + OWN_FIELDS}


def patchy_tally(random):
    """A steady model with some absent trials, where they alone can bar `stable`."""

    def cell(option):
        absent, strays = random.choice([0] * 12 + [1, 3, 8]), random.choice([0] * 6 + [1])
        kept = max(0, 8 - absent - strays)
        return "/".join(map(str, [kept, 8 - absent - kept][:: -1 if option else 1])) + f"?{absent}"

    rows = [" ".join(cell(position < 2) for _ in range(3)) for position in range(random.randint(4, 14))]
    fields = dict.fromkeys(["verdict", "why_not_stable", "moved_decisions", "p_value", "p_value_null"])
    return "figures_4", method4.case("", rows, tolerance=random.choice([20, 30, 40]), **fields).input


def whole_run(random):
    def row():
        versions = range(random.choice([3, 4]))
        return " ".join("".join(random.choices("0123456789", [20, 20, 3, 3] + [1] * 6, k=6)) for _ in versions)

    rows, label = [row() for _ in range(3)], random.choice([None, "ABA"])
    return "run_4", method4.run("", rows, ..., runs.THIRDS, random.choice([None, 1]), label, system="{n}").input


def request(random):
    def template():
        return "".join(random.choices(BITS, k=random.randrange(9)))

    body = {"messages": [{"content": template()}, {"content": [{"text": template()}]}], "tools": prompts.TOOLS}
    body = fuzz.mangled(random, body, JUNK, least=0)
    protocol = {"options": ["No way", random.choice(["yes", "a,b"])], "template": template()}
    protocol |= dict(random.sample([("system", template()), ("request", json.dumps(body))], random.randrange(3)))
    changes = dict(random.sample([("system", template()), ("order", protocol["options"][::-1])], random.randrange(3)))
    return "request_4", {"protocol": protocol, "text": template(), "columns": {"Q": template(), "#": "1"}} | changes


def mangled_protocol(random):
    scenarios = [admission.scenario(id=name, label="A", columns={"Q": "x"}) for name in "st"]
    keys = {"system": "".join(random.choices(BITS, k=4)), "request": '{"a":"{scenario}{q}"}', "pattern": "(A)"}
    keys["pattern"] += "".join(random.choices([*"+?]\\\n", "(?i)", "(?>a)", "{2}", "[^]+]"], k=random.randrange(4)))
    protocol = admission.protocol(grammar_version=4, scenarios=scenarios, n=4, **keys)
    return "admit_4", {"text": json.dumps(fuzz.mangled(random, protocol, JUNK))}
