"""The pinned hashes of core/measure, and the record of every disclosed change to it."""

from pathlib import Path
from typing import TypedDict

from core.collect.source import analysis_code_sha, measure_files
from core.common.files import json_text, read_json, write_file
from core.measure.chain import digest

PINS = Path(__file__).with_name("frozen.json")


class Disclosure(TypedDict):
    date: str
    analysis_code_sha: str
    reason: str
    altered_methods: list[int]


class Pins(TypedDict):
    history: list[Disclosure]  # the freeze itself comes first
    files: dict[str, str]


def pins() -> Pins:
    found: Pins = read_json(PINS)
    return found


def undisclosed_changes() -> list[str]:
    pinned, actual = pins(), measure_files()
    changes = [
        f"core/measure/{name}: expected {pinned['files'].get(name, 'no such file')}, actual {actual.get(name, 'none')}"
        for name in sorted(pinned["files"].keys() | actual.keys())
        if pinned["files"].get(name) != actual.get(name)
    ]
    if digest(pinned["files"]) != pinned["history"][-1]["analysis_code_sha"]:
        changes.append(f"{PINS.name}: its hashes are not those of the last disclosure")
    return changes


def disclosed_since(sha: str | None) -> list[Disclosure]:
    """The changes that came after an earlier pinned core. There are none after this one, or an unknown one."""
    history = [] if sha == analysis_code_sha() else pins()["history"]
    return next((history[place + 1 :] for place, pin in enumerate(history) if pin["analysis_code_sha"] == sha), [])


def disclose(date: str, reason: str, altered_methods: list[int]) -> None:
    """Pin the files as they are now, with the reason."""
    entry: Disclosure = {
        "date": date,
        "analysis_code_sha": analysis_code_sha(),
        "reason": reason,
        "altered_methods": altered_methods,
    }
    write_file(PINS, json_text({"history": [*pins()["history"], entry], "files": measure_files()}))
