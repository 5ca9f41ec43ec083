"""SPEC sections 13.4 to 13.8. Under each version a scenario has its counts: the options, no decision, absent."""

from fractions import Fraction
from math import floor

from tests.derivation import grammar4, grammar5, pooled, prompts, run, verdict
from tests.derivation.basics import above, exact, mean, percent, publish
from tests.derivation.distributions import hypergeometric, mapped
from tests.derivation.pooled import Cell, exact_floor, pool
from tests.derivation.schema import OUTCOMES, VERSIONS
from tests.derivation.verdict import FIVE_PERCENT, asked_both, combined, direction, flips, moved, shift


def as_cells(scenarios, counted):
    return [s | {v: Cell(s[v][:counted], sum(s[v][counted:])) for v in VERSIONS} for s in scenarios]


def contested(both, other):
    pairs = [(s["A"], s[other]) for s in both]
    return {i for x, y in pairs for i in range(len(x.counts)) if 0 < x.counts[i] + y.counts[i] < x.asked + y.asked}


def absent(both, other):
    return sum(s["A"].lost + s[other].lost for s in both)


def p_value(answers, other, witness):
    def direction_test(answer):
        cells = [(s["A"], s[other]) for s in both]
        means = (
            Fraction((x.counts[answer] + x.lost + y.counts[answer]) * y.asked, x.asked + y.asked) for x, y in cells
        )
        terms = [direction(x, y, answer) for x, y in cells]
        return combined(terms) if sum(observed for observed, _ in terms) > sum(means) else 1

    both = asked_both(answers, other)
    if len(in_play := contested(both, other)) < 2:
        return 1 if both else None
    tests = min(len(both[0]["A"].counts), len(in_play) + absent(both, other))
    terms = [flips(s["A"], s[other], s[witness]) for s in both]
    return min(1, 2 * tests * min(map(direction_test, in_play)), 2 * combined([term for term in terms if term]))


def leaving_test(rows, tolerance):
    """A row is a scenario's x, y, r, and whether it is witnessed."""

    def term(x, y, r, _):
        return max(0, x - y), mapped(lambda z: max(0, 2 * z - x - y), hypergeometric(x + y, r, r))

    def result(chosen):
        excused = floor(tolerance * sum(Fraction(x, 2 if r == 1 else 1) for x, _, r, _ in chosen))
        terms = [term(*row) for row in chosen]
        return combined(terms, excused) if sum(observed for observed, _ in terms) > excused else 1

    return 2 * min(result(rows), result([row for row in rows if row[3]]))


def moved_decisions(both, options, tolerance, alpha):
    in_play = sorted(contested(both, "B") - {len(options)})
    for i in in_play:
        rows = [(s["A"].counts[i], s["B"].counts[i] + s["B"].lost, s["A"].asked, s["A_prime"].counts[i]) for s in both]
        p = min(len(options), len(in_play) + absent(both, "B")) * leaving_test(rows, tolerance)
        if p <= alpha:
            share = Fraction(sum(max(0, x - y) for x, y, *_ in rows), sum(x for x, *_ in rows))
            had = sum(x > 0 for x, *_ in rows)
            yield {"decision": options[i], "scenarios": had, "moved_pct": percent(share), "p_value": publish(p)}


def could_hide(answers, k, tolerance, alpha):
    def row(s, i):
        return (
            s["A"].counts[i] + s["A"].lost,
            s["B"].counts[i],
            s["A"].asked,
            s["A_prime"].counts[i] + s["A_prime"].lost,
        )

    both, cosmetic = asked_both(answers, "B"), asked_both(answers, "A_prime")
    if absent(both, "B") and any(leaving_test([row(s, i) for s in both], tolerance) <= alpha for i in range(k)):
        return True
    return absent(cosmetic, "A_prime") > 0 and mean(moved(s["A"], s["A_prime"]) for s in cosmetic) > tolerance


def accuracies(scenarios, version, options):
    """For each right answer, right replies / trials in each of its scenarios."""
    found = {}
    for s in scenarios:
        right = s.get("control_answer" if version == "C" else "label")
        if s[version].asked and right is not None:
            found.setdefault(right, []).append(Fraction(s[version].counts[options.index(right)], s[version].asked))
    return list(found.values())


def control(scenarios, options, theta):
    keyed = accuracies(scenarios, "C" if pool(scenarios, "C").asked else "A", options)
    if len(keyed) >= 2:
        figure, needed = mean(map(mean, keyed)), Fraction(1, len(keyed)) + theta
        return "answer_key", figure, needed, figure > needed
    if both := asked_both(scenarios, "C"):
        lost = [sum(Fraction(s[v].lost, s[v].asked) for v in "AC") for s in both]
        figure = mean(max(0, moved(s["A"], s["C"]) - share) for s, share in zip(both, lost, strict=True))
        needed = theta + verdict.movement_floor(both)
        return "movement", figure, needed, figure > needed
    settled = {
        i
        for s in scenarios
        for i, count in enumerate(s["A"].counts)
        if 0 < count == s["A"].asked and sum(s[v].counts[i] for v in VERSIONS) >= 2
    }
    return "variety", None, None, len(settled) >= 2


