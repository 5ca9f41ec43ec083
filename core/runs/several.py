"""Collect a command's runs in turn, so that one which ends before its report pays for none of them twice.

Until the report is shown, a hidden file beside the runs names each one that is complete.
"""

from collections.abc import Callable
from contextlib import closing
from datetime import date
from pathlib import Path

from core.collect.budget import Budget
from core.collect.jobs import Stop
from core.collect.sameness import check_unchanged
from core.common import clock
from core.common.errors import RunIncomplete
from core.common.files import read_text, write_file
from core.common.terminal import note
from core.measure.chain import digest
from core.runs.measuring import RunPlan, earlier_replies
from core.runs.run import LEDGER, Run, read_run
from core.subjects.subject import is_same_model

MOST_RUNS = 24
MOST_DAYS = 7  # for which a complete run waits for its report


def collect_runs(plans: list[RunPlan], collect: Callable[[RunPlan], Run]) -> list[Run]:
    """Return each plan's run. Call `mark_reported` once they have been shown."""
    runs = []
    for plan in plans:
        runs.append(_unreported(plan) or collect(plan))
        write_file(_marker(plan), runs[-1].folder.name)
    return runs


def mark_reported(plans: list[RunPlan]) -> None:
    for plan in plans:
        _marker(plan).unlink(missing_ok=True)


def _unreported(plan: RunPlan) -> Run | None:
    """Return the run that an earlier command completed for this plan, if it still speaks for the subject."""
    marker = _marker(plan)
    if not marker.exists():
        return None
    folder = plan.out / Path(read_text(marker)).name
    if not plan.is_fresh and (folder / LEDGER).exists():
        run = read_run(folder, plan.protocol)
        if not (why := _why_stale(run, plan)):
            note(f"Using {folder}, which an interrupted command completed. For a new run, add --fresh.")
            return run
        note(f"Not using {folder}, which an interrupted command completed. {why}")
    marker.unlink(missing_ok=True)
    return None


def _why_stale(run: Run, plan: RunPlan) -> str | None:
    ended = run.seal["ended_at"][:10] if run.seal else run.header["run_date"]
    if (date.fromisoformat(clock.today()) - date.fromisoformat(ended)).days > MOST_DAYS:
        return f"It is more than {MOST_DAYS} days old."
    subject = plan.subject
    if subject.without_temperature and subject.settings != run.header["settings"]:
        subject = subject.without_temperature
    with closing(subject):
        if not is_same_model(run.header["receipt"]["server"], subject.prepare()):
            return "The weights, set-up or source have changed since."
        try:
            check_unchanged(earlier_replies(run), subject, plan.limits, plan.budget or Budget())
        except Stop as stop:
            if stop.cause in ("changed", "model_changed"):
                return str(stop)
            raise RunIncomplete(f"{stop}\n{run.folder} is complete, and is kept for the same command.") from None
    return None


def _marker(plan: RunPlan) -> Path:
    key = digest([plan.protocol["protocol_sha256"], plan.subject.name, plan.subject.settings])
    return plan.out / f".finished-{key[:16]}"
