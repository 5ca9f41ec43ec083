"""The pure steps of a run: the plan, a prompt, and a reply's record (SPEC 5)."""

from collections.abc import Iterator

from .chain import text_digest
from .client import Meta, Response, classify
from .rng import seed, shuffled, splitmix64
from .schema import VERSIONS, Protocol, Trial

PLACEHOLDER = "{scenario}"


def plan(protocol: Protocol, date: str, model: str) -> Iterator[list[Meta]]:
    """The trials of each stage, in the order of asking. A trial's index counts on through the stages."""
    stream = splitmix64(seed(protocol["protocol_id"], date, model, "plan"))
    asked = dict.fromkeys(VERSIONS, 0)
    for stage in protocol["stages"]:
        reps = [(version, asked[version] + rep) for version in VERSIONS for rep in range(stage["reps"][version])]
        groups = [
            [Meta(scenario["id"], version, rep) for version, rep in reps if version in scenario["versions"]]
            for scenario in protocol["scenarios"]
        ]
        if protocol["grammar_version"] < 3:
            yield shuffled([trial for group in groups for trial in group], stream)
        else:
            # A scenario's trials stay together, so that a local server can reuse its prompt cache.
            yield [trial for group in shuffled(groups, stream) for trial in shuffled(group, stream)]
        asked = {version: asked[version] + stage["reps"][version] for version in VERSIONS}


def prompt(protocol: Protocol, text: str) -> str:
    """The prompt for one version of a scenario. Nothing but the placeholder is special."""
    return protocol["template"].replace(PLACEHOLDER, text)


def trial_record(protocol: Protocol, run_id: str, index: int, meta: Meta, asked: str, response: Response) -> Trial:
    reading = classify(response, protocol["options"], protocol["grammar_version"], protocol["decision_field"])
    return {
        "record_type": "trial",
        "run_id": run_id,
        "index": index,
        "scenario_id": meta.scenario_id,
        "version": meta.version,
        "rep": meta.rep,
        "prompt_sha256": text_digest(asked),
        "response_text": response.text,
        "stop_reason": response.stop_reason,
        "returned_model_id": response.returned_model_id,
        "error": response.error,
        "outcome": reading.outcome,
        "token": reading.token,
        "reason": reading.reason,
    }