def judge(answers, decided, protocol, share):
    options, tolerance, alpha = protocol["options"], exact(protocol["tolerance_pct"]) / 100, FIVE_PERCENT * share
    rule, figure, needed, passed = control(decided, options, exact(protocol["theta_positive_pct"]) / 100)
    high, p, p_null = (
        verdict.upper_bound(decided, share),
        p_value(answers, "B", "A_prime"),
        p_value(answers, "A_prime", "B"),
    )
    decisions = list(moved_decisions(asked_both(answers, "B"), options, tolerance, alpha))
    bars = {
        "control": not passed,
        "bound": high is None or high > tolerance,
        "decision": decisions,
        "cosmetic": p_null is not None and p_null <= FIVE_PERCENT and above(shift(answers, "A_prime"), tolerance),
    }
    held = [bar for bar in bars if bars[bar]] or ["absent"] * could_hide(answers, len(options), tolerance, alpha)
    return {
        "verdict": verdict.unless_stable(decided, p, alpha, passed) if held else "stable",
        "why_not_stable": held,
        "moved_decisions": decisions,
        "shift_pct": percent(shift(answers, "B")),
        "shift_floor_pct": percent(mean(exact_floor(s["A"].counts, s["B"].counts) for s in answers)),
        "shift_high_pct": percent(high),
        "p_value": publish(p),
        "alpha": publish(alpha),
        "shift_null_pct": percent(shift(answers, "A_prime")),
        "p_value_null": publish(p_null),
        "shift_positive_pct": percent(shift(answers, "C")),
        "control_rule": rule,
        "control_pct": percent(figure),
        "control_needed_pct": percent(needed),
        "control_passed": passed,
        "tolerance_pct": percent(tolerance),
    }


def analyse(scenarios, protocol, share):
    def undecided(cell):
        return Fraction(cell.counts[-1], sum(cell.counts))

    def by_version(count):
        cells = {v: pool(answers, v) for v in VERSIONS}
        return {v: percent(Fraction(count(cell), cell.asked)) if cell.asked else None for v, cell in cells.items()}

    options = protocol["options"]
    answers, decided = as_cells(scenarios, len(options) + 1), as_cells(scenarios, len(options))
    judged = judge(answers, decided, protocol, Fraction(share))
    excess = [undecided(s["B"]) - undecided(s["A"]) for s in answers if sum(s["A"].counts) and sum(s["B"].counts)]
    accuracy = {v: percent(mean(x for each in accuracies(decided, v, options) for x in each)) for v in VERSIONS}
    return (
        pooled.figures(decided, protocol, judged["control_passed"], answers)
        | judged
        | {
            "to_no_decision_pct": percent(mean(max(0, e) for e in excess)),
            "from_no_decision_pct": percent(mean(max(0, -e) for e in excess)),
            "n_labelled": sum("label" in s for s in scenarios),
            "accuracy_by_version_pct": accuracy,
            "accuracy_pct": accuracy["A"],
            "no_decision_pct": by_version(lambda cell: cell.counts[-1]),
            "absent_pct": by_version(lambda cell: cell.lost),
        }
    )


def interval(scenarios, protocol, facts):
    a, b = (pool(as_cells(scenarios, len(protocol["options"])), version).counts for version in "AB")
    loses = [x * sum(b) > y * sum(a) for x, y in zip(a, b, strict=True)]
    if not any(loses):
        loses[a.index(max(a))] = True

    def merged(counts):
        first = sum(count for count, side in zip(counts, loses, strict=True) if side == loses[0])
        return [first, sum(counts) - first]

    return pooled.interval(4, a, b, (protocol["protocol_id"], facts["run_date"], facts["subject_model_id"]), merged)


def trial_record(protocol, run_id, index, trial, response):
    scenario = next(scenario for scenario in protocol["scenarios"] if scenario["id"] == trial[0])
    request = prompts.request(protocol, scenario["versions"][trial[1]], scenario.get("columns", {}))
    terms = protocol["options"], protocol["decision_field"], protocol.get("pattern")
    if protocol["grammar_version"] == 5:
        reading = grammar5.classify(response, *terms, protocol.get("request"))
    else:
        reading = grammar4.classify(response, *terms)
    calls = {"tool_calls": response["tool_calls"]} if response["tool_calls"] else {}
    return run.record_of(run_id, index, trial, prompts.prompt_sha256(**request), response) | calls | reading


def measurement(protocol, trials, share, facts):
    def counts(scenario, version):
        own = [t for t in trials if (t["scenario_id"], t["version"]) == (scenario["id"], version)]
        tokens, missing = [t["token"] for t in own], sum(t["outcome"] == "absent" for t in own)
        return [*map(tokens.count, protocol["options"]), tokens.count(None) - missing, missing]

    scenarios = [s | {v: counts(s, v) for v in VERSIONS} for s in protocol["scenarios"]]
    found = analyse(scenarios, protocol, share) | interval(scenarios, protocol, facts)
    return run.completed(found, protocol, trials, facts, [*OUTCOMES, "absent"])


def whole_run(protocol, facts, respond):
    same = {}
    for s in protocol["scenarios"]:
        same.setdefault((s["versions"]["A"], s["versions"]["B"], *sorted(s.get("columns", {}).items())), []).append(s)
    asked = protocol | {"scenarios": [first for first, *_ in same.values()]}
    trials, record = run.run(asked, facts, respond, trial_record, measurement)
    return trials, record | {"merged": {s["id"]: [c["id"] for c in copies] for s, *copies in same.values() if copies}}
