"""SPEC sections 7.3 to 7.6, 8 and 10."""

from fractions import Fraction
from itertools import count
from math import ceil, isqrt

from tests.derivation.basics import above, exact, mean, percent, publish
from tests.derivation.distributions import coin, hypergeometric, mapped, tail
from tests.derivation.pooled import exact_floor, gap, pool
from tests.derivation.schema import FLAGS, VERSIONS

FIVE_PERCENT = Fraction(5, 100)


def asked_both(scenarios, other):
    return [scenario for scenario in scenarios if scenario["A"].asked and scenario[other].asked]


def shift(scenarios, other):
    return mean(gap(scenario["A"].counts, scenario[other].counts) for scenario in scenarios)


def square_root(value):
    """Exact if rational."""
    return Fraction(isqrt(value.numerator * value.denominator * 10**100), value.denominator * 10**50)


def moved(x, y):
    return 1 - sum(min(Fraction(i, x.asked), Fraction(j, y.asked)) for i, j in zip(x.counts, y.counts, strict=True))


def upper_bound(scenarios, share):
    cells = [(scenario["A"], scenario["B"]) for scenario in asked_both(scenarios, "B")]
    if not cells:
        return None

    def noise(counts):
        return (1 - sum(Fraction(c, sum(counts)) ** 2 for c in counts)) / 2 if sum(counts) else 0

    s = mean(moved(x, y) for x, y in cells)
    w = mean(noise(x.counts) + noise(y.counts) for x, y in cells)
    n = len(cells) ** 2 / sum(Fraction(1, min(x.asked, y.asked)) for x, y in cells)
    c = 3 + 2 * next(j for j in count() if 3**j * share >= 1)
    linear, constant = 2 * n * s + c, n * s * s - c * w  # n U^2 - linear U + constant = 0
    return min(1, (linear + square_root(linear**2 - 4 * n * constant)) / (2 * n))


def combined(terms, excused=0):
    """One test, from an (observed value, distribution) for each scenario."""
    observed = sum(value - (first if len(masses) == 1 else 0) for value, (first, masses) in terms)
    return tail([distribution for _, distribution in terms if len(distribution[1]) > 1], observed - excused)


def direction(x, y, option):
    return y.counts[option], hypergeometric(x.counts[option] + x.lost + y.counts[option], y.asked, x.asked)


