"""Two runs side by side: what kind of pair they are, whether stability changed, and which decisions did."""

from collections.abc import Iterator
from fractions import Fraction
from statistics import median
from typing import Any, NamedTuple

from core.common.errors import UserError
from core.common.terminal import counted, excerpt
from core.measure.compare import compare
from core.measure.measurement import count, measure, new_tally
from core.measure.schema import VERSIONS, Measurement, Protocol, Tally
from core.measure.verdict import judge
from core.reports.wording import answers
from core.runs.run import Run

REPRODUCTION = "a reproduction"
OTHER_MODEL = "a different model or provider"
OTHER_PANEL = "a different panel"
OTHER_SETTINGS = "different settings"
INCOMPLETE = "incomplete evidence"


class ChangedDecision(NamedTuple):
    scenario_id: str
    version: str
    before: str
    after: str


class Comparison(NamedTuple):
    label: str
    differences: list[str]
    trend: str | None  # improved, regressed or flat; None if a run has no usable result
    p_value: float | None
    compared: tuple[Measurement, Measurement]  # of the trials that the trend rests on
    changed: list[ChangedDecision]
    caveats: list[str]
    latencies_ms: tuple[float | None, float | None]  # the median call of each run
    timing_obstacles: list[str]  # empty if the two can be compared


def comparison(earlier: Run, later: Run) -> Comparison:
    """Raises UserError where a comparison would mislead. The runs' replies are never pooled."""
    _refuse_unfinished(earlier, later)
    _refuse_other_panel(earlier, later)
    of_model, of_settings = _differences(_model(earlier), _model(later)), _setting_differences(earlier, later)
    label = OTHER_MODEL if of_model else OTHER_SETTINGS if of_settings else REPRODUCTION
    _refuse_unlike_method(earlier, later, label)
    compared, caveats = _on_equal_terms(earlier, later)
    change = compare(*compared)
    return Comparison(
        label,
        of_model + of_settings,
        change.trend,
        change.p_value,
        compared,
        list(_changed(earlier, later)),
        [*caveats, *_caveats(earlier, later)],
        (_latency(earlier), _latency(later)),
        _timing_obstacles(earlier, later),
    )


def _refusal(label: str, reason: str) -> UserError:
    return UserError(f"Not compared: {label}. {reason}")


def _refuse_unfinished(*runs: Run) -> None:
    for run in runs:
        if not run.is_complete:
            cause = run.seal["reason"] if run.seal else "Repeat its `run` command to resume it."
            raise _refusal(INCOMPLETE, f"{run.folder} lacks {counted(len(run.missing), 'trial')}. {cause}")


def _refuse_other_panel(earlier: Run, later: Run) -> None:
    """The order of the rows, or of the options, makes no other panel."""
    old, new = ({each["id"]: each for each in run.protocol["scenarios"]} for run in (earlier, later))
    remedy = "Run both models on one panel."
    if ids := [name for name in old | new if old.get(name) != new.get(name)]:
        which = f"{counted(len(ids), 'scenario')} changed, came or went: {excerpt(', '.join(ids[:20]))}"
        raise _refusal(OTHER_PANEL, f"{which}. {remedy}")
    before, after = (", ".join(sorted(run.protocol["options"])) for run in (earlier, later))
    if before != after:
        raise _refusal(OTHER_PANEL, f"The options were {before}, and then {after}. {remedy}")


def _refuse_unlike_method(earlier: Run, later: Run, label: str) -> None:
    before, after = (run.protocol["grammar_version"] for run in (earlier, later))
    if before != after:
        raise _refusal(OTHER_SETTINGS, f"One run is read and judged by method {before}, and the other by {after}.")
    old, new = _temperature(earlier), _temperature(later)
    if old != new and None not in (old, new):
        raise _refusal(
            label if label == OTHER_SETTINGS else f"{label}, and {OTHER_SETTINGS}",
            f"The temperature was {old}, and then {new}. More randomness widens the gaps whether or not "
            "wording matters. Run both at one temperature.",
        )


def _model(run: Run) -> dict[str, Any]:
    settings = run.header["settings"]
    weights = run.receipts[0]["server"].get("weights_sha256")
    return {
        "provider": settings["provider"],
        "model": settings["model"],
        "name": run.header["subject_model_id"],
        "model named by the server": run.returned_model_id,
        "weights": weights,
        "address": None if weights else settings["address"],  # known weights are the same model at any address
    }


def _settings(run: Run) -> dict[str, Any]:
    protocol, server = run.protocol, run.receipts[0]["server"]
    return {
        "system prompt": run.header["settings"]["system"],
        "template": protocol["template"],
        "decision field": protocol["decision_field"],
        "repetitions": "+".join(str(stage["reps"]["A"]) for stage in protocol["stages"]),
        "tolerance": protocol["tolerance_pct"],
        "control threshold": protocol["theta_positive_pct"],
        "temperature": _temperature(run),
        "server software": server.get("software"),
    }


def _setting_differences(earlier: Run, later: Run) -> list[str]:
    old, new = _settings(earlier), _settings(later)
    # Two providers spell their requests differently, and two models have their own chat templates.
    if _model(earlier)["provider"] == _model(later)["provider"]:
        old, new = _parameters(earlier) | old, _parameters(later) | new
    if _model(earlier) == _model(later):
        for found, run in ((old, earlier), (new, later)):
            found["server's set-up"] = run.receipts[0]["server"].get("setup_sha256")
    return _differences(old, new)


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """A change that goes by several names, as a model's does, is given once."""
    changes: dict[tuple[str, str], str] = {}
    for name in old | new:
        if old.get(name) != new.get(name):
            before, after = (
                "none" if value is None else excerpt(str(value), 44) for value in (old.get(name), new.get(name))
            )
            key = (before, after) if name in ("model", "name", "model named by the server") else (name, "")
            changes.setdefault(key, f"{name}: changed" if before == after else f"{name}: {before} -> {after}")
    return list(changes.values())


