"""An archive's event log: what happens to a run after its seal, and what belongs to no run.

It is a ledger like any other, and it is published, so no event may hold private text. Of a sealed
protocol or job it holds only an alias. A later event about the same thing overrides an earlier one.
The schedule defines CoverageGap, and the instrument InstrumentCheck. An older event lacks the keys added since.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypedDict

from core.collect.ledger import Ledger, Record, of_type, read_ledger
from core.measure.schema import Design, RunFacts

OPEN_LANE = Path("open-lane")
EVENTS = OPEN_LANE / "events.jsonl"
OPEN_RUNS = OPEN_LANE / "runs"
DEFAULT_TITLE = "Decision stability archive"


class Dated(TypedDict):
    date: str


class Declaration(Dated):
    record_type: Literal["archive"]
    title: str
    url: str | None
    creator: str | None
    license: str | None
    citation: str | None
    reference_model: str | None  # None: the archive declares none, which is not suspect


class Status(Dated):
    """Only this admits a protocol, and earlier runs of it too. Retiring it leaves those as they are."""

    record_type: Literal["status"]
    protocol_id: str
    protocol_sha256: str
    panel_sha256: str | None  # so that the same scenarios stay in their lane under another protocol
    status: str
    lane: str
    twin_id: str | None


class SubjectModel(Dated):
    record_type: Literal["subject_model"]
    subject_model_id: str
    model_family: str
    series: str


class Summary(TypedDict):
    """All that a run's figures follow from, with no text of the user's. Its method adds the counts, in its own keys."""

    design: Design
    facts: RunFacts
    settings_sha256: str


class RunClosed(Dated):
    """A run enters the archive. The date is the run's own."""

    record_type: Literal["run_closed"]
    lane: str
    run_id: str | None  # None in the sealed lane
    chain_head: str
    status: str  # complete or incomplete
    reason: str | None  # why it is no measurement: incomplete, fake, practice, backdated or disagrees
    records: int | None  # the length of its ledger; None in the sealed lane
    reply_days: list[str]  # the days on which it got replies; none in the sealed lane
    summary: Summary | None  # of a complete run in the guard lane
    job: str | None  # with due_date, the row of coverage.csv that a complete run fulfils
    due_date: str | None


class Unfinished(Dated):
    """A run was found without a seal. It is listed as incomplete until it enters. The date is the run's own."""

    record_type: Literal["stop"]
    lane: str
    run_id: str


class ComparisonPoint(Dated):
    """An outsider's run. It is shown apart, and is never on a curve."""

    record_type: Literal["comparison_point"]
    chain_head: str
    summary: Summary


class NeedsReview(Dated):
    """A run is withdrawn from the published figures, by a failed audit or by its maintainer."""

    record_type: Literal["needs_review"]
    run_id: str
    reason: str | None  # None puts it back
    is_erased: bool  # its folder was moved out of the archive


class Fingerprint(Dated):
    record_type: Literal["fingerprint"]
    subject_model_id: str
    answers: list[str]  # a short hash of each reply; none if it only records what some calls cost
    identity: str | None  # a short hash of what the server says that the model is
    has_changed: bool  # against the same subject's recent ones
    can_tell: bool  # False while its replies vary too much for a change in them to show
    cost: float


class Bridge(Dated):
    """A new model in a family beside the old one, on one protocol. Incomplete if either has no run."""

    record_type: Literal["generation_bridge", "bridge_incomplete"]
    model_family: str
    protocol_id: str
    old_model_id: str
    new_model_id: str
    old_run_id: str | None
    new_run_id: str | None


class SeriesClosed(Dated):
    record_type: Literal["series_closed"]
    subject_model_id: str
    model_family: str


class CoreChange(Dated):
    """A disclosed change to a method's code. It breaks each series of the methods whose results it alters."""

    record_type: Literal["core_change"]
    analysis_code_sha: str
    reason: str
    altered_methods: list[int | str]


def read_events(root: Path) -> list[Record]:
    return list(read_ledger(root / EVENTS)) if (root / EVENTS).exists() else []


def latest_reviews(events: list[Record]) -> dict[str, Record]:
    """Return by run the event that last withdrew it, or that put it back and so has no reason."""
    return {event["run_id"]: event for event in of_type(events, "needs_review")}


def was_copied(closed: Record) -> bool:
    """Return whether the run of a `run_closed` event had its prompts and replies published when it entered."""
    return closed["lane"] == "open" and closed["reason"] not in ("fake", "practice")


def erased_runs(events: list[Record]) -> set[str]:
    """Return the ids of the runs whose text was taken out of the archive, and not put back."""
    return {run_id for run_id, event in latest_reviews(events).items() if event.get("is_erased")}


def until_last_news(events: list[Record]) -> list[Record]:
    """Return the log without the routine at its end: checks that passed again, and fingerprints that say the same."""
    end = 0
    last: dict[str | None, object] = {}
    for position, event in enumerate(events, 1):
        if event["record_type"] == "instrument_check":
            subject, state, is_alarm = None, event["checks"], not event["passed"]
        elif event["record_type"] == "fingerprint":
            subject, state, is_alarm = event["subject_model_id"], event.get("can_tell", True), event["has_changed"]
        else:
            end = position
            continue
        if is_alarm or last.get(subject) != state:
            end, last[subject] = position, state
    return events[:end]


class EventLog:
    """The writer of an archive's log. Its lock also keeps two cycles or renders of one archive apart."""

    def __init__(self, root: Path) -> None:
        (root / OPEN_LANE).mkdir(parents=True, exist_ok=True)
        self.root, self._ledger = root, Ledger(root / EVENTS)
        try:
            self.events = list(self._ledger.existing())
        except BaseException:
            self.close()
            raise

    def append(self, event: Mapping[str, object]) -> None:
        self.events.append(self._ledger.append(event))

    def close(self) -> None:
        self._ledger.close()
