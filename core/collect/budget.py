"""The limits of one command, and what it has used of them over all its runs."""

from typing import NamedTuple

from core.collect.usage import Usage
from core.subjects.prompt_cache import READ_RATE, WRITE_RATE

DEAR_READ_RATE, HOUR_WRITE_RATE = 0.5, 2


class Limits(NamedTuple):
    """Prices are for a million tokens, in any one currency. The cache's rates are multiples of `price_in`."""

    concurrency: int = 1
    retries: int = 5
    max_calls: int | None = None
    max_cost: float | None = None
    price_in: float | None = None
    price_out: float | None = None
    cache_read_rate: float | None = None  # None is the documented one
    cache_write_rate: float | None = None

    @property
    def is_paid(self) -> bool:
        """Whether a call costs anything."""
        return bool(self.price_in or self.price_out)

    def cost(self, usage: Usage) -> float:
        """Return the price of so many tokens.

        >>> Limits(price_in=2, price_out=10).cost(Usage(3e6, 1e6, cache_reads=1e6, cache_writes=1e6))
        14.7
        """
        reads = READ_RATE * (usage.cache_reads - usage.dear_reads) + DEAR_READ_RATE * usage.dear_reads
        if self.cache_read_rate is not None:
            reads = self.cache_read_rate * usage.cache_reads
        writes = WRITE_RATE * (usage.cache_writes - usage.hour_writes) + HOUR_WRITE_RATE * usage.hour_writes
        if self.cache_write_rate is not None:
            writes = self.cache_write_rate * usage.cache_writes
        billed = usage.input_tokens - usage.cache_reads - usage.cache_writes + reads + writes
        return (billed * (self.price_in or 0) + usage.output_tokens * (self.price_out or 0)) / 1e6


class Budget:
    """Runs that are given one Budget share `max_calls` and `max_cost`."""

    def __init__(self) -> None:
        self.calls, self.spent = 0, 0.0
        self._most = Usage()  # of each count, in any one call

    def charge(self, limits: Limits, usage: Usage) -> None:
        self.spent += limits.cost(usage)
        self._most = Usage(*map(max, self._most, usage))

    def covers(self, limits: Limits, calls: int) -> bool:
        """Return whether so many more calls should fit `max_cost`. Until one has a known cost, only one does."""
        if limits.max_cost is None:
            return True
        if not self._most.calls:
            return calls == 1 and limits.max_cost > 0
        return self.spent + calls * self._dearest_call(limits) <= limits.max_cost

    def _dearest_call(self, limits: Limits) -> float:
        """Return the cost of the longest call so far. Where there is a cache, any call may have to write it."""
        most = self._most
        plain = Usage(most.input_tokens, most.output_tokens)
        writes = most.input_tokens if most.cache_reads or most.cache_writes else 0
        writing = plain._replace(cache_writes=writes, hour_writes=writes if most.hour_writes else 0)
        return max(limits.cost(plain), limits.cost(writing))
