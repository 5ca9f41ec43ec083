"""The scan, behind the Method seam."""

from collections.abc import Mapping
from typing import Any

from core.measure.grammar import Reading
from core.measure.invariants import Fault
from core.measure.schema import Protocol
from core.methods.hashes import hashes
from core.methods.messages import Reply
from core.methods.seam import Method, Trials
from core.methods.v5 import grammar

from . import admission
from .migration import is_first_edition_of, is_first_format_of, migrated
from .reading import Decider
from .trials import ScanTrials

_GRAMMAR_FILES = ("answers", "decisions", "reading", "values")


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
        return ScanTrials(migrated(protocol))

    def read(self, protocol: Protocol, reply: Reply) -> Reading:
        return Decider(migrated(protocol)).read(reply).reading

    def conditions(self, protocol: Mapping[str, Any]) -> dict[str, object]:
        deciding = migrated(protocol)["deciding"]
        return {
            "seed": protocol["seed"],
            "grammar": deciding["grammar"],
            "fields": ", ".join(deciding["only"]) or None,
            "ignored fields": ", ".join(deciding["ignore"]) or None,
            "rankings": ", ".join(deciding["ordered"]) or None,
            "within": deciding["within"] or protocol["within"] or None,
        }

    def takes_over(self, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
        return is_first_format_of(stored, wanted) or is_first_edition_of(stored, wanted)

    def reads_with(self, file: str) -> bool:
        return grammar.reads_with(file) or file.removeprefix("methods/scan/").removesuffix(".py") in _GRAMMAR_FILES


METHODS = [Scan()]
