"""What an archive holds, worked out from its published folder alone."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from core.archive.entry import measure_summary, open_folder, settings_sha256, why_no_measurement
from core.archive.events import DEFAULT_TITLE, read_events
from core.collect.ledger import Record, of_type, read_ledger
from core.common.errors import UserError
from core.measure.chain import GENESIS, digest
from core.measure.gates import with_standing
from core.measure.schema import Measurement, Protocol, Tally
from core.runs.recheck import differences
from core.runs.run import LEDGER, Run, replay
from core.schedule.coverage import Coverage, coverage

REASONS = {
    "incomplete": "Trials are missing, so it has no measurement.",
    "fake": "Its replies are synthetic: they come from the fake client.",
    "practice": "Its panel is for practice or exploration.",
    "backdated": "Its date is not the day on which it began.",
    "needs_review": "It was withdrawn for review.",
    "disagrees": "Its stored records disagree with its raw replies or with the event log, so it is withheld.",
}


class Published(NamedTuple):
    measurement: Measurement  # with its standing applied
    tally: Tally
    settings_sha256: str
    status: str  # of its protocol, as it applies to this run
    run: Run | None  # in the open lane


class LeftOut(NamedTuple):
    run_id: str
    date: str
    lane: str
    reason: str  # a key of REASONS
    remark: str | None = None  # published: what its seal or its review says
    differences: tuple[str, ...] = ()  # never published, since they may name paths


class Point(NamedTuple):
    date: str  # on which it was accepted
    chain_head: str
    measurement: Measurement
    tally: Tally


class Archive(NamedTuple):
    events: list[Record]
    published: list[Published]  # oldest first
    left_out: list[LeftOut]  # by run_id
    sealed_count: int
    coverage: list[Coverage]  # by date, then job
    comparison_points: list[Point]

    @property
    def head(self) -> str:
        """Of the event log."""
        return str(self.events[-1]["record_sha256"]) if self.events else GENESIS

    @property
    def title(self) -> str:
        declared = of_type(self.events, "archive")
        return str(declared[-1]["title"]) if declared else DEFAULT_TITLE


def load_archive(root: Path) -> Archive:
    """Every open run is worked out again from its raw replies, and every other figure from its counts."""
    events = read_events(root)
    try:
        runs = list(_runs(root, events))
        published = [run for run in runs if isinstance(run, Published)]
        sealed = [event for event in of_type(events, "run_closed") if event["lane"] == "sealed"]
        return Archive(
            events,
            sorted(published, key=lambda entry: _age(entry.measurement)),
            sorted([*(run for run in runs if isinstance(run, LeftOut)), *_unfinished(events)]),
            sum(not event["reason"] for event in sealed),
            coverage(events),
            [_point(event) for event in of_type(events, "comparison_point")],
        )
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise UserError(f"The event log of {root} holds an event that is not well formed: {error!r}") from None


def _age(measurement: Measurement) -> tuple[str, int, str]:
    return measurement["run_date"], measurement["replicate_index"], measurement["run_id"]


def _runs(root: Path, events: list[Record]) -> Iterator[Published | LeftOut]:
    reviews = {event["run_id"]: event["reason"] for event in of_type(events, "needs_review")}
    suspect_days = {event["date"] for event in of_type(events, "instrument_check") if not event["passed"]}
    statuses: dict[str, list[tuple[int, str]]] = {}
    for position, event in enumerate(events):
        if event["record_type"] == "status":
            statuses.setdefault(event["protocol_sha256"], []).append((position, event["status"]))
    protocols: dict[str, Protocol] = {}
    for position, event in enumerate(events):
        if event["record_type"] != "run_closed" or event["lane"] == "sealed":
            continue
        entry = _open_run(root, event, protocols) if event["lane"] == "open" else _guard_run(event)
        if isinstance(entry, LeftOut):
            yield entry
        elif reviews.get(event["run_id"]) is not None:
            yield _left_out(event, "needs_review", reviews[event["run_id"]])
        else:
            status = _status(statuses.get(entry.measurement["protocol_sha256"], []), position)
            is_suspect = not suspect_days.isdisjoint([event["date"], *event["reply_days"]])
            standing = with_standing(entry.measurement, status, event["lane"], is_suspect)
            yield entry._replace(measurement=standing, status=status)


def _status(changes: list[tuple[int, str]], entered: int) -> str:
    """The protocol's latest status, but a retirement does not reach back to runs that entered before it."""
    applying = [status for position, status in changes if status != "retired" or position < entered]
    return applying[-1] if applying else "candidate"


def _guard_run(event: Record) -> Published | LeftOut:
    if event["reason"]:
        return _left_out(event, event["reason"])
    counts = event["summary"]
    return Published(measure_summary(counts), counts["tally"], counts["settings_sha256"], "candidate", None)


def _open_run(root: Path, event: Record, protocols: dict[str, Protocol]) -> Published | LeftOut:
    if event["reason"] in ("fake", "practice"):  # these were never copied
        return _left_out(event, event["reason"])
    folder = open_folder(root, event["run_id"])
    try:
        run = replay(folder, _sharing_protocol(read_ledger(folder / LEDGER), protocols))
    except FileNotFoundError:
        return _left_out(event, "disagrees", None, f"{folder / LEDGER} is missing")
    except UserError as error:
        return _left_out(event, "disagrees", None, str(error))
    if run.head != event["chain_head"]:
        found = f"its ledger ends in {run.head} after {run.records} records"
        return _left_out(event, "disagrees", None, f"{found}; the event log has {event['chain_head']}")
    if found_differences := differences(run):
        return _left_out(event, "disagrees", None, *found_differences)
    if reason := why_no_measurement(run):
        return _left_out(event, reason, run.seal and run.seal["reason"])
    return Published(run.measurement, run.tally, settings_sha256(run), "candidate", run)


def _sharing_protocol(records: Iterator[Record], protocols: dict[str, Protocol]) -> Iterator[Record]:
    """Years of runs repeat a few protocols, which are most of a Run's memory. Each is kept once."""
    for header in islice(records, 1):
        yield header | {"protocol": protocols.setdefault(digest(header["protocol"]), header["protocol"])}
    yield from records


def _left_out(event: Record, reason: str, remark: str | None = None, *found: str) -> LeftOut:
    return LeftOut(event["run_id"], event["date"], event["lane"], reason, remark, found)


def _unfinished(events: list[Record]) -> list[LeftOut]:
    entered = {event["run_id"] for event in of_type(events, "run_closed")}
    return [_left_out(event, "incomplete") for event in of_type(events, "stop") if event["run_id"] not in entered]


def _point(event: Record) -> Point:
    counts = event["summary"]
    measurement = with_standing(measure_summary(counts), "candidate", counts["design"]["lane"])
    return Point(event["date"], event["chain_head"], measurement, counts["tally"])
