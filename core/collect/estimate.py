"""What a protocol will take, before any call is made."""

from typing import NamedTuple

from core.measure.schema import Protocol
from core.methods.registry import unasked_trials
from core.subjects.tokens import request_tokens

ASSUMED_OUTPUT_TOKENS = 200  # a short reasoned reply; a thinking model can take far more


class Estimate(NamedTuple):
    calls: int  # through all its looks
    input_tokens: int
    output_tokens: int
    first_look: int  # the calls after which it may end


def estimate(protocol: Protocol, system: str | None = None, max_tokens: int = 0) -> Estimate:
    trials = unasked_trials(protocol)
    calls = input_tokens = first_look = 0
    for look, meta, times in trials.planned():
        request = trials.request(meta)
        calls, first_look = calls + times, first_look + times * (look == 0)
        input_tokens += times * request_tokens(request, system)
    return Estimate(calls, input_tokens, calls * min(max_tokens, ASSUMED_OUTPUT_TOKENS), first_look)
