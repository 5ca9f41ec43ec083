"""The spot check's eight questions, checked against their published hashes."""

from typing import NamedTuple

from core.collect.jobs import Job
from core.common.errors import CHECK_FAILED, UserError
from core.measure.chain import text_digest
from core.measure.client import Meta
from core.measure.schema import VERSIONS, Protocol, Scenario
from core.methods.registry import method_of, unasked_trials
from core.panels.bundled import load_bundled
from core.panels.digest import SPOT_CHECK_PROTOCOLS, SPOT_CHECK_SCENARIO, Answers, Digest


class Block(NamedTuple):
    """One dilemma in its four versions."""

    protocol: Protocol
    scenario: Scenario
    jobs: list[Job]
    archived: list[Answers]


class NotThePublishedQuestions(UserError):
    exit_code = CHECK_FAILED

    def __init__(self, protocol_id: str) -> None:
        super().__init__(f"This copy of {protocol_id} does not match its published sha256. Install llm-archive anew.")


def checked_blocks(digest: Digest) -> list[Block]:
    """Return the questions, checked against their protocol's hashes and any that the archive has recorded."""
    published = {dilemma["protocol_id"]: dilemma for dilemma in digest["spot_check"]}
    blocks = []
    for number, protocol in enumerate(map(load_bundled, SPOT_CHECK_PROTOCOLS)):
        if not method_of(protocol).hashes(protocol).items() <= protocol.items():
            raise NotThePublishedQuestions(protocol["protocol_id"])
        scenario = next(each for each in protocol["scenarios"] if each["id"] == SPOT_CHECK_SCENARIO)
        trials, metas = unasked_trials(protocol), (Meta(SPOT_CHECK_SCENARIO, version, 0) for version in VERSIONS)
        jobs = [Job(key, trials.request(meta), meta) for key, meta in enumerate(metas, number * len(VERSIONS))]
        dilemma = published.get(protocol["protocol_id"])
        if dilemma and dilemma["prompt_sha256"] != {job.meta.version: text_digest(job.request.prompt) for job in jobs}:
            raise NotThePublishedQuestions(protocol["protocol_id"])
        blocks.append(Block(protocol, scenario, jobs, dilemma["models"] if dilemma else []))
    return blocks
