"""Statistics, gates and verdicts from counts.

A row is a scenario's cells for A, A', B and C: `3/1+2` is three replies for the first option, one for the second and
two lost, and `-` was not asked. `=1` at the end is the position of the control's answer.
"""

from tests.derivation.cases import Case
from tests.derivation.schema import VERSIONS


def case(name, rows, working="", *, method=3, k=2, share="1", theta=15, tolerance=10, seed=None, **stated):
    options, scenarios = [chr(0x41 + i) if i < 26 else str(i) for i in range(k)], []
    for position, row in enumerate([rows] if isinstance(rows, str) else rows):
        cells, _, answer = row.partition("=")
        scenario = {"id": f"s{position}"} | ({"control_answer": options[int(answer)]} if answer else {})
        for version, cell in zip(VERSIONS, cells.split(), strict=False):
            if cell != "-":
                counts, _, lost = cell.partition("+")
                scenario[version] = (list(map(int, counts.split("/"))) + [0] * k)[:k] + [int(lost or 0)]
        scenarios.append(scenario)
    protocol = {
        "grammar_version": method,
        "options": options,
        "theta_positive_pct": theta,
        "scenario_dominated_share_pct": 40,
        "tolerance_pct": tolerance,
    }
    given = {"protocol": protocol, "scenarios": scenarios, "error_share": share, "fields": list(stated)}
    if seed:
        protocol["protocol_id"], given["facts"] = "p", {"run_date": seed[0], "subject_model_id": seed[1]}
    return Case(name, "figures", given, stated, working)


def interval(name, row, working="", seed=("2027-01-02", "fake-1"), **changes):
    fields = dict.fromkeys(["ci_low_pct", "ci_high_pct", "null_floor_pct", "at_noise_floor"], ...)
    return case(name, row, working, seed=seed, **fields | changes)


def gate(name, row, pair, working="", *, flags=..., method=3, theta=15, **stated):
    return case(name, row, working, method=method, theta=theta, gates={pair: stated}, flags=flags)


def quartiles(*values):
    return dict(zip(["min", "q1", "median", "q3", "max", "iqr"], values, strict=True))


def gaps(*tenths):
    return [f"10 - {10 - moved}/{moved}" for moved in tenths]


