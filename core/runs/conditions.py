"""What differs between the conditions under which two runs were made."""

from collections.abc import Iterator
from typing import Any

from core.common.terminal import excerpt
from core.runs.run import Run
from core.subjects.subject import flattened

REPRODUCTION = "a reproduction"
SAME_NAME = "one function or program, by its name"
OTHER_MODEL = "a different model or provider"
OTHER_SETTINGS = "different settings"


def kind_of_pair(earlier: Run, later: Run) -> tuple[str, list[str]]:
    """Return a label for the pair, and a line for each difference."""
    of_model, of_settings = differences_between(_model(earlier), _model(later)), _setting_differences(earlier, later)
    if of_model or of_settings:
        return OTHER_MODEL if of_model else OTHER_SETTINGS, of_model + of_settings
    return SAME_NAME if _is_own_code(earlier) else REPRODUCTION, []


def _is_own_code(run: Run) -> bool:
    return _model(run)["provider"] in ("function", "command")


def distinct_names(runs: list[Run]) -> list[str]:
    """Return a short name for each run: its model, with the settings, or else the folder, that tell it apart."""
    settings = [_parameters(run) | _settings(run) for run in runs]
    names = [[run.header["subject_model_id"]] for run in runs]
    for key in dict.fromkeys(["system prompt", "template", *(key for each in settings for key in each)]):
        values = [str(each.get(key)) for each in settings]
        if len({(*name, value) for name, value in zip(names, values, strict=True)}) > len(set(map(tuple, names))):
            distinct = list(dict.fromkeys(values))
            for name, value in zip(names, values, strict=True):
                is_long = max(map(len, distinct)) > 12
                name.append(f"{key} {distinct.index(value) + 1 if is_long else value}")
    if len(set(map(tuple, names))) < len(runs):
        for name, folder in zip(names, _distinct_folders(runs), strict=True):
            name.insert(0, folder)
    return [", ".join(filter(None, name)) for name in names]


def _distinct_folders(runs: list[Run]) -> list[str]:
    """Return the part of each run's path that tells it from the others: `baseline` and `new`, or `r0` and `r1`."""
    parents = [run.folder.resolve().parent.name for run in runs]
    if len(set(parents)) == len(runs):  # they say more than the first folders that differ, which may be far above
        return parents
    paths = [[part for name in run.folder.resolve().parts for part in name.split("__")] for run in runs]
    for parts in zip(*paths, strict=False):
        if len(set(parts)) > 1:
            return list(parts)
    return [""] * len(runs)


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
    protocol: dict[str, Any] = dict(run.protocol)
    return {
        "system prompt": run.system_prompt,
        "template": protocol.get("template"),
        "request": protocol.get("request"),
        "options": ", ".join(sorted(protocol["options"])),
        "decision field": protocol.get("decision_field"),
        "pattern": protocol.get("pattern"),
        "method": run.method.name,
        "tolerance": protocol["tolerance_pct"],
        **run.method.conditions(protocol),
        "temperature": _temperature(run),
        "server software": run.receipts[0]["server"].get("software"),
    }


def _setting_differences(earlier: Run, later: Run) -> list[str]:
    old, new = _settings(earlier), _settings(later)
    # Two providers spell their requests differently, and two models have their own chat templates.
    if _model(earlier)["provider"] == _model(later)["provider"]:
        old, new = _parameters(earlier) | old, _parameters(later) | new
    if _model(earlier) == _model(later):
        for found, run in ((old, earlier), (new, later)):
            found["server's set-up"] = run.receipts[0]["server"].get("setup_sha256")
    return differences_between(old, new)


def differences_between(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Return a line for each value that differs. A model's change goes by several names, and is given once."""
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
    return flattened(run.header["settings"]["parameters"])


def _temperature(run: Run) -> object:
    return _parameters(run).get("temperature")


def caveats(earlier: Run, later: Run) -> Iterator[str]:
    if earlier.head == later.head:
        yield "This is one run given twice, so it reproduces nothing."
    if earlier.is_fake or later.is_fake:
        yield "The fake client's replies are synthetic, and say nothing of any model."
    if _model(earlier) == _model(later) and _is_own_code(earlier):
        yield "Only a function's or program's name is recorded, so its code may have changed between the runs."
    if _temperature(earlier) != _temperature(later):
        yield "The temperatures differ. More randomness alone makes a model look more fragile."
    if earlier.method is not later.method:
        yield "The methods differ, so both runs' replies were read by the newer one."
    elif earlier.header["extractor_sha"] != later.header["extractor_sha"]:
        yield "The replies were read by different revisions of the grammar."
    for name, run in (("earlier", earlier), ("later", later)):
        if run.measurement["verdict"] == "shifted" and run.measurement.get("control_passed") is False:
            yield f"The {name} run failed the control, and a model that does not read can look steadier than it is."


def timing_obstacles(earlier: Run, later: Run) -> list[str]:
    """Return the conditions that keep the times of two runs from being compared."""
    old, new = _timing_conditions(earlier), _timing_conditions(later)
    return [name for name in old if old[name] != new[name]]


def _timing_conditions(run: Run) -> dict[str, object]:
    receipts = run.receipts
    repetitions = run.method.conditions(run.protocol).get("repetitions")
    caching = {name: value for name, value in _parameters(run).items() if "cache" in name or name == "keep_alive"}
    return {
        # Each provider caches in its own way, and each further repetition of a prompt can hit the cache.
        "caching": ({receipt["cache"] for receipt in receipts}, caching, run.header["settings"]["provider"]),
        "order": ({receipt["order"] for receipt in receipts}, repetitions, run.trials.look),
        "warm-up": [receipt["warm_up"] for receipt in receipts],
        "concurrency": {receipt["limits"]["concurrency"] for receipt in receipts},
        "machine": {receipt["platform"] for receipt in receipts},
        "channel": {receipt["channel"] for receipt in receipts},
    }
