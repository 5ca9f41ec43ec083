"""Take replies from earlier runs, in place of asking for them again.

A trial takes a reply to the very same request, and only one of the same repetition. That is what keeps a verdict fair.
A scan checks only flips, so whether a check was asked depends on the first replies, but what it said does not: taken
as a check again, it is still a fresh draw, as is one that must be asked now. But a first reply was chosen for being a
flip, and would confirm itself as a check. For the same reason no panel takes a scan's replies, since `--save-panel`
chooses its cases by them.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from core.collect.jobs import Job
from core.collect.ledger import Record, read_ledger
from core.collect.receipt import Receipt
from core.collect.sameness import Answer
from core.common.errors import UserError
from core.measure.schema import Protocol
from core.methods.messages import ABSENT, reply_of
from core.methods.registry import method_of
from core.methods.v4.template import prompt_sha256
from core.runs.conditions import differences_between
from core.runs.headers import packed
from core.runs.run import LEDGER, Run, one_run_in, read_run, replay, reply_id
from core.subjects.subject import Subject, flattened, is_same_model

_PROMPTS_FOR_A_CHECK = 2000  # of a source, among which the check chooses the few that it asks again
_OF_A_REPLY = ("response_text", "stop_reason", "returned_model_id", "error", "tool_calls", "response_id")
_LASTING_DETAILS = ("unknown_stop_reason", "system_fingerprint")  # the others are of the call, and no call is made
_CHANGES = {"weights_sha256": "weights", "setup_sha256": "set-up", "source_sha256": "source code"}


class Pool:
    """The replies that a run may take, each once. They wait in a temporary file, so their number takes no memory."""

    def __init__(self) -> None:
        import sqlite3  # slow to import, and most runs never need it

        self.model: str | None = None  # as the server named it
        self._folders: Sequence[Path] = ()
        self._in_use: set[int] = set()  # the sources of which the run has replies already
        self._db = sqlite3.connect("")

    def fill(self, folders: Sequence[Path], protocol: Protocol, receipt: Receipt) -> None:
        """Read the sources. Raises UserError if one is void, or is not of the subject that the receipt describes."""
        self._folders = folders
        self._db.execute("CREATE TABLE replies (id, prompt, rep, source, place, reply)")
        for number, folder in enumerate(folders):
            source = usable_source(folder, protocol, receipt)
            self._note_model(source)
            self._db.executemany("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?)", _rows(source, number))
        self._db.execute("CREATE INDEX by_id ON replies (id)")
        # In the order that was planned, since that of arrival may depend on what a reply says.
        self._db.execute("CREATE INDEX by_request ON replies (prompt, rep, source, place)")

    def join(self, run: Run) -> None:
        """Drop the replies that a resumed run has already."""
        self._note_model(run)
        for used in map(reply_id, run.stored_trials()):
            self._in_use.update(row[0] for row in self._db.execute("SELECT source FROM replies WHERE id = ?", [used]))
            self._drop(used)

    def take(self, run: Run, job: Job) -> dict[str, Any] | None:
        """Return the record of a job's trial if there is a reply for it, which the run's own protocol reads."""
        query = "SELECT id, reply FROM replies WHERE prompt = ? AND rep = ? ORDER BY source, place LIMIT 1"
        if not (row := self._db.execute(query, [prompt_sha256(job.request), job.meta.rep]).fetchone()):
            return None
        self._drop(row[0])
        stored = json.loads(row[1])
        record = run.trials.record(run.run_id, job.key, job.meta, job.request, reply_of(stored))
        return {**stored, **record, "attempts": 0, "input_tokens": 0, "output_tokens": 0}

    def unchecked(self, run: Run) -> Iterator[tuple[Path, Iterator[Answer]]]:
        """Yield each source that the run has not yet taken from, with its answers to some of the run's prompts."""
        for number, folder in enumerate(self._folders):
            if number not in self._in_use:
                yield folder, islice(self._answers(run, number), 2 * _PROMPTS_FOR_A_CHECK)

    def close(self) -> None:
        self._db.close()

    def _answers(self, run: Run, source: int) -> Iterator[Answer]:
        """Yield a source's replies to planned trials, as the new run reads them: the old may have read none."""
        query = "SELECT reply FROM replies WHERE prompt = ? AND rep = ? AND source = ? ORDER BY place LIMIT 1"
        seen: set[str] = set()
        for _, meta, times in run.trials.planned():
            request = run.trials.request(meta)
            if (prompt := prompt_sha256(request)) in seen:
                continue
            for rep in range(min(times, 2)):
                if row := self._db.execute(query, [prompt, rep, source]).fetchone():
                    seen.add(prompt)
                    trial = meta._replace(rep=rep)
                    record = run.trials.record(run.run_id, 0, trial, request, reply_of(json.loads(row[0])))
                    yield Answer(2 * len(seen) + rep, trial, record["token"])

    def _drop(self, used: str) -> None:
        """Drop a reply from every source, since one source may have taken it from another."""
        self._db.execute("DELETE FROM replies WHERE id = ?", [used])

    def _note_model(self, run: Run) -> None:
        named = run.returned_model_id
        self.model = self.model or named
        if named and named != self.model:
            raise UserError(f"Cannot join the replies of {self.model} to those of {named} in {run.folder}.")


