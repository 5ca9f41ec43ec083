"""Audit runs from their own folders."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.audit.findings import Finding
from core.common.errors import UserError
from core.common.terminal import counted
from core.runs.recheck import differences
from core.runs.run import LEDGER, MEASUREMENT, Run, read_run

LIMITS = (
    "Not checked: whether a whole run was removed, or rewritten along with its hashes. "
    "--since with an archive's manifest shows that."
)


def run_finding(folder: Path) -> Finding:
    try:
        run = read_run(folder)
    except UserError as error:
        return Finding(folder.name, "its ledger cannot be read", [str(error)])
    return finding_of(folder.name, run, run_problems(run))


def run_problems(run: Run) -> list[str]:
    return [*differences(run), *loose_ends(run)]


def run_folders(folder: Path) -> list[Path]:
    """Return the folder itself if it is a run, or else the runs in it. One that has lost its ledger counts."""
    for depth in ("", "*/"):
        if found := {path.parent for name in (LEDGER, MEASUREMENT) for path in folder.glob(depth + name)}:
            return sorted(found)
    return []


def finding_of(subject: str, run: Run, problems: Sequence[str]) -> Finding:
    synthetic = "synthetic " if run.is_fake else ""
    replies = counted(run.replies, f"{synthetic}reply", f"{synthetic}replies")
    if not (run.seal and run.is_complete):
        state = "it was closed as incomplete" if run.seal else "it has no seal"
        basis = f"{replies} read again; {state}, and {counted(len(run.missing), 'trial is', 'trials are')} missing"
        return Finding(subject, basis, problems, "OK" if run.seal else "UNFINISHED")
    if not problems and run.is_method_altered:
        version = run.receipts[-1]["code"]["version"]
        basis = f"chain and prompts only: its method has had a disclosed change, so audit it with release {version}"
        return Finding(subject, basis, otherwise="UNCHECKED")
    if run.reused:
        replies += f", of which {run.reused.total():,} were reused"
    return Finding(subject, f"from all {replies}", problems)


def loose_ends(run: Run) -> Iterator[str]:
    """Yield the signs of a cut tail. A chain is sound wherever it is cut, so only what lies around it can tell."""
    if run.seal:
        yield from torn_end(run.folder / LEDGER)
    if (run.folder / MEASUREMENT).exists() and not (run.seal and run.is_complete):
        found = f"{MEASUREMENT} shows that the run was complete, but its ledger ends after record {run.records:,}"
        excuse = "" if run.missing else ", or it was killed while sealing, which the same `run` command mends"
        yield f"{found} with no seal that says so: its tail was cut{excuse}"


def torn_end(ledger: Path) -> Iterator[str]:
    """Yield a problem if a finished ledger ends in an unterminated line, which readers would pass over."""
    with ledger.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        if file.read() not in (b"", b"\n"):
            yield f"{ledger.name} ends in an unterminated line, which is no part of its chain"
