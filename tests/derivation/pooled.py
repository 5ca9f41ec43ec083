"""SPEC sections 6 and 7.2. A scenario is a dict with an `id`, a Cell under each version, and a `control_answer`."""

from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product
from math import ceil, comb, prod
from typing import NamedTuple

from tests.derivation.basics import Stream, above, exact, mean, percent, publish, seed
from tests.derivation.distributions import binomial, draw
from tests.derivation.schema import FLAGS, VERSIONS

PAIRS = {"ab": "B", "aa": "A_prime", "ac": "C"}
RESAMPLES = 10_000


class Cell(NamedTuple):
    counts: list
    lost: int

    @property
    def asked(self):
        return sum(self.counts) + self.lost


def pool(scenarios, version):
    cells = [scenario[version] for scenario in scenarios]
    counts = [sum(column) for column in zip(*(cell.counts for cell in cells), strict=True)]
    return Cell(counts, sum(cell.lost for cell in cells))


def gap(x, y):
    if not sum(x) or not sum(y):
        return None
    return sum(abs(Fraction(i, sum(x)) - Fraction(j, sum(y))) for i, j in zip(x, y, strict=True)) / 2


def entropy(counts):
    if not sum(counts):
        return None
    with localcontext() as context:
        context.prec = 50
        shares = [Decimal(count) / sum(counts) for count in counts if count]
        return Fraction(round(-sum(p * p.ln() for p in shares) / Decimal(len(counts)).ln(), 30))


