"""Measurements that may share a curve, and the breaks and gaps across which they may not be joined."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from core.archive.contents import Archive, Published
from core.archive.events import until_last_news
from core.collect.ledger import Record, of_type
from core.subjects.subject import is_same_model

Moment = tuple[str, int]  # a date, and a position in the event log to order that day


class Break(NamedTuple):
    date: str
    cause: str


class Series(NamedTuple):
    """One protocol hash, settings, series and model family."""

    protocol_id: str
    protocol_sha256: str
    family: str
    entries: list[Published]  # oldest first, on the curve or not
    stretches: list[list[Published]]  # the same, cut so that each is one model's with no break or gap inside
    breaks: list[Break]
    retired_on: dict[str, str]  # by model, for the whole archive

    @property
    def latest(self) -> list[Published]:
        """The last run of each of its models."""
        return list({_model(entry): entry for entry in self.entries}.values())

    @property
    def models(self) -> list[str]:
        """Its models, in the order of their first runs."""
        return [_model(entry) for entry in self.latest]

    @property
    def hashes(self) -> str:
        """What tells it from another series with the same names."""
        return f"protocol {self.protocol_sha256[:6]}, settings {self.entries[0].settings_sha256[:6]}"

    def is_current(self, entry: Published) -> bool:
        """Return whether a run is the latest word on a model that is still measured. A bridge has two such runs."""
        is_of_last_day = entry.measurement["run_date"] == self.entries[-1].measurement["run_date"]
        return is_of_last_day and _model(entry) not in self.retired_on


def series_of(archive: Archive) -> list[Series]:
    subjects = {event["subject_model_id"]: event for event in of_type(archive.events, "subject_model")}
    groups: dict[tuple[str, ...], list[Published]] = {}
    for entry in archive.published:
        m = entry.measurement
        declared = subjects.get(m["subject_model_id"], {})
        family = m["model_family"] or declared.get("model_family") or m["subject_model_id"]
        kind = m["series"] or declared.get("series") or ""
        key = m["protocol_id"], m["protocol_sha256"], family, kind, entry.settings_sha256
        groups.setdefault(key, []).append(entry)
    timeline = _Timeline(archive)
    return [timeline.series(key[2], groups[key]) for key in sorted(groups)]


def twins_of(archive: Archive) -> dict[str, str]:
    """Return each protocol id and its twin's, both ways round. A sealed twin has nothing to show."""
    measurements = [entry.measurement for entry in archive.published]
    shown = {m["protocol_id"] for m in measurements}
    twins: dict[str, str] = {}
    for record in (*measurements, *of_type(archive.events, "status")):
        one, other = record["protocol_id"], record["twin_id"]
        if one != other and {one, other} <= shown:
            twins |= {one: other, other: one}
    return twins


def last_updated(archive: Archive) -> str | None:
    """Return the day of the log's latest news. The day of rendering would give other bytes each day."""
    return max((event["date"] for event in until_last_news(archive.events)), default=None)


def _model(entry: Published) -> str:
    return str(entry.measurement["subject_model_id"])


class _Timeline:
    def __init__(self, archive: Archive) -> None:
        self._due_days = sorted({row.date for row in archive.coverage})
        self._entered: dict[str, Moment] = {}
        self._due_on: dict[str, str | None] = {}
        self._changes: list[tuple[Moment, Record]] = []
        self._retired_on: dict[str, str] = {}
        for position, event in enumerate(archive.events):
            kind, moment = event["record_type"], (event["date"], position)
            if kind == "run_closed":
                self._entered[event["run_id"]], self._due_on[event["run_id"]] = moment, event["due_date"]
            elif kind == "series_closed":
                self._retired_on[event["subject_model_id"]] = event["date"]
            elif kind == "subject_model":
                self._retired_on.pop(event["subject_model_id"], None)
            elif kind == "core_change" or (kind == "fingerprint" and event["has_changed"]):
                self._changes.append((moment, event))
        for entry in archive.published:
            if _model(entry) in self._retired_on and entry.measurement["run_date"] > self._retired_on[_model(entry)]:
                del self._retired_on[_model(entry)]

    def series(self, family: str, entries: list[Published]) -> Series:
        by_model: dict[str, list[Published]] = {}
        for entry in entries:
            by_model.setdefault(_model(entry), []).append(entry)
        breaks = {
            Break(by_model[new][0].measurement["run_date"], f"{new} follows {old}") for old, new in pairwise(by_model)
        }
        stretches = []
        for runs in by_model.values():
            stretches.append(runs[:1])
            served_as = None
            for earlier, later in pairwise(runs):
                served_as = earlier.measurement["returned_model_id"] or served_as
                found = set(self._breaks(earlier, later, served_as))
                if found or self._skips_a_due_day(earlier, later):
                    breaks |= found
                    stretches.append([])
                stretches[-1].append(later)
        m = entries[-1].measurement
        return Series(
            m["protocol_id"], m["protocol_sha256"], family, entries, stretches, sorted(breaks), self._retired_on
        )

    def _skips_a_due_day(self, earlier: Published, later: Published) -> bool:
        following = bisect_right(self._due_days, earlier.measurement["run_date"])
        end = self._due_on[later.measurement["run_id"]] or later.measurement["run_date"]
        return following < len(self._due_days) and self._due_days[following] < end

    def _breaks(self, earlier: Published, later: Published, served_as: str | None) -> Iterator[Break]:
        """Yield the breaks between two runs of one model. A server that names no model shows no change."""
        now, model = later.measurement, _model(later)
        start, end = self._entered[earlier.measurement["run_id"]], self._entered[now["run_id"]]
        if served_as and now["returned_model_id"] not in (served_as, None):
            renamed = f"from {served_as} to {now['returned_model_id']}"
            yield Break(now["run_date"], f"the server’s name for {model} changed {renamed}")
        if not is_same_model(earlier.server, later.server):
            yield Break(now["run_date"], f"the weights or set-up of {model} changed")
        for moment, event in self._changes:
            if not start < moment < end:
                continue
            if event["record_type"] == "fingerprint" and event["subject_model_id"] == model:
                yield Break(event["date"], f"the fingerprint of {model} changed")
            elif now["grammar_version"] in event.get("altered_methods", ()):
                yield Break(event["date"], f"the method’s code changed ({event['reason'].rstrip('.')})")
