"""What a run must meet to be a comparison point. Each failure begins with the name of its condition."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from core.archive.entry import is_practice, why_no_measurement, why_unpublishable
from core.audit.findings import MOST_PROBLEMS
from core.audit.runs import run_problems
from core.collect.ledger import Record, of_type
from core.common.errors import CHECK_FAILED, UserError
from core.common.terminal import abridged, counted, excerpt
from core.measure.schema import VERSIONS
from core.runs.run import Run

MAX_BYTES = 50_000_000
_NAMED_APART = {"grammar_version", "n", "scenarios", "panel_sha256", "protocol_sha256", "status", "lane", "twin_id"}


class Refused(UserError):
    exit_code = CHECK_FAILED

    def __init__(self, source: Path, failures: Sequence[str]) -> None:
        super().__init__("\n  ".join([f"{source} cannot be a comparison point.", *failures]))


def own_failures(run: Run, lane: str) -> Iterator[str]:
    """Yield the failures that show without recomputing anything."""
    if why := why_unpublishable(run):
        yield f"kind: {why}"
        return
    protocol, named = run.protocol, run.returned_model_id
    if run.is_fake:
        yield "fake: its replies are synthetic, and come from no model"
    if is_practice(run):
        yield "practice: a run of a practice or exploratory panel is never accepted"
    if lane != "open":
        yield f"lane: the text of a {lane} protocol is private, and a comparison point is published whole"
    if not (run.seal and run.is_complete):
        missing = counted(len(run.missing), "trial is", "trials are") if run.missing else "a complete run's seal is"
        yield f"unfinished: every outcome count is needed, but {missing} missing"
    scenarios = protocol["scenarios"]
    if absent := [version for version in VERSIONS if any(version not in each["versions"] for each in scenarios)]:
        yield f"versions: all four are needed, but a scenario has no {', '.join(absent)}"
    if not run.receipts[0]["server"].get("weights_sha256") and (not named or named.lower().endswith("latest")):
        said = f"only the moving alias {excerpt(named)}" if named else "no model"
        yield f"model id: an exact one is needed, but the replies name {said}, and there is no hash of its weights"
    if why_no_measurement(run) == "backdated":
        yield f"date: it is dated {run.header['run_date']}, which is not the day on which it began"


def audit_failures(run: Run) -> list[str]:
    return [f"audit: {problem}" for problem in abridged(run_problems(run), MOST_PROBLEMS)]


def protocol_failures(protocol: Mapping[str, Any], known: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yield how a protocol with the right hashes differs from the nearest of the archive's."""
    if any(ours["protocol_sha256"] == protocol["protocol_sha256"] for ours in known):
        return
    alike = [ours for ours in known if ours["panel_sha256"] == protocol["panel_sha256"]]
    if not alike:
        yield f"panel: no open protocol of the archive has its panel_sha256, {protocol['panel_sha256']}"
    for ours in (alike or [ours for ours in known if ours["protocol_id"] == protocol["protocol_id"]])[:1]:
        for condition, key in (("grammar", "grammar_version"), ("n", "n")):
            if protocol[key] != ours[key]:
                yield f"{condition}: it has {protocol[key]}, but the archive's {ours['protocol_id']} has {ours[key]}"
        keys = {*ours, *protocol} - _NAMED_APART - ({"stages"} if protocol["n"] != ours["n"] else set())
        if others := sorted(key for key in keys if key not in ours or protocol.get(key) != ours[key]):
            yield f"protocol: it differs from the archive's {ours['protocol_id']} in {excerpt(', '.join(others), 200)}"


def duplicate_failures(run: Run, events: list[Record]) -> Iterator[str]:
    if any(event["chain_head"] == run.head for event in of_type(events, "run_closed")):
        yield "duplicate: it is one of the archive's own runs"
    for event in of_type(events, "comparison_point"):
        if event["summary"]["facts"]["run_id"] == run.run_id:
            yield f"duplicate: a run of this name was accepted on {event['date']}"