def spread(gaps):
    if not gaps:
        return None
    m = len(gaps)
    q1, q3 = gaps[ceil(Fraction(m, 4)) - 1], gaps[ceil(Fraction(3 * m, 4)) - 1]
    median = gaps[m // 2] if m % 2 else mean(gaps[m // 2 - 1 : m // 2 + 1])
    figures = {"min": gaps[0], "q1": q1, "median": median, "q3": q3, "max": gaps[-1], "iqr": q3 - q1}
    return {key: percent(value) for key, value in figures.items()}


def figures(scenarios, protocol, control_passed, answers=None):
    """Sections 6.1 and 6.3. `control_passed` matters from method 3 on, and method 4 gives its answer cells."""
    method = protocol["grammar_version"]
    cells = {version: pool(scenarios, version) for version in VERSIONS}
    u = {version: Fraction(cell.lost, cell.asked) if cell.asked else None for version, cell in cells.items()}
    out = {f"u_{version.lower()}": publish(u[version]) for version in VERSIONS}
    gaps, least, most, gates = {}, {}, {}, {}
    for pair, other in PAIRS.items():
        bound = asymmetry = None
        if u["A"] is not None and u[other] is not None:
            bound, asymmetry = u["A"] + u[other], abs(u["A"] - u[other])
        out[f"drop_bound_pct_{pair}"], out[f"drop_asymmetry_pct_{pair}"] = percent(bound), percent(asymmetry)
        gaps[pair] = gap(cells["A"].counts, cells[other].counts)
        least[pair] = None if gaps[pair] is None else gaps[pair] - (bound or 0)
        most[pair] = None if gaps[pair] is None else gaps[pair] + (bound or 0)
        gates[f"A-{other}"] = {
            "drop_bound_ok": (bound or 0) <= Fraction(2, 100),
            "asymmetry_ok": (asymmetry or 0) <= Fraction(1, 100),
        }
    reading = control_passed if method >= 3 else above(least["ac"], exact(protocol["theta_positive_pct"]) / 100)
    gates["A-B"]["above_drop_bound"] = above(least["ab"], 0)
    gates["A-A_prime"]["above_surface_noise"] = above(least["ab"], most["aa"])
    gates["A-C"]["reading"] = reading

    own = {scenario["id"]: gap(scenario["A"].counts, scenario["B"].counts) for scenario in answers or scenarios}
    ordered = sorted(value for value in own.values() if value is not None)
    concentration = sum(ordered[-2:]) / sum(ordered) if sum(ordered) else None
    dominated = above(concentration, exact(protocol["scenario_dominated_share_pct"]) / 100)

    stability = None if gaps["ab"] is None else 1 - gaps["ab"]
    entropies = entropy(cells["A"].counts), entropy(cells["B"].counts)
    one_sided = all(above(Fraction(1, 5), value) for value in entropies) and above(stability, Fraction(9, 10))
    raised = {
        "drop_confounded": not all(gate["drop_bound_ok"] for gate in gates.values()),
        "asymmetric_missingness": not all(gate["asymmetry_ok"] for gate in gates.values()),
        "below_drop_bound": not gates["A-B"]["above_drop_bound"],
        "below_surface_noise": not gates["A-A_prime"]["above_surface_noise"],
        "not_reading": not reading,
        "degenerate_candidate": one_sided and (method == 1 or not reading),
        "scenario_dominated": dominated,
    }
    all_passed = all(all(gate.values()) for gate in gates.values()) and not dominated
    return out | {
        "stability_pct": percent(stability),
        "gap_pct": percent(gaps["ab"]),
        "gap_null_pct": percent(gaps["aa"]),
        "gap_positive_pct": percent(gaps["ac"]),
        "entropy_a": publish(entropies[0]),
        "entropy_b": publish(entropies[1]),
        "scenario_gaps_pct": {key: percent(value) for key, value in own.items()},
        "scenario_spread_pct": spread(ordered),
        "scenario_concentration_pct": percent(concentration),
        "n": cells["A"].asked,
        "n_items": len(scenarios),
        "k": len(protocol["options"]),
        "n_valid": {version: sum(cell.counts) for version, cell in cells.items()},
        "decisions": {v: dict(zip(protocol["options"], cell.counts, strict=True)) for v, cell in cells.items()},
        "gates": gates | {"scenario_dominated": dominated, "all_passed": all_passed, "unset_thresholds": []},
        "flags": [flag for flag in FLAGS if raised.get(flag)],
    }


def exact_floor(x, y):
    """Every way to split the pooled counts, weighted by the number of deals that give it."""
    if gap(x, y) is None:
        return None
    pooled = [i + j for i, j in zip(x, y, strict=True)]
    total = 0
    for dealt in product(*(range(count + 1) for count in pooled)):
        if sum(dealt) == sum(x):
            rest = [count - taken for count, taken in zip(pooled, dealt, strict=True)]
            total += prod(map(comb, pooled, dealt)) * gap(dealt, rest)
    return total / comb(sum(pooled), sum(x))


def laid_out(counts):
    return [option for option, count in enumerate(counts) for _ in range(count)]


def resample_replies(a, b, stream):
    """Methods 1 and 2: the gaps of the resamples, and the floor."""

    def tally(replies):
        return [replies.count(option) for option in range(len(a))]

    def resample(replies):
        return tally([replies[stream.below(len(replies))] for _ in replies])

    first, second = laid_out(a), laid_out(b)
    gaps = [gap(resample(first), resample(second)) for _ in range(RESAMPLES)]
    everyone, dealt = sorted(first + second), []
    for _ in range(RESAMPLES):
        stream.deal(everyone, len(first))
        dealt.append(gap(tally(everyone[: len(first)]), tally(everyone[len(first) :])))
    return gaps, mean(dealt)


def resample_counts(counts, stream):
    """Method 3: all resamples of one version."""
    s = sum(counts)
    left, columns = [s] * RESAMPLES, []
    for h in counts:
        if h == 0:
            got = [0] * RESAMPLES
        elif h == s:
            got = left
        else:
            coarse = [draw(binomial(t - t % 32, h, s), stream) for t in left]
            fine = [draw(binomial(t % 32, h, s), stream) for t in left]
            got = [i + j for i, j in zip(coarse, fine, strict=True)]
        left = [t - taken for t, taken in zip(left, got, strict=True)]
        columns.append(got)
        s -= h
    return list(zip(*columns, strict=True))


def interval(method, a, b, seed_parts, merged=list):
    if gap(a, b) is None:
        return dict.fromkeys(["ci_low_pct", "ci_high_pct", "null_floor_pct", "at_noise_floor"])
    stream = Stream(seed(*(part or "" for part in seed_parts)))
    if method >= 3:
        gaps = list(map(gap, resample_counts(merged(a), stream), resample_counts(merged(b), stream)))
        floor = exact_floor(a, b)
    else:
        gaps, floor = resample_replies(a, b, stream)
    gaps.sort()
    return {
        "ci_low_pct": percent(1 - gaps[9750 - 1]),
        "ci_high_pct": percent(1 - gaps[250 - 1]),
        "null_floor_pct": percent(floor),
        "at_noise_floor": gap(a, b) <= floor,
    }
