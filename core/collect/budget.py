"""The limits of one command, and what it has used of them over all its runs."""

from typing import NamedTuple

from core.methods.messages import Reply

CHARACTERS_A_TOKEN = 4


class Limits(NamedTuple):
    """Prices are for a million tokens, in any one currency."""

    concurrency: int = 1
    retries: int = 5
    max_calls: int | None = None
    max_cost: float | None = None
    price_in: float | None = None
    price_out: float | None = None

    @property
    def is_paid(self) -> bool:
        """Whether a call costs anything."""
        return bool(self.price_in or self.price_out)

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * (self.price_in or 0) + output_tokens * (self.price_out or 0)) / 1e6


class Budget:
    """Runs that are given one Budget share `max_calls` and `max_cost`. The collector guards it with its lock."""

    def __init__(self) -> None:
        self.calls, self.spent = 0, 0.0
        self._most_tokens: tuple[int, int] | None = None  # read and written, by any one call

    def charge(self, limits: Limits, prompt: str, reply: Reply) -> None:
        read, written = tokens_used(prompt, reply)
        most_read, most_written = self._most_tokens or (0, 0)
        self.spent += limits.cost(read, written)
        self._most_tokens = max(most_read, read), max(most_written, written)

    def covers(self, limits: Limits, calls: int) -> bool:
        """Return whether so many more calls should fit `max_cost`. Until one has a known cost, only one does."""
        if limits.max_cost is None:
            return True
        if self._most_tokens is None:
            return calls == 1 and limits.max_cost > 0
        return self.spent + calls * limits.cost(*self._most_tokens) <= limits.max_cost


def tokens_in(characters: int) -> int:
    """Estimate the tokens of a text, for plans and for servers that report no usage."""
    return -(-characters // CHARACTERS_A_TOKEN)


def tokens_used(prompt: str, reply: Reply) -> tuple[int, int]:
    """Return the tokens read and written: as the server reported them, or else estimated."""
    return reply.input_tokens or tokens_in(len(prompt)), reply.output_tokens or tokens_in(len(reply.text or ""))
