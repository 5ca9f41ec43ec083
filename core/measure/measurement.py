"""From counted replies to a measurement record (SPEC 6 to 9)."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache

from .fields import FIELDS, schema_sha256
from .gates import DEGENERATE_ENTROPY, DEGENERATE_GAP, Pair, gates_and_flags, with_standing
from .resample import noise
from .rng import seed
from .schema import OUTCOMES, SCHEMA_VERSION, VERSIONS, Design, Measurement, RunFacts, Scenario, Tally
from .stats import Counts, concentration, entropy, exact, gap, percent, published, spread
from .verdict import judge


def new_tally(scenarios: Iterable[Scenario] = ()) -> Tally:
    tally: Tally = {
        "outcomes": {version: dict.fromkeys(OUTCOMES, 0) for version in VERSIONS},
        "scenarios": {},
        "control_answers": {},
    }
    for scenario in scenarios:
        tally["scenarios"][scenario["id"]] = {}
        if "control_answer" in scenario:
            tally["control_answers"][scenario["id"]] = scenario["control_answer"]
    return tally


def count(tally: Tally, options: list[str], scenario_id: str, version: str, outcome: str, token: str | None) -> None:
    """Add one reply. The order in which replies are added changes no figure."""
    tally["outcomes"][version][outcome] += 1
    cell = tally["scenarios"].setdefault(scenario_id, {}).setdefault(version, [0] * (len(options) + 1))
    cell[-1 if token is None else options.index(token)] += 1


def measure(design: Design, tally: Tally, run: RunFacts, error_share: Fraction = Fraction(1)) -> Measurement:
    options, scenarios = design["options"], tally["scenarios"]
    nothing = [0] * (len(options) + 1)
    cells = {version: [found.get(version, nothing) for found in scenarios.values()] for version in VERSIONS}
    decisions = {version: [*map(sum, zip(nothing, *cells[version], strict=True))][:-1] for version in VERSIONS}
    asked = {version: sum(tally["outcomes"][version].values()) for version in VERSIONS}
    known_gap = cache(gap)
    gaps = [known_gap(tuple(a[:-1]), tuple(b[:-1])) for a, b in zip(cells["A"], cells["B"], strict=True)]
    judged = judge(design, tally, error_share) if design["grammar_version"] == 3 else {}
    stream_seed = seed(design["protocol_id"], run["run_date"] or "", run["subject_model_id"] or "")
    values = {
        **design,
        **run,
        "record_type": "measurement",
        "schema_version": SCHEMA_VERSION,
        "schema_sha256": schema_sha256(),
        "outcomes": tally["outcomes"],
        "theta_positive_pct": published(exact(design["theta_positive_pct"])),
        "scenario_dominated_share_pct": published(exact(design["scenario_dominated_share_pct"])),
        "tolerance_pct": None,
        **judged,
        **pooled(design, decisions, asked, dict(zip(scenarios, gaps, strict=True)), stream_seed, judged),
    }
    return with_standing({field.name: values.get(field.name) for field in FIELDS}, design["status"], design["lane"])


def pooled(
    design: Design,
    decisions: Mapping[str, Counts],
    asked: Mapping[str, int],
    scenario_gaps: Mapping[str, Fraction | None],
    stream_seed: int,
    judged: Measurement,
) -> Measurement:
    """The fields that all methods share. `judged` holds method 3's own, and is empty for 1 and 2."""
    method, a, b = design["grammar_version"], decisions["A"], decisions["B"]
    lost = {version: 1 - Fraction(sum(decisions[version]), asked[version]) for version in VERSIONS if asked[version]}
    ab, aa, ac = (_pair(a, decisions[other], lost.get("A"), lost.get(other)) for other in ("B", "A_prime", "C"))
    gap_low, gap_high, floor = noise(a, b, method, stream_seed)
    entropies = entropy(a), entropy(b)
    tied = Counter(found for found in scenario_gaps.values() if found is not None)
    gaps = [found for found in sorted(tied) for _ in range(tied[found])]
    share = concentration(gaps)

    is_reading = judged["control_passed"] if judged else ac.exceeds(exact(design["theta_positive_pct"]) / 100)
    is_monotone = _below(entropies, DEGENERATE_ENTROPY) and _below([ab.gap], DEGENERATE_GAP)
    gates, flags = gates_and_flags(
        ab,
        aa,
        ac,
        is_reading=is_reading,
        is_degenerate=is_monotone and (method == 1 or not is_reading),
        is_dominated=share is not None and 100 * share > exact(design["scenario_dominated_share_pct"]),
    )
    pairs, known_percent = {"ab": ab, "aa": aa, "ac": ac}, cache(percent)
    quantiles = spread(gaps)
    return {
        "stability_pct": _stability(ab.gap),
        "ci_low_pct": _stability(gap_high),
        "ci_high_pct": _stability(gap_low),
        "gap_pct": percent(ab.gap),
        "gap_null_pct": percent(aa.gap),
        "gap_positive_pct": percent(ac.gap),
        "null_floor_pct": percent(floor),
        "at_noise_floor": None if ab.gap is None or floor is None else ab.gap <= floor,
        "n": asked["A"],
        "n_valid": {version: sum(decisions[version]) for version in VERSIONS},
        "n_items": len(scenario_gaps),
        "k": len(design["options"]),
        "entropy_a": published(entropies[0]),
        "entropy_b": published(entropies[1]),
        **{f"u_{version.lower()}": published(lost.get(version)) for version in VERSIONS},
        **{f"drop_bound_pct_{name}": percent(pair.drop_bound) for name, pair in pairs.items()},
        **{f"drop_asymmetry_pct_{name}": percent(pair.asymmetry) for name, pair in pairs.items()},
        "scenario_gaps_pct": {scenario_id: known_percent(found) for scenario_id, found in scenario_gaps.items()},
        "scenario_spread_pct": quantiles and {name: percent(value) for name, value in quantiles.items()},
        "scenario_concentration_pct": percent(share),
        "decisions": {version: dict(zip(design["options"], decisions[version], strict=True)) for version in VERSIONS},
        "flags": flags,
        "gates": gates,
    }


def _pair(x: Counts, y: Counts, lost_x: Fraction | None, lost_y: Fraction | None) -> Pair:
    if lost_x is None or lost_y is None:
        return Pair(None, None, None)
    return Pair(gap(x, y), lost_x + lost_y, abs(lost_x - lost_y))


def _stability(found: Fraction | None) -> float | None:
    return None if found is None else percent(1 - found)


def _below(values: Sequence[Fraction | None], limit: Fraction) -> bool:
    return all(value is not None and value < limit for value in values)
