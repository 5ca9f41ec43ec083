"""What an archive holds, worked out from its published folder alone."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from core.archive.changes import Change, change_between, without_text
from core.archive.coverage import Coverage, coverage
from core.archive.entry import counts_of, open_folder, settings_sha256, why_no_measurement
from core.archive.events import DEFAULT_TITLE, Summary, erased_runs, latest_reviews, read_events, was_copied
from core.collect.ledger import Record, of_type
from core.common.errors import MALFORMED, UserError
from core.measure.chain import GENESIS
from core.measure.gates import with_standing
from core.measure.schema import Measurement
from core.methods.seam import Case
from core.runs.names import parse_run_id
from core.runs.recheck import differences
from core.runs.run import LEDGER, Run, read_run
from core.subjects.subject import Server

REASONS = {
    "incomplete": "Trials are missing, so it has no measurement.",
    "fake": "Its replies are synthetic: they come from the fake client.",
    "practice": "Its panel is for practice or exploration.",
    "backdated": "Its date is not the day on which it began.",
    "needs_review": "It was withdrawn for review.",
    "erased": "It was withdrawn, and its prompts and replies were taken out of the archive.",
    "disagrees": "Its stored records disagree with its raw replies or with the event log, so it is withheld.",
}


class RunReader:
    """Reads an archive's open runs. It keeps only the last, since one can take 100 MB and there can be thousands."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._last: dict[str, Run] = {}

    def read(self, run_id: str) -> Run:
        if run_id not in self._last:
            self._last.clear()
            folder = open_folder(self._root, run_id)
            if not (folder / LEDGER).is_file():
                raise UserError(f"{folder / LEDGER} is missing")
            self._last[run_id] = read_run(folder)
        return self._last[run_id]


class Published(NamedTuple):
    measurement: Measurement  # with the archive's lane, flags and on_curve
    settings_sha256: str
    status: str  # of its protocol, as it applies to this run
    server: Server  # what it said of its weights; empty in the guard lane
    source: RunReader | Summary

    @property
    def is_open(self) -> bool:
        return isinstance(self.source, RunReader)

    def read_run(self) -> Run | None:
        """Return the run, in the open lane. It is read from its ledger again, so use it and let it go."""
        return self.source.read(self.measurement["run_id"]) if isinstance(self.source, RunReader) else None

    def cases(self) -> Iterator[Case]:
        """Yield its scenarios: with their text in the open lane, and numbered in the guard lane."""
        run = self.read_run()
        return run.trials.cases() if run else self.numbered_cases()

    def numbered_cases(self) -> Iterator[Case]:
        run = self.read_run()
        return counts_of(run.trials.summary() if run else self.source).cases()


class LeftOut(NamedTuple):
    run_id: str
    date: str
    lane: str
    reason: str  # a key of REASONS
    remark: str | None = None  # published: what its seal or its review says
    differences: tuple[str, ...] = ()  # never published, since they may name paths


class Archive(NamedTuple):
    events: list[Record]
    published: list[Published]  # oldest first
    left_out: list[LeftOut]  # by run_id
    sealed_count: int
    coverage: list[Coverage]  # by date, then job
    comparison_points: list[Measurement]
    changes: list[Change]  # oldest first
    title: str = DEFAULT_TITLE
    url: str | None = None  # of the published folder: http or https, and ending in a slash
    creator: str | None = None
    license: str | None = None  # a name or an address
    citation: str | None = None

    @property
    def head(self) -> str:
        """The chain head of the event log."""
        return str(self.events[-1]["record_sha256"]) if self.events else GENESIS


def load_archive(root: Path) -> Archive:
    """Work every open run out again from its raw replies, and every other figure from its counts."""
    events = read_events(root)
    try:
        loader = _Loader(root, events)
        sealed = [event for event in of_type(events, "run_closed") if event["lane"] == "sealed"]
        declarations = of_type(events, "archive")
        declared = declarations[-1] if declarations else {}
        return Archive(
            events,
            sorted(loader.published, key=lambda entry: _age(entry.measurement)),
            sorted([*loader.left_out, *_unfinished(events)], key=lambda run: run.run_id),
            sum(not event["reason"] for event in sealed),
            coverage(events),
            [_point(event) for event in of_type(events, "comparison_point")],
            sorted(loader.changes, key=lambda change: _age(change.later)),
            **{key: declared[key] for key in Archive._field_defaults if key in declared},
        )
    except MALFORMED as error:
        raise UserError(f"The event log of {root} holds an event that is not well formed: {error!r}") from None


