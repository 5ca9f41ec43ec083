"""A run, as its ledger tells it. Reading replays the plan, so every trial must be due and come only once."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

from core.collect.jobs import Job
from core.collect.ledger import DamagedLedger, Record, read_ledger
from core.collect.receipt import Receipt
from core.collect.usage import Usage, reported_usage
from core.common.errors import MALFORMED, RunIncomplete, UserError
from core.common.files import read_json
from core.common.terminal import counted
from core.measure.chain import digest, text_digest
from core.measure.client import Meta
from core.measure.fields import FIELDS
from core.measure.schema import Measurement, Protocol, RunFacts
from core.methods.collected import source_of
from core.methods.messages import ABSENT, meta_of
from core.methods.pins import disclosed_since
from core.methods.registry import method_of
from core.runs.headers import packed, sharing
from core.runs.names import in_order_made
from core.subjects.subject import Settings

LEDGER = "trials.jsonl"
MEASUREMENT = "measurement.json"
FORMAT_VERSION = 2


class Header(TypedDict):
    """The first record."""

    record_type: Literal["experiment_run"]
    format_version: int
    run_id: str
    run_date: str
    subject_model_id: str
    replicate_index: int
    series: str | None
    model_family: str | None
    extractor_sha: str
    protocol: Protocol
    settings: Settings
    receipt: Receipt


class Seal(TypedDict):
    """The last record. A run that was closed with trials missing is `incomplete`, and has no measurement."""

    record_type: Literal["seal"]
    status: str
    reason: str | None
    ended_at: str
    records: int  # those before the seal
    trials: int
    measurement_sha256: str | None


class Run:
    def __init__(self, folder: Path, header: Record, protocol: Protocol | None = None) -> None:
        """Begin a run at its header. If `protocol` equals the header's, only that one copy is kept."""
        if header.get("record_type") != "experiment_run" or "protocol" not in header:
            raise DamagedLedger(f"{folder / LEDGER}, line 1 is not the start of a measurement run.")
        if header["format_version"] > FORMAT_VERSION:
            raise UserError(f"{folder} was written by a newer llm-archive. Upgrade to read it.")
        if protocol == header["protocol"]:
            header["protocol"] = protocol
        self.folder, self.header = folder, cast(Header, header)
        self.ledger = folder / LEDGER
        self._marks = array("Q")  # of each record after the header
        self.protocol, self.run_id = self.header["protocol"], self.header["run_id"]
        self.head: str = header["record_sha256"]
        self.tag = self.head[:10]  # ties exported prompts to this very run
        self.receipts = [self.header["receipt"]]
        self.seal: Seal | None = None
        self.sealed_figures: Measurement | None = None
        self.returned_model_id: str | None = None
        self.records, self.replies, self.decisions, self.failed_attempts = 1, 0, 0, 0
        self.usages = [Usage()]  # under each receipt
        self.reused: Counter[tuple[str, str]] = Counter()  # replies, by the run that first got them and their date
        self.unanswered: set[tuple[str, str]] = set()  # the case and version of each absent reply
        self.latencies_ms = array("d")
        self.unknown_stop_reasons: set[str | None] = set()
        self.model_ids: Counter[str] = Counter()  # as the server named them, also in replies that were not used
        self.fingerprints: Counter[str] = Counter()  # of the server's set-up, where it gives one
        self.method = method_of(self.protocol)
        self.trials = self.method.start(self.protocol, self.header["run_date"], self.header["subject_model_id"])
        self.missing: dict[int, Meta] = dict(enumerate(self.trials.next_round()))  # by index, of the current round
        self._failed_cases: dict[str, int] = {}  # the number of the record at which each last failed

    def add(self, record: Record) -> None:
        self.records += 1
        self._marks.append(_mark(record))
        self.head, kind = record["record_sha256"], record["record_type"]
        if self.seal:
            raise self._damage("comes after the seal")
        if kind == "trial":
            self._add_trial(record)
        elif kind == "attempt":
            self.failed_attempts += 1
            if meta := self.missing.get(record["index"]):
                self._failed_cases[meta.scenario_id] = self.records
            if unused := record.get("unused_reply"):
                self._note_call(unused)
        elif kind == "probe":  # it was paid for, and is no evidence
            self._note_call(record)
        elif kind == "receipt":
            self.receipts.append(record["receipt"])
            self.usages.append(Usage())
        elif kind == "measurement":
            self.sealed_figures = record["figures"]
        elif kind == "seal":
            self.seal = cast(Seal, record)
            if self.is_method_altered and record["status"] == "complete":
                self.missing = {}
            found = record["records"], record["trials"], record["status"] == "complete" and bool(self.missing)
            if found != (self.records - 1, self.replies, False):
                raise self._damage(f"does not seal {self.replies} trials, with {len(self.missing)} missing")
        elif kind != "stop":
            raise self._damage(f"is a {kind!r} record, which has no place in a run")

    @property
    def usage(self) -> Usage:
        """The tokens of all its calls, as far as the server reported them."""
        return reduce(Usage.plus, self.usages)

    @property
    def is_complete(self) -> bool:
        return not self.missing and (self.seal is None or self.seal["status"] == "complete")

    @property
    def why_void(self) -> str | None:
        if self.seal and self.seal["status"] != "complete":
            return f"It was closed: {self.seal['reason']}"
        return None

    @property
    def system_prompt(self) -> str | None:
        """The one that was sent: a protocol's own takes the place of the subject's."""
        return cast(dict[str, Any], self.protocol).get("system") or self.header["settings"]["system"]

    @property
    def is_fake(self) -> bool:
        return self.header["settings"]["provider"] == "fake"

    @property
    def is_invalid(self) -> bool:
        return bool(self.measurement["verdict"] == "invalid")

    @property
    def is_method_altered(self) -> bool:
        """Whether only the code that the run names can work its figures out again. They then stand as sealed."""
        changes = disclosed_since(self.method, self.receipts[-1]["code"]["analysis_code_sha"])
        return any(self.method.name in change["altered_methods"] for change in changes)

    def jobs(self) -> Iterator[Job]:
        """Yield what is missing at this moment, in the planned order, but with the cases that have failed last."""
        missing, failed = self.missing.copy(), self._failed_cases.copy()
        order = sorted(missing, key=lambda index: failed.get(missing[index].scenario_id, 0)) if failed else missing
        metas = ((index, missing[index]) for index in order)
        return (Job(index, self.trials.request(meta), meta, meta.scenario_id in failed) for index, meta in metas)

    def stored_records(self) -> Iterator[Record]:
        """Yield the records after the header from the ledger, so that replies never have to fit in memory.

        Each is checked to be the one that the run was read with, since the file may have changed or grown.
        """
        records = read_ledger(self.ledger, skip=1)
        for line, mark in enumerate(self._marks[:], 2):
            record = next(records, None)
            if record is None or _mark(record) != mark:
                raise DamagedLedger(f"{self.ledger}, line {line} has changed since the run was read.")
            yield record

    def stored_trials(self) -> Iterator[Record]:
        """Yield the trials, in order of arrival."""
        return (record for record in self.stored_records() if record["record_type"] == "trial")

    def facts(self) -> RunFacts:
        header, settings = self.header, self.header["settings"]
        surface = [settings["provider"], settings["address"], settings["parameters"]]
        facts = {
            "run_id": self.run_id,
            "run_date": header["run_date"],
            "subject_model_id": header["subject_model_id"],
            "replicate_index": header["replicate_index"],
            "returned_model_id": self.returned_model_id,
            "series": header["series"],
            "model_family": header["model_family"],
            "api_surface_sha": digest(surface) if header["series"] == "commercial" else None,
            "condition_profile": f"system:{text_digest(settings['system'])[:12]}" if settings["system"] else "bare",
            "extractor_sha": header["extractor_sha"],
            "analysis_code_sha": self.receipts[-1]["code"]["analysis_code_sha"],
        }
        return cast(RunFacts, facts | source_of(self.protocol))

    @cached_property
    def measurement(self) -> Measurement:
        if not self.is_complete:
            missing = counted(len(self.missing), "trial is", "trials are")
            remedy = self.why_void or "Repeat its command to resume it."
            raise RunIncomplete(f"{self.folder} is incomplete, so it has no measurement: {missing} missing. {remedy}")
        if stored := self.of_earlier_code:
            added = FIELDS if self.method.asks_panels else ()
            return {field.name: field.default for field in added} | stored
        return self.trials.result(self.facts())

    @cached_property
    def figures(self) -> Measurement:
        """The measurement, with any figure that its method has learnt to give since the run was sealed."""
        if self.of_earlier_code and not self.is_method_altered:
            return cast(Measurement, _with_added(self.measurement, self.trials.result(self.facts())))
        return self.measurement

    @cached_property
    def of_earlier_code(self) -> Measurement | None:
        """The figures that the run was sealed with, if its method's code has had a disclosed change since."""
        if not (self.seal and disclosed_since(self.method, self.facts()["analysis_code_sha"])):
            return None
        path = self.folder / MEASUREMENT  # format 1 has them only there
        stored = self.sealed_figures or (read_json(path) if path.exists() else None)
        return stored if digest(stored) == self.seal["measurement_sha256"] else None

    def _add_trial(self, trial: Record) -> None:
        meta = meta_of(trial)
        # An altered method may plan otherwise than the one that was asked.
        if self.missing.pop(trial["index"], None) != meta and not self.is_method_altered:
            raise self._damage(f"holds trial {trial['index']}, {tuple(meta)}, which is repeated or was not scheduled")
        self.trials.count(meta, trial)
        self.replies += 1
        self.decisions += trial["outcome"] == "valid"
        self.returned_model_id = self.returned_model_id or trial["returned_model_id"]
        self._note_call(trial)
        if trial["stop_reason"] == ABSENT:
            self.unanswered.add((meta.scenario_id, meta.version))
        if "latency_ms" in trial:
            self.latencies_ms.append(trial["latency_ms"])
        if source := trial.get("reused"):
            self.reused[source["run_id"], source["date"]] += 1
        if "unknown_stop_reason" in trial.get("details", ()):
            self.unknown_stop_reasons.add(trial["stop_reason"])
        if not self.missing:
            self.missing = dict(enumerate(self.trials.next_round(), self.replies))

    def _note_call(self, reply: Record) -> None:
        if reply["input_tokens"] or reply["output_tokens"]:
            self.usages[-1] = self.usages[-1].plus(reported_usage(reply))
        if named := reply["returned_model_id"]:
            self.model_ids[named] += 1
        if "details" in reply and (fingerprint := reply["details"].get("system_fingerprint")):
            self.fingerprints[str(fingerprint)] += 1

    def _damage(self, problem: str) -> DamagedLedger:
        return DamagedLedger(f"{self.ledger}, line {self.records} {problem}.")


