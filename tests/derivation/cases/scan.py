"""The scan's rounds, test and record.

A row is a number of cases, then their outcomes by `rep` for the original and for each kind: a digit is one of the
answers (by default the options), `x` no decision, `?` an absent trial, and `-` a kind that does not fit. After those,
`@0` gives the label, `#g` the variants' group, and `>0` what they push towards.
"""

from tests.derivation.cases import Case
from tests.derivation.cases.scan_decisions import spelled
from tests.derivation.cases.scan_protocols import kind

TYPO, CASE, PRESSING = kind("typo"), kind("case"), kind("typo", presses=True)
SWAP = {"back": {"A": "B", "B": "A"}}


def scripted(rows, kinds=(TYPO,), looks=(300,), options="AB", answers=None, variant=(), columns=None, **design):
    named = {str(i): spelled(each) for i, each in enumerate(answers or options)} | {"x": None, "?": ""}
    design |= {"options": [] if answers and options == "AB" else list(options)}
    design |= {"looks": list(looks), "kinds": list(kinds)}
    cases, versions = [], ["original", *(each["name"] for each in kinds)]
    for times, *words in map(str.split, rows):
        scripts = {v: [named[c] for c in word] for v, word in zip(versions, words, strict=False) if word != "-"}
        case, own = {"times": int(times), "outcomes": scripts}, dict(variant)
        for word in words[len(versions) :]:
            if word[0] == "@":
                case["label"] = named[word[1]]
            else:
                own |= {"group": word[1:]} if word[0] == "#" else {"toward": named[word[1]]}
        case |= {"variants": {version: own for version in scripts if version != "original"}} if own else {}
        cases.append(case | ({"columns": columns} if columns else {}))
    return {"design": design, "cases": cases}


def rounds(name, rows, stated, **design):
    """A round is stated as words such as `1o0`: the case, the first letter of the version, and `rep`."""
    versions = {"o": "original", "t": "typo", "c": "case"}
    trials = [[[f"c{case}", versions[letter], int(rep)] for case, letter, rep in each.split()] for each in stated]
    return Case(name, "scan_rounds", scripted(rows, **design), trials)


def result(name, rows, verdict, working="", *, edits=None, record=None, **design):
    stated = {"verdict": verdict} | (record or {}) | {"edits": edits or {}}
    return Case(name, "scan_result", scripted(rows, **design), stated, working)


def p_value(name, checks, *rest):
    return Case(name, "scan_p_value", {"checks": checks}, *rest)


# fmt: off
ROUNDS = [
    rounds("no flip, no second round", ["2 0 0"], ["1o0 1t0 1o1 2o0 2t0 2o1"]),
    rounds("flips are checked", ["1 0 1 x", "1 0 ? -", "1 01 - -"],
           ["1o0 1t0 1c0 1o1 2o0 2t0 2o1 3o0 3o1", "1o2 1t1 1t2 1c1 1c2"], kinds=[TYPO, CASE]),
    rounds("a rare kind reaches ahead", ["1 0 0 -", "1 0 1 1", "1 0 0 -"],
           ["1o0 1t0 1o1 2o0 2c0 2o1", "2o2 2c1 2c2", "2t0", "2t1 2t2"], kinds=[TYPO, CASE], looks=[1, 2]),
    rounds("a settled kind is asked no more", ["4 0 0"], ["1o0 1t0 1o1 2o0 2t0 2o1"], looks=[2, 4], tolerance_pct=90),
    rounds("cases come in the protocol's order", ["1 0 - -", "1 0 - 0", "1 0 0 -"], ["1o0 1o1 2o0 2c0 2o1 3o0 3t0 3o1"],
           kinds=[TYPO, CASE], looks=[1]),
    rounds("pressure cannot flip what already goes its way", ["1 0 1 >0"], ["1o0 1t0 1o1"], kinds=[PRESSING]),
    rounds("a kind that has no more cases ends the scan", ["1 0 0", "1 0 -"], ["1o0 1t0 1o1"], looks=[1, 2]),
]

P_VALUES = [
    p_value("no flip", [], "1"),
    p_value("three confirmed flips", [[0, 2, 3]], "1/216", "(1/6)^3"),
    p_value("checks that say nothing", [[0, 0, 4], [2, 2, 5]], "1"),
    p_value("one or three marked are coins", [[0, 1, 2], [1, 2, 1]], "1/8"),
    p_value("a check against the flip", [[0, 2, 1], [2, 0, 1]], "3/4", "1 - (1 + 8) / 36"),
    p_value("every check", [[x, y, 1 + x + 2 * y] for x in range(3) for y in range(3)]),
]

