"""Each method's pin: the hashes of the files that its results depend on, and every disclosed change to them."""

from functools import cache
from hashlib import sha256
from os.path import commonpath
from pathlib import Path
from typing import TypedDict

from core.common.files import json_text, read_json, write_file
from core.measure.chain import digest
from core.methods.registry import HOME, part_of
from core.methods.seam import Method

PIN = "pin.json"


class Disclosure(TypedDict):
    date: str
    analysis_code_sha: str
    reason: str
    altered_methods: list[int | str]


class Pin(TypedDict):
    history: list[Disclosure]  # the freeze itself comes first
    files: dict[str, str]


def pin(folder: str) -> Pin:
    found: Pin = read_json(HOME / folder / PIN)
    return found


@cache
def file_hashes(folder: str) -> dict[str, str]:
    """Return the hash of each file that a method pins, at any depth, whichever line ends the checkout has."""
    paths = (path for top in _pinned(folder) for path in sorted(top.rglob("*")) if path.is_file())
    base = _base(folder)
    return {
        path.relative_to(base).as_posix(): sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for path in paths
        if path.suffix in (".py", ".json", ".txt") and path.name != PIN
    }


def analysis_code_sha(method: Method) -> str:
    return digest(file_hashes(method.folder))


def extractor_sha(method: Method) -> str:
    return digest({file: found for file, found in file_hashes(method.folder).items() if method.reads_with(file)})


def undisclosed_changes(folder: str) -> list[str]:
    pinned, actual, base = pin(folder), file_hashes(folder), _base(folder).relative_to(HOME.parents[1]).as_posix()
    changes = [
        f"{base}/{name}: expected {pinned['files'].get(name, 'no such file')}, actual {actual.get(name, 'none')}"
        for name in sorted(pinned["files"].keys() | actual.keys())
        if pinned["files"].get(name) != actual.get(name)
    ]
    if digest(pinned["files"]) != pinned["history"][-1]["analysis_code_sha"]:
        changes.append(f"{folder}/{PIN}: its hashes are not those of the last disclosure")
    return changes


def disclosed_since(method: Method, sha: str | None) -> list[Disclosure]:
    """Return the changes that came after an earlier pin. There are none after the present one, or an unknown one."""
    history = [] if sha == analysis_code_sha(method) else pin(method.folder)["history"]
    return next((history[place + 1 :] for place, each in enumerate(history) if each["analysis_code_sha"] == sha), [])


def disclose(folder: str, date: str, reason: str, altered_methods: list[int | str]) -> None:
    """Pin a method's files as they are now, with the reason. The first disclosure is its freeze."""
    files, path = file_hashes(folder), HOME / folder / PIN
    entry = Disclosure(date=date, analysis_code_sha=digest(files), reason=reason, altered_methods=altered_methods)
    write_file(
        path, json_text({"history": [*(pin(folder)["history"] if path.exists() else ()), entry], "files": files})
    )


def _pinned(folder: str) -> list[Path]:
    return [HOME.parent / name for name in part_of(folder, "method").PINS]


def _base(folder: str) -> Path:
    return Path(commonpath(_pinned(folder)))
