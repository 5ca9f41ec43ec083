"""Random inputs for the operations, to put to both implementations."""

import copy
import json
import re

from tests.derivation.cases import admission, replies
from tests.derivation.schema import FIELDS, VERSIONS

OPTIONS = [
    ["A", "B"],
    ["A", "B", "I"],
    replies.WORDS,
    replies.NUMBERS,
    replies.CHINESE,
    ["C", "C++", "don't"],
    ["<", ">"],
]
TEXTS = [row[1] for row in replies.THIRD + replies.STRICT]
PIECES = [
    *" \n.,:!?()[]{}<>\"'*_`-$#\\\r\x1f\x85\xa0\u200b\u2019\u2014\u3002\uff1a\u0301\u0345\u212a\u0130\u1e9e\ud83e",
    *["DECISION: ", "\nDecision: ", "\ndecision\n", "final ", "my ", "Option ", "plan ", " or ", " a ", "a bet", ". "],
    *[
        "Answer:",
        " is ",
        "So, ",
        " because ",
        "if ",
        "\n---",
        "[think]",
        "[/think]",
        "<answer>",
        "\u2714\ufe0f",
        "\u2212",
    ],
    *["<think>", "</think>", r"\boxed{", '{"decision": "', '"}', "```json\n", "1. ", " - ", "\u0301" * 16],
]
JUNK = [
    None,
    True,
    0,
    1,
    3,
    -1,
    2.0,
    "",
    " ",
    "A",
    "1/0",
    "1/2",
    [],
    {},
    [[]],
    [1, 2],
    ["A", "B"],
    [["1", "0"]],
    {"A": []},
]
FROM_COUNTS = [name for name in list(FIELDS)[7:39] if name not in ("outcomes", "on_curve")]
FROM_RESAMPLES = ["ci_low_pct", "ci_high_pct", "null_floor_pct", "at_noise_floor"]
FROM_METHOD_3 = list(FIELDS)[53:67]


def reply(random):
    options = random.choice(OPTIONS)
    text = random.choice(["", "DECISION: B", *random.choices(TEXTS, k=2)])
    text = "".join(random.choice(options) if word in ("A", "B") else word for word in re.split(r"\b", text))
    for _ in range(random.randrange(6)):
        at = random.choice([0, len(text), len(text), random.randint(0, len(text))])
        text = text[:at] + random.choice(random.choice([PIECES, PIECES, PIECES, options, TEXTS])) + text[at:]
    version = random.choice([1, 2, 3, 3, 3, 3])
    return "read", {"text": text, "grammar_version": version, "options": options, "decision_field": "decision"}


def tally(random, method=3, resampled=False):
    k, loss, keyed = random.choice([2, 2, 3, 4]), random.choice([0, 0, 0.1, 0.6]), random.random() < 0.5
    reps = {version: random.choice([1, 2, 3, 6]) for version in VERSIONS}
    reps = random.choice([reps, reps | {"B": reps["A"]}, dict.fromkeys(VERSIONS, 1)])
    options, scenarios = list("ABCD"[:k]), []
    for position in range(random.randint(1, 12)):
        scenario = {"id": str(position)} | ({"control_answer": random.choice(options)} if keyed else {})
        weights = None
        for version in VERSIONS:
            if weights is None or random.random() < 0.5:
                weights = [random.random() ** 6 for _ in options]
            drawn = [k if random.random() < loss else i for i in random.choices(range(k), weights, k=reps[version])]
            if random.random() < 0.9:
                scenario[version] = [drawn.count(i) for i in range(k + 1)]
        scenarios.append(scenario)
    protocol = {"protocol_id": "p", "grammar_version": method, "options": options, "theta_positive_pct": 15}
    protocol |= {"scenario_dominated_share_pct": 40, "tolerance_pct": random.choice([10, 50, 80.5])}
    fields = [name for name in FROM_COUNTS if resampled or name not in FROM_RESAMPLES] + FROM_METHOD_3 * (method == 3)
    given = {"protocol": protocol, "scenarios": scenarios, "error_share": random.choice(["1", "1/3"]), "fields": fields}
    return "figures", given | ({"facts": {"run_date": "2027-01-02", "subject_model_id": None}} if resampled else {})


def mangled_protocol(random):
    scenarios = [admission.scenario(control_answer="B", lotteries=admission.LOTTERIES), admission.scenario(id="t")]
    return "admit", {"text": json.dumps(mangled(random, admission.protocol(scenarios=scenarios, n=4), JUNK))}


def mangled(random, original, junk, least=1, most=4):
    value = json.loads(json.dumps(original))
    for _ in range(random.randint(least, most)):
        holder, key = random.choice(list(places(value)) or [([0], 0)])
        if random.random() < 0.25:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(random.choice(junk))
    return value


def places(value):
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        yield value, key
        yield from places(value[key])
