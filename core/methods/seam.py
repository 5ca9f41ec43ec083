"""What a method is: the plan, the next trials given the replies so far, the reading of a reply, and the result.

A method is pure. It is given protocols and replies, and does no I/O.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from core.measure.client import Meta
from core.measure.grammar import Reading
from core.measure.invariants import Fault
from core.measure.schema import Measurement, Protocol, RunFacts
from core.methods.messages import Reply, Request


class Asked(NamedTuple):
    """One version of a case."""

    version: str  # as the ledger's trials name it
    text: str  # empty where only counts are published
    decisions: Sequence[str | None]  # of the planned replies; None is no decision
    checks: Sequence[str | None] = ()  # of the further replies that were asked only to check a flip
    absent: int = 0  # planned trials that were never answered, and so are not among the decisions


class Case(NamedTuple):
    """A scenario of a panel or a case of a scan, in terms that every method shares."""

    id: str
    original: Asked
    edits: dict[str, Asked]  # by kind; a panel has `reworded` and `cosmetic`
    label: str | None = None  # the right answer to the original, and so to each edit
    control: Asked | None = None
    control_answer: str | None = None
    columns: Mapping[str, object] = {}  # by heading, whatever else its prompt was filled with

    @property
    def versions(self) -> dict[str, Asked]:
        """All that it was asked as, by name: `original`, each kind of edit, and `control`."""
        return {"original": self.original, **self.edits, **({"control": self.control} if self.control else {})}


class Comparing(NamedTuple):
    """The terms on which two decisions are compared. `Comparer`, in `scan/decisions.py`, applies them."""

    options: Sequence[str] = ()
    ordered: Sequence[str] = ()  # the paths of the lists that are rankings
    within: Mapping[str, float] = {}  # by path, the move of a number that is no change; "" stands for every path
    is_free: bool = False  # a decision is a short answer from no list
    field: str = "decision"  # what the one field of a plain decision is called
    label_field: str = "decision"  # of a decision with several fields, the one that a plain label speaks of


class Planned(NamedTuple):
    """So many calls of one prompt, which a look asks whatever the replies are."""

    look: int  # from 0; a run may end after any
    meta: Meta
    times: int


class Counts(ABC):
    """Decisions that were counted, and what follows from them."""

    comparing = Comparing()

    @abstractmethod
    def result(self, facts: RunFacts) -> Measurement:
        """Return the record of figures, with its `record_type` and `verdict`."""

    @abstractmethod
    def cases(self) -> Iterator[Case]:
        """Yield each case that was asked, in the protocol's order. Before any reply, yield those that are planned."""


class Trials(Counts):
    """One run's trials. They come in rounds, and each round depends only on the replies to those before it."""

    look = 0  # the one that the run has reached
    looks = 1  # the most that it may take

    @abstractmethod
    def next_round(self) -> list[Meta]:
        """Return what to ask now that every earlier trial is counted, or nothing if the run is complete."""

    @abstractmethod
    def planned(self) -> Iterator[Planned]:
        """Yield what is known of the calls before any is made."""

    @abstractmethod
    def request(self, meta: Meta) -> Request: ...

    @abstractmethod
    def record(self, run_id: str, index: int, meta: Meta, request: Request, reply: Reply) -> Mapping[str, Any]:
        """Return the trial's record: the keys of SPEC section 5, with the reading of its reply."""

    @abstractmethod
    def count(self, meta: Meta, trial: Mapping[str, Any]) -> None:
        """Count a trial's record. The order within a round changes nothing."""

    def first_request(self) -> Request:
        """Return the first request that is planned."""
        return self.request(next(self.planned()).meta)

    def early_warning(self) -> str | None:
        """Return why going on would waste calls, if the trial that was counted last has just shown that."""
        return None

    def summary(self) -> dict[str, Any] | None:
        """Return the counts without any text of the user's, or None if no archive may publish this method's runs."""
        return None


class Method(ABC):
    name: int | str  # a protocol's `method`, or else its `grammar_version`
    folder: str  # under core/methods
    order: str  # of its trials, in words, for a receipt
    has_verdict = True
    asks_panels = True  # its cases are scenarios with the versions A, A', B and C, as an archive's are
    draws_edits = False  # so two runs of the same cases may have asked other edits of them
    takes: frozenset[str] = frozenset()  # the optional keys of a protocol or its cases that it acts on
    further_calls = ""  # in words, those that `planned` cannot know

    @abstractmethod
    def faults(self, protocol: Mapping[str, Any]) -> list[Fault]:
        """Return every reason not to ask a parsed JSON object as a protocol."""

    @abstractmethod
    def hashes(self, protocol: Mapping[str, Any]) -> dict[str, str]:
        """Return the `panel_sha256` and `protocol_sha256` that a protocol should have."""

    @abstractmethod
    def start(self, protocol: Protocol, date: str, model: str) -> Trials: ...

    @abstractmethod
    def read(self, protocol: Protocol, reply: Reply) -> Reading:
        """Return the decision in one reply, or why there is none."""

    @abstractmethod
    def reads_with(self, file: str) -> bool:
        """Return whether a pinned file, by its path under core, is part of the grammar and of its `extractor_sha`."""

    def conditions(self, protocol: Mapping[str, Any]) -> dict[str, object]:
        """Return the method's own settings by name, to say how two runs differ."""
        return {
            "repetitions": "+".join(str(max(stage["reps"].values())) for stage in protocol["stages"]),
            "control threshold": protocol.get("theta_positive_pct"),
        }

    def takes_over(self, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
        """Return whether an earlier release's protocol is what the command that now gives `wanted` gave then."""
        return False

    def from_summary(self, summary: Mapping[str, Any]) -> Counts:
        """Return the counts that `Trials.summary` gave."""
        raise ValueError(f"method {self.name} publishes no counts")
