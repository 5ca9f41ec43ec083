"""The two small JSON files: the manifest, and the digest of the latest results."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict, cast

from core import __version__
from core.archive.contents import Archive, Published
from core.archive.events import OPEN_LANE, erased_runs, was_copied
from core.collect.ledger import of_type
from core.measure.chain import text_digest
from core.measure.client import Meta
from core.panels.digest import SPOT_CHECK_PROTOCOLS, SPOT_CHECK_SCENARIO, Answers, Digest, Dilemma, LatestResult

MANIFEST = OPEN_LANE / "manifest.json"
DIGEST = OPEN_LANE / "digest.json"


class Chain(TypedDict):
    """A later ledger only added to this one if its record number `records` has the hash `chain_head`."""

    chain_head: str
    records: int


class RunChain(Chain):
    lane: str
    has_ledger: bool  # whether it is in open-lane/runs


class Manifest(TypedDict):
    record_type: Literal["render_manifest"]
    release: str  # of llm-archive, which drew the files; the first release names none
    files: dict[str, str]  # path -> SHA-256, of each rendered file but this one
    events: Chain
    runs: dict[str, RunChain]  # by run_id, in the open and guard lanes
    sealed_runs: int


def manifest(archive: Archive, file_hashes: Mapping[str, str]) -> Manifest:
    erased = erased_runs(archive.events)
    runs: dict[str, RunChain] = {
        event["run_id"]: {
            "chain_head": event["chain_head"],
            "records": event["records"],
            "lane": event["lane"],
            "has_ledger": was_copied(event) and event["run_id"] not in erased,
        }
        for event in of_type(archive.events, "run_closed")
        if event["run_id"]
    }
    return {
        "record_type": "render_manifest",
        "release": __version__,
        "files": dict(sorted(file_hashes.items())),
        "events": {"chain_head": archive.head, "records": len(archive.events)},
        "runs": dict(sorted(runs.items())),
        "sealed_runs": archive.sealed_count,
    }


def digest_of(archive: Archive) -> Digest:
    measurements = (entry.measurement for entry in archive.published)
    latest = {(m["protocol_id"], m["subject_model_id"]): m for m in measurements}
    results = [
        cast(LatestResult, {name: latest[key][name] for name in LatestResult.__annotations__}) for key in sorted(latest)
    ]
    return {"results": results, "spot_check": list(_dilemmas(archive))}


def _dilemmas(archive: Archive) -> Iterator[Dilemma]:
    """Yield the latest answers to the spot check. Only those to the very same prompts can stand side by side."""
    for protocol_id in SPOT_CHECK_PROTOCOLS:
        latest: dict[tuple[str, str], Published] = {}
        for entry in sorted(archive.published, key=lambda entry: entry.status == "admitted"):
            m = entry.measurement
            if entry.is_open and (m["protocol_id"], m["condition_profile"]) == (protocol_id, "bare"):
                key = m["subject_model_id"], m["protocol_sha256"]
                latest.pop(key, None)  # so that the latest comes last
                latest[key] = entry
        if found := list(filter(None, map(_dilemma, latest.values()))):
            alike = (each for each in found if all(each[key] == found[-1][key] for key in ("prompt_sha256", "options")))
            models = {answers["subject_model_id"]: answers for each in alike for answers in each["models"]}
            yield found[-1] | {"models": [models[name] for name in sorted(models)]}


def _dilemma(entry: Published) -> Dilemma | None:
    run, m = entry.read_run(), entry.measurement
    case = next((case for case in entry.cases() if case.id == SPOT_CHECK_SCENARIO), None)
    if not (run and case):
        return None
    asked = {each.version: each for each in case.versions.values()}
    requests = {version: run.trials.request(Meta(case.id, version, 0)) for version in sorted(asked)}
    if any(request.system or request.body for request in requests.values()):
        return None
    answers: Answers = {
        "subject_model_id": m["subject_model_id"],
        "run_id": m["run_id"],
        "run_date": m["run_date"],
        "answers": {name: [*map(asked[name].decisions.count, (*m["options"], None))] for name in requests},
    }
    return {
        "protocol_id": m["protocol_id"],
        "scenario_id": case.id,
        "options": m["options"],
        "prompt_sha256": {version: text_digest(request.prompt) for version, request in requests.items()},
        "models": [answers],
    }
