"""Method 5 behind the Method seam: method 4, whose replies grammar 5 reads."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from core.measure.grammar import Reading
from core.measure.invariants import Fault
from core.measure.schema import Protocol
from core.methods.messages import Reply
from core.methods.seam import Trials
from core.methods.v4 import admission
from core.methods.v4.method import Method4, PanelTrials
from core.methods.v4.template import reading_of

from . import grammar
from .reading import Reader


class PanelTrials5(PanelTrials):
    @cached_property
    def _reader(self) -> Reader:
        return grammar.reader_of(self._protocol)


class Method5(Method4):
    name, folder = 5, "v5"

    def faults(self, protocol: Mapping[str, Any]) -> list[Fault]:
        return admission.faults(protocol, grammar_version=5)

    def start(self, protocol: Protocol, date: str, model: str) -> Trials:
        return PanelTrials5(protocol, date, model)

    def read(self, protocol: Protocol, reply: Reply) -> Reading:
        return reading_of(grammar.reader_of(protocol), reply)

    def reads_with(self, file: str) -> bool:
        return grammar.reads_with(file)


METHODS = [Method5()]
