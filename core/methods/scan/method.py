"""The scan, behind the Method seam."""

from collections.abc import Mapping
from typing import Any, cast

from core.measure.grammar import Reading
from core.measure.invariants import Fault
from core.measure.schema import Protocol
from core.methods.hashes import hashes
from core.methods.messages import Reply
from core.methods.seam import Method, Trials
from core.methods.v4 import template

from . import admission
from .records import ScanProtocol
from .trials import ScanTrials


class Scan(Method):
    name = folder = "scan"
    order = "the protocol's order of cases, each with its edits; then the checks of flips"
    further_calls = ", and up to 3 more to check each flip"
    asks_panels, draws_edits = False, True
    takes = frozenset({"pattern", "system", "request", "label", "columns"})

    def faults(self, protocol: Mapping[str, Any]) -> list[Fault]:
        return admission.faults(protocol)

    def hashes(self, protocol: Mapping[str, Any]) -> dict[str, str]:
        return hashes(protocol)

    def start(self, protocol: Protocol, date: str, model: str) -> Trials:
        return ScanTrials(cast(ScanProtocol, protocol))

    def read(self, protocol: Protocol, reply: Reply) -> Reading:
        return template.reading_of(template.reader_of(protocol), reply)

    def conditions(self, protocol: Mapping[str, Any]) -> dict[str, object]:
        return {"seed": protocol["seed"]}

    def reads_with(self, file: str) -> bool:
        return template.reads_with(file)


METHODS = [Scan()]
