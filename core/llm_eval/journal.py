"""The ledger beside a run file. It is the only state of a collection: the run file is made from it."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from core.budget.budget import Limits
from core.collect.ledger import Ledger, Record
from core.llm_eval.benchmark import Benchmark
from core.llm_eval.json_value import SCHEMA_VERSION
from core.llm_eval.run_file import MAX_RESPONSE_CHARACTERS, MAX_TOKENS
from core.measure.chain import text_digest

TIMING_SCOPE = (
    "From sending a request to reading its whole reply, on the client's clock. Left out: waiting in the collector's "
    "own queue, failed requests and the pauses after them, one warm-up request for each model in each sitting, and "
    "any time that Ollama reports for loading the model."
)
COST_SCOPE = (
    "Recorded tokens times the prices given, taken as euros; null if either is unknown. "
    "Warm-up requests are left out, and no discount for cached input is applied."
)


@dataclass
class Progress:
    """What the ledger says of one model."""

    sittings: list[Record] = field(default_factory=list)
    trials: dict[int, Record] = field(default_factory=dict)  # by (attempt - 1) * cases + the case's position
    prices: dict[str, Any] = field(default_factory=dict)  # price_in and price_out
    failed_requests: int = 0
    stop: str | None = None


def ledger_beside(output: Path) -> Path:
    return output.parent / f"{output.name}.ledger.jsonl"


class Journal:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.plan: Record = {}
        self.models: dict[str, Progress] = defaultdict(Progress)
        self.written: set[str] = set()  # the fingerprints of the run files that were made from it
        for record in ledger.existing():
            self._apply(record)

    def add(self, record: Record) -> None:
        self._apply(self._ledger.append(record))

    def _apply(self, record: Record) -> None:
        kind = record["record_type"]
        if kind == "plan":
            self.plan = record
        elif kind == "written":
            self.written.add(record["run_sha256"])
        else:
            progress = self.models[record["model"]]
            if kind == "trial":
                progress.trials[record["index"]] = record
            elif kind == "receipt":
                # Settings bind only once they have a reply, so that a mistyped one can be put right.
                progress.sittings = [*progress.sittings, record] if progress.trials else [record]
                progress.stop = None
            elif kind == "prices":
                progress.prices = record["prices"]
            elif kind == "attempt":
                progress.failed_requests += 1
            elif kind == "stop":
                progress.stop = record["message"]
            elif kind == "void":
                progress.trials = {}

    def run_file(self, benchmark: Benchmark, models: list[str], provider: str) -> dict[str, Any]:
        attempts, arms = self.plan["attempts_per_case"], [self.models[model] for model in models]
        is_complete = all(len(arm.trials) == attempts * len(benchmark.cases) for arm in arms)
        ends = (trial["finished_at"] for arm in arms for trial in arm.trials.values())
        receipts = (sitting["receipt"] for arm in arms for sitting in arm.sittings)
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
                {"configuration_id": f"{prefix}-{number}", "model": model, **_configuration(arm, benchmark)}
                for number, (model, arm) in enumerate(zip(models, arms, strict=True), 1)
            ],
        }


def _configuration(progress: Progress, benchmark: Benchmark) -> dict[str, Any]:
    parameters, environment = {}, {}
    if progress.sittings:
        last = progress.sittings[-1]
        parameters = {key: last[key] for key in ("requested_mode", "selected_mode")} | last["settings"]["parameters"]
        environment = {"address": last["settings"]["address"], **last["receipt"]["server"]}
    environment |= {
        "prices_eur_per_million_tokens": progress.prices or None,
        "failed_requests": progress.failed_requests,
        "stopped": progress.stop,
    }
    prices = Limits(**progress.prices) if progress.prices else None
    cases = len(benchmark.cases)
    by_case = sorted(progress.trials, key=lambda index: (index % cases, index))
    return {
        "parameters": parameters,
        "environment": environment,
        "receipts": [sitting["receipt"] for sitting in progress.sittings],
        "records": [_record(progress.trials[index], prices) for index in by_case],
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
