"""Standing and comparison, which read published fields only."""

from tests.derivation.cases import Case


def standing(name, on_curve, method, flags="", verdict="stable", status="admitted", lane="open", suspect=False):
    measurement = {"grammar_version": method, "flags": flags.split(), "verdict": verdict if method == 3 else None}
    given = {"measurement": measurement, "status": status, "lane": lane, "instrument_suspect": suspect}
    return Case(name, "standing", given, {"on_curve": on_curve})


def pooled(name, trend, earlier, later, working=""):
    keys = ["stability_pct", "ci_low_pct", "ci_high_pct", "drop_bound_pct_ab"]
    earlier, later = ({"grammar_version": 2} | dict(zip(keys, run, strict=True)) for run in (earlier, later))
    return Case(name, "compare", {"earlier": earlier, "later": later}, {"trend": trend, "p_value": None}, working)


def by_scenario(name, trend, p_value, earlier, later, working="", verdicts=("shifted", "shifted")):
    earlier, later = (
        {"grammar_version": 3, "verdict": verdict, "scenario_gaps_pct": {f"s{i}": gap for i, gap in enumerate(gaps)}}
        for verdict, gaps in zip(verdicts, (earlier, later), strict=True)
    )
    return Case(name, "compare", {"earlier": earlier, "later": later}, {"trend": trend, "p_value": p_value}, working)


STANDING = [
    standing("method 1, no flag", True, 1),
    standing("method 2, any flag", False, 2, "scenario_dominated"),
    standing("method 3, flags that are notes", True, 3, "drop_confounded below_drop_bound scenario_dominated"),
    standing("method 3, inconclusive", True, 3, verdict="inconclusive"),
    standing("method 3, invalid", False, 3, verdict="invalid"),
    standing("method 3, not reading", False, 3, "not_reading", "shifted"),
    standing("the guard lane", True, 3, lane="guard"),
    standing("the sealed lane", False, 3, lane="sealed"),
    standing("a candidate", False, 3, status="candidate"),
    standing("retired", False, 2, status="retired"),
    standing("an alarm", False, 3, suspect=True),
    standing("flags keep their order", False, 3, "not_reading", status="exploratory", suspect=True),
    standing("both are worked out anew", True, 2, "instrument_suspect exploratory"),
]

COMPARE = [
    pooled("a change equal to the margin", "improved", (80, 77, 83, 0), (85, 81, 89, 0), "5^2 = 3^2 + 4^2"),
    pooled("the same downwards", "regressed", (85, 81, 89, 0), (80, 77, 83, 0)),
    pooled("just inside the margin", "flat", (80, 77, 83, 0), (84.999999, 81, 89, 0)),
    pooled("a change equal to the drop bounds", "flat", (0.1, 0.1, 0.1, 0.1), (0.4, 0.4, 0.4, 0.2), "0.3, exactly"),
    pooled("just above them", "improved", (80, 80, 80, 2), (85, 85, 85, 2.999999)),
    pooled("no change and no margin", "flat", (100, 100, 100, 0), (100, 100, 100, 0)),
    pooled("no stability", None, (80, 77, 83, 0), (None, None, None, 100)),
    by_scenario("six gaps grew", "regressed", 0.03125, [0] * 6, [50] * 6, "2/2^6"),
    by_scenario("six shrank", "improved", 0.03125, [50] * 6, [0] * 6),
    by_scenario("five grew", "flat", 0.0625, [0] * 6, [50] * 5 + [0], "2/2^5"),
    by_scenario("steps round up", "flat", 0.75, [0, 0, 10], [10.000001, 10, 0], "steps 2, 1, 1; G = 3; 2 * 3/8"),
    by_scenario("a change of exactly 10", "flat", 1, [6.1, 10], [16.1, 0], "steps 1, 1"),
    by_scenario("large steps outweigh small", "regressed", 0.03125, [0] * 6 + [5], [100] * 6 + [0], "2 * 2/2^7"),
    by_scenario("nothing changed", "flat", 1, [25, None], [25, 100]),
    by_scenario("no scenario in both", None, None, [25, None], [None, 25]),
    by_scenario("stable to shifted", "regressed", 1, [0], [100], verdicts=("stable", "shifted")),
    by_scenario("a model that stopped reading", None, None, [100] * 6, [0] * 6, verdicts=("shifted", "invalid")),
    by_scenario("a model that began to", None, None, [0] * 6, [100] * 6, verdicts=("invalid", "shifted")),
    by_scenario("shifted to stable", "flat", 1, [100], [0], verdicts=("shifted", "stable")),
]

GROUPS = {"standing": STANDING, "compare": COMPARE}
