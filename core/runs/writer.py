"""Start, reopen, stop and seal a run. A RunWriter holds the run's lock until it is closed."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from core.collect.collector import Stop
from core.collect.ledger import Ledger, Record, read_ledger
from core.collect.receipt import Receipt
from core.collect.source import extractor_sha
from core.common import clock
from core.common.files import json_text, write_file
from core.common.privacy import without_home
from core.measure.chain import digest
from core.measure.schema import Protocol
from core.runs.names import RunName, folder_safe
from core.runs.run import FORMAT_VERSION, LEDGER, MEASUREMENT, Header, replay
from core.subjects.subject import Server, Subject, is_same_model


class RunWriter:
    def __init__(self, folder: Path, header: Header | None = None, made_folders: tuple[Path, ...] = ()) -> None:
        """Reopen the run in a folder, or begin one there with the header."""
        self._ledger = Ledger(folder / LEDGER)
        self._made_folders = made_folders
        self.is_new = header is not None
        try:
            saved = self._ledger.existing()
            self.run = replay(folder, [*saved, self._ledger.append(header)] if header else saved)
        except BaseException:
            self.discard() if header else self.close()
            raise

    def append(self, record: Mapping[str, object]) -> None:
        self.run.add(self._ledger.append(record))

    def stop(self, stop: Stop) -> None:
        """Note why a sitting ended early, and list the trials that are missing as ranges of indexes."""
        missing = self.run.missing
        firsts = [index for index in missing if index - 1 not in missing]
        lasts = [index for index in missing if index + 1 not in missing]
        self.append(
            {
                "record_type": "stop",
                "cause": stop.cause,
                "message": without_home(str(stop)),
                "ended_at": clock.timestamp(),
                "missing": list(zip(firsts, lasts, strict=True)),
            }
        )

    def seal(self, why_incomplete: str | None = None) -> None:
        """The measurement is written first, so that a crash in between leaves a run that resumes without a call."""
        run = self.run
        if not why_incomplete:
            write_file(run.folder / MEASUREMENT, json_text(run.measurement))
        self.append(
            {
                "record_type": "seal",
                "status": "incomplete" if why_incomplete else "complete",
                "reason": why_incomplete,
                "ended_at": clock.timestamp(),
                "records": run.records,
                "trials": run.replies,
                "measurement_sha256": None if why_incomplete else digest(run.measurement),
            }
        )

    def discard(self) -> None:
        """Take back a new run that got no reply, with the folders that were made for it."""
        self.close()
        self._ledger.path.unlink()
        with suppress(OSError):  # another run has moved in meanwhile
            for folder in self._made_folders:
                folder.rmdir()

    def close(self) -> None:
        self._ledger.close()


def start_run(out: Path, protocol: Protocol, subject: Subject, receipt: Receipt, date: str) -> RunWriter:
    """Begin the next replicate. Making its folder is the claim, so nothing is ever overwritten."""
    made = tuple(takewhile(lambda folder: not folder.exists(), (out, *out.parents)))
    out.mkdir(parents=True, exist_ok=True)
    for replicate in count():
        run_id = str(RunName(date, protocol["protocol_id"], subject.name, replicate))
        with suppress(FileExistsError):
            (out / run_id).mkdir()
            break
    header: Header = {
        "record_type": "experiment_run",
        "format_version": FORMAT_VERSION,
        "run_id": run_id,
        "run_date": date,
        "subject_model_id": subject.name,
        "replicate_index": replicate,
        "series": subject.series,
        "model_family": subject.family,
        "extractor_sha": extractor_sha(protocol["grammar_version"]),
        "protocol": protocol,
        "settings": subject.settings,
        "receipt": receipt,
    }
    return RunWriter(out / run_id, header, (out / run_id, *made))


def find_unfinished(out: Path, protocol: Protocol, subject: Subject, server: Server) -> Path | None:
    """The latest unsealed run of this very protocol, model and settings."""
    wanted = protocol["protocol_sha256"], subject.name, subject.settings, extractor_sha(protocol["grammar_version"])
    for folder, header in unsealed(out, protocol["protocol_id"], subject.name):
        found = header["protocol"]["protocol_sha256"], header["subject_model_id"], header["settings"]
        if (*found, header["extractor_sha"]) == wanted and is_same_model(header["receipt"]["server"], server):
            return folder
    return None


def unsealed(out: Path, protocol_id: str, model: str) -> Iterator[tuple[Path, Record]]:
    """Folders and headers, latest first."""
    for path in sorted(out.glob(f"*__{protocol_id}__{folder_safe(model)}__r*/{LEDGER}"), reverse=True):
        if sealed_head(path) or not (header := next(read_ledger(path), None)):
            continue
        if header["run_id"].startswith(str(RunName(header["run_date"], protocol_id, model, 0))[:-1]):
            yield path.parent, header


def sealed_head(path: Path) -> str | None:
    """The hash of a ledger's seal, if it has one. Only the end is read, so that old runs cost next to nothing."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
        end = file.read()
    try:
        last = json.loads(end.split(b"\n")[-2]) if end.endswith(b"\n") else {}
        return str(last["record_sha256"]) if last["record_type"] == "seal" else None
    except (ValueError, LookupError, TypeError):
        return None