# fmt: off
STATISTICS = [
    case("three gaps", "3/1 4/0 1/1 0/4", "3/4 against 1, 1/2 and 0",
         gap_null_pct=25, gap_pct=25, gap_positive_pct=75, stability_pct=75),
    case("a gap over three options", "2/1/0 - 0/1/2", "(2/3 + 0 + 2/3) / 2", k=3, gap_pct=66.666667),
    case("pooled flips cancel", ["2 - 0/2", "0/2 - 2"], gap_pct=0, shift_pct=100, n=4, n_items=2, k=2),
    case("no valid reply", "2 0+2 0+2",
         gap_pct=None, gap_null_pct=None, gap_positive_pct=None, entropy_b=None, scenario_spread_pct=None,
         shift_pct=None, shift_high_pct=100, n_valid=..., decisions=...),
    case("halves round to even", "512 511/1 509/3", "100/512 = 0.1953125 and 300/512 = 0.5859375",
         gap_null_pct=0.195312, gap_pct=0.585938),
    case("losses", "3+1 4 1+1", "u is 1/4, 0 and 1/2; C was not asked",
         u_a=0.25, u_a_prime=0, u_b=0.5, u_c=None, drop_bound_pct_ab=75, drop_bound_pct_aa=25, drop_bound_pct_ac=None,
         drop_asymmetry_pct_ab=25, drop_asymmetry_pct_aa=25, drop_asymmetry_pct_ac=None),
    case("entropy at its ends", "4 - 2/2", entropy_a=0, entropy_b=1),
    case("entropy divides by ln k", "1/1 - 2/1/1", "ln 2 / ln 4, and 1.5 ln 2 / ln 4", k=4, entropy_a=0.5,
         entropy_b=0.75),
    case("spread of one", gaps(3), scenario_spread_pct=quartiles(30, 30, 30, 30, 30, 0),
         scenario_concentration_pct=100),
    case("spread of four", gaps(4, 1, 3, 2), "q1 is number 1, q3 number 3; (4 + 3) / 10",
         scenario_spread_pct=quartiles(10, 10, 25, 30, 40, 20), scenario_concentration_pct=70),
    case("spread of five, and one undefined", [*gaps(0, 9, 2, 4, 5), "1 - 0+1"], "q1 is number 2, q3 number 4",
         scenario_spread_pct=quartiles(0, 20, 40, 50, 90, 30), scenario_gaps_pct={"s5": None}),
    case("no gap, no concentration", gaps(0, 0), scenario_concentration_pct=None),
    case("the exact floor", "2 - 0/2", "2 of the 6 deals have gap 1, the rest 0", shift_floor_pct=33.333333),
    case("the floor of unequal cells", "1 - 0/2", "gap 1 in one deal, 1/2 in two", shift_floor_pct=66.666667),
    case("the floor over three options", ["3/1/2 - 0/4/1+1", "1/1/1 - 3"], k=3, shift_floor_pct=..., shift_pct=...),
    case("shifts leave out what is undefined", ["2 1/1 0/2 0+2", "2 2 0+2 1/1"],
         shift_pct=100, shift_null_pct=25, shift_positive_pct=50),
    case("the bound of a flawless model", "30 - 30", "S = W = 0, so U = 3/30", shift_high_pct=10),
    case("the bound at a third", "50 - 50", "c = 5", share="1/3", shift_high_pct=10, alpha=0.016667),
    case("the bound just under a third", "50 - 50", "c = 7", share="0.33", shift_high_pct=14),
    case("the bound counts losses as moved", "30 - 27+3", "30(U - 1/10)^2 = 3U", shift_high_pct=26.180340),
    case("the bound of a coin", "12/12 - 12/12", "24U^2 = 3(U + 1/2)", shift_high_pct=32.019410),
    case("the bound at unequal repetitions", ["10 - 20", "40 - 40"], "n = 4 / (1/10 + 1/40) = 32",
         shift_high_pct=9.375),
    case("three flips one way", ["2 2 0/2"] * 3, "direction 4/6^3; flips 2/3^3", p_value=0.018519, p_value_null=1),
    case("flips both ways", ["2 - 0/2", "0/2 - 2"] * 2, "flips 2/3^4", p_value=0.024691, p_value_null=None),
    case("direction is shared among k options", ["3/1 - 0/4", "4 - 2/2", "2/2 - 0/4"], k=3, p_value=...),
    case("losses cannot make a shift", ["3/3 - 3+3"] * 4, "the lost replies may all be the second option", p_value=1),
    case("losses weaken a shift", ["5+1 - 0/4+2", "0/5+1 - 6", "4+2 - 0/6"], p_value=...),
    case("unequal repetitions", ["6 0/2 0/3", "0/5+1 2 3+1", "4/2 0/2 0/4"], p_value=..., p_value_null=...),
    case("the first of tied options", ["4/0/0 - 0/2/2", "0/3/1 - 3/0/1", "2/2 - 0/0/4", "0/3/1 - 3/0/1"], k=3,
         p_value=...),
    case("one repetition: the witness", ["1 1 0/1", "0/1 0/1 1"] * 2, "2/2^4", p_value=0.125),
    case("one repetition: a witness for B", ["1 1 0/1", "0/1 0/1 1"] * 2 + ["1 0/1 0/1"], "2 * 6/32", p_value=0.375),
    case("one repetition: a lost witness", ["1 1 0/1", "0/1 0/1 1"] * 2 + ["1 0+1 0/1"], "2 * 6/32", p_value=0.375),
    case("one repetition: a lost reply", ["1 1 0/1", "0/1 0/1 1"] * 2 + ["1 1 0+1"], "least lean 0", p_value=0.125),
    case("one repetition: B as witness", ["1 0/1 1", "0/1 1 0/1"] * 2, "2/2^4", p_value_null=0.125, p_value=1),
    case("B was never asked", "2 2", p_value=None, shift_pct=None, shift_high_pct=None, shift_floor_pct=None),
]

