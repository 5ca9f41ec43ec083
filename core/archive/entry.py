"""Put a run into an archive: as much of it as its lane allows, and only once."""

import re
from pathlib import Path
from shutil import copyfile
from typing import Any, cast

from core.archive.events import OPEN_LANE, OPEN_RUNS, EventLog, RunClosed, Summary, Unfinished
from core.archive.lanes import Lanes
from core.collect.ledger import Record, of_type
from core.common.errors import UserError
from core.measure.chain import digest
from core.methods.collected import SCORED
from core.methods.registry import method_of
from core.methods.seam import Counts
from core.panels.bundled import PRACTICE_ID
from core.runs.folders import sealed_head
from core.runs.recheck import differences
from core.runs.run import LEDGER, MEASUREMENT, Run

_FOLDER_NAME = re.compile(r"\d{4}-\d\d-\d\d__[A-Za-z0-9_.%-]+__r\d+", re.ASCII)


def enter(log: EventLog, run: Run, *, job: str | None = None, due_date: str | None = None) -> None:
    """Add a sealed run. Files come first and the event last, so that the same call mends a crash in between."""
    if why := why_unpublishable(run):
        raise UserError(f"{run.folder} cannot enter an archive: {why}.")
    if run.seal is None:
        raise UserError(f"{run.folder} is not finished, so it cannot enter the archive. Resume it first.")
    if has_entered(log.events, run):
        return
    lane, reason = _lane(log, run), why_no_measurement(run)
    is_named = lane in ("open", "guard")
    if lane != "open":  # nobody can check these later, so it is done now
        reason = reason or ("disagrees" if differences(run) else None)
    elif not (run.is_fake or is_practice(run)):
        _copy(run, open_folder(log.root, run.run_id))
    event: RunClosed = {
        "record_type": "run_closed",
        "date": run.header["run_date"],
        "lane": lane,
        "run_id": run.run_id if is_named else None,
        "chain_head": run.head,
        "status": "complete" if run.is_complete else "incomplete",
        "reason": reason,
        "records": run.records if is_named else None,
        "reply_days": reply_days(run) if is_named else [],
        "summary": summary(run) if lane == "guard" and not reason else None,
        "job": job,
        "due_date": due_date,
    }
    log.append(event)


def has_entered(events: list[Record], run: Run) -> bool:
    """Return whether the log has the run. Refuse it if another has its name, in any letter case, as on Windows."""
    closed, name = of_type(events, "run_closed"), run.run_id.lower()
    if any(event["chain_head"] == run.head for event in closed):
        return True
    if any((event["run_id"] or "").lower() == name for event in closed):
        raise _name_taken(run)
    return False


def list_unfinished(log: EventLog, run: Run) -> None:
    """Have the archive say that a run is incomplete. It can still enter when it is done."""
    lane, known = _lane(log, run), of_type(log.events, "stop", "run_closed")
    if lane in ("open", "guard") and all(event["run_id"] != run.run_id for event in known):
        event: Unfinished = {"record_type": "stop", "date": run.header["run_date"], "lane": lane, "run_id": run.run_id}
        log.append(event)


def why_unpublishable(run: Run) -> str | None:
    """Return why no lane of any archive takes the run, if none does."""
    if run.header["settings"]["provider"] == SCORED:
        return "its replies were collected elsewhere, so nothing shows what was asked"
    if run.reused:
        return "it reused earlier replies, and an archive publishes only what a run asked itself"
    if run.trials.summary() is None:
        return "it is a scan, and an archive publishes only runs of a panel"
    return None


def is_practice(run: Run) -> bool:
    return run.protocol["protocol_id"] == PRACTICE_ID or run.protocol["status"] == "exploratory"


def why_no_measurement(run: Run) -> str | None:
    """Return the reason that the run itself shows. Whether its figures agree with its replies is a separate check."""
    if run.is_fake:
        return "fake"
    if is_practice(run):
        return "practice"
    if not run.is_complete:
        return "incomplete"
    return "backdated" if run.header["run_date"] != run.receipts[0]["started_at"][:10] else None


def reply_days(run: Run) -> list[str]:
    """Return the days of its replies. One that was read from a file takes the day of the receipt before it."""
    days, received_at = set(), run.receipts[0]["started_at"]
    for record in run.stored_records():
        if "receipt" in record:
            received_at = record["receipt"]["started_at"]
        elif record["record_type"] == "trial":
            days.add((record.get("started_at") or received_at)[:10])
    return sorted(days)


def summary(run: Run) -> Summary:
    """Return all that a complete run's figures follow from, with no text of the user's."""
    counts = run.trials.summary() or {}
    return cast(Summary, {**counts, "facts": run.facts(), "settings_sha256": settings_sha256(run)})


def counts_of(counts: Any) -> Counts:
    """Return the counts that a summary holds, as its method reads them."""
    return method_of(counts["design"]).from_summary(counts)


def settings_sha256(run: Run) -> str:
    """Return a hash of its settings but for the model and address, so that a series outlasts its model."""
    settings = run.header["settings"]
    return digest([settings["provider"], settings["system"], settings["parameters"]])


def open_folder(root: Path, run_id: str) -> Path:
    """Return an open run's folder. Its id comes from a file, and must not name a place outside the archive."""
    if not _FOLDER_NAME.fullmatch(run_id):
        raise UserError(f"{run_id[:200]!r} is not a run's name, which is <date>__<protocol>__<model>__r<replicate>.")
    return root / OPEN_RUNS / run_id


def _lane(log: EventLog, run: Run) -> str:
    """Return the run's lane, and refuse a private one that was collected in the open lane's folder."""
    lane = Lanes(log.events).of_run(run.protocol)
    if lane != "open" and run.folder.resolve().is_relative_to((log.root / OPEN_LANE).resolve()):
        raise UserError(
            f"{run.folder} is a {lane} run, whose text is private, but it lies in the published "
            f"folder {log.root / OPEN_LANE}. Move it out of there."
        )
    return lane


def _copy(run: Run, target: Path) -> None:
    """Copy the run's own two files. Whatever else its owner keeps beside them was not meant for the public."""
    if (target / LEDGER).exists():
        if sealed_head(target / LEDGER) != run.head:
            raise _name_taken(run)
        return
    target.mkdir(parents=True, exist_ok=True)
    for name in (MEASUREMENT, LEDGER):
        if (run.folder / name).exists():  # copied in pieces, and named only when it is whole
            copyfile(run.folder / name, target / ".draft").replace(target / name)


def _name_taken(run: Run) -> UserError:
    return UserError(
        f"The archive already has a different run called {run.run_id}, so {run.folder} cannot enter it. "
        "Move this one aside. Runs that are collected into one --out folder get distinct names."
    )
