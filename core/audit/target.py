"""Tell what a path holds, and audit it accordingly."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from core.archive.events import EVENTS, OPEN_LANE, OPEN_RUNS
from core.audit import archive, original, runs
from core.audit.findings import Finding
from core.audit.history import chains_around, dropped_runs, read_manifest, run_id_of, run_since
from core.common.errors import UserError
from core.publish.indexes import Manifest
from core.runs.run import LEDGER, MEASUREMENT


def audit(path: Path, since: Path | None) -> tuple[Iterator[Finding], str]:
    """Return the findings, each worked out when it is asked for, and a sentence on what none of them covers."""
    earlier = read_manifest(since) if since else None
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a run, a folder of runs, or an archive's folder.")
    if path.name in (LEDGER, MEASUREMENT):
        path = path.parent
    place = path.resolve()
    # A part of an archive answers to the whole of it.
    for root in (place, place.parent, place.parent.parent):
        if place in (root, root / OPEN_LANE, root / OPEN_RUNS) and archive.is_archive(root):
            return archive.audit_archive(root, earlier), "" if earlier else archive.LIMITS
    if folders := runs.run_folders(place):
        return _of_runs(place, folders, earlier), "" if earlier else runs.LIMITS
    files = [path] if path.is_file() else original.original_files(path)
    if files:
        if earlier:
            raise UserError(f"{path} has no {EVENTS.as_posix()} and no run, so nothing in it continues {since}.")
        return original.audit_original(files), original.LIMITS
    raise UserError(
        f"There is nothing to audit in {path}: no run ({LEDGER}), no archive ({EVENTS.as_posix()}), no stability.csv."
    )


def _of_runs(place: Path, folders: Sequence[Path], earlier: Manifest | None) -> Iterator[Finding]:
    is_published = place.parent.match(OPEN_RUNS.as_posix())
    around = cache(lambda: chains_around(place))
    for folder in folders:
        finding = runs.run_finding(folder)
        # A sealed run that merely lies near an archive may be another run of the same name.
        witnesses = [*around()] if is_published or finding.status == "UNFINISHED" else []
        if earlier:
            witnesses.append(earlier["runs"])
            if run_id_of(folder) not in earlier["runs"]:
                finding = finding._replace(basis=f"{finding.basis}; the manifest does not list it")
        problems = (problem for chains in witnesses for problem in run_since(chains, folder))
        yield finding._replace(problems=[*finding.problems, *dict.fromkeys(problems)])
    if earlier and folders != [place]:
        yield from dropped_runs(earlier, folders)