INTERVAL = [
    interval("method 1, no variation", "2 - 2", "every gap is 0", method=1, ci_low_pct=100, at_noise_floor=True),
    interval("method 1, a sampled floor", "2 - 0/2", "near the exact 1/3", method=1, ci_high_pct=0),
    interval("method 2, unequal sizes", "8/3+1 - 2/5", method=2),
    interval("method 2, three options and null facts", "2/0/3 - 1/2/1", method=2, k=3, seed=(None, None)),
    interval("method 3, an exact floor", "2 - 0/2", "1/3", null_floor_pct=33.333333, at_noise_floor=False),
    interval("method 3, a gap equal to its floor", "1 - 0/1", null_floor_pct=100, at_noise_floor=True),
    interval("method 3, blocks of 32", "70/31 - 32/32"),
    interval("method 3, another seed", "70/31 - 32/32", seed=("2027-01-03", None)),
    interval("method 3, options that take no draw", "0/25/20/0 - 11/0/17/9", k=4),
    interval("method 3, A takes no draw", "0/41 - 20/33"),
    interval("the 250th gap differs from both neighbours", "303/209 - 150/231"),
    interval("so does the 9,750th", "300/209 - 150/231"),
    interval("no gap", "2 - 0+2", ci_low_pct=None, ci_high_pct=None, null_floor_pct=None, at_noise_floor=None),
]

FLIP, DULL = "2 2 0/2 0/2", ["below_drop_bound", "below_surface_noise"]
UNREAD, DEGENERATE = [*DULL, "not_reading"], "degenerate_candidate"
GATES = [
    case("all pass", [FLIP] * 5, "concentration is 2/5, not above 40%", gates={"all_passed": True}, flags=[]),
    case("dominated", [FLIP] * 4, "2/4", gates={"all_passed": False}, flags=["scenario_dominated"]),
    gate("drop bounds of 2%", "99+1 99+1 99+1 99+1", "A-B", "1/100 + 1/100", drop_bound_ok=True),
    gate("A-B drop bound above", "99+1 99+1 98+1 99+1", "A-B", "1/100 + 1/99", drop_bound_ok=False),
    gate("A-A' drop bound above", "99+1 98+1 99+1 99+1", "A-A_prime", drop_bound_ok=False),
    gate("A-C drop bound above", "99+1 99+1 99+1 98+1", "A-C", drop_bound_ok=False),
    gate("asymmetries of 1%", "1 99+1 99+1 99+1", "A-B", asymmetry_ok=True),
    gate("A-B asymmetry above", "1 1 98+1 1", "A-B", "1/99", asymmetry_ok=False, drop_bound_ok=True),
    gate("A-A' asymmetry above", "1 98+1 1 1", "A-A_prime", asymmetry_ok=False),
    gate("A-C asymmetry above", "1 1 1 98+1", "A-C", asymmetry_ok=False),
    gate("gap equal to its bound", "4 4 1/1+2", "A-B", "1/2 - 1/2", above_drop_bound=False),
    gate("gap above its bound", "4 4 2/1+1", "A-B", "1/3 - 1/4", above_drop_bound=True),
    gate("gap equal to the surface noise", "4 2+2 0/2+2", "A-A_prime", "1 - 1/2 against 0 + 1/2",
         above_surface_noise=False),
    gate("gap above the surface noise", "4 3/1 0/2+2", "A-A_prime", "1 - 1/2 against 1/4 + 0",
         above_surface_noise=True),
    gate("surface noise undefined", "1 - 0/1", "A-A_prime", above_surface_noise=False, drop_bound_ok=True),
    gate("control equal to theta", "1 1 1 2/2+1", "A-C", "1/2 - 1/5 = 30%", method=2, theta=30, reading=False),
    gate("control above theta", "1 1 1 2/1", "A-C", "1/3, not rounded", method=2, theta=33.333333, reading=True),
    gate("theta is the decimal that it spells", "1 1 1 997/3", "A-C", "0.3%", method=2, theta=0.3, reading=False),
    gate("no control", "1 1 1", "A-C", method=2, reading=False, drop_bound_ok=True, asymmetry_ok=True),
    case("method 3 reads by scenario", ["2 2 2 0/2", "0/2 0/2 0/2 2"], gap_positive_pct=0, flags=DULL),
    case("method 1: degenerate though reading", "1 1 1 0/1", method=1, flags=[*DULL, DEGENERATE]),
    case("method 2: not so", "1 1 1 0/1", method=2, flags=DULL),
    case("entropy below 0.2", "32/1 32/1 32/1 32/1", entropy_a=..., flags=[*UNREAD, DEGENERATE]),
    case("entropy of 0.2", "1/1 1/1 1/1 1/1", "ln 2 / ln 32", k=32, entropy_a=0.2, flags=UNREAD),
    case("entropy of B alone above 0.2", "1 1 31/1 1", entropy_b=..., flags=["not_reading", "scenario_dominated"]),
    case("stability of 90", "1 1 9/1 1", k=8, stability_pct=90, flags=["not_reading", "scenario_dominated"]),
    case("stability above 90", "1 1 10/1 1", k=8, flags=["not_reading", DEGENERATE, "scenario_dominated"]),
]


