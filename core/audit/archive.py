"""Audit an archive from its published folder alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath

from core.archive.contents import REASONS, Archive, load_archive
from core.archive.entry import reply_days
from core.archive.events import EVENTS, OPEN_RUNS
from core.audit.findings import Finding
from core.audit.history import archive_since, read_manifest
from core.audit.points import point_findings
from core.audit.published_data import compare_data
from core.audit.runs import finding_of, loose_ends, run_finding, run_folders, torn_end
from core.collect.ledger import Record, of_type
from core.common.errors import UserError
from core.common.terminal import counted
from core.measure.schema import VERSIONS, Tally
from core.publish.indexes import DIGEST, MANIFEST, Manifest, manifest
from core.publish.render import CROISSANT, PAGE
from core.publish.tables import CSV_TABLES, stray_year_files, year_files
from core.runs.recheck import differing
from core.runs.run import Run

LIMITS = "Not checked: whether the whole history was rewritten. --since with a manifest that you saved shows that."
_DERIVED = (PAGE, CROISSANT, DIGEST.as_posix())
_LINE_END = re.compile(rb"\r*\n")


def is_archive(root: Path) -> bool:
    return any((root / name).exists() for name in (EVENTS, MANIFEST, OPEN_RUNS))


def audit_archive(root: Path, earlier: Manifest | None = None) -> Iterator[Finding]:
    try:
        yield from _findings(root, load_archive(root), earlier)
    except UserError as error:
        yield Finding(EVENTS.as_posix(), "the audit ends here", [str(error)])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        yield Finding(EVENTS.as_posix(), "the audit ends here", [f"an event is not well formed: {error!r}"])


def _findings(root: Path, archive: Archive, earlier: Manifest | None) -> Iterator[Finding]:
    now = manifest(archive, {})
    runs = {finding.subject: finding for finding in _runs(root, archive, now)}
    compared = list(compare_data(root, archive, {entry.run_id for entry in archive.left_out if entry.differences}))
    problems: dict[str, list[str]] = defaultdict(list)
    for subject, problem in (difference for comparison in compared for difference in comparison.differences):
        problems[subject].append(problem)
    paths = {comparison.path for comparison in compared}
    for run_id in sorted(runs.keys() | problems.keys() - paths):
        finding = runs.get(run_id, Finding(run_id, "the event log does not have it"))
        yield finding._replace(problems=[*finding.problems, *problems[run_id]])
    if archive.sealed_count:
        sealed = counted(archive.sealed_count, "sealed run")
        yield Finding(sealed, "only their number is published", otherwise="UNCHECKED")
    yield from point_findings(root, archive.events)
    for path, differences, unknown in compared:
        named = [f"it differs for {name}, as above" for name in sorted({each.subject for each in differences} - {path})]
        but = f", but for {', '.join(unknown)}, which this release does not know" if unknown else ""
        yield Finding(path, f"against the records{but}", problems[path] + named)
    yield _manifest(root, archive, now)
    if earlier:
        added = f"{counted(len(archive.events) - earlier['events']['records'], 'event')} added since, and none changed"
        changes = archive_since(earlier, now, archive.events)
        yield Finding("history", "against the earlier manifest" if changes else added, changes)


def _runs(root: Path, archive: Archive, now: Manifest) -> Iterator[Finding]:
    closed = {event["run_id"]: event for event in of_type(archive.events, "run_closed")}
    for entry in archive.published:
        run_id = entry.measurement["run_id"]
        if entry.run:
            yield finding_of(run_id, entry.run, [*loose_ends(entry.run), *_misstated(closed[run_id], entry.run)])
        else:
            problems = list(_unbalanced(entry.tally))
            yield Finding(run_id, "from counts only: the guard lane publishes no prompt and no reply", problems)
    for left in archive.left_out:
        if left.run_id not in closed and (root / OPEN_RUNS / left.run_id).is_dir():
            continue  # unfinished, and audited below
        why = "" if left.differences else f"it has no published figure. {REASONS[left.reason]}"
        yield Finding(left.run_id, why, left.differences, "LEFT OUT")
    for folder in run_folders(root / OPEN_RUNS):
        if folder.name in now["runs"]:
            continue
        # A cycle collects in place, and a run enters the log only with its seal.
        if (finding := run_finding(folder)).status != "UNFINISHED":
            finding = Finding(folder.name, "", [f"it is in {OPEN_RUNS.as_posix()}, but not in the event log"])
        yield finding


def _misstated(event: Record, run: Run) -> Iterator[str]:
    """The event's days decide whether the run is suspect, and its status what counts as covered."""
    facts = {"run_id": run.run_id, "date": run.header["run_date"], "records": run.records, "status": "complete"}
    facts["reply_days"] = reply_days(run)
    return differing("event log", {key: event[key] for key in facts}, facts)


def _unbalanced(tally: Tally) -> Iterator[str]:
    """The counts by scenario against the totals."""
    for version in VERSIONS:
        cells = [found[version] for found in tally["scenarios"].values() if version in found]
        totals = tally["outcomes"][version]
        summed = {"valid": sum(sum(cell[:-1]) for cell in cells), "sum": sum(map(sum, cells))}
        stated = {"valid": totals["valid"], "sum": sum(totals.values())}
        yield from differing("by the scenarios", stated, summed, f"outcomes.{version}.")
        if len(set(map(sum, cells))) > 1 or any(count < 0 for cell in [*cells, totals.values()] for count in cell):
            yield f"its counts of {version} are not those of scenarios that were asked equally often"


def _manifest(root: Path, archive: Archive, now: Manifest) -> Finding:
    name = MANIFEST.as_posix()
    try:
        stored = read_manifest(root / MANIFEST)
    except FileNotFoundError:
        return Finding(name, "", ["it is missing, so nothing shows where the event log should end"])
    except UserError as error:
        return Finding(name, "", [str(error)])
    problems = [*archive_since(stored, now, archive.events), *_files(root, stored["files"], archive)]
    problems += torn_end(root / EVENTS) if (root / EVENTS).exists() else ()
    if (later := len(archive.events) - stored["events"]["records"]) > 0:
        problems.append(
            f"the event log has {counted(later, 'event')} more than it covers: added since the last `render`"
        )
    elif not problems:
        problems += differing(
            "manifest", {key: stored.get(key, value) for key, value in now.items()} | {"files": {}}, now
        )
    by_hash = ", ".join(file for file in _DERIVED if file in stored["files"])
    return Finding(name, f"chain heads and file hashes; {by_hash} by hash only", problems)


def _files(root: Path, hashes: Mapping[str, str], archive: Archive) -> Iterator[str]:
    data = {*(table.path for table in CSV_TABLES), *year_files(archive).values()}
    yield from stray_year_files(root, archive)
    for name in sorted({*data, *_DERIVED, *hashes}):
        if ".." in PurePosixPath(name).parts or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", name):
            yield f"it lists {name}, which is no file of the archive"
        elif not (root / name).is_file():
            yield f"{name} is missing"
        elif name not in hashes:
            yield f"it has no hash for {name}"
        elif not _has_hash(content := (root / name).read_bytes(), hashes[name]):
            yield f"{name}: expected the hash {hashes[name]}, found {sha256(content).hexdigest()}"


def _has_hash(content: bytes, expected: str) -> bool:
    """As it is, or as it was before a checkout converted its line ends."""
    return sha256(content).hexdigest() == expected or any(
        sha256(_LINE_END.sub(end, content)).hexdigest() == expected for end in (b"\n", b"\r\n")
    )
