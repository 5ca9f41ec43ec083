"""Each method's pin: the hashes of the files that its results depend on, and every disclosed change to them."""

import posixpath
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TypedDict

from core.common.files import json_text, read_json, write_file
from core.measure.chain import digest
from core.methods.registry import HOME
from core.methods.seam import Method

PIN = "pin.json"
_CORE = HOME.parent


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
    """Return the hash that each of a method's pinned files has now."""
    return _hashes_of(pin(folder)["files"])


def extractor_sha(method: Method) -> str:
    """Return the digest of the grammar's files, each by its path under the folder that holds them all."""
    files = {file: found for file, found in file_hashes(method.folder).items() if method.reads_with(file)}
    base = posixpath.commonpath(files)
    return digest({file.removeprefix(f"{base}/"): found for file, found in files.items()})


def analysis_code_sha(method: Method) -> str:
    return digest(file_hashes(method.folder))


def undisclosed_changes(folder: str) -> list[str]:
    pinned, actual = pin(folder), _hashes_of(imported_files(folder))
    changes = [
        f"core/{name}: expected {pinned['files'].get(name, 'no such file')}, actual {actual.get(name, 'none')}"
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
    files, path = _hashes_of(imported_files(folder)), HOME / folder / PIN
    entry = Disclosure(date=date, analysis_code_sha=digest(files), reason=reason, altered_methods=altered_methods)
    write_file(
        path, json_text({"history": [*(pin(folder)["history"] if path.exists() else ()), entry], "files": files})
    )


def imported_files(folder: str) -> list[str]:
    """Return the path under core of a method's `method.py`, and of each file of core that it imports, at any remove."""
    found: set[Path] = set()
    waiting = [HOME / folder / "method.py"]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imported_by(path, path.read_bytes())
    return sorted(path.relative_to(_CORE).as_posix() for path in found)


@cache
def _imported_by(path: Path, source: bytes) -> list[Path]:
    """Return the files of core that one file imports. The methods share most files, and parsing is slow."""
    import ast  # slow to import, and only checking a pin needs it

    found: list[Path | None] = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            top = path.parents[node.level - 1] if node.level else _CORE.parent
            module = top.joinpath(*(node.module or "").split("."))
            found += (_file_of(module / each.name) or _file_of(module) for each in node.names)
        elif isinstance(node, ast.Import):
            found += (_file_of(_CORE.parent.joinpath(*each.name.split("."))) for each in node.names)
    return [file for file in found if file]


def _file_of(module: Path) -> Path | None:
    """Return the source of a module or package of core. A name is looked up in its own letter case on any system."""
    if not (module.is_relative_to(_CORE) and module.name.islower()):
        return None
    return next((path for path in (module.with_suffix(".py"), module / "__init__.py") if path.is_file()), None)


def _hashes_of(files: Iterable[str]) -> dict[str, str]:
    """Return the hash of each of those files that exists, whichever line ends the checkout has."""
    paths = {file: _CORE / file for file in files}
    return {
        file: sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for file, path in paths.items()
        if path.is_file()
    }