def _rows(source: Run, number: int) -> Iterator[tuple[object, ...]]:
    for trial in source.stored_trials():
        if trial["stop_reason"] != ABSENT:
            kept = json.dumps(_kept(source, trial))
            yield reply_id(trial), trial["prompt_sha256"], trial["rep"], number, trial["index"], kept


def _kept(source: Run, trial: Record) -> Record:
    """Return what a reply takes along, with the mark of the run that first got it."""
    kept = {key: trial[key] for key in _OF_A_REPLY if key in trial}
    if details := {key: value for key, value in trial.get("details", {}).items() if key in _LASTING_DETAILS}:
        kept["details"] = details
    date = (trial.get("started_at") or source.header["run_date"])[:10]
    first = {"run_id": source.run_id, "date": date, "trial_sha256": reply_id(trial)}
    return kept | {"reused": trial.get("reused", first)}


def sources_for(subjects: Sequence[Subject], given: Sequence[Path]) -> list[tuple[Subject, list[Path]]]:
    """Return each subject, in the form that its runs were asked in, with those runs. Refuse a run that is of none."""
    begun = (replay(folder, islice(read_ledger(folder / LEDGER, hook=packed), 1)) for folder in map(one_run_in, given))
    settings = {run.folder: run.header["settings"] for run in begun}
    found = []
    for subject in subjects:
        unset = subject.without_temperature
        if unset and unset.settings in settings.values() and subject.settings not in settings.values():
            subject = unset
        found.append((subject, [folder for folder in settings if settings[folder] == subject.settings]))
    for folder, stored in settings.items():
        if not any(folder in folders for _, folders in found):
            each = [differences_between(_named(stored), _named(subject.settings)) for subject in subjects]
            nearest = min(each, key=len)
            what = "; ".join(nearest) or "its settings differ"
            raise UserError(f"Cannot reuse {folder}. It asked another subject ({what}).")
    return found


def usable_source(folder: Path, protocol: Protocol, now: Receipt) -> Run:
    """Return the run in a folder, or raise UserError if it cannot give its replies to one of this protocol."""
    source = read_run(folder, protocol)
    if why := source.why_void or why_unusable(source.method.asks_panels, source.receipts, protocol, now):
        raise UserError(f"Cannot reuse {folder}. {why}")
    return source


def why_unusable(asks_panels: bool, receipts: Sequence[Receipt], protocol: Protocol, now: Receipt) -> str | None:
    """Return why a run with the right settings cannot give its replies to one of this protocol."""
    if asks_panels != method_of(protocol).asks_panels:
        return "A scan takes replies only from a scan, and a panel's run only from a panel's run."
    then = receipts[0]["server"]
    if not is_same_model(then, now["server"]):
        changed = [name for key, name in _CHANGES.items() if then.get(key) != now["server"].get(key)]
        return f"The subject has changed since, in its {' and '.join(changed)}."
    if now["is_seed_varied"] and not all(receipt.get("is_seed_varied") for receipt in receipts):
        return "It was asked under one seed, so its repetitions are copies."
    return None


def _named(settings: Mapping[str, Any]) -> dict[str, Any]:
    return flattened(settings["parameters"]) | {key: value for key, value in settings.items() if key != "parameters"}
