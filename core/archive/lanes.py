"""A protocol's lane in an archive: the stricter of the one in its file and the one that it was admitted to."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from core.archive.events import erased_runs, was_copied
from core.collect.ledger import Record, of_type
from core.measure.schema import LANES
from core.runs.names import parse_run_id


def strictest(*lanes: str) -> str:
    return max(lanes, key=LANES.index)


class Lanes:
    def __init__(self, events: list[Record]) -> None:
        self._events = events
        self._admitted = {event["protocol_sha256"]: event for event in of_type(events, "status")}

    def of_run(self, protocol: Mapping[str, Any]) -> str:
        """Return the lane of a run of this protocol."""
        return strictest(protocol["lane"], *self._admissions(protocol))

    def of_file(self, protocol: Mapping[str, Any]) -> str:
        """Return the lane of a protocol's own text. A file cannot make private what the archive has published."""
        if protocol["lane"] != "open" and self._admissions(protocol) == ["open"] and self.has_published(protocol):
            return "open"
        return self.of_run(protocol)

    def has_published(self, protocol: Mapping[str, Any]) -> bool:
        """Return whether the open lane holds a run with this protocol's id."""
        return protocol["protocol_id"] in self._published_ids

    @cached_property
    def _published_ids(self) -> set[str]:
        copied = {event["run_id"] for event in of_type(self._events, "run_closed") if was_copied(event)}
        return {name.protocol_id for name in map(parse_run_id, copied - erased_runs(self._events)) if name}

    def _admissions(self, protocol: Mapping[str, Any]) -> list[str]:
        """Return its own admitted lane, or else those of its relatives: other repetitions ask the same text."""
        if own := self._admitted.get(protocol["protocol_sha256"]):
            return [own["lane"]]
        return [
            event["lane"]
            for event in self._admitted.values()
            if event["protocol_id"] == protocol["protocol_id"]
            or event.get("panel_sha256", "") == protocol.get("panel_sha256")
        ]
