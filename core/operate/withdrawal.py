"""Take a run's figures, or its text too, out of an archive, and put them back."""

from pathlib import Path
from shutil import move

from core.archive.entry import open_folder
from core.archive.events import EventLog, NeedsReview, erased_runs, was_copied
from core.collect.ledger import Record, of_type
from core.common.errors import UserError
from core.common.files import write_file
from core.runs.folders import sealed_head
from core.runs.run import LEDGER


def review(run_id: str, reason: str | None, today: str, is_erased: bool = False) -> NeedsReview:
    """Return the event that withdraws a run, or that puts it back if there is no reason."""
    return {"record_type": "needs_review", "date": today, "run_id": run_id, "reason": reason, "is_erased": is_erased}


def entered(events: list[Record], run_id: str, root: Path) -> Record:
    """Return the event with which a run entered."""
    for event in of_type(events, "run_closed"):
        if event["run_id"] == run_id:
            return event
    raise UserError(f"The archive in {root} has no run called {run_id}.")


def erase(log: EventLog, run_id: str, reason: str, today: str, private: Path) -> Path:
    """Withdraw an open run and move its folder to `private`. Return its place there. A repeat mends a crash."""
    if not was_copied(entered(log.events, run_id, log.root)):
        raise UserError(f"The archive holds no text of {run_id}, so there is nothing to erase. Leave out --erase.")
    folder, kept = open_folder(log.root, run_id), private / run_id
    if folder.exists() and kept.exists():
        raise UserError(f"{kept} exists, so the run cannot be moved there. Move that folder aside.")
    if not (private / ".gitignore").exists():
        write_file(private / ".gitignore", "*\n")
    log.append(review(run_id, reason, today, is_erased=True))
    if folder.exists():
        move(folder, kept)
    return kept


def reinstate(log: EventLog, run_id: str, today: str, private: Path) -> None:
    """Put a run back, with its folder if that was erased."""
    if run_id in erased_runs(log.events) and not (folder := open_folder(log.root, run_id)).exists():
        ledger = private / run_id / LEDGER
        if not (ledger.is_file() and sealed_head(ledger) == entered(log.events, run_id, log.root)["chain_head"]):
            raise UserError(f"{run_id} was erased, and {private} does not have it. Put its folder back there first.")
        move(ledger.parent, folder)
    log.append(review(run_id, None, today))
