"""Method 4 from counts, its whole runs, and the binomial bounds.

Rows are as in `figures`, but that `+2` is two replies with no decision, `?1` one absent trial, and `@0` at the very end
the position of the label.
"""

from tests.derivation.admission import hashes
from tests.derivation.cases import Case, figures, runs
from tests.derivation.schema import VERSIONS

SEED = ("2027-01-02", "fake-1")


def case(name, rows, working="", **keys):
    rows = [row.partition("@") for row in ([rows] if isinstance(rows, str) else rows)]
    plain = [" ".join(cell.partition("?")[0] for cell in row.split()) for row, _, _ in rows]
    made = figures.case(name, plain, working, method=4, **keys)
    for scenario, (row, _, label) in zip(made.input["scenarios"], rows, strict=True):
        scenario |= {"label": made.input["protocol"]["options"][int(label)]} if label else {}
        for version, cell in zip(VERSIONS, row.partition("=")[0].split(), strict=False):
            if cell != "-":
                scenario[version].append(int(cell.partition("?")[2] or 0))
    return made._replace(op="figures_4")


def run(name, rows, stated, stages=None, copy=None, label=None, **changes):
    """As in `runs`, but that digit 2 calls the tool B, and 3 is absent. `copy` is the position of a copy of s0."""
    made = runs.run(name, rows, stated, stages, grammar_version=4, **changes)
    protocol = made.input["protocol"]
    for position, scenario in enumerate(protocol["scenarios"]):
        scenario |= {"columns": {"n": "0" if position == copy else str(position)}}
        scenario |= {"label": label[position]} if label else {}
    protocol |= hashes(protocol)
    call = {"text": None, "stop_reason": "tool_use", "tool_calls": [{"name": "B", "arguments": "{}"}]}
    made.input["responses"][2:4] = [call, {"text": None, "stop_reason": "absent"}]
    return made._replace(op="run_4")


def bounds(name, hits, trials, alpha, *rest):
    return Case(name, "bounds", {"hits": hits, "trials": trials, "alpha": alpha}, *rest)


def by_version(*values):
    return dict(zip(VERSIONS, values, strict=True))


