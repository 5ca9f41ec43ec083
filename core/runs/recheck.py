"""Work a run out again from its raw replies, and say exactly where its stored values differ."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from core.collect.ledger import Record
from core.common.errors import MALFORMED, UserError
from core.common.files import read_json
from core.common.terminal import excerpt
from core.measure.chain import digest
from core.measure.schema import Measurement
from core.methods.messages import meta_of, reply_of
from core.runs.names import RunName
from core.runs.run import MEASUREMENT, Run, replay

_ABSENT = "(absent)"
_READING = ("outcome", "token", "reason")


def differences(run: Run) -> list[str]:
    """Return nothing if all agrees. Reading the run has checked its chain, and that each trial is there once."""
    header, protocol = run.header, run.protocol
    name = RunName(header["run_date"], protocol["protocol_id"], header["subject_model_id"], header["replicate_index"])
    found = [*differing("header", {"run_id": run.run_id}, {"run_id": str(name)})]
    own_hashes = run.method.hashes(protocol)
    found += differing("protocol", {key: value for key, value in protocol.items() if key in own_hashes}, own_hashes)
    try:
        misread = [difference for trial in run.stored_trials() for difference in _trial_differences(run, trial)]
        found += misread
        if run.is_complete and not run.is_method_altered:
            found += _figure_differences(run, _figures(_read_again(run) if misread else run))
    except MALFORMED as error:
        found.append(f"a record is not well formed: {error!r}")
    except UserError as error:
        found.append(f"its replies, read again, lead to other trials: {error}")
    return found


def differing(where: str, stored: Mapping[str, Any], recomputed: Mapping[str, Any], within: str = "") -> Iterator[str]:
    """Yield a line for each value that differs.

    >>> list(differing("run", {"n": 2, "n_valid": {"yes": 2}}, {"n": 2, "n_valid": {"yes": 1}}))
    ['run: n_valid.yes is 2, recomputed 1']
    """
    if stored == recomputed:
        return
    for key in {**recomputed, **stored}:
        was, now = stored.get(key, _ABSENT), recomputed.get(key, _ABSENT)
        if isinstance(was, dict) and isinstance(now, dict):
            yield from differing(where, was, now, f"{within}{key}.")
        elif was != now:
            yield f"{where}: {within}{key} is {excerpt(repr(was), 200)}, recomputed {excerpt(repr(now), 200)}"


def _fresh(run: Run, trial: Record) -> Mapping[str, Any]:
    meta = meta_of(trial)
    return run.trials.record(run.run_id, trial["index"], meta, run.trials.request(meta), reply_of(trial))


def _trial_differences(run: Run, trial: Record) -> Iterator[str]:
    fresh = _fresh(run, trial)
    if run.is_method_altered:
        fresh = {key: value for key, value in fresh.items() if key not in _READING}
    if not fresh.items() <= trial.items():
        where = f"trial {trial['index']} ({trial['scenario_id']} {trial['version']}, repetition {trial['rep']})"
        yield from differing(where, {key: trial[key] for key in fresh}, fresh)


def _read_again(run: Run) -> Run:
    records = chain([dict(run.header)], run.stored_records())
    return replay(
        run.folder, ({**each, **_fresh(run, each)} if each["record_type"] == "trial" else each for each in records)
    )


def _figures(run: Run) -> Measurement:
    """Return the figures as the code gives them now, in the fields that the run was sealed with."""
    if stored := run.of_earlier_code:  # its table of fields may have been shorter
        figures = run.trials.result(run.facts())
        if not run.method.asks_panels:  # a private method is revised in place, and gains figures at any depth
            figures = _in_shape_of(stored, figures)
        return {key: stored[key] if key.startswith("schema_") else figures[key] for key in stored}
    return run.measurement


def _in_shape_of(sealed: Any, fresh: Any) -> Any:
    """Return fresh figures, without the keys that later code has added to them at any depth."""
    if isinstance(sealed, dict) and isinstance(fresh, dict):
        return {key: _in_shape_of(sealed[key], value) for key, value in fresh.items() if key in sealed}
    if isinstance(sealed, list) and isinstance(fresh, list) and len(sealed) == len(fresh):
        return [*map(_in_shape_of, sealed, fresh)]
    return fresh


def _figure_differences(run: Run, figures: Measurement) -> Iterator[str]:
    if run.seal:
        sealed = {"measurement_sha256": run.seal["measurement_sha256"]}
        yield from differing("seal", sealed, {"measurement_sha256": digest(figures)})
    if run.sealed_figures:
        yield from differing("the ledger's figures", run.sealed_figures, figures)
    # The file is a convenience that the ledger can always rebuild, so its absence is no disagreement.
    if (path := run.folder / MEASUREMENT).exists():
        try:
            stored = read_json(path)
        except UserError as error:
            yield str(error)
        else:
            yield from differing(MEASUREMENT, stored if isinstance(stored, dict) else {}, figures)
