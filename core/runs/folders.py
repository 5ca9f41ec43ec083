"""Find runs in a folder of runs, reading as little of each as will do."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from core.collect.ledger import Hook, Record, read_ledger
from core.measure.schema import Protocol
from core.methods.pins import extractor_sha
from core.methods.registry import method_of
from core.runs.headers import sharing
from core.runs.names import RunName, folder_safe, in_order_made
from core.runs.run import LEDGER
from core.subjects.subject import Server, Subject, is_same_model


def find_unfinished(out: Path, protocol: Protocol, subject: Subject, server: Server) -> Path | None:
    """Return the latest unsealed run of this very protocol, model and settings."""
    method = method_of(protocol)
    wanted = protocol["protocol_sha256"], extractor_sha(method)
    for folder, header in unsealed(out, protocol["protocol_id"], subject.name, sharing(protocol)):
        stored = header["protocol"]
        asks_the_same = (stored["protocol_sha256"], header["extractor_sha"]) == wanted or method.takes_over(
            stored, protocol
        )
        has_the_subject = (header["subject_model_id"], header["settings"]) == (subject.name, subject.settings)
        if asks_the_same and has_the_subject and is_same_model(header["receipt"]["server"], server):
            return folder
    return None


def unsealed(out: Path, protocol_id: str, model: str, hook: Hook | None = None) -> Iterator[tuple[Path, Record]]:
    """Yield the folder and header of each run without a seal, the latest first."""
    for path in latest_first(out, f"{protocol_id}__{folder_safe(model)}"):
        if sealed_head(path) or not (header := next(read_ledger(path, hook=hook), None)):
            continue
        if header["run_id"].startswith(str(RunName(header["run_date"], protocol_id, model, 0))[:-1]):
            yield path.parent, header


def other_unsealed(folder: Path) -> Path | None:
    """Return the latest run beside this one, of the same protocol id and model, that has no seal."""
    protocol_and_model = folder.name.partition("__")[2].rpartition("__r")[0]
    alike = latest_first(folder.parent, protocol_and_model)
    return next((path.parent for path in alike if path.parent != folder and not sealed_head(path)), None)


def latest_first(out: Path, protocol_and_model: str) -> list[Path]:
    """Return the ledgers of the runs whose names have this pattern in the middle."""
    ledgers = out.glob(f"*__{protocol_and_model}__r*/{LEDGER}")
    return sorted(ledgers, key=lambda path: in_order_made(path.parent.name), reverse=True)


def sealed_head(path: Path) -> str | None:
    """Return the hash of a ledger's seal, if it has one."""
    return seal_of(path).get("record_sha256")


def end_of(path: Path) -> bytes:
    """Return a ledger's last few thousand bytes, or none if another command has just taken it back."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
        return file.read()
    return b""


def seal_of(path: Path) -> Record:
    """Return a ledger's seal, or an empty record. Only the end is read."""
    end = end_of(path)
    try:
        last = json.loads(end.split(b"\n")[-2]) if end.endswith(b"\n") else {}
        return last if last["record_type"] == "seal" else {}
    except (ValueError, LookupError, TypeError):
        return {}
