"""Collect several runs in turn, so that repeating an interrupted command pays for none of them twice."""

from collections.abc import Callable
from pathlib import Path

from core.common.files import read_text, write_file
from core.measure.chain import digest
from core.runs.measuring import RunPlan
from core.runs.run import LEDGER, Run, read_run

MOST_RUNS = 24


def collect_runs(plans: list[RunPlan], collect: Callable[[RunPlan], Run]) -> list[Run]:
    """Return each plan's run. Until all are complete, a hidden file beside the runs names each one that is."""
    runs = []
    for plan in plans:
        marker = _marker(plan)
        folder = plan.out / Path(read_text(marker)).name if marker.exists() and not plan.is_fresh else None
        runs.append(read_run(folder, plan.protocol) if folder and (folder / LEDGER).exists() else collect(plan))
        write_file(marker, runs[-1].folder.name)
    for plan in plans:
        _marker(plan).unlink(missing_ok=True)
    return runs


def _marker(plan: RunPlan) -> Path:
    key = digest([plan.protocol["protocol_sha256"], plan.subject.name, plan.subject.settings])
    return plan.out / f".finished-{key[:16]}"
