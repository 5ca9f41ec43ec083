"""Audit an archive from its published folder alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath

from core import __version__
from core.archive.contents import REASONS, Archive, Published, load_archive
from core.archive.entry import reply_days
from core.archive.events import EVENTS, OPEN_RUNS
from core.audit.findings import Finding
from core.audit.history import archive_since, read_manifest
from core.audit.points import point_findings
from core.audit.published_data import compare_files
from core.audit.runs import finding_of, loose_ends, run_finding, run_folders, torn_end
from core.collect.ledger import Record, of_type
from core.common.errors import MALFORMED, UserError
from core.common.terminal import counted
from core.methods.seam import Asked
from core.publish.indexes import MANIFEST, Manifest, manifest
from core.publish.tables import stray_year_files
from core.runs.recheck import differing
from core.runs.run import Run

LIMITS = "Not checked: whether the whole history was rewritten. --since with a manifest that you saved shows that."
_LINE_END = re.compile(rb"\r*\n")


def is_archive(root: Path) -> bool:
    return any((root / name).exists() for name in (EVENTS, MANIFEST, OPEN_RUNS))


def audit_archive(root: Path, earlier: Manifest | None = None) -> Iterator[Finding]:
    try:
        yield from _findings(root, load_archive(root), earlier)
    except UserError as error:
        yield Finding(EVENTS.as_posix(), "the audit ends here", [str(error)])
    except MALFORMED as error:
        yield Finding(EVENTS.as_posix(), "the audit ends here", [f"an event is not well formed: {error!r}"])


def _findings(root: Path, archive: Archive, earlier: Manifest | None) -> Iterator[Finding]:
    now, stored = manifest(archive, {}), _stored_manifest(root)
    runs = {finding.subject: finding for finding in _runs(root, archive, now)}
    files, problems = compare_files(root, archive, __version__ if isinstance(stored, str) else stored.get("release"))
    for run_id in sorted(runs.keys() | problems.keys()):
        finding = runs.get(run_id, Finding(run_id, "the event log does not have it"))
        yield finding._replace(problems=[*finding.problems, *problems.get(run_id, ())])
    if archive.sealed_count:
        sealed = counted(archive.sealed_count, "sealed run")
        yield Finding(sealed, "only their number is published", otherwise="UNCHECKED")
    yield from point_findings(root, archive.events)
    yield from files
    paths = {finding.subject for finding in files}
    faults = [stored] if isinstance(stored, str) else _manifest_problems(root, archive, stored, now, paths)
    yield Finding(MANIFEST.as_posix(), "chain heads and file hashes", faults)
    if earlier:
        added = f"{counted(len(archive.events) - earlier['events']['records'], 'event')} added since, and none changed"
        changes = archive_since(earlier, now, archive.events)
        yield Finding("history", "against the earlier manifest" if changes else added, changes)


def _runs(root: Path, archive: Archive, now: Manifest) -> Iterator[Finding]:
    closed = {event["run_id"]: event for event in of_type(archive.events, "run_closed")}
    for entry in archive.published:
        run_id = entry.measurement["run_id"]
        if run := entry.read_run():
            yield finding_of(run_id, run, [*loose_ends(run), *_misstated(closed[run_id], run)])
            del run  # so that the next is not read beside it
        else:
            problems = list(_unbalanced(entry))
            yield Finding(run_id, "from counts only: the guard lane publishes no prompt and no reply", problems)
    for left in archive.left_out:
        if left.run_id not in closed and (root / OPEN_RUNS / left.run_id).is_dir():
            continue  # unfinished, and audited below
        why = "" if left.differences else f"it has no published figure. {REASONS[left.reason]}"
        problems = [*left.differences]
        if left.reason == "erased" and (root / OPEN_RUNS / left.run_id).exists():
            problems.append(f"its folder is still in {OPEN_RUNS.as_posix()}")
        yield Finding(left.run_id, why, problems, "LEFT OUT")
    for folder in run_folders(root / OPEN_RUNS):
        if folder.name in now["runs"]:
            continue
        # A cycle collects in place, and a run enters the log only with its seal.
        if (finding := run_finding(folder)).status != "UNFINISHED":
            finding = Finding(folder.name, "", [f"it is in {OPEN_RUNS.as_posix()}, but not in the event log"])
        yield finding


def _misstated(event: Record, run: Run) -> Iterator[str]:
    """Yield what the event gets wrong. Its days decide whether the run is suspect, and its status the coverage."""
    facts = {"run_id": run.run_id, "date": run.header["run_date"], "records": run.records, "status": "complete"}
    facts["reply_days"] = reply_days(run)
    return differing("event log", {key: event[key] for key in facts}, facts)


def _unbalanced(entry: Published) -> Iterator[str]:
    """Yield where the counts by scenario contradict the totals."""
    by_version: dict[str, list[Asked]] = defaultdict(list)
    for case in entry.cases():
        for asked in case.versions.values():
            by_version[asked.version].append(asked)
    for version, totals in entry.measurement["outcomes"].items():
        sizes = [len(asked.decisions) + asked.absent for asked in by_version[version]]
        valid = sum(decision is not None for asked in by_version[version] for decision in asked.decisions)
        stated = {"valid": totals["valid"], "sum": sum(totals.values())}
        yield from differing("by the scenarios", stated, {"valid": valid, "sum": sum(sizes)}, f"outcomes.{version}.")
        if len(set(sizes)) > 1 or min(totals.values()) < 0:
            yield f"its counts of {version} are not those of scenarios that were asked equally often"


def _stored_manifest(root: Path) -> Manifest | str:
    """Return the archive's manifest, or else why it cannot be read."""
    try:
        return read_manifest(root / MANIFEST)
    except FileNotFoundError:
        return "it is missing, so nothing shows where the event log should end"
    except UserError as error:
        return str(error)


def _manifest_problems(root: Path, archive: Archive, stored: Manifest, now: Manifest, paths: set[str]) -> list[str]:
    problems = [*archive_since(stored, now, archive.events), *stray_year_files(root, archive)]
    problems += _hash_problems(root, stored["files"], paths)
    if (root / EVENTS).exists():
        problems += torn_end(root / EVENTS)
    if (later := len(archive.events) - stored["events"]["records"]) > 0:
        more = counted(later, "event")
        problems.append(f"the event log has {more} more than it covers: added since the last `render`")
    elif not problems:
        expected = {key: value for key, value in now.items() if key not in ("files", "release")}
        problems += differing("manifest", {key: stored.get(key, value) for key, value in expected.items()}, expected)
    return problems


def _hash_problems(root: Path, hashes: Mapping[str, str], rendered: set[str]) -> Iterator[str]:
    """Yield each file that does not have the hash in the manifest."""
    for name in sorted({*hashes, *(name for name in rendered if (root / name).is_file())}):
        if ".." in PurePosixPath(name).parts or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", name):
            yield f"it lists {name}, which is no file of the archive"
        elif not (root / name).is_file():
            yield f"{name} is missing"
        elif name not in hashes:
            yield f"it has no hash for {name}"
        elif not _has_hash(content := (root / name).read_bytes(), hashes[name]):
            yield f"{name}: expected the hash {hashes[name]}, found {sha256(content).hexdigest()}"


def _has_hash(content: bytes, expected: str) -> bool:
    """Return whether it has the hash, as it is or as it was before a checkout converted its line ends."""
    return sha256(content).hexdigest() == expected or any(
        sha256(_LINE_END.sub(end, content)).hexdigest() == expected for end in (b"\n", b"\r\n")
    )