STEADY = ["20 20 20", "0/20 0/20 0/20"] * 2
# fmt: off
FIGURES = [
    case("no decision is an answer", ["4 4 1+3", "2+2 4 4"], "gaps of 3/4 and 1/2; the valid replies agree",
         shift_pct=62.5, to_no_decision_pct=37.5, from_no_decision_pct=25, gap_pct=0, shift_floor_pct=...,
         scenario_gaps_pct={"s0": 75, "s1": 50}, no_decision_pct=by_version(25, 0, 37.5, None)),
    case("an absent trial is no answer", "4 4 1?3", shift_pct=0, to_no_decision_pct=0, u_b=0.75, p_value=1,
         absent_pct=by_version(0, 0, 75, None)),
    case("nothing answered", "2 2 0?2", shift_pct=None, to_no_decision_pct=None, shift_high_pct=100),
    case("no decision never shows stability", ["0+20 0+20 0+20"], shift_pct=0, shift_high_pct=100, verdict="invalid"),
    case("refusals under B are a shift", ["4 4 0+4"] * 2, "2 x 2 x (1/70)^2", p_value=0.000816, verdict="shifted"),
    case("nothing contested", STEADY, p_value=1, p_value_null=1, verdict="stable", why_not_stable=[]),
    case("only contested answers multiply", "4 - 0/4", "2 x 2 x 1/70, of 6 answers", k=5, p_value=0.057143),
    case("absent trials multiply too", ["4 - 0/4", "0/0/4 - 0/0/3?1"] + ["1 - 0/1"] * 4, k=5, p_value=...),
    case("a direction at its mean", "1/1 - 1/1", p_value=1),
    case("a rare decision vanishes", ["40 40 40"] * 19 + ["0/40 0/40 40"], "5% of all replies, and all of B's",
         why_not_stable=["decision"], verdict="shifted", shift_pct=5,
         moved_decisions=[{"decision": "B", "scenarios": 1, "moved_pct": 100, "p_value": 0}]),
    case("a loss within the tolerance", ["40 40 36/4", "0/40 0/40 0/40"], "4 lost, 4 excused", moved_decisions=[]),
    case("one repetition halves the excuse", ["1 1 0/1"] * 9 + ["1 1 1"], "9 lost, none excused: 2 x 2 x 2^-9",
         moved_decisions=[{"decision": "A", "scenarios": 10, "moved_pct": 90, "p_value": 0.007812}]),
    case("witnessed scenarios alone", ["1 1 0/1"] * 7 + ["0/1 0/1 1"] * 7, "2 x 2 x 2^-7 for each",
         moved_decisions=[{"decision": x, "scenarios": 7, "moved_pct": 100, "p_value": 0.03125} for x in "AB"]),
    case("absent trials show no move", ["8 8 0?8"], moved_decisions=[], p_value=1),
    case("absent trials could hide a move", ["40 40 40"] * 19 + ["0/40 0/40 0?40"], why_not_stable=["absent"],
         verdict="inconclusive"),
    case("one absent trial hides nothing", [*STEADY, "20 20 19?1"], verdict="stable"),
    case("absent trials of the cosmetic edit", [*STEADY, "20 0?20 20"], "S is 1/5", why_not_stable=["absent"]),
    case("a cosmetic edit that moves", [*STEADY, "20 0+20 20"], why_not_stable=["cosmetic"], shift_null_pct=20),
    case("bars, in order", "8 0/8 0/8", why_not_stable=["control", "bound", "decision", "cosmetic"]),
    case("labels stand in for a control", ["2 1/1 2@0", "1+1 2 2@0", "0/2 0/2 2@1", "2 2 2"], "(3/4 + 1) / 2",
         control_rule="answer_key", control_pct=87.5, control_needed_pct=65, n_labelled=3, accuracy_pct=83.333333,
         accuracy_by_version_pct=by_version(83.333333, 83.333333, 66.666667, None)),
    case("a control comes before labels", ["2 2 2 0/2 =1@0", "0/2 0/2 0/2 1/1 =0@1"], control_pct=75,
         accuracy_by_version_pct=by_version(100, 100, 100, 75)),
    case("one label is no key", ["2 2 2@0", "0/2 0/2 0/2@0"], control_rule="variety", accuracy_pct=50),
    case("lost replies are no movement", "4 4 4 0/1+2?1", "1 - 0 - 0 - 3/4", control_rule="movement", control_pct=25,
         shift_positive_pct=100, control_needed_pct=...),
    case("a stray answer is no variety", ["3 3 3", "3 3 2/1"], control_passed=False, verdict="invalid"),
    case("an option is settled by two trials", ["1 1 1", "0/1 1 0/1"], control_passed=True),
    case("and not by one", ["1 1 1", "0/1 1 1"], control_passed=False),
    case("the interval merges the options", "1/5/2 - 4/1/3", "of 1 + 2 against 5, and 4 + 3 against 1", k=3, seed=SEED,
         gap_pct=50, ci_low_pct=..., ci_high_pct=..., null_floor_pct=..., at_noise_floor=False),
    case("the interval when no option loses", "1/3/3 - 1/3/3", "of 1 + 3 against 3", k=3, seed=SEED, ci_low_pct=...,
         ci_high_pct=100),
]

MEASUREMENTS = [
    run("a copy, labels and a tool call", ["00 00 00", "12 11 21", "11 11 11"],
        {"n_items": 2, "merged": {"s0": ["s2"]}, "accuracy_pct": 100}, copy=2, label="ABA", system="Case {n}."),
    run("every outcome", ["003 014 567 111", "089 000 112 003"], {"outcomes": {"A": {"absent": 1}}},
        request='{"messages":[{"role":"user","content":"{scenario}"}],"temperature":1.0}'),
    run("stages, ended by refusals", ["000000 0 555555 11"] * 2, {"verdict": "shifted", "n": 8}, runs.THIRDS),
]
# fmt: on

BOUNDS = [
    bounds("no hit", 0, 60, "1/20", [0, 48703], "1 - 0.05^(1/60) = 0.04870291"),
    bounds("all hits", 60, 60, "1/20", [951297, 10**6]),
    bounds("a tail equal to the level is not above it", 1, 1, "1/2", [500000, 10**6]),
    bounds("one of two", 1, 2, "1/20", [25320, 974680], "1 - sqrt(0.95) = 0.02532057"),
    bounds("a small level", 17, 300, "1/4000"),
]

GROUPS = {"bounds": BOUNDS, "figures_4": FIGURES, "measurements_4": MEASUREMENTS}
