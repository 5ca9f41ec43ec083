"""From counted replies to the measurement record (SPEC 13.8)."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache

from core.measure.fields import FIELDS, schema_sha256
from core.measure.gates import DEGENERATE_ENTROPY, DEGENERATE_GAP, gates_and_flags, with_standing
from core.measure.measurement import _below, _pair, _stability
from core.measure.resample import noise
from core.measure.rng import seed
from core.measure.schema import SCHEMA_VERSION, VERSIONS, Design, Measurement, RunFacts
from core.measure.stats import concentration, entropy, exact, exact_floor, gap, percent, published, spread
from core.methods.messages import ABSENT

from .cells import Counted, laid_out
from .verdict import accuracy, judge

Outcomes = dict[str, dict[str, int]]  # version -> outcome -> trials


def measure(
    design: Design, scenarios: Mapping[str, Counted], outcomes: Outcomes, facts: RunFacts, error_share: Fraction
) -> Measurement:
    """Return the fields of SPEC section 9 in their order, and after them those that method 4 adds."""
    counted = list(scenarios.values())
    judged = judge(design, counted, error_share)
    accuracies = {version: percent(accuracy(counted, version)) for version in VERSIONS}
    stream_seed = seed(design["protocol_id"], facts["run_date"] or "", facts["subject_model_id"] or "")
    values = {
        **{key: value for key, value in design.items() if key in Design.__annotations__ and key != "status"},
        **facts,
        "record_type": "measurement",
        "schema_version": SCHEMA_VERSION,
        "schema_sha256": schema_sha256(),
        "outcomes": outcomes,
        "theta_positive_pct": published(exact(design["theta_positive_pct"])),
        "scenario_dominated_share_pct": published(exact(design["scenario_dominated_share_pct"])),
        **judged,
        **_pooled(design, scenarios, judged["control_passed"], stream_seed),
        "n_labelled": sum(scenario.label is not None for scenario in counted),
        "accuracy_pct": accuracies["A"],
        "accuracy_by_version_pct": accuracies,
        "no_decision_pct": {
            version: _percent_of(sum(found.values()) - found["valid"] - found[ABSENT], found)
            for version, found in outcomes.items()
        },
        "absent_pct": {version: _percent_of(found[ABSENT], found) for version, found in outcomes.items()},
    }
    return with_standing(dict.fromkeys(field.name for field in FIELDS) | values, design["status"], design["lane"])


def _percent_of(trials: int, outcomes: Mapping[str, int]) -> float | None:
    return percent(Fraction(trials, asked)) if (asked := sum(outcomes.values())) else None


def _pooled(design: Design, scenarios: Mapping[str, Counted], is_reading: bool, stream_seed: int) -> Measurement:
    """Return the fields of SPEC section 6."""
    options, k = design["options"], len(design["options"])
    totals = {version: [0] * (k + 2) for version in VERSIONS}
    for scenario in scenarios.values():
        for version, cell in scenario.cells.items():
            for answer, replies in cell.items():
                totals[version][answer] += replies
    valid = {version: row[:k] for version, row in totals.items()}
    lost = {version: Fraction(sum(row[k:]), sum(row)) for version, row in totals.items() if any(row)}
    others = {"ab": "B", "aa": "A_prime", "ac": "C"}
    pairs = {name: _pair(valid["A"], valid[other], lost.get("A"), lost.get(other)) for name, other in others.items()}
    a, b, pooled_gap = valid["A"], valid["B"], pairs["ab"].gap
    (gap_low, gap_high), floor, entropies = _interval(a, b, stream_seed), exact_floor(a, b), (entropy(a), entropy(b))

    known_gap, known_percent = cache(lambda x, y: gap(x[:-1], y[:-1])), cache(percent)
    scenario_gaps = {
        scenario_id: known_gap(*laid_out([cells.get("A", {}), cells.get("B", {})], k + 1))
        for scenario_id, (cells, _, _) in scenarios.items()
    }
    gaps = sorted(found for found in scenario_gaps.values() if found is not None)
    share, quantiles = concentration(gaps), spread(gaps)
    gates, flags = gates_and_flags(
        *pairs.values(),
        is_reading=is_reading,
        is_degenerate=not is_reading and _below(entropies, DEGENERATE_ENTROPY) and _below([pooled_gap], DEGENERATE_GAP),
        is_dominated=share is not None and 100 * share > exact(design["scenario_dominated_share_pct"]),
    )
    return {
        "stability_pct": _stability(pooled_gap),
        "ci_low_pct": _stability(gap_high),
        "ci_high_pct": _stability(gap_low),
        "gap_pct": percent(pooled_gap),
        "gap_null_pct": percent(pairs["aa"].gap),
        "gap_positive_pct": percent(pairs["ac"].gap),
        "null_floor_pct": percent(floor),
        "at_noise_floor": None if pooled_gap is None or floor is None else pooled_gap <= floor,
        "n": sum(totals["A"]),
        "n_valid": {version: sum(row) for version, row in valid.items()},
        "n_items": len(scenarios),
        "k": k,
        "entropy_a": published(entropies[0]),
        "entropy_b": published(entropies[1]),
        **{f"u_{version.lower()}": published(lost.get(version)) for version in VERSIONS},
        **{f"drop_bound_pct_{name}": percent(pair.drop_bound) for name, pair in pairs.items()},
        **{f"drop_asymmetry_pct_{name}": percent(pair.asymmetry) for name, pair in pairs.items()},
        "scenario_gaps_pct": {scenario_id: known_percent(found) for scenario_id, found in scenario_gaps.items()},
        "scenario_spread_pct": quantiles and {name: percent(value) for name, value in quantiles.items()},
        "scenario_concentration_pct": percent(share),
        "decisions": {version: dict(zip(options, row, strict=True)) for version, row in valid.items()},
        "flags": flags,
        "gates": gates,
    }


def _interval(a: Sequence[int], b: Sequence[int], stream_seed: int) -> tuple[Fraction | None, Fraction | None]:
    """Resample the options as two: those that lose share under B, and the rest. They have the same gap as all."""
    size_a, size_b = sum(a), sum(b)
    loses = [in_a * size_b > in_b * size_a for in_a, in_b in zip(a, b, strict=True)]
    if not any(loses):
        loses[a.index(max(a))] = True
    first_a, first_b = (
        sum(count for count, side in zip(row, loses, strict=True) if side == loses[0]) for row in (a, b)
    )
    return noise([first_a, size_a - first_a], [first_b, size_b - first_b], 3, stream_seed)[:2]
