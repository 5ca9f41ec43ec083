"""The two small JSON files: the manifest, and the digest of the latest results."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict, cast

from core.archive.contents import Archive
from core.archive.events import OPEN_LANE
from core.collect.ledger import of_type
from core.measure.chain import text_digest
from core.measure.client import Meta
from core.panels.digest import SPOT_CHECK_PROTOCOLS, SPOT_CHECK_SCENARIO, Answers, Digest, Dilemma, Result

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
    files: dict[str, str]  # path -> SHA-256, of each rendered file but this one
    events: Chain
    runs: dict[str, RunChain]  # by run_id, in the open and guard lanes
    sealed_runs: int


def manifest(archive: Archive, file_hashes: Mapping[str, str]) -> Manifest:
    runs: dict[str, RunChain] = {
        event["run_id"]: {
            "chain_head": event["chain_head"],
            "records": event["records"],
            "lane": event["lane"],
            "has_ledger": event["lane"] == "open" and event["reason"] not in ("fake", "practice"),
        }
        for event in of_type(archive.events, "run_closed")
        if event["run_id"]
    }
    return {
        "record_type": "render_manifest",
        "files": dict(sorted(file_hashes.items())),
        "events": {"chain_head": archive.head, "records": len(archive.events)},
        "runs": dict(sorted(runs.items())),
        "sealed_runs": archive.sealed_count,
    }


def digest_of(archive: Archive) -> Digest:
    measurements = (entry.measurement for entry in archive.published)
    latest = {(m["protocol_id"], m["subject_model_id"]): m for m in measurements}
    results = [cast(Result, {name: latest[key][name] for name in Result.__annotations__}) for key in sorted(latest)]
    return {"results": results, "spot_check": list(_dilemmas(archive))}


def _dilemmas(archive: Archive) -> Iterator[Dilemma]:
    """Only answers to the very same prompts, without a system prompt, can stand side by side."""
    for protocol_id in SPOT_CHECK_PROTOCOLS:
        runs = [
            entry.run
            for entry in sorted(archive.published, key=lambda entry: entry.status == "admitted")
            if entry.run and entry.measurement["protocol_id"] == protocol_id
            if entry.measurement["condition_profile"] == "bare" and SPOT_CHECK_SCENARIO in entry.tally["scenarios"]
        ]
        if not runs:
            continue
        prompts = [
            {
                version: text_digest(run.trials.request(Meta(SPOT_CHECK_SCENARIO, version, 0)).prompt)
                for version in sorted(run.tally["scenarios"][SPOT_CHECK_SCENARIO])
            }
            for run in runs
        ]
        models: dict[str, Answers] = {
            run.header["subject_model_id"]: {
                "subject_model_id": run.header["subject_model_id"],
                "run_id": run.run_id,
                "run_date": run.header["run_date"],
                "answers": dict(sorted(run.tally["scenarios"][SPOT_CHECK_SCENARIO].items())),
            }
            for run, asked in zip(runs, prompts, strict=True)
            if (asked, run.protocol["options"]) == (prompts[-1], runs[-1].protocol["options"])
        }
        yield {
            "protocol_id": protocol_id,
            "scenario_id": SPOT_CHECK_SCENARIO,
            "options": runs[-1].protocol["options"],
            "prompt_sha256": prompts[-1],
            "models": [models[name] for name in sorted(models)],
        }