class _Loader:
    """Goes through the runs of one protocol and model at a time, so that each is read once and few are remembered."""

    def __init__(self, root: Path, events: list[Record]) -> None:
        self.published: list[Published] = []
        self.left_out: list[LeftOut] = []
        self.changes: list[Change] = []
        self._reader, self._erased = RunReader(root), erased_runs(events)
        self._reviews = {run_id: event["reason"] for run_id, event in latest_reviews(events).items()}
        self._suspect_days = {event["date"] for event in of_type(events, "instrument_check") if not event["passed"]}
        self._statuses: dict[str, list[tuple[int, str]]] = defaultdict(list)
        named = []
        for position, event in enumerate(events):
            if event["record_type"] == "status":
                self._statuses[event["protocol_sha256"]].append((position, event["status"]))
            elif event["record_type"] == "run_closed" and event["lane"] != "sealed":
                date, protocol_id, model, replicate = parse_run_id(event["run_id"]) or ("", "", "", 0)
                named.append(((protocol_id, model), date, replicate, position))
        for _, runs in groupby(sorted(named), lambda run: run[0]):
            self._add_runs([(position, events[position]) for *_, position in runs])

    def _add_runs(self, runs: list[tuple[int, Record]]) -> None:
        latest: dict[tuple[str, str], tuple[Published, list[Case]]] = {}
        for position, event in runs:
            entry = self._entry(event, position)
            if isinstance(entry, LeftOut):
                self.left_out.append(entry)
                continue
            self.published.append(entry)
            if len(runs) > 1:
                key = entry.measurement["protocol_sha256"], entry.settings_sha256
                cases = list(without_text(entry.cases()))
                if key in latest and (change := _change(*latest[key], entry, cases)):
                    self.changes.append(change)
                latest[key] = entry, cases

    def _entry(self, event: Record, position: int) -> Published | LeftOut:
        review = self._reviews.get(event["run_id"])
        if event["run_id"] in self._erased:
            return _left_out(event, "erased", review)
        entry = self._open_run(event) if event["lane"] == "open" else _guard_run(event)
        if isinstance(entry, LeftOut):
            return entry
        if review is not None:
            return _left_out(event, "needs_review", review)
        status = _status(self._statuses[entry.measurement["protocol_sha256"]], position)
        is_suspect = not self._suspect_days.isdisjoint([event["date"], *event["reply_days"]])
        measurement = with_standing(entry.measurement, status, event["lane"], is_suspect)
        return entry._replace(measurement=measurement, status=status)

    def _open_run(self, event: Record) -> Published | LeftOut:
        if not was_copied(event):
            return _left_out(event, event["reason"])
        try:
            run = self._reader.read(event["run_id"])
        except UserError as error:
            return _left_out(event, "disagrees", None, str(error))
        if run.head != event["chain_head"]:
            found = f"its ledger ends in {run.head} after {run.records} records"
            return _left_out(event, "disagrees", None, f"{found}; the event log has {event['chain_head']}")
        if run.run_id != event["run_id"]:
            return _left_out(event, "disagrees", None, f"its ledger calls it {run.run_id}")
        if found_differences := differences(run):
            return _left_out(event, "disagrees", None, *found_differences)
        if reason := why_no_measurement(run):
            return _left_out(event, reason, run.seal["reason"] if run.seal else None)
        return Published(run.measurement, settings_sha256(run), "candidate", run.receipts[0]["server"], self._reader)


def _change(earlier: Published, before: list[Case], later: Published, after: list[Case]) -> Change | None:
    if earlier.is_open != later.is_open:  # the protocol changed lanes, so only numbers are common to both
        after, before = list(later.numbered_cases()), list(earlier.numbered_cases())
    shown = later.cases() if earlier.is_open and later.is_open else ()
    return change_between(earlier.measurement, later.measurement, before, after, shown)


def _age(measurement: Measurement) -> tuple[str, int, str]:
    return measurement["run_date"], measurement["replicate_index"], measurement["run_id"]


def _status(changes: list[tuple[int, str]], entered: int) -> str:
    """Return the protocol's latest status. A retirement does not reach back to runs that entered before it."""
    applying = [status for position, status in changes if status != "retired" or position < entered]
    return applying[-1] if applying else "candidate"


def _guard_run(event: Record) -> Published | LeftOut:
    if event["reason"]:
        return _left_out(event, event["reason"])
    summary = event["summary"]
    return Published(counts_of(summary).result(summary["facts"]), summary["settings_sha256"], "candidate", {}, summary)


def _left_out(event: Record, reason: str, remark: str | None = None, *found: str) -> LeftOut:
    return LeftOut(event["run_id"], event["date"], event["lane"], reason, remark, found)


def _unfinished(events: list[Record]) -> list[LeftOut]:
    entered = {event["run_id"] for event in of_type(events, "run_closed")}
    return [_left_out(event, "incomplete") for event in of_type(events, "stop") if event["run_id"] not in entered]


def _point(event: Record) -> Measurement:
    summary = event["summary"]
    return with_standing(counts_of(summary).result(summary["facts"]), "candidate", summary["design"]["lane"])