def control(name, rows, working, rule, score, needed, passed, **changes):
    stated = {"control_rule": rule, "control_pct": score, "control_needed_pct": needed, "control_passed": passed}
    return case(name, rows, working, **stated, **changes)


KEYED, SIX_FLIPS = ["1 1 1 2 =0", "1 1 1 0/1+1 =1"], ["1 1 0/1 0/1", "0/1 0/1 1 1"] * 3
VERDICT = [
    control("answer key at the margin", KEYED, "(1 + 1/2) / 2", "answer_key", 75, 75, False, theta=25),
    control("answer key above it", KEYED, "", "answer_key", 75, 74.9, True, theta=24.9),
    control("keyed options weigh alike", ["1 1 1 1 =0"] * 3 + ["1 1 1 1 =1"], "(1 + 0) / 2",
            "answer_key", 50, 65, False),
    control("m counts keyed options", [*KEYED, "1 1 1 - =2"], "m = 2", "answer_key", 75, 65, True, k=3),
    control("one keyed option", "2 2 2 0/2 =1", "floor 1/3", "movement", 100, 48.333333, True),
    control("movement at the margin", "3 3 3 0/3", "floor 1/10 + 9/10 * 1/3", "movement", 100, 100, False, theta=60),
    control("movement above it", "3 3 3 0/3", "", "movement", 100, 99.9, True, theta=59.9),
    control("movement at one repetition", ["1 0/1 1 0/1", "1 0+1 1 0/1", "1 0/1 1 0+1"], "floors 1, 0, undefined",
            "movement", 100, 65, True),
    control("the control is all lost", "2 2 2 0+2", "", "movement", None, 15, False),
    control("variety", "2 1/1 2", "", "variety", None, None, True),
    control("no variety", "2 1+1 2", "", "variety", None, None, False),
    case("bound equal to the tolerance", "30 2 30 0/2", "3/30", verdict="stable", tolerance_pct=10),
    case("bound above the tolerance", "29 2 29 0/2", "3/29", verdict="inconclusive"),
    case("stable needs the control", "30 2 30 2", verdict="invalid"),
    case("A' shifted to the tolerance", "100 90/10 100 0/2", verdict="stable", shift_null_pct=10, p_value_null=...),
    case("A' shifted beyond it", "100 89/11 100 0/2", verdict="inconclusive", p_value_null=...),
    case("A' beyond it, but perhaps by chance", "30 25/5 30 0/2", verdict="stable", p_value_null=...),
    case("A' is tested at 5% in any stage", "50 43/7 50 0/2", share="1/3", verdict="inconclusive", p_value_null=...),
    case("stable comes before shifted", "200 2 192/8 0/2", verdict="stable", p_value=..., shift_high_pct=...),
    case("p equal to alpha", SIX_FLIPS, "2/2^6 = 5% * 5/8", share="5/8", verdict="shifted", p_value=0.03125,
         alpha=0.03125),
    case("p above alpha", SIX_FLIPS, share="0.62", verdict="inconclusive", alpha=0.031),
    case("shifted comes before invalid", "5 5 0/5 5", verdict="shifted", control_passed=False),
    case("half of the replies lost", "2+2 2+2 2+2 0/2+2", verdict="inconclusive"),
    case("over half lost", "2+2 2+3 2+2 0/2+2", verdict="invalid", control_passed=True),
]
# fmt: on

GROUPS = {"statistics": STATISTICS, "interval": INTERVAL, "gates": GATES, "verdict": VERDICT}
