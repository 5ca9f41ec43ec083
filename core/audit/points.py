"""Comparison points: outsiders' runs. A submitted file is the run's ledger, and is kept whole once accepted.

Each failure begins with the name of the condition that the run does not meet.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from core.archive.entry import is_practice, open_folder, summary, why_no_measurement, why_unpublishable
from core.archive.events import OPEN_LANE, ComparisonPoint, EventLog, erased_runs
from core.archive.lanes import Lanes
from core.audit.findings import MOST_PROBLEMS, Finding
from core.audit.runs import finding_of, run_folders, run_problems
from core.collect.ledger import Record, of_type, read_ledger
from core.common import clock, values
from core.common.errors import CHECK_FAILED, MALFORMED, UserError
from core.common.files import json_text, read_text, write_file
from core.common.terminal import abridged, counted, excerpt
from core.measure.schema import VERSIONS, Protocol
from core.methods.registry import method_of
from core.panels.bundled import bundled_ids, load_bundled
from core.runs.names import folder_safe, parse_run_id
from core.runs.recheck import differing
from core.runs.run import LEDGER, MEASUREMENT, Run, read_run

POINTS = OPEN_LANE / "comparison-points"
MAX_TRIALS = 200_000
_LONGEST_FACT = 300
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


def _duplicate_failures(run: Run, events: list[Record]) -> Iterator[str]:
    if any(event["chain_head"] == run.head for event in of_type(events, "run_closed")):
        yield "duplicate: it is one of the archive's own runs"
    for event in of_type(events, "comparison_point"):
        if event["summary"]["facts"]["run_id"] == run.run_id:
            yield f"duplicate: a run of this name was accepted on {event['date']}"


def accept(log: EventLog, path: Path) -> str:
    """Add the file to the archive and return its run's id, or raise Refused and change nothing."""
    # Mail and editors change line ends, and add or drop blank lines. No hash covers those.
    ledger = "".join(f"{line}\n" for line in read_text(path, MAX_BYTES).split("\n") if line.strip())
    known = _open_protocols(log)
    with TemporaryDirectory() as scratch:
        write_file(copy := Path(scratch, LEDGER), ledger)
        try:
            run = _read_untrusted(copy)
            unlike = list(protocol_failures(run.protocol, known))
            failures = [
                *own_failures(run, Lanes(log.events).of_run(run.protocol)),
                *unlike,
                *_duplicate_failures(run, log.events),
            ]
            # A stranger's protocol could make recomputing take any time, so only the archive's own get that far.
            if not unlike:
                failures += audit_failures(run)
        except UserError as error:
            failures = [f"audit: {str(error).replace(str(copy), str(path))}"]
        except (*MALFORMED, RecursionError) as error:
            failures = [f"audit: a record is not well formed: {excerpt(repr(error))}"]
    if failures:
        raise Refused(path, failures)
    event: ComparisonPoint = {
        "record_type": "comparison_point",
        "date": clock.today(),
        "chain_head": run.head,
        "summary": summary(run),
    }
    folder = _folder(log.root, run.head)
    write_file(folder / MEASUREMENT, json_text(run.measurement))  # a later release needs it to check the seal
    write_file(folder / LEDGER, ledger)
    log.append(event)
    return run.run_id


def point_findings(root: Path, events: list[Record]) -> Iterator[Finding]:
    strays = set(run_folders(root / POINTS))
    for event in of_type(events, "comparison_point"):
        subject = f"comparison point {event['summary']['facts']['run_id']}"
        strays.discard(folder := _folder(root, event["chain_head"]))
        try:
            run = read_run(folder)
        except UserError as error:
            yield Finding(subject, "its ledger cannot be read", [str(error)])
            continue
        stated = {"chain_head": event["chain_head"], **event["summary"]}
        problems = run_problems(run) or list(differing("event log", stated, {"chain_head": run.head, **summary(run)}))
        yield finding_of(subject, run, problems)
    for folder in sorted(strays):
        problem = f"it is in {POINTS.as_posix()}, but not in the event log"
        yield Finding(f"comparison point {folder.name}", "", [problem])


def _folder(root: Path, chain_head: str) -> Path:
    """Return a point's folder. It is named by its hash, so that no name of the sender's becomes a path."""
    return root / POINTS / folder_safe(chain_head[:16])


def _read_untrusted(ledger: Path) -> Run:
    """Return the run. Its protocol is checked before its plan is laid out, and its facts before they are logged."""
    protocol = next(read_ledger(ledger), {}).get("protocol")
    if not isinstance(protocol, dict):
        raise UserError(f"{ledger} is not a file that `llm-archive submit` makes.")
    if faults := method_of(protocol).faults(protocol):
        raise UserError(excerpt(f"its protocol's {faults[0].field} {faults[0].message}", 300))
    if not method_of(protocol).asks_panels:
        raise UserError("it is not a run of a panel")
    if len(protocol["scenarios"]) * sum(sum(stage["reps"].values()) for stage in protocol["stages"]) > MAX_TRIALS:
        raise UserError(f"its protocol plans more than the limit of {MAX_TRIALS:,} trials")
    run = read_run(ledger)
    facts = run.facts()
    for key, value in facts.items():
        is_line = isinstance(value, str) and len(value) <= _LONGEST_FACT and value.isprintable() and value.strip()
        if not (is_line or value is None or key == "replicate_index"):
            raise UserError(f"its {key} is not a short line of text")
    name = parse_run_id(run.run_id)
    if not name or type(facts["replicate_index"]) is not int or values.day(name.date) != facts["run_date"]:
        raise UserError("its run_id is not made of its date, protocol, model and replicate")
    return run


def _open_protocols(log: EventLog) -> list[Protocol]:
    """Return the protocols that are public already: the bundled ones, and those of the archive's open runs."""
    protocols = {protocol["protocol_sha256"]: protocol for protocol in map(load_bundled, bundled_ids())}
    erased = erased_runs(log.events)
    for event in of_type(log.events, "run_closed"):
        if event["lane"] == "open" and not event["reason"] and event["run_id"] not in erased:
            for header in islice(read_ledger(open_folder(log.root, event["run_id"]) / LEDGER), 1):
                protocols[header["protocol"]["protocol_sha256"]] = header["protocol"]
    return list(protocols.values())