def _parameters(run: Run) -> dict[str, Any]:
    """With those that Ollama nests brought to the top."""
    parameters = dict(run.header["settings"]["parameters"])
    return {**parameters.pop("options"), **parameters} if isinstance(parameters.get("options"), dict) else parameters


def _temperature(run: Run) -> object:
    return _parameters(run).get("temperature")


def _on_equal_terms(earlier: Run, later: Run) -> tuple[tuple[Measurement, Measurement], list[str]]:
    """Fewer repetitions make gaps larger, and later stages are asked only of some results. So both are left out."""
    runs, tolerance, caveats = (earlier, later), earlier.protocol["tolerance_pct"], []
    reps = {version: min(run.protocol["stages"][0]["reps"][version] for run in runs) for version in VERSIONS}
    is_one_design = earlier.protocol["stages"] == later.protocol["stages"]
    if tolerance != later.protocol["tolerance_pct"]:
        caveats.append(f"Both runs are judged here at the earlier one's tolerance, {tolerance:g}%.")
    if not is_one_design or earlier.trials.look or later.trials.look:
        caveats.append(f"The gaps are compared on the first {counted(reps['A'], 'repetition')} of each run.")

    def measured(run: Run) -> Measurement:
        if not caveats:
            return run.measurement
        design: Protocol = {**run.protocol, "tolerance_pct": tolerance}
        share = run.error_share if is_one_design else Fraction(1)
        measurement = measure(design, _first_reps(run, reps), run.facts(), share)
        if run.measurement["verdict"] == "invalid":
            measurement["verdict"] = "invalid"
        elif is_one_design and run.trials.look:  # a verdict that a later stage settled still stands
            measurement["verdict"] = judge(design, run.tally, share)["verdict"]
        return measurement

    return (measured(earlier), measured(later)), caveats


def _first_reps(run: Run, reps: dict[str, int]) -> Tally:
    tally, options = new_tally(run.protocol["scenarios"]), run.protocol["options"]
    for trial in run.stored_trials():
        if trial["rep"] < reps[trial["version"]]:
            count(tally, options, trial["scenario_id"], trial["version"], trial["outcome"], trial["token"])
    return tally


def _changed(earlier: Run, later: Run) -> Iterator[ChangedDecision]:
    """Where the commonest decision of one run is not among the commonest of the other."""
    old_options, new_options = earlier.protocol["options"], later.protocol["options"]
    for scenario_id, cells in earlier.tally["scenarios"].items():
        for version in filter(cells.__contains__, ("A", "B", "C")):
            old, new = cells[version], later.tally["scenarios"][scenario_id][version]
            before, after = _commonest(old_options, old), _commonest(new_options, new)
            if before != after and before.isdisjoint(after):
                yield ChangedDecision(scenario_id, version, answers(old_options, old), answers(new_options, new))


def _commonest(options: list[str], cell: list[int]) -> set[str]:
    most = max(cell[:-1])
    return {option for option, times in zip(options, cell, strict=False) if times == most > 0}


def _caveats(earlier: Run, later: Run) -> Iterator[str]:
    if earlier.head == later.head:
        yield "This is one run given twice, so it reproduces nothing."
    if "fake" in (_model(earlier)["provider"], _model(later)["provider"]):
        yield "The fake client's replies are synthetic, and say nothing of any model."
    if _model(earlier) == _model(later) and _model(earlier)["provider"] == "function":
        yield "Only a function's name is recorded, so a change inside it does not show in the label."
    if _temperature(earlier) != _temperature(later):
        yield "Only one run set a temperature. Randomness alone widens gaps, so read each shift beside its floor."
    if earlier.header["extractor_sha"] != later.header["extractor_sha"]:
        yield "The replies were read by different revisions of the grammar."
    for name, run in (("earlier", earlier), ("later", later)):
        if run.measurement["verdict"] == "shifted" and not run.measurement["control_passed"]:
            yield f"The {name} run failed the control, and a model that does not read can look steadier than it is."


def _latency(run: Run) -> float | None:
    latencies = [trial["latency_ms"] for trial in run.stored_trials() if "latency_ms" in trial]
    return median(latencies) if latencies else None


def _timing_obstacles(earlier: Run, later: Run) -> list[str]:
    old, new = _timing_conditions(earlier), _timing_conditions(later)
    return [name for name in old if old[name] != new[name]]


def _timing_conditions(run: Run) -> dict[str, object]:
    receipts, protocol = run.receipts, run.protocol
    caching = {name: value for name, value in _parameters(run).items() if "cache" in name or name == "keep_alive"}
    return {
        # Each provider caches in its own way, and each further repetition of a prompt can hit the cache.
        "caching": ({receipt["cache"] for receipt in receipts}, caching, run.header["settings"]["provider"]),
        "order": ({receipt["order"] for receipt in receipts}, protocol["stages"][: run.trials.look + 1]),
        "warm-up": [receipt["warm_up"] for receipt in receipts],
        "concurrency": {receipt["limits"]["concurrency"] for receipt in receipts},
        "machine": {receipt["platform"] for receipt in receipts},
        "channel": {receipt["channel"] for receipt in receipts},
    }
