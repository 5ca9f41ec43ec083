"""The events that follow from the configuration: its title, its models and their generations, and the core."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

from core.archive.events import Bridge, CoreChange, Declaration, SeriesClosed, SubjectModel
from core.collect.ledger import Record, of_type
from core.methods.pins import pin
from core.methods.registry import folders
from core.operate.config import Config
from core.operate.jobs import ArchiveJob, named_job


def changes(config: Config, events: list[Record], today: str) -> Iterator[Mapping[str, Any]]:
    """Yield the events that the log lacks."""
    reference = config.reference.model if config.reference else None
    named = {"title": config.title, **config.credits, "reference_model": reference}
    declared = cast(Declaration, {"record_type": "archive", "date": today, **named})
    earlier = of_type(events, "archive")
    if not earlier or not _agrees(earlier[-1], declared):
        yield declared

    latest = {event["subject_model_id"]: event for event in of_type(events, "subject_model", "series_closed")}
    for subject in (subject for subject in config.subjects if subject.is_active(today)):
        listed = SubjectModel(
            record_type="subject_model",
            date=today,
            subject_model_id=subject.name,
            model_family=subject.family,
            series=subject.series,
        )
        if not _agrees(latest.pop(subject.name, {}), listed):
            yield listed
    retired = {subject.name: subject.retired for subject in config.subjects}
    for name, event in latest.items():  # retired, or no longer listed
        if event["record_type"] == "subject_model":
            # A retirement that is written down late cannot reach back before a day on which the model was asked.
            days = [retired.get(name) or today, *(check["date"] for check in of_type(events, "instrument_check"))]
            yield SeriesClosed(
                record_type="series_closed", date=max(days), subject_model_id=name, model_family=event["model_family"]
            )

    logged = {event["analysis_code_sha"] for event in of_type(events, "core_change")}
    for disclosure in (each for folder in folders() for each in pin(folder)["history"][1:]):
        if disclosure["analysis_code_sha"] not in logged:
            logged.add(disclosure["analysis_code_sha"])
            change: CoreChange = {"record_type": "core_change", **disclosure, "date": today}
            yield change


def _agrees(event: Record, news: Mapping[str, Any]) -> bool:
    return all(event.get(key) == value for key, value in news.items() if key != "date")


def predecessors(events: list[Record]) -> dict[str, str]:
    """Return, for each model that joined a family, the one that joined it last before."""
    newest: dict[str, str] = {}
    found, seen = {}, set()
    for event in of_type(events, "subject_model"):
        name, family = event["subject_model_id"], event["model_family"]
        if name not in seen:
            if family in newest:
                found[name] = newest[family]
            newest[family] = name
            seen.add(name)
    return found


def unbridged(jobs: list[ArchiveJob], events: list[Record]) -> list[tuple[ArchiveJob, str]]:
    """Return a new model's jobs, each with the old model, that have not yet been set beside that one's."""
    old_of = predecessors(events)
    done = {
        (event["new_model_id"], event["protocol_id"])
        for event in of_type(events, "generation_bridge", "bridge_incomplete")
    }
    return [
        (job, old_of[job.subject.name])
        for job in jobs
        if job.subject.name in old_of
        and job.protocol["lane"] != "sealed"
        and (job.subject.name, job.protocol["protocol_id"]) not in done
    ]


def bridges(jobs: list[ArchiveJob], events: list[Record], open_due: str | None, today: str) -> Iterator[Bridge]:
    """Yield a new model's first run beside the old one's of that due day, once both are in or the window is over."""
    if not (waiting := unbridged(jobs, events)):
        return
    closed = [event for event in of_type(events, "run_closed") if event["status"] == "complete" and event["job"]]
    runs = {(event["job"], event["due_date"]): event["run_id"] for event in closed}
    firsts: dict[str, str] = {}  # each job's first due day
    for name, due_date in sorted(runs):
        firsts.setdefault(name, due_date)
    for job, old in waiting:
        first = firsts.get(job.name)
        protocol_id = job.protocol["protocol_id"]
        old_run, new_run = runs.get((named_job(protocol_id, old), first)), runs.get((job.name, first))
        if first and ((old_run and new_run) or first != open_due):
            yield {
                "record_type": "generation_bridge" if old_run and new_run else "bridge_incomplete",
                "date": today,
                "model_family": job.subject.family,
                "protocol_id": protocol_id,
                "old_model_id": old,
                "new_model_id": job.subject.name,
                "old_run_id": old_run,
                "new_run_id": new_run,
            }
