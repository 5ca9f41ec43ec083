"""Whether stability improved, regressed or stayed flat between two measurements of one protocol (SPEC 10)."""

from fractions import Fraction
from math import ceil
from typing import NamedTuple

from .distribution import coin, upper_tail
from .schema import Measurement
from .stats import exact, published
from .verdict import ERROR_RATE


class Change(NamedTuple):
    trend: str | None  # improved, regressed or flat; None if the two have no figure in common
    p_value: float | None = None  # method 3 only


def compare(earlier: Measurement, later: Measurement) -> Change:
    """It reads published fields only. Method 3 needs equal repetitions, since fewer make gaps larger."""
    return _by_scenario(earlier, later) if earlier["grammar_version"] == 3 else _by_interval(earlier, later)


def _by_interval(earlier: Measurement, later: Measurement) -> Change:
    both = (earlier, later)
    if any(run["stability_pct"] is None for run in both):
        return Change(None)
    change = exact(later["stability_pct"]) - exact(earlier["stability_pct"])
    squared_margin = sum(((exact(run["ci_high_pct"]) - exact(run["ci_low_pct"])) / 2) ** 2 for run in both)
    if change**2 >= squared_margin and abs(change) > sum(exact(run["drop_bound_pct_ab"]) for run in both):
        return Change("improved" if change > 0 else "regressed")
    return Change("flat")


def _by_scenario(earlier: Measurement, later: Measurement) -> Change:
    """If nothing changed, a scenario's gap is as likely to have grown as to have shrunk."""
    before, after = earlier["scenario_gaps_pct"], later["scenario_gaps_pct"]
    pairs = [(found, after.get(scenario_id)) for scenario_id, found in before.items()]
    pairs = [pair for pair in pairs if None not in pair]
    # A model that gives one answer throughout has no gaps, and has not improved.
    if not pairs or "invalid" in (earlier["verdict"], later["verdict"]):
        return Change(None)
    changes = [exact(new) - exact(old) for old, new in pairs if new != old]
    steps = [ceil(abs(change) / 10) for change in changes]  # whole steps of 10 points keep the test exact and quick
    grown = sum(step for step, change in zip(steps, changes, strict=True) if change > 0)
    shrunk = sum(steps) - grown
    p = min(Fraction(1), 2 * upper_tail(map(coin, steps), max(grown, shrunk)))
    verdicts = earlier["verdict"], later["verdict"]
    if verdicts == ("stable", "shifted") or (p <= ERROR_RATE and grown > shrunk):
        return Change("regressed", published(p))
    return Change("improved" if p <= ERROR_RATE else "flat", published(p))
