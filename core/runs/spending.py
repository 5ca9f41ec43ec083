"""What a run has spent, and what the rest will cost at that pace."""

from core.collect.budget import Limits
from core.collect.usage import Usage
from core.runs.run import Run


def cost_of(run: Run) -> float | None:
    """Return the cost of the reported tokens, each command's at its own prices, or else at the last that were given."""
    given = [Limits(**receipt["limits"]) for receipt in run.receipts]
    priced = [limits for limits in given if limits.price_in is not None]
    if not priced or (run.replies > run.reused.total() and not run.usage.calls):
        return None
    prices = (limits if limits in priced else priced[-1] for limits in given)
    return sum(limits.cost(usage) for limits, usage in zip(prices, run.usages, strict=True))


def usage_of_more(run: Run, calls: int) -> Usage | None:
    """Return the usage of so many more calls like those so far, if the server has reported any."""
    usage = run.usage
    return usage.times(calls / usage.calls) if usage.calls else None


def money(amount: float) -> str:
    """Return an amount, in no currency.

    >>> money(1234.5), money(0.5), money(0.000021)
    ('1,234.50', '0.5000', '0.000021')
    """
    places = 2 if amount >= 10 else 6 if 0 < amount < 0.001 else 4
    return f"{amount:,.{places}f}"


def spent(run: Run) -> str | None:
    """Return what a run spent, in words, if the server reported any tokens."""
    usage, cost = run.usage, cost_of(run)
    if not usage.calls:
        return None
    told = f"{usage.input_tokens:,} tokens in"
    if usage.cache_reads or usage.cache_writes:
        told += f" ({usage.cache_reads:,} read from the cache, {usage.cache_writes:,} written to it)"
    told += f" and {usage.output_tokens:,} out"
    if cost is not None:
        told = f"{money(cost)}, for {told}"
    if (unreported := run.replies - run.reused.total() - usage.calls) > 0:
        told += f", without {unreported:,} of the replies, whose tokens are not known"
    return told


def running_cost(run: Run) -> str:
    """Return the cost so far and that of the trials now missing, for a progress line. It is empty without prices."""
    limits, rest = Limits(**run.receipts[-1]["limits"]), usage_of_more(run, len(run.missing))
    if not limits.is_paid or rest is None:
        return ""
    return f"spent {money(cost_of(run) or 0)}, about {money(limits.cost(rest))} more"
