"""The largest legal benchmark and run, for timing. They are synthetic."""

import json
import random
from pathlib import Path

from core.llm_eval.benchmark import BUNDLED, MAX_CASES
from core.llm_eval.json_value import MAX_BYTES
from core.llm_eval.run_file import MAX_ATTEMPTS, MAX_CONFIGURATIONS
from core.measure.chain import canonical, digest


def write_largest(folder: Path, factor: float = 1) -> tuple[Path, Path]:
    """Write benchmark.json and run.json, and return their paths. The factor scales the cases and the bytes.

    At factor 1 there are 500 cases x 20 attempts x 20 configurations in 20 MB, which is 100 bytes a record. Whole
    answers need more, so as many as fit are whole (one in five of those is wrong) and the rest are cut short.
    No two replies to a case are the same, so each must be graded.
    """
    rng, bundled = random.Random(8), json.loads(BUNDLED.read_bytes())
    cases = [bundled["cases"][-1 - n % 9] | {"case_id": str(n)} for n in range(max(9, round(MAX_CASES * factor)))]
    benchmark = bundled | {"benchmark_id": "largest", "cases": cases}
    configurations, pairs = [], []
    for number in range(MAX_CONFIGURATIONS):
        configurations.append({"configuration_id": f"c{number}", "records": (records := [])})
        for case in cases:
            for attempt in range(1, MAX_ATTEMPTS + 1):
                record = {"case_id": case["case_id"], "attempt": attempt, "status": "success"}
                records.append(record | {"response": f"[{number * MAX_ATTEMPTS + attempt}"})
                pairs.append((records[-1], case["expected"]))
    run = {
        "schema_version": "1.0",
        "benchmark_sha256": digest(benchmark),
        "attempts_per_case": MAX_ATTEMPTS,
        "provenance": {"kind": "synthetic"},
        "configurations": configurations,
    }
    room = MAX_BYTES * len(cases) // MAX_CASES - len(canonical(run))
    rng.shuffle(pairs)
    for record, expected in pairs:
        answer = expected | {"reason": record["response"]} | ({"evidence_ids": ["S9"]} if rng.random() < 0.2 else {})
        whole = record | {"response": canonical(answer).decode(), "elapsed_seconds": rng.randrange(999) / 100}
        if (room := room - len(canonical(whole)) + len(canonical(record))) < 0:
            break
        record.update(whole)
    paths = folder / "benchmark.json", folder / "run.json"
    folder.mkdir(parents=True, exist_ok=True)
    for path, value in zip(paths, (benchmark, run), strict=True):
        path.write_bytes(canonical(value))
    return paths
