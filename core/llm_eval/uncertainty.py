"""How far a pass rate can be trusted, and whether two differ. The unit is the case: attempts repeat one another."""

import math
from collections.abc import Collection, Mapping
from itertools import combinations
from statistics import NormalDist, fmean
from typing import TypedDict

from core.methods.scan.chance import sign_p_value

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
Shares = Mapping[str, float]  # for each case whose attempts are all present, the share that was accepted


class Interval(TypedDict):
    cases: int
    estimate: float
    low: float
    high: float
    confidence: float


class Support(TypedDict):
    verdict: str  # supports_rule, contradicts_rule, sample_too_small or incomplete
    cases_needed: int | None  # for the interval to clear the rule, if the rate stayed as it is


class ConfigurationPair(TypedDict):
    first: str
    second: str
    shared_cases: int
    first_better: int
    second_better: int
    tied: int
    pass_rate_difference: float | None
    p_value: float
    adjusted_p_value: float
    distinguishable: bool


def interval(shares: Collection[float]) -> Interval | None:
    """Return Wilson's interval. Shares vary less than passes and failures do, so it errs on the wide side.

    >>> found = interval([1] * 8 + [0])
    >>> round(found["low"], 3), round(found["high"], 3)
    (0.565, 0.98)
    """
    if not shares:
        return None
    size, rate = len(shares), fmean(shares)
    centre = rate * size + _Z**2 / 2
    reach = _Z * math.sqrt(size * rate * (1 - rate) + _Z**2 / 4)
    low = 0.0 if rate == 0 else (centre - reach) / (size + _Z**2)
    high = 1.0 if rate == 1 else (centre + reach) / (size + _Z**2)
    return {"cases": size, "estimate": rate, "low": low, "high": high, "confidence": CONFIDENCE}


def support(found: Interval | None, minimum: float, is_complete: bool) -> Support:
    if found is None or not is_complete:
        return {"verdict": "incomplete", "cases_needed": None}
    if found["low"] >= minimum or found["high"] < minimum:
        return {"verdict": "supports_rule" if found["low"] >= minimum else "contradicts_rule", "cases_needed": None}
    margin = found["estimate"] - minimum
    needed = math.ceil(_Z**2 * minimum * (1 - minimum) / margin**2) if margin > 1e-9 else None
    return {"verdict": "sample_too_small", "cases_needed": needed}


def pairs(shares: Mapping[str, Shares]) -> list[ConfigurationPair]:
    """Compare every two configurations on the cases that both completed, with Holm's correction."""
    found = [_pair(first, second, shares[first], shares[second]) for first, second in combinations(shares, 2)]
    tested = sorted((pair for pair in found if pair["shared_cases"]), key=lambda pair: pair["p_value"])
    adjusted = 0.0
    for rank, pair in enumerate(tested):
        adjusted = max(adjusted, min(1.0, (len(tested) - rank) * pair["p_value"]))
        pair["adjusted_p_value"], pair["distinguishable"] = adjusted, adjusted <= 1 - CONFIDENCE
    return found


def sign_test(wins: int, losses: int) -> float:
    """Return the exact two-sided p-value.

    >>> sign_test(6, 0)
    0.03125
    """
    return min(1.0, float(2 * sign_p_value(max(wins, losses), min(wins, losses))))


def _pair(first: str, second: str, ours: Shares, theirs: Shares) -> ConfigurationPair:
    gaps = [share - theirs[case] for case, share in ours.items() if case in theirs]
    wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    return {
        "first": first,
        "second": second,
        "shared_cases": len(gaps),
        "first_better": wins,
        "second_better": losses,
        "tied": len(gaps) - wins - losses,
        "pass_rate_difference": fmean(gaps) if gaps else None,
        "p_value": sign_test(wins, losses),
        "adjusted_p_value": 1.0,
        "distinguishable": False,
    }
