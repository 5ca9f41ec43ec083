"""Which jobs are due today, and the cause of every due day that went without a run."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypedDict

from core.archive.calendar import Calendar, Period
from core.collect.ledger import Record, of_type
from core.common.errors import CallFailed


class CoverageGap(TypedDict):
    """The date is the due day. A complete run of the same job and due day overrides it."""

    date: str
    record_type: Literal["coverage_gap"]
    job: str
    cause: str


class Scheduled(NamedTuple):
    job: str
    since: str  # the day on which the archive had both its model and its protocol
    until: str | None  # the day on which either was retired

    def is_retired_by(self, day: str) -> bool:
        return self.until is not None and self.until <= day


class Coverage(NamedTuple):
    job: str
    date: str
    ran: bool
    cause: str | None


def coverage(events: list[Record]) -> list[Coverage]:
    """Return the rows of coverage.csv, by date and then job."""
    found = causes(events)
    return [Coverage(job, date, found[date, job] is None, found[date, job]) for date, job in sorted(found)]


def causes(events: list[Record]) -> dict[tuple[str, str], str | None]:
    """Return, by due day and job, why it did not run, or None if it did."""
    found = {(event["date"], event["job"]): event["cause"] for event in of_type(events, "coverage_gap")}
    for event in of_type(events, "run_closed"):
        if event["job"] and event["status"] == "complete":
            found[event["due_date"] or event["date"], event["job"]] = None
    return found


def due(jobs: Iterable[Scheduled], calendar: Calendar, events: list[Record], today: str) -> list[str]:
    """Return the jobs whose window is open today, and that have not run in it."""
    period = calendar.period_of(today)
    if period is None:
        return []
    ran = {job for (date, job), cause in causes(events).items() if cause is None and date >= period.due}
    return [job.job for job in jobs if job.job not in ran and not job.is_retired_by(today)]


def unrecorded_gaps(
    jobs: Iterable[Scheduled], calendar: Calendar, events: list[Record], today: str
) -> Iterator[CoverageGap]:
    """Yield a gap for each due day that can no longer be met and has no row yet."""
    last_row = {job: date for date, job in sorted(causes(events))}
    began = min((event["date"] for event in of_type(events, "archive")), default=today)
    checked = (event["date"] for event in of_type(events, "instrument_check"))
    last_cycle = max((day for day in checked if day < today), default="")
    # That cycle gave a row to every job that it had, so a job without one was scheduled only later.
    periods = [period for period in calendar.periods(today) if period.closes > last_cycle]
    for job in jobs:
        # Only days after its last row, so that a change of cadence does not make up a missed past.
        for period in periods:
            if period.due > last_row.get(job.job, "") and (cause := _cause(job, period, began, today)):
                yield gap(job.job, period.due, cause)


def gap(job: str, due_date: str, cause: str) -> CoverageGap:
    return {"record_type": "coverage_gap", "job": job, "date": due_date, "cause": cause}


def cause_of_stop(stop_cause: str, failure: BaseException | None) -> str:
    """Return why a job that was tried has no measurement."""
    if isinstance(failure, CallFailed):
        if failure.kind in ("transient", "rate_limit", "unreachable"):
            return "provider_outage"
        if failure.status in (404, 410):
            return "generation_retired_early"
        if failure.kind == "rejected":
            return "protocol_confounded"
    if stop_cause in ("model_changed", "changed"):
        return "generation_retired_early"
    if stop_cause == "budget":
        return "budget_halted"
    return "human_absent"  # a key, a quota, a setting or a disk needs someone


def _cause(job: Scheduled, period: Period, began: str, today: str) -> str | None:
    """Return why a job was never tried, since a cycle that tries one records why it failed."""
    if job.is_retired_by(period.due):
        return None
    if period.closes <= job.since:
        return "before_archive_start" if job.since <= began else None
    return "dormant" if period.closes <= today or job.is_retired_by(today) else None
