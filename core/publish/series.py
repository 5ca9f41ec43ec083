"""Measurements that may share a curve, and the breaks across which they may not be joined."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from core.archive.contents import Archive, Published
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
    stretches: list[list[Published]]  # the same, cut so that each is one model's with no break inside
    breaks: list[Break]
    closed_on: str | None

    @property
    def latest(self) -> list[Published]:
        """The last run of each of its models."""
        return list({entry.measurement["subject_model_id"]: entry for entry in self.entries}.values())

    @property
    def hashes(self) -> str:
        """What tells it from another series with the same names."""
        return f"protocol {self.protocol_sha256[:6]}, settings {self.entries[0].settings_sha256[:6]}"

    def is_current(self, entry: Published) -> bool:
        """Whether a run is of the series' last day, on which a bridge has two."""
        return bool(entry.measurement["run_date"] == self.entries[-1].measurement["run_date"])


def series_of(archive: Archive) -> list[Series]:
    subjects = {event["subject_model_id"]: event for event in of_type(archive.events, "subject_model")}
    groups: dict[tuple[str, ...], list[Published]] = {}
    for entry in archive.published:
        m = entry.measurement
        declared = subjects.get(m["subject_model_id"], {})
        family = m["model_family"] or declared.get("model_family") or m["subject_model_id"]
        kind = m["series"] or declared.get("series") or ""
        groups.setdefault((m["protocol_id"], m["protocol_sha256"], family, kind, entry.settings_sha256), []).append(
            entry
        )
    timeline = _Timeline(archive.events)
    return [timeline.series(key[2], groups[key]) for key in sorted(groups)]


def twins_of(archive: Archive) -> dict[str, str]:
    """Each protocol id and its twin's, both ways round. A sealed twin has nothing to show."""
    measurements = [entry.measurement for entry in archive.published]
    shown = {m["protocol_id"] for m in measurements}
    twins: dict[str, str] = {}
    for record in (*measurements, *of_type(archive.events, "status")):
        one, other = record["protocol_id"], record["twin_id"]
        if one != other and {one, other} <= shown:
            twins |= {one: other, other: one}
    return twins


class _Timeline:
    def __init__(self, events: list[Record]) -> None:
        self._entered: dict[str, Moment] = {}
        self._changes: list[tuple[Moment, Record]] = []
        self._closed: dict[str, str] = {}
        for position, event in enumerate(events):
            kind, moment = event["record_type"], (event["date"], position)
            if kind == "run_closed":
                self._entered[event["run_id"]] = moment
            elif kind == "series_closed":
                self._closed[event["subject_model_id"]] = event["date"]
            elif kind == "core_change" or (kind == "fingerprint" and event["has_changed"]):
                self._changes.append((moment, event))

    def series(self, family: str, entries: list[Published]) -> Series:
        by_model: dict[str, list[Published]] = {}
        for entry in entries:
            by_model.setdefault(entry.measurement["subject_model_id"], []).append(entry)
        breaks = [
            Break(by_model[new][0].measurement["run_date"], f"{new} follows {old}") for old, new in pairwise(by_model)
        ]
        stretches = []
        for runs in by_model.values():
            stretches.append(runs[:1])
            for earlier, later in pairwise(runs):
                if found := list(self._breaks(earlier, later)):
                    breaks += found
                    stretches.append([])
                stretches[-1].append(later)
        m = entries[-1].measurement
        closed_on = self._closed_on(entries, by_model)
        return Series(
            m["protocol_id"], m["protocol_sha256"], family, entries, stretches, sorted(set(breaks)), closed_on
        )

    def _closed_on(self, entries: list[Published], by_model: dict[str, list[Published]]) -> str | None:
        """A series closes when every model that was measured on its last day has been retired."""
        last_day = entries[-1].measurement["run_date"]
        models = [model for model, runs in by_model.items() if runs[-1].measurement["run_date"] == last_day]
        dates = [self._closed.get(model, "") for model in models]
        return max(dates) if min(dates) >= last_day else None

    def _breaks(self, earlier: Published, later: Published) -> Iterator[Break]:
        """Between two runs of one model."""
        was, now = earlier.measurement, later.measurement
        model, start, end = now["subject_model_id"], self._entered[was["run_id"]], self._entered[now["run_id"]]
        if was["returned_model_id"] != now["returned_model_id"]:
            yield Break(now["run_date"], f"the server now calls {model} {now['returned_model_id'] or 'nothing'}")
        servers = [entry.run.receipts[0]["server"] for entry in (earlier, later) if entry.run]
        if servers and not is_same_model(servers[0], servers[-1]):
            yield Break(now["run_date"], f"the weights or set-up of {model} changed")
        for moment, event in self._changes:
            if not start < moment < end:
                continue
            if event["record_type"] == "fingerprint" and event["subject_model_id"] == model:
                yield Break(event["date"], f"the fingerprint of {model} changed")
            elif now["grammar_version"] in event.get("altered_methods", ()):
                yield Break(event["date"], f"the method's code changed ({event['reason'].rstrip('.')})")
