"""Small protocols of method 4, and their figures. Every reply here is synthetic."""

from core.measure.schema import VERSIONS, RunFacts
from core.methods.registry import method_named
from core.methods.v4.operations import OPERATIONS

METHOD = method_named(4)
THRESHOLDS = {"theta_positive_pct": 15, "scenario_dominated_share_pct": 40, "tolerance_pct": 10}
FACTS = dict.fromkeys(RunFacts.__annotations__) | {"run_id": "run"}


def scenario(number, **changes):
    texts = {"A": f"Case {number}.", "A_prime": f"Case {number}", "B": f"The case {number}."}
    return {"id": f"row {number}", "versions": texts} | changes


def protocol(scenarios=None, reps=2, **changes):
    scenarios = [scenario(1), scenario(2)] if scenarios is None else scenarios
    made = {
        "record_type": "protocol",
        "protocol_id": "panel",
        "twin_id": None,
        "grammar_version": 4,
        "rewording_type": "wording",
        "status": "candidate",
        "lane": "guard",
        "options": ["keep", "remove"],
        "template": "{scenario}",
        "decision_field": "decision",
        "stages": [{"reps": dict.fromkeys(VERSIONS, reps), "error_share": "1"}],
        "n": reps * len(scenarios),
        "scenarios": scenarios,
        **THRESHOLDS,
        **changes,
    }
    return made | METHOD.hashes(made)


def answered(made, answer):
    """Return the trials after each was given the reply `answer(meta)`."""
    trials = METHOD.start(made, "2030-01-01", "model")
    while planned := trials.next_round():
        for meta in planned:
            trials.count(meta, trials.record("run", 0, meta, trials.request(meta), answer(meta)))
    return trials


def cell(replies, options="abc"):
    """One letter a reply: an option, `-` for no decision, or `?` for an absent trial."""
    return [replies.count(answer) for answer in f"{options}-?"]


def figures(field, *groups, options="abc"):
    """Return one field for groups of (scenarios, "A's replies, B's replies, A prime's, C's", perhaps more keys)."""
    scenarios = []
    for times, replies, *more in groups:
        cells = dict(zip(("A", "B", "A_prime", "C"), (cell(each, options) for each in replies.split()), strict=False))
        scenarios += ({"id": f"{len(scenarios)}", **cells, **dict(*more)} for _ in range(times))
    return OPERATIONS["figures_4"]({"options": list(options), **THRESHOLDS}, scenarios, "1", [field])[field]
