"""Which earlier runs a run may take replies from."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from core.collect.ledger import read_ledger
from core.collect.receipt import Receipt
from core.common.errors import UserError
from core.measure.schema import Protocol
from core.methods.registry import method_of
from core.runs.conditions import differences_between
from core.runs.run import LEDGER, Run, one_run_in, read_run, replay
from core.subjects.subject import Settings, Subject, flattened, is_same_model

_CHANGES = {"weights_sha256": "weights", "setup_sha256": "set-up", "source_sha256": "source code"}


def sources_for(subjects: Sequence[Subject], given: Sequence[Path]) -> list[tuple[Subject, list[Path]]]:
    """Return each subject, in the form that its runs were asked in, with those runs. Refuse a run that is of none."""
    settings = {folder: _settings(folder) for folder in map(one_run_in, given)}
    found = []
    for subject in subjects:
        unset = subject.without_temperature
        if unset and unset.settings in settings.values() and subject.settings not in settings.values():
            subject = unset
        found.append((subject, [folder for folder in settings if settings[folder] == subject.settings]))
    for folder, stored in settings.items():
        if not any(folder in folders for _, folders in found):
            each = [differences_between(_named(stored), _named(subject.settings)) for subject in subjects]
            nearest = min(each, key=len)
            what = "; ".join(nearest) or "its settings differ"
            raise UserError(f"Cannot reuse {folder}. It asked another subject ({what}).")
    return found


def usable_source(folder: Path, protocol: Protocol, now: Receipt) -> Run:
    """Return the run in a folder, or raise UserError if it cannot give its replies to one of this protocol."""
    source = read_run(folder, protocol)
    if why := source.why_void or why_unusable(source.method.asks_panels, source.receipts, protocol, now):
        raise UserError(f"Cannot reuse {folder}. {why}")
    return source


def why_unusable(asks_panels: bool, receipts: Sequence[Receipt], protocol: Protocol, now: Receipt) -> str | None:
    """Return why a run with the right settings cannot give its replies to one of this protocol."""
    if asks_panels != method_of(protocol).asks_panels:
        return "A scan takes replies only from a scan, and a panel's run only from a panel's run."
    then = receipts[0]["server"]
    if not is_same_model(then, now["server"]):
        changed = [name for key, name in _CHANGES.items() if then.get(key) != now["server"].get(key)]
        return f"The subject has changed since, in its {' and '.join(changed)}."
    if now["is_seed_varied"] and not all(receipt.get("is_seed_varied") for receipt in receipts):
        return "It was asked under one seed, so its repetitions are copies."
    return None


def _settings(folder: Path) -> Settings:
    return replay(folder, islice(read_ledger(folder / LEDGER), 1)).header["settings"]


def _named(settings: Mapping[str, Any]) -> dict[str, Any]:
    return flattened(settings["parameters"]) | {key: value for key, value in settings.items() if key != "parameters"}
