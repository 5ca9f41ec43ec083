"""What an archive has due, spent, missed, changed and suspect. It reads, and changes nothing."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from core.archive.coverage import coverage, due, unrecorded_gaps
from core.archive.events import latest_reviews, read_events
from core.audit.tables import read_table
from core.collect.ceiling import spent
from core.collect.ledger import of_type
from core.common.errors import UserError
from core.common.terminal import abridged, counted
from core.operate.config import Config
from core.operate.jobs import archive_jobs, candidates
from core.operate.spend import recent_charges
from core.publish.tables import CHANGES

MOST_LISTED = 20


def status_lines(config: Config, today: str) -> Iterator[str]:
    events, calendar = read_events(config.root), config.calendar
    jobs = [job.scheduled for job in archive_jobs(config, events, today)]
    periods, waiting = calendar.periods(today), due(jobs, calendar, events, today)
    yield f"{config.title}, {today}. Next due day: {periods[-1].next_due if periods else calendar.start}."
    yield from _section(f"Due before {periods[-1].closes}" if waiting else "Due", waiting)

    amount = spent(recent_charges(config.run_folders, events, today), today)
    ceiling = "no ceiling" if config.monthly_budget is None else f"a ceiling of {config.monthly_budget:,.2f}"
    yield f"Spent in {today[:7]}: {amount:,.2f}, with {ceiling}"

    rows = coverage([*events, *map(dict, unrecorded_gaps(jobs, calendar, events, today))])
    yield f"Ran: {sum(row.ran for row in rows):,} of {counted(len(rows), 'due job')}"
    missed = Counter((row.date, row.cause) for row in reversed(rows) if not row.ran)
    yield from _section("Missed", [f"{day}  {cause}: {counted(jobs, 'job')}" for (day, cause), jobs in missed.items()])

    if (config.root / CHANGES.path).exists() or not of_type(events, "run_closed"):
        yield from _section("Changed", [*reversed(change_lines(config.root))])
    else:
        yield f"Changed: not known until `llm-archive render` has written {CHANGES.path}"

    suspect = [
        f"{event['date']}  {name}: {result}"
        for event in of_type(events, "instrument_check")
        for name, result in event["checks"].items()
        if result in ("fail", "unavailable")
    ]
    suspect += [
        f"{event['date']}  the fingerprint of {event['subject_model_id']} changed"
        for event in of_type(events, "fingerprint")
        if event["has_changed"]
    ]
    reviews = latest_reviews(events)
    suspect += [
        f"{event['date']}  {name} is withdrawn: {event['reason']}" for name, event in reviews.items() if event["reason"]
    ]
    yield from _section("Suspect", sorted(suspect, reverse=True))
    latest = {event["subject_model_id"]: event for event in of_type(events, "fingerprint") if event["answers"]}
    active = (subject.name for subject in config.subjects if subject.is_active(today))
    if unsure := [name for name in active if not latest.get(name, {}).get("can_tell", True)]:
        yield from _section("Replies have not been steady, so a fingerprint cannot tell whether these changed", unsure)
    if not config.reference:
        yield "This archive declares no reference model."
    if unadmitted := [protocol["protocol_id"] for protocol in candidates(config, events)]:
        yield from _section("Waiting for `llm-archive archive admit PROTOCOL --lane LANE`", unadmitted)


def change_lines(root: Path) -> list[str]:
    """Return a line for each published change, the oldest first. Working them out again would read every run."""
    path = root / CHANGES.path
    try:
        rows = read_table(path, [field.name for field in CHANGES.fields[:7]]) if path.is_file() else []
    except UserError as error:
        return [f"{error} `llm-archive render` writes it again."]
    return [
        f"{row['date']}  {row['finding']}: {row['subject_model_id']} on {row['protocol_id']}. {row['summary']}"
        for row in rows
    ]


def _section(title: str, lines: list[str]) -> Iterator[str]:
    yield f"{title}:" if lines else f"{title}: nothing"
    yield from (f"  {line}" for line in abridged(lines, MOST_LISTED))
