"""The ledger beside a run file. It is the only state of a collection: the run file is made from it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from core.collect.ledger import Ledger, Record
from core.llm_eval.run_file import MAX_RESPONSE_CHARACTERS
from core.measure.chain import canonical


@dataclass
class ModelState:
    """What the ledger says of one model."""

    receipts: list[Record] = field(default_factory=list)  # one for each command that asked it
    trials: dict[int, Record] = field(default_factory=dict)  # by (attempt - 1) * cases + the case's position
    prices: dict[str, Any] = field(default_factory=dict)  # price_in and price_out
    failed_requests: int = 0
    stop: str | None = None

    def changed_settings(self, settings: Mapping[str, object]) -> list[str]:
        return [key for key, value in self.receipts[-1]["settings"].items() if settings[key] != value]


def record_bytes(case_id: str, response: str) -> int:
    """Estimate, on the high side, what a reply adds to the run file."""
    return 650 + len(canonical([case_id, response[:MAX_RESPONSE_CHARACTERS]]))


class Journal:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.plan: Record = {}
        self.models: dict[str, ModelState] = defaultdict(ModelState)
        self.written: set[str] = set()  # the fingerprints of the run files that were made from it
        self.has_replies, self.record_bytes = False, 0
        for record in ledger.existing():
            self._apply(record)

    @property
    def saved(self) -> int:
        return sum(len(state.trials) for state in self.models.values())

    def add(self, record_type: str, **facts: object) -> None:
        self._apply(self._ledger.append({"record_type": record_type, **facts}))

    def _apply(self, record: Record) -> None:
        kind = record["record_type"]
        self.has_replies |= kind in ("warm_up", "trial", "written")
        if kind == "plan":
            self.plan = record
        elif kind == "written":
            self.written.add(record["run_sha256"])
        else:
            state = self.models[record["model"]]
            if kind == "trial":
                state.trials[record["index"]] = record
                self.record_bytes += record_bytes(record["case_id"], record["response"])
            elif kind == "receipt":
                # Settings bind only once they have a reply, so that a mistyped one can be put right.
                state.receipts = [*state.receipts, record] if state.trials else [record]
                state.stop = None
            elif kind == "prices":
                state.prices = record["prices"]
            elif kind == "attempt":
                state.failed_requests += 1
            elif kind == "stop":
                state.stop = record["message"]
            elif kind == "void":
                self.record_bytes -= sum(
                    record_bytes(lost["case_id"], lost["response"]) for lost in state.trials.values()
                )
                state.trials = {}
