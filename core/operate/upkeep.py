"""Look after an archive's runs: close the overdue, enter the sealed, and audit a few old ones again."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

from core.archive.entry import enter, list_unfinished
from core.archive.events import EventLog, latest_reviews
from core.archive.lanes import Lanes
from core.audit.runs import run_problems
from core.collect.ledger import Record, of_type
from core.common.errors import UserError
from core.common.files import names_in
from core.operate.config import Config
from core.operate.jobs import job_name
from core.operate.withdrawal import review
from core.runs.folders import sealed_head
from core.runs.run import LEDGER, read_run
from core.runs.writer import RunWriter

AUDITS_A_DAY = 3


def catch_up(config: Config, log: EventLog, today: str) -> Iterator[str]:
    """Bring the log up to date with the run folders, whatever a crash left undone. Yield each problem."""
    closed = of_type(log.events, "run_closed")
    names, heads = ({event[key] for event in closed} for key in ("run_id", "chain_head"))
    for path in (top / name / LEDGER for top in config.run_folders for name in names_in(top) if name not in names):
        if path.is_file() and sealed_head(path) not in heads and path.stat().st_size:
            try:
                record_run(config, log, path.parent, today)
            except UserError as error:
                yield str(error)


def record_run(config: Config, log: EventLog, folder: Path, today: str, why_closed: str | None = None) -> None:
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


def audit_a_few(config: Config, log: EventLog, today: str) -> Iterator[str]:
    """Audit runs in rotation, private ones too, and withdraw any that fails. Yield each problem."""
    runs, first = _entered_runs(config, log.events), date.fromisoformat(today).toordinal() * AUDITS_A_DAY
    for step in range(min(AUDITS_A_DAY, len(runs))):
        top, name, head = runs[(first + step) % len(runs)]
        try:
            run = read_run(top / name)
            problems = run_problems(run) if head in (run.head, None) else ["its chain head changed"]
        except UserError as error:
            problems = [str(error)]
        if problems:
            yield f"{name} failed its audit: {problems[0]}"
            if head:
                log.append(review(name, "Its records failed a routine audit.", today))


def _entered_runs(config: Config, events: list[Record]) -> list[tuple[Path, str, str | None]]:
    """Return the folder, name and chain head of each run that is here and not withdrawn. A sealed one has no head."""
    closed = of_type(events, "run_closed")
    withdrawn = {name for name, event in latest_reviews(events).items() if event["reason"]}
    # By lane too, since a protocol that changed lanes can have an open and a private run of one name.
    heads = {(event["lane"] != "open", event["run_id"]): event["chain_head"] for event in closed}
    sealed = {event["chain_head"] for event in closed if event["lane"] == "sealed"}
    return [
        (top, name, head)
        for is_private, top in zip((False, True), config.run_folders, strict=True)
        for name in names_in(top)
        if name not in withdrawn
        if (head := heads.get((is_private, name)))
        or ((top / name / LEDGER).is_file() and sealed_head(top / name / LEDGER) in sealed)
    ]
