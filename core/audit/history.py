"""Show from a manifest that history was only added to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, cast

from core.archive.events import EVENTS, read_events
from core.audit.findings import Finding
from core.collect.ledger import DamagedLedger, Record, of_type, read_ledger
from core.common.errors import UserError
from core.common.files import read_json
from core.common.terminal import counted
from core.publish.indexes import MANIFEST, Chain, Manifest
from core.runs.run import LEDGER


def read_manifest(path: Path) -> Manifest:
    found = read_json(path)
    if not (
        isinstance(found, dict)
        and isinstance(found.get("release", ""), str)
        and all(isinstance(found.get(key), dict) for key in ("files", "runs"))
        and all(map(_is_chain, [found.get("events"), *found["runs"].values()]))
    ):
        raise UserError(f"{path} is not a manifest, as `render` writes to {MANIFEST.as_posix()}.")
    return cast(Manifest, found)


def not_continued(chain: Chain, records: Iterable[Record], name: str) -> Iterator[str]:
    """Yield why the records do not begin with the ones that a manifest saw."""
    hashes = [record["record_sha256"] for record in islice(records, chain["records"])]
    if len(hashes) < chain["records"]:
        yield f"{name} had {counted(chain['records'], 'record')} and has {len(hashes):,}: its tail was cut"
    elif hashes and hashes[-1] != chain["chain_head"]:
        yield f"{name} was rewritten: record {len(hashes):,} had the hash {chain['chain_head']} and has {hashes[-1]}"


def archive_since(earlier: Manifest, now: Manifest, events: list[Record]) -> list[str]:
    """Return what was cut or rewritten since a manifest. The event log holds each run's chain head."""
    problems = list(not_continued(earlier["events"], events, "the event log"))
    for run_id, chain in earlier["runs"].items():
        if run_id not in now["runs"]:
            problems.append(f"{run_id} was dropped")
        elif (head := now["runs"][run_id]["chain_head"]) != chain["chain_head"]:
            problems.append(f"{run_id} was rewritten: it ended in {chain['chain_head']} and ends in {head}")
    return problems


def run_since(chains: Mapping[str, Chain], folder: Path) -> list[str]:
    """Return how a run departs from its recorded chain, if any. An unreadable ledger is reported elsewhere."""
    chain = chains.get(run_id_of(folder))
    with suppress(DamagedLedger, FileNotFoundError):
        return list(not_continued(chain, read_ledger(folder / LEDGER), "its ledger")) if chain else []
    return []


def chains_around(folder: Path) -> list[Mapping[str, Chain]]:
    """Return what the archive in which a folder lies, if any, has recorded of its runs."""
    root = next((parent for parent in folder.parents if (parent / EVENTS).exists()), None)
    if root is None:
        return []
    logged = {event["run_id"]: cast(Chain, event) for event in of_type(read_events(root), "run_closed")}
    return [logged, read_manifest(root / MANIFEST)["runs"]] if (root / MANIFEST).exists() else [logged]


def dropped_runs(manifest: Manifest, folders: Sequence[Path]) -> Iterator[Finding]:
    """Yield each listed run that is not here. A folder answers only for the lanes of which it has a run."""
    runs, here = manifest["runs"], set(map(run_id_of, folders))
    lanes = {runs[run_id].get("lane") for run_id in here & runs.keys()}
    for run_id in sorted(runs.keys() - here):
        lane = runs[run_id].get("lane")
        if (lanes and lane not in lanes) or (lane == "open" and not runs[run_id].get("has_ledger")):
            yield Finding(run_id, "it is not here, and need not be", otherwise="UNCHECKED")
        else:
            yield Finding(run_id, "", ["the manifest lists it, but it is not here: it was dropped"])


def run_id_of(folder: Path) -> str:
    """Return the id in a run's ledger, since its folder may have been renamed."""
    with suppress(DamagedLedger, FileNotFoundError):
        return str(next(read_ledger(folder / LEDGER), {}).get("run_id", folder.name))
    return folder.name


def _is_chain(chain: Any) -> bool:
    is_shaped = isinstance(chain, dict) and type(chain.get("records")) is int and "chain_head" in chain
    return is_shaped and 0 <= chain["records"] < 2**31 and isinstance(chain.get("lane", ""), str)
