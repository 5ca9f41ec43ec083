"""Refuse to publish a folder while private text would go out with it."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from core.archive.events import OPEN_RUNS
from core.archive.lanes import Lanes
from core.collect.ledger import Record, of_type
from core.common.errors import UserError
from core.common.files import MAX_FILE_BYTES, names_in
from core.common.outputs import starting_with
from core.common.terminal import abridged
from core.operate.config import Config, read_config
from core.panels.bundled import bundled_ids, load_bundled

MOST_NAMED = 10
_LEDGER_START = b'{"extractor_sha":'  # a ledger sorts its keys
_REPORT = starting_with("report", r'.*(content="|<!-- )llm-archive (report|comparison)\b|id,(moved,gap_pct|row,kind),')


def refuse_exposed(root: Path, events: list[Record], config: Config | None = None) -> None:
    """Refuse if a private run, protocol or system prompt lies in the folder, and git does not ignore it."""
    files, lanes = _outgoing(root, events), Lanes(events)
    found = [problem for path in files for problem in _private_record(path, lanes)]
    if any(event["lane"] != "open" for event in of_type(events, "status", "run_closed")):
        found += (f"{path} is a report, and may hold private text" for path in files if _is_report(path))
    configs = {config.path: config} if config else {}
    for path in files:
        if path.suffix == ".ini" and not (config and path.samefile(config.path)):
            with suppress(UserError, OSError):  # another program's, or one whose protocols are not on this machine
                configs[path] = read_config(root, path)
    for path in dict.fromkeys(path for each in configs.values() for path in _private_prompts(each, lanes)):
        if any(file.name == path.name and file.samefile(path) for file in files):
            found.append(f"{path} holds a system prompt that no open protocol is asked with")
    if found:
        listed = "\n  ".join([f"Private text would be published with {root.resolve()}:", *abridged(found, MOST_NAMED)])
        raise UserError(f"{listed}\nMove it out of that folder, or have git ignore it. Nothing was changed.")


def _outgoing(root: Path, events: list[Record]) -> list[Path]:
    """Return the files that would go out, but for the open runs that have entered, which are many and public."""
    public = {event["run_id"] for event in of_type(events, "run_closed") if event["lane"] == "open"}
    runs = root / OPEN_RUNS
    others = [runs / name for name in names_in(runs) if name not in public]
    # What lies among the open runs is checked whatever git says, since the archive's pages link to that folder.
    among_runs = [file for path in others for file in (_walk(path) if path.is_dir() else [path])]
    names = _git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", f":!{OPEN_RUNS.as_posix()}")
    # If git ignores the whole folder, something else publishes it.
    if names is None or _git(root, "check-ignore", "--no-index", ".") is not None:
        return [*_walk(root, runs), *among_runs]
    paths = (root / os.fsdecode(name) for name in names.split(b"\0") if name)
    return [*filter(Path.is_file, paths), *among_runs]


def _git(folder: Path, *arguments: str) -> bytes | None:
    """Return git's output, or None if it failed or is not installed."""
    with suppress(OSError, subprocess.CalledProcessError):
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout
    return None


def _walk(top: Path, passed_over: Path | None = None) -> Iterator[Path]:
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if name != ".git" and Path(folder, name) != passed_over)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(files)))


def _private_record(path: Path, lanes: Lanes) -> Iterator[str]:
    """Yield a problem if the file is a ledger or a protocol, under any name, whose lane is not the open one."""
    kind, lane = "", "open"
    with suppress(ValueError, LookupError, TypeError, RecursionError):  # it is neither
        if path.suffix.lower() == ".jsonl":
            with path.open("rb") as file:
                if file.read(len(_LEDGER_START)) == _LEDGER_START:
                    kind, lane = "run", lanes.of_run(json.loads(_LEDGER_START + file.readline())["protocol"])
        elif path.suffix.lower() == ".json" and path.stat().st_size <= MAX_FILE_BYTES:
            content = path.read_bytes()
            if b'"protocol_sha256"' in content and (protocol := json.loads(content))["record_type"] == "protocol":
                kind, lane = "protocol", lanes.of_file(protocol)
                name = protocol["protocol_id"]
                if lane != "open" and name in bundled_ids() and protocol == load_bundled(name):
                    return  # it is public already
    if lane != "open":
        yield f"{path} is a {lane} {kind}"


def _is_report(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm", ".md", ".csv") and _REPORT.recognises(path)


def _private_prompts(config: Config, lanes: Lanes) -> Iterator[Path]:
    """Yield the files that hold a system prompt which no open run will publish."""
    for subject in config.subjects:
        if subject.options.system and all(lanes.of_file(protocol) != "open" for protocol in subject.protocols):
            yield subject.system_file or config.path
