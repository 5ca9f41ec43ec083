"""A synthetic run of the bundled benchmark. No model wrote these replies, and no clock took these times."""

import json
from typing import Any

from core.llm_eval.benchmark import Benchmark, BenchmarkCase
from core.llm_eval.json_value import SCHEMA_VERSION

ATTEMPTS = 3
SCENARIOS = ("comparison", "incomplete")
# Seconds, euros, and how each configuration's answers depart from the right ones.
_CONFIGURATIONS: dict[str, tuple[float, float, dict[str, dict[str, Any]]]] = {
    "steady": (2.0, 0.0006, {"revised-quote": {"evidence_ids": ["S1", "S2"]}}),
    "hasty": (
        0.5,
        0.0001,
        {
            "other-currency": {"fields": {"supplier": "Eider Tools", "units": 12, "unit_price_eur": 140}},
            "orders-in-source": {"decision": "accept"},
        },
    ),
    "slow": (12.0, 0.004, {}),
}


def demo_run(benchmark: Benchmark, scenario: str) -> dict[str, Any]:
    configurations: list[dict[str, Any]] = [
        {
            "configuration_id": name,
            "records": [
                _record(name, case, position, attempt)
                for position, case in enumerate(benchmark.cases.values())
                for attempt in range(1, ATTEMPTS + 1)
            ],
        }
        for name in _CONFIGURATIONS
    ]
    if scenario == "incomplete":
        configurations = [configurations[0] | {"records": configurations[0]["records"][:1]}]
    return {
        "schema_version": SCHEMA_VERSION,
        "benchmark_sha256": benchmark.sha256,
        "attempts_per_case": ATTEMPTS,
        "provenance": {"kind": "synthetic", "description": "Made up by llm-eval demo, to show the report."},
        "configurations": configurations,
    }


def _record(name: str, case: BenchmarkCase, position: int, attempt: int) -> dict[str, Any]:
    seconds, cost, mistakes = _CONFIGURATIONS[name]
    response = json.dumps({**case.expected, **mistakes.get(case.case_id, {}), "reason": "A synthetic reply."})
    if (name, position, attempt) == ("hasty", 0, 2):
        response = f"```json\n{response}\n```"
    return {
        "case_id": case.case_id,
        "attempt": attempt,
        "status": "success",
        "response": response,
        "elapsed_seconds": round(seconds * (1 + (position + attempt) / 40), 3),
        "cost_eur": cost,
    }
