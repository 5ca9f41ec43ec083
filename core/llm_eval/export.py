"""Make the run file from the ledger beside it."""

from typing import Any

from core.collect.budget import Limits
from core.collect.ledger import Record
from core.collect.usage import reported_usage
from core.llm_eval.benchmark import Benchmark
from core.llm_eval.journal import Journal, ModelState
from core.llm_eval.json_value import SCHEMA_VERSION
from core.llm_eval.run_file import MAX_RESPONSE_CHARACTERS, MAX_TOKENS
from core.measure.chain import text_digest

TIMING_SCOPE = (
    "From sending a request to reading its whole reply, on the client's clock. Left out: waiting in the collector's "
    "own queue, failed requests and the pauses after them, one warm-up request for each model in each command, and "
    "any time that Ollama reports for loading the model."
)
COST_SCOPE = (
    "Recorded tokens times the prices given, taken as euros; null if either is unknown. "
    "Warm-up requests are left out, and cached input is charged at its own rates."
)


def run_file_of(journal: Journal, benchmark: Benchmark, models: list[str], provider: str) -> dict[str, Any]:
    """Return the content of the run file, with a configuration for each of the models."""
    attempts, states = journal.plan["attempts_per_case"], [journal.models[model] for model in models]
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
            "started_at": journal.plan["started_at"],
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
    cost = None if prices is None or read is None or written is None else prices.cost(reported_usage(trial))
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
        "cost_eur": cost,
        "load_duration_ns": loading,
        "eval_duration_ns": details.get("eval_duration_ns"),
    }
