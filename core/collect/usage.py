"""The tokens that calls were billed for."""

from collections.abc import Mapping
from operator import add
from typing import Any, NamedTuple

from core.methods.messages import Reply, Request
from core.subjects.tokens import request_tokens, tokens_in


class Usage(NamedTuple):
    input_tokens: float = 0  # with all those of the cache
    output_tokens: float = 0
    cache_reads: float = 0
    cache_writes: float = 0
    dear_reads: float = 0  # of the reads, those of a GPT-4 model
    hour_writes: float = 0  # of the writes, those that Anthropic keeps for an hour
    calls: float = 0

    def plus(self, other: "Usage") -> "Usage":
        return Usage._make(map(add, self, other))

    def times(self, factor: float) -> "Usage":
        return Usage(*(count * factor for count in self))


def reported_usage(record: Mapping[str, Any]) -> Usage:
    """Return what the server reported in a reply's record. One with no tokens, such as a reused one, is no call."""
    read, written = record["input_tokens"] or 0, record["output_tokens"] or 0
    if not (read or written):
        return Usage()
    if not (details := record.get("details")):
        return Usage(read, written, calls=1)
    reads = _count(details, "cache_read_tokens", read)
    writes = _count(details, "cache_write_tokens", read - reads)
    dear_reads = reads if "gpt-4" in (record.get("returned_model_id") or "") else 0
    return Usage(read, written, reads, writes, dear_reads, _count(details, "cache_hour_tokens", writes), 1)


def usage_of(reply: Reply, request: Request, system: str | None) -> Usage:
    """Return a call's usage: as the server reported it, or else estimated."""
    usage = reported_usage(reply._asdict())
    return usage._replace(
        input_tokens=usage.input_tokens or request_tokens(request, system),
        output_tokens=usage.output_tokens or tokens_in((reply.text or "") + str(reply.tool_calls or "")),
        calls=1,
    )


def _count(details: Mapping[str, object], name: str, most: int) -> int:
    count = details.get(name)
    return max(0, min(count, most)) if isinstance(count, int) else 0
