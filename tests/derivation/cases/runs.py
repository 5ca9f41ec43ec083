"""Plans, trial records and whole measurements."""

from tests.derivation.cases import Case, response
from tests.derivation.cases.admission import GONE, protocol, scenario, stage
from tests.derivation.schema import VERSIONS

DATE, MODEL = "2027-01-02", "fake-1"
FACTS = {
    "run_id": f"{DATE}__p__wording__v1__{MODEL}__r0",
    "run_date": DATE,
    "subject_model_id": MODEL,
    "replicate_index": 0,
    "returned_model_id": MODEL,
    "series": "open_weights",
    "model_family": "fake",
    "api_surface_sha": None,
    "condition_profile": "bare",
    "extractor_sha": "e",
    "analysis_code_sha": "a",
}
# Digits 4 to 9 of a script. Digits 0 to 3 are the options.
LOSSES = [
    response("DECISION: neither"),
    response("No.", "refusal"),
    response(None, None, "blocked"),
    response("DECISION: A", "max_tokens"),
    response(" "),
    response(None),
]


def plan(name, method, stages, controls, model=MODEL):
    scenarios = [
        {"id": f"s{i}", "versions": dict.fromkeys(VERSIONS if has_control else VERSIONS[:3], "x")}
        for i, has_control in enumerate(controls)
    ]
    given = {"protocol_id": "p", "grammar_version": method, "stages": stages, "scenarios": scenarios}
    return Case(name, "plan", {"protocol": given, "date": DATE, "model": model})


def trial(name, template, text, reply, working):
    given = {"grammar_version": 3, "options": ["A", "B"], "decision_field": "pick", "template": template}
    given["scenarios"] = [{"id": "s", "versions": {"A": "x", "B": text}}]
    request = {"protocol": given, "run_id": "r", "index": 7, "trial": ["s", "B", 1], "response": reply}
    return Case(name, "trial", request, ..., working)


def run(name, rows, stated, stages=None, answers="", options=("A", "B"), **changes):
    """A row is a scenario's replies to A, A', B and perhaps C, as digits."""
    script = {f"s{i}": dict(zip(VERSIONS, row.split(), strict=False)) for i, row in enumerate(rows)}
    stages = stages or [stage(**{version: len(replies) for version, replies in script["s0"].items()})]
    scenarios = [
        scenario(
            {} if "C" in replies else {"C": GONE}, id=key, control_answer=options[int(answers[i])] if answers else GONE
        )
        for i, (key, replies) in enumerate(script.items())
    ]
    n = len(rows) * sum(each["reps"]["A"] for each in stages)
    given = protocol(options=list(options), stages=stages, scenarios=scenarios, n=n, **changes)
    responses = [response(f"DECISION: {options[i % len(options)]}") for i in range(4)] + LOSSES
    used = max(int(digit) for row in rows for digit in row.replace(" ", ""))
    request = {"protocol": given, "facts": FACTS, "responses": responses[: used + 1], "script": script}
    return Case(name, "run", request, {"measurement": stated})


ONCE = stage(A=1, A_prime=1, B=1, C=1)
PLAN = [
    plan("method 1 shuffles the whole", 1, [stage()], [True, True]),
    plan("method 2 does the same", 2, [stage()], [True, True]),
    plan("method 2, a missing control", 2, [ONCE], [True, False, True]),
    plan("method 3 keeps a scenario together", 3, [stage()], [True, True, True]),
    plan("another model, another order", 3, [stage()], [True, True, True], "mod\xe8le"),
    plan("method 3, missing controls", 3, [ONCE], [False, True, False]),
    plan("one scenario still takes a draw", 3, [ONCE], [True]),
    plan("stages", 3, [stage("1/3", C=1), stage("1/3", A_prime=0, C=0), ONCE | {"error_share": "1/3"}], [True, False]),
    trial("a valid reply", "Q: {scenario}\nAnswer.", "Go?", response('{"pick":"b"}'), "the prompt is Q: Go?\nAnswer."),
    trial("every placeholder", "{scenario}{x}{scenario}", "a", response("?"), "the prompt is a{x}a"),
    trial(
        "the text is not a template", "<{scenario}>", r"{scenario}\1$&", LOSSES[2], r"the prompt is <{scenario}\1$&>"
    ),
    trial("lone surrogates", "{scenario}", "\xe9\ud83e", response("\ud83e\nDECISION: A"), "bytes c3 a9, then \\ud83e"),
]

THIRDS = [stage("1/3", A_prime=1, C=1), stage("1/3", A_prime=0, C=0), stage("1/3", A_prime=0, C=1)]
THREE, FOUR = ("approve", "deny", "needs_review"), ("1", "2", "3", "4")
MEASUREMENTS = [
    run("method 1, on the curve", ["0 0 1 1"] * 5, {"flags": [], "on_curve": True, "verdict": None}, grammar_version=1),
    run(
        "method 1, every outcome",
        ["004 001 156 111", "017 008 119 110"],
        {"gap_pct": 75, "on_curve": False},
        grammar_version=1,
    ),
    run("method 2, three options", ["01 01 22 11", "02 00 14 11"], {"k": 3}, options=THREE, grammar_version=2),
    run("method 2, no control", ["00 00 00", "00 00 00"], {"u_c": None}, grammar_version=2, status="exploratory"),
    run("method 2, all of B lost", ["01 01 45 11"], {"stability_pct": None, "ci_low_pct": None}, grammar_version=2),
    run(
        "method 3, stable",
        ["0000 00 0000 11", "1111 11 1111 00"] * 4,
        {"verdict": "stable", "control_rule": "answer_key", "on_curve": True},
        answers="10" * 4,
    ),
    run(
        "method 3, flips that cancel",
        ["000 00 111 11", "111 11 000 00"] * 2,
        {"verdict": "shifted", "stability_pct": 100},
        lane="guard",
        twin_id="t",
    ),
    run(
        "method 3, three options with losses and a missing control",
        ["0002 01 2214 11", "0506 78 1129 22", "2220 22 2211"],
        {"verdict": "inconclusive"},
        options=THREE,
        tolerance_pct=12.5,
    ),
    run(
        "method 3, four options, one repetition",
        ["0 0 1 3", "1 1 2 3", "2 2 3 0", "3 3 0 1", "0 0 2 1", "1 1 3 2", "2 4 2 0"],
        {"verdict": "shifted", "p_value": 0.03125},
        options=FOUR,
    ),
    run("method 3, one answer throughout", ["00 00 00"] * 2, {"verdict": "invalid", "on_curve": False}),
    run("stages, ended at the second", ["000000 0 111111 11"] * 2, {"verdict": "shifted", "n": 8}, THIRDS),
    run(
        "stages, to the last",
        ["000100 0 010010 11", "111011 1 110111 00"],
        {"verdict": "inconclusive", "n": 12},
        THIRDS,
        "10",
    ),
    run("stages, ended by the control", ["000000 0 000000 00"] * 2, {"verdict": "invalid", "n": 4}, THIRDS),
]

GROUPS = {"plan": PLAN, "measurements": MEASUREMENTS}