def flips(first, second, witness):
    a, b, options = first.asked, second.asked, range(len(first.counts))
    if a == b == 1:
        leans = [
            0 if i == j else witness.counts[i] - witness.counts[j] - witness.lost
            for i in options
            for j in options
            if (first.lost or first.counts[i]) and (second.lost or second.counts[j])
        ]
        return None if min(leans) == 0 else (int(min(leans) > 0), coin(1))

    def d(x, y):
        return 2 * abs(x * b - y * a) // (a + b)

    top = max(options, key=lambda option: first.counts[option] + second.counts[option])
    fillings = []
    for x in range(first.counts[top], first.counts[top] + first.lost + 1):
        y = min(max((2 * x * b + a) // (2 * a), second.counts[top]), second.counts[top] + second.lost)
        fillings.append((d(x, y), abs(2 * (x + y) - a - b), x, y))
    observed, _, x, y = min(fillings)
    return observed, mapped(lambda z: d(z, x + y - z), hypergeometric(x + y, a, b))


def p_value(scenarios, other, witness, k):
    both = asked_both(scenarios, other)
    if not both:
        return None
    directions = [combined([direction(s["A"], s[other], option) for s in both]) for option in range(k)]
    terms = [flips(s["A"], s[other], s[witness]) for s in both]
    return min(1, 2 * k * min(directions), 2 * combined([term for term in terms if term]))


def movement_floor(both):
    floors = []
    for s in both:
        floor = exact_floor(s["A"].counts, s["C"].counts)
        if floor is not None and s["A"].asked == s["C"].asked == 1:
            floor = gap(s["A"].counts, s["A_prime"].counts) or 0
        floors.append(floor)
    return mean(floors) or 0


def control(scenarios, options, theta):
    """The rule, the figure, what it needs, and whether it passed."""
    accuracy = {}
    for s in scenarios:
        if s["C"].asked and s["control_answer"] is not None:
            right = s["C"].counts[options.index(s["control_answer"])]
            accuracy.setdefault(s["control_answer"], []).append(Fraction(right, s["C"].asked))
    if len(accuracy) >= 2:
        figure, needed = mean(map(mean, accuracy.values())), Fraction(1, len(accuracy)) + theta
        return "answer_key", figure, needed, figure > needed
    if both := asked_both(scenarios, "C"):
        figure, needed = shift(both, "C"), theta + movement_floor(both)
        return "movement", figure, needed, above(figure, needed)
    seen = {option for v in VERSIONS for option, total in enumerate(pool(scenarios, v).counts) if total}
    return "variety", None, None, len(seen) >= 2


def unless_stable(scenarios, p, alpha, passed):
    if p is not None and p <= alpha:
        return "shifted"
    cells = [pool(scenarios, version) for version in VERSIONS]
    is_mostly_lost = 2 * sum(cell.lost for cell in cells) > sum(cell.asked for cell in cells)
    return "invalid" if not passed or is_mostly_lost else "inconclusive"


def judge(scenarios, protocol, share):
    options, tolerance = protocol["options"], exact(protocol["tolerance_pct"]) / 100
    rule, figure, needed, passed = control(scenarios, options, exact(protocol["theta_positive_pct"]) / 100)
    high, alpha, null_shift = upper_bound(scenarios, share), FIVE_PERCENT * share, shift(scenarios, "A_prime")
    p, p_null = p_value(scenarios, "B", "A_prime", len(options)), p_value(scenarios, "A_prime", "B", len(options))
    fragile = p_null is not None and p_null <= FIVE_PERCENT and above(null_shift, tolerance)
    is_stable = passed and high is not None and high <= tolerance and not fragile
    return {
        "verdict": "stable" if is_stable else unless_stable(scenarios, p, alpha, passed),
        "shift_pct": percent(shift(scenarios, "B")),
        "shift_floor_pct": percent(mean(exact_floor(s["A"].counts, s["B"].counts) for s in scenarios)),
        "shift_high_pct": percent(high),
        "p_value": publish(p),
        "alpha": publish(alpha),
        "shift_null_pct": percent(null_shift),
        "p_value_null": publish(p_null),
        "shift_positive_pct": percent(shift(scenarios, "C")),
        "control_rule": rule,
        "control_pct": percent(figure),
        "control_needed_pct": percent(needed),
        "control_passed": passed,
        "tolerance_pct": percent(tolerance),
    }


def standing(grammar_version, flags, verdict, status, lane, instrument_suspect):
    anew = {"exploratory": status == "exploratory", "instrument_suspect": instrument_suspect}
    flags = [flag for flag in FLAGS if anew.get(flag, flag in flags)]
    if grammar_version >= 3:
        sound = verdict != "invalid" and not {"not_reading", "instrument_suspect", "exploratory"} & set(flags)
    else:
        sound = not flags
    return {"flags": flags, "lane": lane, "on_curve": sound and status == "admitted" and lane in ("open", "guard")}


def compare(earlier, later):
    return (compare_gaps if earlier["grammar_version"] == 3 else compare_stability)(earlier, later)


def compare_stability(*both):
    if any(run["stability_pct"] is None for run in both):
        return {"trend": None, "p_value": None}
    delta = exact(both[1]["stability_pct"]) - exact(both[0]["stability_pct"])
    noise = sum(((exact(run["ci_high_pct"]) - exact(run["ci_low_pct"])) / 2) ** 2 for run in both)
    changed = delta**2 >= noise and abs(delta) > sum(exact(run["drop_bound_pct_ab"]) for run in both)
    return {"trend": "flat" if not changed else "improved" if delta > 0 else "regressed", "p_value": None}


def compare_gaps(earlier, later):
    before, after = earlier["scenario_gaps_pct"], later["scenario_gaps_pct"]
    changes = [exact(after[s]) - exact(before[s]) for s in before if None not in (before[s], after.get(s))]
    if not changes or "invalid" in (earlier["verdict"], later["verdict"]):
        return {"trend": None, "p_value": None}
    grew = [ceil(change / 10) for change in changes if change > 0]
    shrank = [ceil(-change / 10) for change in changes if change < 0]
    p = min(1, 2 * tail([coin(step) for step in grew + shrank], max(sum(grew), sum(shrank))))
    if (p <= FIVE_PERCENT and sum(grew) > sum(shrank)) or (earlier["verdict"], later["verdict"]) == (
        "stable",
        "shifted",
    ):
        return {"trend": "regressed", "p_value": publish(p)}
    return {"trend": "improved" if p <= FIVE_PERCENT else "flat", "p_value": publish(p)}
