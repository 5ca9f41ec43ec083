"""The ledger beside a run file. It is the only state of a collection: the run file is made from it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from core.budget.budget import Limits
from core.collect.ledger import Ledger, Record
from core.llm_eval.benchmark import Benchmark
from core.llm_eval.json_value import SCHEMA_VERSION
from core.llm_eval.run_file import MAX_RESPONSE_CHARACTERS, MAX_TOKENS
from core.measure.chain import canonical, text_digest

TIMING_SCOPE = (
    "From sending a request to reading its whole reply, on the client's clock. Left out: waiting in the collector's "
    "own queue, failed requests and the pauses after them, one warm-up request for each model in each command, and "
    "any time that Ollama reports for loading the model."
)
COST_SCOPE = (
    "Recorded tokens times the prices given, taken as euros; null if either is unknown. "
    "Warm-up requests are left out, and no discount for cached input is applied."
)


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

    def run_file(self, benchmark: Benchmark, models: list[str], provider: str) -> dict[str, Any]:
        attempts, states = self.plan["attempts_per_case"], [self.models[model] for model in models]
        is_complete = all(len(state.trials) == attempts * len(benchmark.cases) for state in states)
        ends = (trial["finished_at"] for state in states for trial in state.trials.values())
        receipts = (record["receipt"] for state in states for record in state.receipts)
        prefix = "local" if provider == "ollama" else provider
        return {
            "schema_version": SCHEMA_VERSION,
            "benchmark_sha256": benchmark.sha256,
            "attempts_per_case": attempts,
            "provenance": {
                "kind": "measured",
                "started_at": self.plan["started_at"],
                "finished_at": max(ends) if is_complete else None,
                "adapter": f"{provider}_chat_http",
                "scheduler": "concurrent" if any(r["limits"]["concurrency"] > 1 for r in receipts) else "serial",
                "requested_models": models,
                "timing_scope": TIMING_SCOPE,
                "probe_cost_scope": COST_SCOPE,
                "description": "Collected by llm-eval. A request that failed has no record; a blocked one is an error.",
            },
            "configurations": [
                {"configuration_id": f"{prefix}-{number}", "model": model, **_configuration(state, benchmark)}
                for number, (model, state) in enumerate(zip(models, states, strict=True), 1)
            ],
        }


def _configuration(state: ModelState, benchmark: Benchmark) -> dict[str, Any]:
    parameters, environment = {}, {}
    if state.receipts:
        last = state.receipts[-1]
        parameters = {key: last[key] for key in ("requested_mode", "selected_mode")} | last["settings"]["parameters"]
        environment = {"address": last["settings"]["address"], **last["receipt"]["server"]}
    environment |= {
        "prices_eur_per_million_tokens": state.prices or None,
        "failed_requests": state.failed_requests,
        "stopped": state.stop,
    }
    prices = Limits(**state.prices) if state.prices else None
    cases = len(benchmark.cases)
    by_case = sorted(state.trials, key=lambda index: (index % cases, index))
    return {
        "parameters": parameters,
        "environment": environment,
        "receipts": [record["receipt"] for record in state.receipts],
        "records": [_record(state.trials[index], prices) for index in by_case],
    }


def _record(trial: Record, prices: Limits | None) -> dict[str, Any]:
    details, text = trial.get("details", {}), trial["response"][:MAX_RESPONSE_CHARACTERS]
    error = trial["error"] or ("response_too_long" if text != trial["response"] else None)
    counts = (trial["input_tokens"], trial["output_tokens"])
    read, written = (None if count is None or count > MAX_TOKENS else count for count in counts)
    loading = details.get("load_duration_ns")
    seconds = trial["latency_ms"] / 1e3
    if isinstance(loading, int) and 0 < loading < seconds * 1e9:
        seconds -= loading / 1e9
    return {
        "case_id": trial["case_id"],
        "attempt": trial["attempt"],
        "status": "error" if error else "success",
        "error": error,
        "started_at": trial["started_at"],
        "response": text,
        "response_sha256": text_digest(text),
        "stop_reason": trial["stop_reason"],
        "elapsed_seconds": round(seconds, 6),
        "input_tokens": read,
        "output_tokens": written,
        "cost_eur": None if prices is None or read is None or written is None else prices.cost(read, written),
        "load_duration_ns": loading,
        "eval_duration_ns": details.get("eval_duration_ns"),
    }
