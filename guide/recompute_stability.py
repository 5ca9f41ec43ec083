"""Recompute each open run's stability from its published trials, and compare it with stability.csv.

It imports nothing of llm-archive. Usage: python3 recompute_stability.py [ARCHIVE]
"""

import csv
import json
import sys
from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path


def stability(a: Counter[str], b: Counter[str]) -> float | None:
    """100 minus the distance between two versions' shares of each option, rounded half to even at 6 places."""
    if not a or not b:
        return None
    gap = (
        sum((abs(Fraction(a[option], a.total()) - Fraction(b[option], b.total())) for option in a | b), Fraction()) / 2
    )
    return float(round(100 * (1 - gap), 6))


def main(root: Path) -> int:
    decisions: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for path in (root / "open-lane").glob("[0-9]*.jsonl"):
        for trial in map(json.loads, path.read_bytes().splitlines()):
            counts = decisions[trial["run_id"]][trial["version"]]
            if trial["outcome"] == "valid":
                counts[trial["token"]] += 1

    csv.field_size_limit(10**9)
    with (root / "stability.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {row["run_id"]: row["stability_pct"] for row in csv.DictReader(file) if row["lane"] == "open"}
    published = {run_id: float(cell) if cell else None for run_id, cell in cells.items()}
    recomputed = {run_id: stability(versions["A"], versions["B"]) for run_id, versions in decisions.items()}

    for run_id in sorted(published | recomputed):
        theirs, ours = published.get(run_id, "no row"), recomputed.get(run_id, "no trials")
        print("OK      " if theirs == ours else "MISMATCH", f"{run_id}: published {theirs}, recomputed {ours}")
    if not published:
        print("stability.csv has no open run.")
    return 0 if published and published == recomputed else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
