"""A monthly ceiling against recorded spend. It admits a job whole or not at all, and never makes one smaller."""

from collections.abc import Sequence
from math import fsum, inf
from typing import NamedTuple

from core.collect.budget import Limits
from core.collect.estimate import Estimate
from core.collect.usage import Usage


class Charge(NamedTuple):
    day: str
    subject: str
    cost: float
    trials: int  # 0 for a fingerprint


def spent(charges: Sequence[Charge], today: str) -> float:
    return fsum(charge.cost for charge in charges if charge.day[:7] == today[:7])


def left(ceiling: float | None, charges: Sequence[Charge], today: str) -> float:
    return inf if ceiling is None else max(0, ceiling - spent(charges, today))


def expected_cost(subject: str, calls: int, whole: Estimate, prices: Limits, charges: Sequence[Charge]) -> float:
    """Return the cost of so many calls of a protocol: by the estimate, or by the model's past calls if higher."""
    past = [charge.cost for charge in charges if charge.subject == subject and charge.trials]
    estimated = prices.cost(Usage(whole.input_tokens, whole.output_tokens)) / whole.calls
    return calls * max(estimated, fsum(past) / len(past) if past and estimated else 0)
