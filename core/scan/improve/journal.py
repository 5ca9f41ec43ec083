"""The ledger of a search, and its rounds of calls as a Work. A search resumes by taking the same steps again."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from core.collect.jobs import Job
from core.collect.ledger import Ledger, Record, of_type, read_ledger
from core.collect.life import Void, Work
from core.collect.sameness import Answer, Differs, Earlier
from core.common.files import write_file
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.messages import Reply, meta_of, reply_of
from core.runs.folders import seal_of
from core.runs.measuring import DEFAULT_FOLDERS
from core.subjects.subject import Server, Subject, is_same_model

FOLDER = "searches"


def earlier_records(out: Path) -> list[Record]:
    """Return what the searches in a folder of runs have proved and written."""
    ledgers = (read_ledger(path) for path in (out / FOLDER).glob("*.jsonl"))
    return [record for records in ledgers for record in of_type(records, "proof", "output")]


class Journal:
    """Goes on with the latest search of this name, unless that is sealed. No file is made before the first reply."""

    def __init__(self, out: Path, name: str, is_fresh: bool) -> None:
        def path(number: int) -> Path:
            return out / FOLDER / f"{name}__r{number}.jsonl"

        unused = next(number for number in count() if not path(number).exists())
        resumes = unused and not is_fresh and not seal_of(path(unused - 1))
        self.path = path(unused - 1 if resumes else unused)
        self._ledger = Ledger(self.path) if resumes else None
        self.saved = of_type(self._ledger.existing(), "reply") if self._ledger else []
        self.replies = {meta_of(record): reply_of(record) for record in self.saved}
        self.unchecked: dict[Meta, Job] = {}  # those of an earlier command's calls that this one has come by

    def append(self, record: Mapping[str, Any]) -> None:
        if record["record_type"] == "reply":
            self.saved.append(dict(record))
            self.replies[meta_of(record)] = reply_of(record)
        if self.replies and not self._ledger:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self.path.parents[1] in DEFAULT_FOLDERS:
                write_file(self.path.with_name(".gitignore"), "*\n")
            self._ledger = Ledger(self.path)
            list(self._ledger.existing())
        if self._ledger:
            self._ledger.append(record)

    def close(self) -> None:
        if self._ledger:
            self._ledger.close()


class Rounds(Work):
    """Asks each round's jobs that the journal lacks. The next round is drawn only once they all have their replies."""

    def __init__(
        self,
        journal: Journal,
        rounds: Iterable[list[Job]],
        on_reply: Callable[[], None],
        reading: tuple[Callable[[Meta, Reply], str | None], Differs] | None = None,
    ) -> None:
        """With `reading`, the subject must still decide as it did in the saved replies."""
        self._journal, self._on_reply, self._reading = journal, on_reply, reading
        self._rounds = iter(rounds)
        self._round: list[Job] = []

    def has_begun(self, subject: Subject, server: Server) -> bool:
        return bool(self._replies_of(subject))

    def open(self, subject: Subject, server: Server) -> None:
        self._source, own = {"settings_sha256": digest(subject.settings), "server": server}, self._replies_of(subject)
        self.replies = len(own)
        self.returned_model_id = next((each["returned_model_id"] for each in own if each["returned_model_id"]), None)
        if own and not is_same_model(own[0]["server"], server):
            self.seal(why := f"The weights, set-up or source of {subject.name} have changed since the search began.")
            raise Void("model_changed", why)

    def jobs(self) -> Iterable[Job]:
        journal = self._journal
        while not (missing := [job for job in self._round if job.meta not in journal.replies]):
            if (following := next(self._rounds, None)) is None:
                break
            self._round = following
            if self._reading:
                journal.unchecked |= {job.meta: job for job in following if job.meta in journal.replies}
        return missing

    def record(self, job: Job, reply: Reply) -> Mapping[str, Any]:
        said = {key: getattr(reply, key) for key in ("stop_reason", "returned_model_id", "error")}
        return {"record_type": "reply", **job.meta._asdict(), "response_text": reply.text, **said, **self._source}

    def save(self, record: dict[str, Any]) -> None:
        self._journal.append(record)
        if record["record_type"] == "reply":
            self.replies += 1
            self._on_reply()

    def earlier(self) -> Earlier | None:
        if not (self._reading and self._journal.unchecked):
            return None
        (read, differs), jobs, self._journal.unchecked = self._reading, self._journal.unchecked, {}
        answers = [Answer(key, meta, read(meta, self._journal.replies[meta])) for key, meta in enumerate(jobs)]
        return Earlier(answers, lambda meta: jobs[meta].request, read, differs, self.returned_model_id)

    def seal(self, why_void: str | None = None) -> None:
        if why_void:  # otherwise the search goes on, with its next stage
            self._journal.append({"record_type": "seal", "reason": why_void})

    def _replies_of(self, subject: Subject) -> list[Record]:
        settings = digest(subject.settings)
        return [record for record in self._journal.saved if record["settings_sha256"] == settings]