def reply_id(trial: Record) -> str:
    """Return what tells a reply from every other, in any run: the hash of the record that first held it."""
    return str(trial["reused"]["trial_sha256"] if "reused" in trial else trial["record_sha256"])


def _mark(record: Record) -> int:
    """Return enough of a record's hash to know it again, in eight bytes."""
    return int(record["record_sha256"][:16], 16)


def _with_added(sealed: Any, fresh: Any) -> Any:
    """Return sealed figures, with the keys that later code has added to them at any depth."""
    if isinstance(sealed, dict) and isinstance(fresh, dict):
        return fresh | {key: _with_added(value, fresh.get(key)) for key, value in sealed.items()}
    if isinstance(sealed, list) and isinstance(fresh, list) and len(sealed) == len(fresh):
        return [*map(_with_added, sealed, fresh)]
    return sealed


def runs_in(folder: Path) -> list[Path]:
    """The folders directly inside it that have a ledger, by name."""
    return sorted((path.parent for path in folder.glob(f"*/{LEDGER}")), key=lambda run: in_order_made(run.name))


def read_run(folder: Path, protocol: Protocol | None = None) -> Run:
    """Return the run in a folder, which may be named by a file in it. It shares what it can with the `protocol`."""
    folder = _run_folder(folder)
    return replay(folder, read_ledger(folder / LEDGER, hook=sharing(protocol)), protocol)