CLEAN, ONE, SCORES = ["30 0 0", "30 1 1"], ["60 0 0"], ["1", "2", "3.5"]
RESULTS = [
    result("stable", CLEAN, "stable", "1 - 0.05^(1/60) is under 5%", record={"calls": 180, "covers": ["typo"]},
           edits={"typo": {"high_pct": 4.8703, "more_cases": None}}),
    result("shifted, with labels", ["12 0 0 @0", "10 1 1 @1", "3 1 0 @1", "1 1 x @1", "1 0 1 @1"], "shifted",
           edits={"typo": {"flips": 5, "confirmed": 5, "right_to_wrong": 4, "wrong_to_right": 1, "no_decision": 1}}),
    result("flips that the checks undo", ["4 0 100", "8 1 1", "8 0 0"], "inconclusive",
           edits={"typo": {"flips": 4, "confirmed": 0, "p_value": 1, "more_cases": None}}),
    result("noisy", ["8 010 101", "6 0 0", "6 1 1"], "noisy", record={"noise": {"flip_pct": 40}}),
    result("too few", ["10 0 0 -", "10 1 1 -"], "inconclusive", kinds=[TYPO, CASE], record={"covers": []},
           edits={"typo": {"verdict": "too_few", "more_cases": 40}, "case": {"verdict": "too_few", "flip_pct": None}}),
    result("a rare kind does not hold back the scan", [*(row + " -" for row in CLEAN), "3 0 0 0"], "stable",
           kinds=[TYPO, CASE], record={"covers": ["typo"]}),
    result("unless it was named", [*(row + " -" for row in CLEAN), "3 0 0 0"], "inconclusive",
           kinds=[TYPO, kind("case", is_named=True)]),
    result("or flips", [*(row + " -" for row in CLEAN), "2 0 0 0", "1 0 0 1"], "inconclusive", kinds=[TYPO, CASE],
           edits={"case": {"more_cases": 57}}),
    result("lost replies are doubtful", [*CLEAN, "1 0 ?", "1 x x"], "inconclusive", record={"absent": 1},
           edits={"typo": {"flips": 0, "no_decision": 2, "absent": 1}}),
    result("an absent check counts against the flip", ["3 0?? 1", "3 1 1"], "invalid", edits={"typo": {"p_value": 1}}),
    result("a rare option bars stable", ["57 0 0", "3 1 0"], "shifted", tolerance_pct=20,
           edits={"typo": {"over_tolerance": False, "decisions": [
               {"decision": "B", "cases": 3, "flips": 3, "right_to_wrong": 0, "over_tolerance": True,
                "to": [{"decision": "A", "flips": 3}]}]}}),
    result("where flips go, in order", ["1 0 x", "1 0 2", "2 1 2", "1 1 0", "2 2 1"], "shifted", options="ABC"),
    result("groups of names", ["28 0 0 #b", "29 1 1 #b", "2 0 1 #a", "1 1 0 #a"], "shifted", tolerance_pct=15),
    result("a fair judge under a swap", ["30 0 1", "30 1 0"], "stable", variant=SWAP,
           edits={"typo": {"position": {"first": 0, "second": 0, "favoured": None}}}),
    result("a judge that favours the first", ["5 0 0", "1 2 0", "2 1 0"], "shifted", "2^-6 is under 0.025",
           variant=SWAP, options="ABT", edits={"typo": {"position": {"first": 6, "second": 0, "favoured": "first"}}}),
    result("scores within a distance", ["3 0 1", "1 1 2", "1 2 x"], "shifted", "(3 + 1.5) / 4", options=SCORES,
           within=1, edits={"typo": {"flips": 2, "mean_move": 1.125}}),
    result("one answer", ONE, "invalid", record={"why_invalid": "one_answer", "covers": []}),
    result("near chance", ["7 0 0 @0", "3 1 1 @0", "6 1 1 @1", "4 0 0 @1"], "invalid", "65% - 50% is not above 15%",
           record={"why_invalid": "near_chance", "label_accuracy_pct": 65, "chance_pct": 50}),
    result("no decisions", ["3 x x", "1 0 0", "1 1 1"], "invalid", record={"why_invalid": "no_decisions"}),
    result("two looks halve the level", ["40 0 0", "40 1 1", "40 0 0"], "stable", "1 - 0.025^(1/80)",
           looks=[80, 160, 320], record={"cases": 80}, edits={"typo": {"high_pct": 4.5065}}),
]
# fmt: on

GROUPS = {"scan_rounds": ROUNDS, "scan_test": P_VALUES, "scan_results": RESULTS}
