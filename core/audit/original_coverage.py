"""Check the original LLM-Archive's coverage.csv. No record gives its rows, so it can be wrong, but never OK."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from core.audit.findings import Finding
from core.audit.tables import Row, read_table
from core.measure.schema import GAP_CAUSES
from core.publish.tables import COVERAGE

_DAY = re.compile(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])")


def coverage_finding(path: Path, measurements: Iterable[Row]) -> Finding:
    rows = read_table(path, ())
    if missing := [field.name for field in COVERAGE.fields if rows and field.name not in rows[0]]:
        return Finding(path.name, f"it has no column {missing[0]}, so its layout is unknown", otherwise="UNCHECKED")
    measured = {
        (job, row.get("run_date"))
        for row in measurements
        for job in (str(row.get("protocol_id")), f"{row.get('protocol_id')}__{row.get('subject_model_id')}")
    }
    problems = [f"job {row['job']}, date {row['date']}: {fault}" for row in rows for fault in _faults(row, measured)]
    times = Counter((row["job"], row["date"]) for row in rows)
    problems += (f"job {job}, date {date}: this row is repeated" for (job, date), count in times.items() if count > 1)
    basis = "against itself, the closed list of causes and stability.csv; no record shows what was due"
    return Finding(path.name, basis, problems, "UNCHECKED")


def _faults(row: Row, measured: set[tuple[str, object]]) -> Iterator[str]:
    ran, cause = {"true": True, "false": False}.get(str(row["ran"]).lower()), row["cause"]
    if not (row["job"] and _DAY.fullmatch(row["date"] or "")):
        yield "it needs a job, and a date as year-month-day"
    if ran is None:
        yield f"ran is {row['ran']!r}, which is neither True nor False"
    elif ran and cause:
        yield f"it ran, but has the cause {cause!r}"
    elif not ran and cause not in GAP_CAUSES:
        yield f"it did not run, and its cause {cause!r} is none of {', '.join(GAP_CAUSES)}"
    elif not ran and (row["job"], row["date"]) in measured:
        yield "it did not run, but stability.csv has its measurement"
