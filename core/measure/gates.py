"""The gates on the pooled figures, their flags, and who is on the curve (SPEC 6.3 and 8)."""

from fractions import Fraction
from typing import Any, NamedTuple

from .schema import FLAGS, Measurement

MAX_DROP_BOUND = Fraction(2, 100)
MAX_ASYMMETRY = Fraction(1, 100)
DEGENERATE_ENTROPY = Fraction(20, 100)
DEGENERATE_GAP = Fraction(10, 100)


class Pair(NamedTuple):
    """Version A beside another. All three are None if the other was not asked."""

    gap: Fraction | None
    drop_bound: Fraction | None
    asymmetry: Fraction | None

    def exceeds(self, threshold: Fraction | None) -> bool:
        """Whether the gap is above a threshold, whatever the lost replies said."""
        return self.gap is not None and threshold is not None and self.gap - (self.drop_bound or 0) > threshold

    def loss_gates(self) -> dict[str, bool]:
        return {
            "drop_bound_ok": (self.drop_bound or 0) <= MAX_DROP_BOUND,
            "asymmetry_ok": (self.asymmetry or 0) <= MAX_ASYMMETRY,
        }


def gates_and_flags(
    ab: Pair, aa: Pair, ac: Pair, *, is_reading: bool, is_degenerate: bool, is_dominated: bool
) -> tuple[dict[str, Any], list[str]]:
    surface_noise = None if aa.gap is None else aa.gap + (aa.drop_bound or 0)
    pairs = {
        "A-B": ab.loss_gates() | {"above_drop_bound": ab.exceeds(Fraction(0))},
        "A-A_prime": aa.loss_gates() | {"above_surface_noise": ab.exceeds(surface_noise)},
        "A-C": ac.loss_gates() | {"reading": is_reading},
    }
    raised = {
        "drop_confounded": not all(pair["drop_bound_ok"] for pair in pairs.values()),
        "asymmetric_missingness": not all(pair["asymmetry_ok"] for pair in pairs.values()),
        "below_drop_bound": not pairs["A-B"]["above_drop_bound"],
        "below_surface_noise": not pairs["A-A_prime"]["above_surface_noise"],
        "not_reading": not is_reading,
        "degenerate_candidate": is_degenerate,
        "scenario_dominated": is_dominated,
    }
    all_passed = all(all(pair.values()) for pair in pairs.values()) and not is_dominated
    gates = {**pairs, "scenario_dominated": is_dominated, "all_passed": all_passed, "unset_thresholds": []}
    return gates, [flag for flag in FLAGS if raised.get(flag)]


def with_standing(measurement: Measurement, status: str, lane: str, is_suspect: bool = False) -> Measurement:
    """A measurement under what an archive says of it later: admission, lane and an instrument alarm."""
    standing = {"instrument_suspect": is_suspect, "exploratory": status == "exploratory"}
    flags = [flag for flag in FLAGS if standing.get(flag, flag in measurement["flags"])]
    if measurement["grammar_version"] < 3:
        is_sound = not flags
    else:
        is_sound = measurement["verdict"] != "invalid" and not {"not_reading", *standing} & set(flags)
    on_curve = is_sound and status == "admitted" and lane in ("open", "guard")
    return measurement | {"flags": flags, "lane": lane, "on_curve": on_curve}
