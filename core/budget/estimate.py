"""What a protocol will take, before any call is made."""

from collections.abc import Iterable
from typing import NamedTuple

from core.collect.collector import tokens_in
from core.measure.pilot import PLACEHOLDER
from core.measure.schema import Protocol, Stage

ASSUMED_OUTPUT_TOKENS = 200  # a short reasoned reply; a thinking model can take far more


class Estimate(NamedTuple):
    calls: int
    input_tokens: int
    output_tokens: int


def estimate(protocol: Protocol, stages: Iterable[Stage], system: str | None, max_tokens: int) -> Estimate:
    template = protocol["template"]
    around, uses = len(template.replace(PLACEHOLDER, "")) + len(system or ""), template.count(PLACEHOLDER)
    calls = input_tokens = 0
    for stage in stages:
        for scenario in protocol["scenarios"]:
            for version, text in scenario["versions"].items():
                calls += stage["reps"][version]
                input_tokens += stage["reps"][version] * tokens_in(around + uses * len(text))
    return Estimate(calls, input_tokens, calls * min(max_tokens, ASSUMED_OUTPUT_TOKENS))