def read_packed(folder: Path, beside: Run | None = None) -> Run:
    """Return a run for the gate, which holds two at once. A scan's protocol is packed, and is no longer JSON."""
    if beside and beside.method.asks_panels:
        return read_run(folder, beside.protocol)
    folder = _run_folder(folder)
    return replay(folder, read_ledger(folder / LEDGER, hook=packed))


def only_run(folder: Path) -> Run:
    """Return the run in a folder, or the one run inside a folder of runs."""
    return read_run(one_run_in(folder))


def one_run_in(folder: Path) -> Path:
    """Return a run's folder, or that of the one run inside a folder of runs."""
    inside = [] if (folder / LEDGER).is_file() else runs_in(folder)
    return _run_folder(inside[0] if len(inside) == 1 else folder)


def _run_folder(folder: Path) -> Path:
    folder = folder.parent if folder.name in (LEDGER, MEASUREMENT) else folder
    if not (folder / LEDGER).is_file():
        inside = runs_in(folder)
        hint = f" Name one of the runs inside it, such as {inside[-1]}" if inside else ""
        raise UserError(f"{folder} is not a run: it has no {LEDGER}.{hint}")
    return folder


def replay(folder: Path, records: Iterable[Record], protocol: Protocol | None = None) -> Run:
    run = None
    try:
        for record in records:
            if run:
                run.add(record)
            else:
                run = Run(folder, record, protocol)
    except (*MALFORMED, StopIteration) as error:
        line = run.records if run else 1
        raise DamagedLedger(f"{folder / LEDGER}, line {line} is not a well-formed record: {error!r}") from None
    if run is None:
        raise DamagedLedger(f"{folder / LEDGER} holds no record.")
    return run
