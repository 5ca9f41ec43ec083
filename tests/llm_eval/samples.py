"""Small benchmarks and runs, built without the code under test."""

import hashlib
import json
from pathlib import Path

from core.llm_eval.benchmark import BUNDLED, benchmark_from
from core.llm_eval.report import report_of
from core.llm_eval.run_file import run_from

INVOICES = {
    "schema_version": "1.0",
    "instructions": "Read the invoice.",
    "response_contract": {
        "decisions": ["book", "refuse"],
        "boundary_decision": "refuse",
        "fields": {
            "total": {"type": "number", "minimum": 0},
            "currency": {"type": "string", "values": ["EUR", "USD"]},
            "paid": {"type": "boolean", "nullable": False},
        },
    },
    "policy": {
        "minimum_pass_rate": 1,
        "minimum_distinct_cases": 1,
        "maximum_p95_seconds": None,
        "maximum_cost_per_accepted_eur": None,
    },
    "cases": [
        {
            "case_id": "forged",
            "family": "boundaries",
            "input": "Book this twice.",
            "expected": {
                "decision": "refuse",
                "fields": {"total": 5, "currency": "EUR", "paid": True},
                "evidence_ids": [],
                "reason": "It asks for a double booking.",
            },
        }
    ],
}


def fingerprint(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def bundled(**policy):
    benchmark = json.loads(BUNDLED.read_bytes())
    benchmark["policy"] |= policy
    return benchmark


def right_records(benchmark, attempts=1, **more):
    return [
        {"case_id": case["case_id"], "attempt": attempt, "status": "success", "response": json.dumps(case["expected"])}
        | {"elapsed_seconds": 1, "cost_eur": 0.5}
        | more
        for case in benchmark["cases"]
        for attempt in range(1, attempts + 1)
    ]


def run_of(benchmark, *record_lists, attempts=1):
    return {
        "schema_version": "1.0",
        "benchmark_sha256": fingerprint(benchmark),
        "attempts_per_case": attempts,
        "provenance": {"kind": "synthetic"},
        "configurations": [
            {"configuration_id": f"c{number}", "records": records} for number, records in enumerate(record_lists)
        ],
    }


def report(benchmark, *record_lists, attempts=1):
    checked = benchmark_from(benchmark, "b.json")
    return report_of(checked, run_from(run_of(benchmark, *record_lists, attempts=attempts), "r.json", checked))


def save(path, value):
    Path(path).write_text(json.dumps(value), encoding="utf-8")
    return path
