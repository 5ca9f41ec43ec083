"""An archive's jobs: each admitted protocol with each subject that is to answer it."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

from core.archive.coverage import Scheduled
from core.archive.events import Status
from core.archive.lanes import Lanes, strictest
from core.collect.ledger import Record, of_type
from core.common.errors import UserError
from core.measure.chain import digest
from core.measure.schema import Protocol
from core.operate.config import Config, SubjectConfig


class ArchiveJob(NamedTuple):
    scheduled: Scheduled
    subject: SubjectConfig
    protocol: Protocol  # with the status, lane and twin that the archive gave it
    is_confounded: bool  # its file is no longer the one that was admitted

    @property
    def name(self) -> str:
        return self.scheduled.job


def job_name(protocol: Protocol, lane: str, model: str) -> str:
    if lane == "sealed":
        return f"sealed-{digest([protocol['protocol_sha256'], model])[:12]}"
    return named_job(protocol["protocol_id"], model)


def named_job(protocol_id: str, model: str) -> str:
    """Return the name of a job outside the sealed lane."""
    return f"{protocol_id}__{model}"


def statuses(protocol: Protocol, events: list[Record]) -> list[Record]:
    """Return its status events: by hash, since a sealed one has no id there; and by id, to notice an edit."""
    return [
        event
        for event in of_type(events, "status")
        if event["protocol_sha256"] == protocol["protocol_sha256"] or event["protocol_id"] == protocol["protocol_id"]
    ]


def archive_jobs(config: Config, events: list[Record], today: str) -> list[ArchiveJob]:
    """Return the jobs in the configuration's order, which is their priority. A candidate is not asked."""
    joined = {event["subject_model_id"]: event["date"] for event in of_type(events, "subject_model")}
    status_events, lanes, jobs = of_type(events, "status"), Lanes(events), []
    for subject in config.subjects:
        for listed in subject.protocols:
            if not (history := statuses(listed, status_events)):
                continue
            latest, protocol = history[-1], listed.copy()
            protocol["status"], protocol["twin_id"] = "admitted", latest["twin_id"]
            protocol["lane"] = lanes.of_file(listed)
            ends = [subject.retired, latest["date"] if latest["status"] == "retired" else None]
            since = max(joined.get(subject.name, today), _admitted_on(history))
            until = min(filter(None, ends), default=None)
            scheduled = Scheduled(job_name(protocol, protocol["lane"], subject.name), since, until)
            is_confounded = latest["protocol_sha256"] != listed["protocol_sha256"]
            jobs.append(ArchiveJob(scheduled, subject, protocol, is_confounded))
    return jobs


def candidates(config: Config, events: list[Record]) -> list[Protocol]:
    listed = {protocol["protocol_sha256"]: protocol for subject in config.subjects for protocol in subject.protocols}
    status_events = of_type(events, "status")
    return [protocol for protocol in listed.values() if not statuses(protocol, status_events)]


def admission(protocol: Protocol, lane: str, twin_id: str | None, events: list[Record], today: str) -> list[Status]:
    """Return the events that admit a protocol. A twin is named from both sides."""
    name, sha256, history = protocol["protocol_id"], str(protocol["protocol_sha256"]), statuses(protocol, events)
    if protocol["status"] == "exploratory":
        raise UserError(f"{name} is for practice or exploration, and is never published.")
    if any(event["protocol_sha256"] != sha256 for event in history):
        raise UserError(f"A different protocol was admitted as {name}. Give the changed one a new id.")
    is_published = lane == "open" and Lanes(events).has_published(protocol)
    if strictest(lane, protocol["lane"]) != lane and not is_published:
        raise UserError(
            f"The file of {name} says that it is {protocol['lane']}, which is stricter than {lane}. If you mean to "
            f'publish more, import it with --lane {lane}, or set "lane" in the file: its hash stays the same.'
        )
    if not twin_id:
        kept = history[-1]["twin_id"] if history and lane != "sealed" else None
        return [_status(today, protocol, "admitted", lane, kept)]
    twin = {event["protocol_id"]: event for event in of_type(events, "status")}.get(twin_id)
    if lane != "guard" or not twin or twin_id == name or (twin["status"], twin["lane"]) != ("admitted", "open"):
        raise UserError("A twin goes into the guard lane, beside a protocol that is admitted to the open lane.")
    return [_status(today, protocol, "admitted", lane, twin_id), _status(today, twin, "admitted", "open", name)]


def retirement(protocol: Protocol, events: list[Record], today: str) -> Status:
    if not (history := statuses(protocol, events)):
        raise UserError(f"{protocol['protocol_id']} was never admitted.")
    last = history[-1]
    return _status(today, last, "retired", last["lane"], last["twin_id"])


def _status(today: str, names: Mapping[str, Any], status: str, lane: str, twin_id: str | None) -> Status:
    sha256 = names["protocol_sha256"]
    return {
        "record_type": "status",
        "date": today,
        "protocol_id": f"sealed-{sha256[:12]}" if lane == "sealed" else names["protocol_id"],
        "protocol_sha256": sha256,
        "panel_sha256": names.get("panel_sha256"),
        "status": status,
        "lane": lane,
        "twin_id": twin_id,
    }


def _admitted_on(history: list[Record]) -> str:
    """Return the start of its latest unbroken admission. Sealing or unsealing renames its jobs, so they begin anew."""
    spells = groupby(history, lambda event: (event["status"], event["lane"] == "sealed"))
    return str([next(events)["date"] for (status, _), events in spells if status == "admitted"][-1])
