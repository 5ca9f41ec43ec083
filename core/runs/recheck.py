"""Work a run out again from its raw replies, and say exactly where its stored values differ."""

from collections.abc import Iterator, Mapping
from typing import Any

from core.common.errors import UserError
from core.common.files import read_json
from core.common.terminal import excerpt
from core.instrument.freeze import disclosed_since
from core.measure import pilot
from core.measure.chain import digest
from core.measure.client import Meta, Response
from core.measure.invariants import hashes
from core.measure.measurement import count, measure, new_tally
from core.measure.schema import Measurement, Tally
from core.runs.names import RunName
from core.runs.run import MEASUREMENT, Run

_ABSENT = "(absent)"


def differences(run: Run) -> list[str]:
    """Empty if all agrees. Reading the run has already checked its chain, and that each trial is there once."""
    header, protocol = run.header, run.protocol
    name = RunName(header["run_date"], protocol["protocol_id"], header["subject_model_id"], header["replicate_index"])
    found = [*differing("header", {"run_id": run.run_id}, {"run_id": str(name)})]
    own_hashes = hashes(protocol)
    found += differing("protocol", {key: value for key, value in protocol.items() if key in own_hashes}, own_hashes)
    tally = new_tally(protocol["scenarios"])
    try:
        is_altered = method_has_changed(run)
        found += _trial_differences(run, tally, ("outcome", "token", "reason") if is_altered else ())
        if run.is_complete and not is_altered:
            is_known = tally == run.tally and not run.of_earlier_core
            figures = run.measurement if is_known else measure(protocol, tally, run.facts(), run.error_share)
            if stored := run.of_earlier_core:  # its table of fields may have been shorter
                figures = {key: stored[key] if key.startswith("schema_") else figures[key] for key in stored}
            found += _figure_differences(run, figures)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        found.append(f"a record is not well formed: {error!r}")
    return found


def method_has_changed(run: Run) -> bool:
    """If so, only the code that the run names can work its figures out again, and they stand as they were sealed."""
    changes = disclosed_since(run.facts()["analysis_code_sha"]) if run.of_earlier_core else []
    return any(run.protocol["grammar_version"] in change["altered_methods"] for change in changes)


def differing(where: str, stored: Mapping[str, Any], recomputed: Mapping[str, Any], within: str = "") -> Iterator[str]:
    """
    >>> list(differing("run", {"n": 2, "n_valid": {"A": 2}}, {"n": 2, "n_valid": {"A": 1}}))
    ['run: n_valid.A is 2, recomputed 1']
    """
    if stored == recomputed:
        return
    for key in {**recomputed, **stored}:
        was, now = stored.get(key, _ABSENT), recomputed.get(key, _ABSENT)
        if isinstance(was, dict) and isinstance(now, dict):
            yield from differing(where, was, now, f"{within}{key}.")
        elif was != now:
            yield f"{where}: {within}{key} is {excerpt(repr(was), 200)}, recomputed {excerpt(repr(now), 200)}"


def _trial_differences(run: Run, tally: Tally, unchecked: tuple[str, ...]) -> Iterator[str]:
    """It counts the fresh readings into the tally."""
    for trial in run.trials():
        meta = Meta(trial["scenario_id"], trial["version"], trial["rep"])
        response = Response(trial["response_text"], trial["stop_reason"], trial["returned_model_id"], trial["error"])
        asked = run.prompt(meta.scenario_id, meta.version)
        fresh = pilot.trial_record(run.protocol, run.run_id, trial["index"], meta, asked, response)
        count(tally, run.protocol["options"], meta.scenario_id, meta.version, fresh["outcome"], fresh["token"])
        where = f"trial {trial['index']} ({meta.scenario_id} {meta.version}, repetition {meta.rep})"
        yield from differing(
            where, {key: trial[key] for key in fresh}, {**fresh, **{key: trial[key] for key in unchecked}}
        )


def _figure_differences(run: Run, figures: Measurement) -> Iterator[str]:
    if run.seal:
        sealed = {"measurement_sha256": run.seal["measurement_sha256"]}
        yield from differing("seal", sealed, {"measurement_sha256": digest(figures)})
    # The file is a convenience that the ledger can always rebuild, so its absence is no disagreement.
    if (path := run.folder / MEASUREMENT).exists():
        try:
            stored = read_json(path)
        except UserError as error:
            yield str(error)
        else:
            yield from differing(MEASUREMENT, stored if isinstance(stored, dict) else {}, figures)
