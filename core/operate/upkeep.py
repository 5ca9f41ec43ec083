"""Look after an archive's runs: close the overdue, enter the sealed, and audit a few old ones again."""

import os
from collections.abc import Container, Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

from core.archive.entry import enter, list_unfinished
from core.archive.events import EventLog
from core.archive.lanes import Lanes
from core.audit.runs import run_problems
from core.collect.ledger import of_type
from core.common.errors import UserError
from core.operate.config import Config
from core.operate.jobs import job_name
from core.operate.withdrawal import review
from core.runs.folders import sealed_head
from core.runs.run import LEDGER, Run, read_run
from core.runs.writer import RunWriter

AUDITS_A_DAY = 3


def catch_up(config: Config, log: EventLog, today: str) -> Iterator[str]:
    """Bring the log up to date with the run folders, whatever a crash left undone. Yield each problem."""
    closed = of_type(log.events, "run_closed")
    names, heads = ({event[key] for event in closed} for key in ("run_id", "chain_head"))
    for path in _ledgers(config, names):
        if sealed_head(path) not in heads and path.stat().st_size:
            try:
                record_run(config, log, path.parent, today)
            except UserError as error:
                yield str(error)


def record_run(config: Config, log: EventLog, folder: Path, today: str, why_closed: str | None = None) -> Run:
    """Seal a run if it is whole or can no longer become so, and tell the log."""
    with closing(RunWriter(folder)) as writer:
        run = writer.run
        period = config.calendar.period_of(run.header["run_date"])
        if run.missing and period and today >= period.closes:
            why_closed = f"It was still unfinished when its window closed on {period.closes}."
        elif run.missing and not period and run.header["series"]:
            why_closed = "It was still unfinished when the calendar changed, and its date is in no window now."
        if not run.seal and (why_closed or not run.missing):
            writer.seal(why_closed if run.missing else None)
    if not run.seal:
        list_unfinished(log, run)
    elif period and run.header["series"]:  # only the cycle gives a run its series
        job = job_name(run.protocol, Lanes(log.events).of_run(run.protocol), run.header["subject_model_id"])
        enter(log, run, job=job, due_date=period.due)
    else:
        enter(log, run)
    return run


def audit_a_few(config: Config, log: EventLog, today: str) -> Iterator[str]:
    """Audit runs in rotation, private ones too, and withdraw any that fails. Yield each problem."""
    events = of_type(log.events, "run_closed")
    withdrawn = {event["run_id"]: event["reason"] for event in of_type(log.events, "needs_review")}
    # By folder, since a protocol that changed lanes can have an open and a private run of one name.
    heads = {
        config.run_folders[event["lane"] != "open"] / event["run_id"]: event["chain_head"]
        for event in events
        if event["run_id"]
    }
    sealed = {event["chain_head"] for event in events if event["lane"] == "sealed"}
    paths = [
        path
        for path in _ledgers(config)
        if not withdrawn.get(path.parent.name) and (path.parent in heads or sealed_head(path) in sealed)
    ]
    first = date.fromisoformat(today).toordinal() * AUDITS_A_DAY
    for folder in sorted({paths[(first + step) % len(paths)].parent for step in range(AUDITS_A_DAY) if paths}):
        try:
            run = read_run(folder)
            problems = run_problems(run) if run.head == heads.get(folder, run.head) else ["its chain head changed"]
        except UserError as error:
            problems = [str(error)]
        if problems:
            yield f"{folder.name} failed its audit: {problems[0]}"
            if folder in heads:
                log.append(review(folder.name, "Its records failed a routine audit.", today))


def _ledgers(config: Config, but: Container[str] = ()) -> list[Path]:
    """Return each run's ledger. Those that are passed over by name cost no call to the system."""
    folders = filter(Path.is_dir, config.run_folders)
    paths = (folder / name / LEDGER for folder in folders for name in sorted(os.listdir(folder)) if name not in but)
    return [path for path in paths if path.is_file()]
