"""Start, reopen, stop and seal a run's folder. A RunWriter holds the run's lock until it is closed."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

from core.collect.jobs import Stop
from core.collect.ledger import Ledger
from core.collect.receipt import Receipt
from core.common import clock
from core.common.files import json_text, write_file
from core.common.privacy import without_home
from core.measure.chain import digest
from core.measure.schema import Protocol
from core.methods.pins import extractor_sha
from core.methods.registry import method_of
from core.runs.headers import sharing
from core.runs.names import RunName
from core.runs.run import FORMAT_VERSION, LEDGER, MEASUREMENT, Header, replay
from core.subjects.subject import Subject


class RunWriter:
    def __init__(
        self,
        folder: Path,
        header: Header | None = None,
        made: tuple[Path, ...] = (),
        protocol: Protocol | None = None,
    ) -> None:
        """Reopen the run in a folder, or begin one there with the header."""
        self._ledger = Ledger(folder / LEDGER)
        self._made = made
        self.is_new = header is not None
        try:
            saved = self._ledger.existing(sharing(protocol))
            self.run = replay(folder, [*saved, self._ledger.append(header)] if header else saved, protocol)
        except BaseException:
            if header:
                self.discard()
            self.close()
            raise

    def append(self, record: Mapping[str, object]) -> None:
        self.run.add(self._ledger.append(record))

    def stop(self, stop: Stop) -> None:
        """Note why collecting ended early, and list the trials that are missing as ranges of indexes."""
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
        """End the ledger. The figures go first, so that a crash in between leaves a run that resumes without a call."""
        run = self.run
        if not why_incomplete:
            write_file(run.folder / MEASUREMENT, json_text(run.measurement))
            self.append({"record_type": "measurement", "figures": run.measurement})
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
        """Take back a new run that got no reply, with whatever was made for it."""
        self.close()
        self._ledger.path.unlink()
        with suppress(OSError):  # another run has moved in meanwhile
            for path in self._made:
                if path.is_dir():
                    path.rmdir()
                elif [*path.parent.iterdir()] == [path]:
                    path.unlink()

    def close(self) -> None:
        self._ledger.close()


def start_run(
    out: Path, protocol: Protocol, subject: Subject, receipt: Receipt, date: str, is_private: bool
) -> RunWriter:
    """Begin the next replicate. Making its folder is the claim, so nothing is ever overwritten."""
    made = tuple(takewhile(lambda folder: not folder.exists(), (out, *out.parents)))
    out.mkdir(parents=True, exist_ok=True)
    if is_private and not (ignore := out / ".gitignore").exists():
        write_file(ignore, "# Runs hold your prompts and replies, so git leaves this folder alone.\n*\n")
        made = (ignore, *made)
    for replicate in count():
        run_id = str(RunName(date, protocol["protocol_id"], subject.name, replicate))
        with suppress(FileExistsError):
            (out / run_id).mkdir()
            break
    return RunWriter(out / run_id, new_header(protocol, subject, receipt, date, replicate), (out / run_id, *made))


def new_header(protocol: Protocol, subject: Subject, receipt: Receipt, date: str, replicate: int) -> Header:
    return {
        "record_type": "experiment_run",
        "format_version": FORMAT_VERSION,
        "run_id": str(RunName(date, protocol["protocol_id"], subject.name, replicate)),
        "run_date": date,
        "subject_model_id": subject.name,
        "replicate_index": replicate,
        "series": subject.series,
        "model_family": subject.family,
        "extractor_sha": extractor_sha(method_of(protocol)),
        "protocol": protocol,
        "settings": subject.settings,
        "receipt": receipt,
    }
