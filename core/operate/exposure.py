"""Refuse to publish a folder while private text or a key would go out with it."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from core.archive.events import OPEN_RUNS
from core.archive.lanes import Lanes
from core.collect.ledger import Record, of_type
from core.common.errors import UserError
from core.common.example_files import RECIPES, example_files
from core.common.files import MAX_FILE_BYTES, file_sha256, names_in, read_text
from core.common.outputs import starting_with
from core.common.terminal import abridged, counted, note
from core.operate.config import Config, default_private, read_config
from core.operate.private_texts import PrivateTexts, prompts_of, texts_of
from core.operate.written_keys import is_configuration, places_of_keys, without_issued_keys
from core.panels.bundled import PRACTICE_ID, bundled_ids, load_bundled
from core.publish.indexes import MANIFEST
from core.runs.run import LEDGER, runs_in

MOST_NAMED = 10
_LEDGER_START = b'{"extractor_sha":'  # a ledger sorts its keys
_NO_RECORD = (ValueError, LookupError, TypeError, RecursionError)
_REPORT = starting_with("report", r'.*(content="|<!-- )llm-archive (report|comparison)\b|id,(moved,gap_pct|row,kind),')


def refuse_exposed(
    root: Path, events: list[Record], config: Config | None = None, protocols: Iterable[Mapping[str, Any]] = ()
) -> None:
    """Refuse if a key, or a private run, protocol, text or prompt lies in the folder, and git does not ignore it.

    Private texts are known from the configurations, from the private runs, and from `protocols`.
    """
    files, lanes = _outgoing(root, events), Lanes(events)
    _refuse_keys(files, config)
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
    if not found:
        known = [*protocols, *_known_protocols(root, configs.values())]
        found += _private_texts(root, files, known, lanes, _open_prompts(configs.values(), lanes))
        _note_unknown(events, [each for each in known if lanes.of_file(each) != "open"])
    if found:
        listed = "\n  ".join([f"Private text would be published with {root.resolve()}:", *abridged(found, MOST_NAMED)])
        raise UserError(f"{listed}\nMove it out of that folder, or have git ignore it. Nothing was changed.")


def _refuse_keys(files: list[Path], config: Config | None) -> None:
    """Refuse a configuration, or an editor's copy of one, that holds a key."""
    for path in files:
        if ".ini" in path.name.lower() or (config and path.name == config.path.name):
            content = ""
            with suppress(UserError):  # it is no text, or far too long
                content = read_text(path, 1_000_000)
            if is_configuration(content) and (places := places_of_keys(content)):
                raise UserError(
                    f"{path} would be published, and holds a key in {without_issued_keys(', '.join(places))}. "
                    "Take it from the environment, as in `Authorization: Bearer $VARIABLE`, or name its variable in "
                    "api_key_env. If the file has gone out before, replace the key. Nothing was changed."
                )


def protocols_of(folders: Iterable[Path]) -> Iterator[Record]:
    """Yield the protocols of runs, each once for each system prompt that it was asked with."""
    seen = set()
    for folder in folders:
        with suppress(*_NO_RECORD):  # a ledger that is only just starting, or is damaged and will be refused
            protocol = _ledgers_protocol(folder / LEDGER)
            if protocol and (key := (protocol["protocol_sha256"], protocol["lane"], protocol["system"])) not in seen:
                seen.add(key)
                yield protocol


def _known_protocols(root: Path, configs: Iterable[Config]) -> Iterator[Mapping[str, Any]]:
    folders = {default_private(root), Path("runs").resolve(), (root / "runs").resolve()}
    for config in configs:
        folders.add(config.private)
        # Subjects share their protocols, and each is searched for only once.
        yield from {id(each): each for subject in config.subjects for each in subject.protocols}.values()
    yield from protocols_of(run for folder in folders for run in runs_in(folder))


def _private_texts(
    root: Path, files: list[Path], known: list[Mapping[str, Any]], lanes: Lanes, open_prompts: Iterable[str]
) -> Iterator[str]:
    """Yield a problem for each file that holds texts of a private protocol, unless they are public already."""
    private = [each for each in known if lanes.of_file(each) != "open"]
    if not (texts := PrivateTexts(private)):
        return
    texts.allow(open_prompts)
    held = {path: texts.beyond_chance(texts.in_file(path)) for path in _not_rendered(root, files)}
    reports = {path: _reported(path, private) for path in files if _is_report(path)}
    if not any([*held.values(), *reports.values()]):
        return  # which spares the reading of all that is public
    published = [each for each in protocols_of(runs_in(root / OPEN_RUNS)) if lanes.has_published(each)]
    for protocol in [*published, *map(load_bundled, [PRACTICE_ID, *bundled_ids()])]:
        texts.allow(texts_of(protocol))
    for path in (path for path, found in held.items() if found):
        if (written := _protocol_file(path)) and lanes.of_file(written) == "open":
            texts.allow(prompts_of(written))
    for path in filter(Path.is_file, [*example_files(), RECIPES]):
        texts.allow_file(path)
    for path, found in held.items():
        if found := texts.beyond_chance(found):
            yield f"{path} holds {counted(len(found), 'text')} of a guard or sealed protocol, or of a scan"
        elif any(map(texts.has_any_of, reports.get(path, ()))):
            yield f"{path} is a report of a private run"


def _open_prompts(configs: Iterable[Config], lanes: Lanes) -> set[str]:
    """Return the prompts that open runs will publish. A private twin often shares them."""
    prompts: set[str] = set()
    for subject in (subject for config in configs for subject in config.subjects):
        for protocol in subject.protocols:
            if lanes.of_file(protocol) == "open":
                prompts.update(prompts_of(protocol), [subject.options.system or ""])
    return prompts


def _not_rendered(root: Path, files: list[Path]) -> Iterator[Path]:
    """Yield all but the files that are as `render` left them, which are large and hold only what is public."""
    listed = (root / MANIFEST).read_text("utf-8", "replace") if (root / MANIFEST).is_file() else ""
    for path in files:
        if f'{path.name}"' not in listed or file_sha256(path) not in listed:
            yield path


def _reported(report: Path, protocols: list[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Return the protocols that a report names. It shortens a long text, which the search would then miss."""
    named = set(re.findall(r" on ([\w.-]*\w)", report.read_text("utf-8", "replace").replace("\\", "")))
    return [each for each in protocols if each["protocol_id"] in named]


def _note_unknown(events: list[Record], private: list[Mapping[str, Any]]) -> None:
    if not private and any(event["lane"] != "open" for event in of_type(events, "run_closed")):
        note("No private run or protocol is at hand, so their texts were not looked for. Name the runs to `render`.")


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
    with suppress(*_NO_RECORD):  # it is neither
        if path.suffix.lower() == ".jsonl":
            if asked := _ledgers_protocol(path):
                kind, lane = "run", lanes.of_run(asked)
        elif protocol := _protocol_file(path):
            kind, lane = "protocol", lanes.of_file(protocol)
            name = protocol["protocol_id"]
            if lane != "open" and name in bundled_ids() and protocol == load_bundled(name):
                return  # it is public already
    if lane != "open":
        yield f"{path} is a {lane} {kind}"


def _protocol_file(path: Path) -> Record | None:
    if path.suffix.lower() == ".json" and path.stat().st_size <= MAX_FILE_BYTES:
        content = path.read_bytes()
        with suppress(*_NO_RECORD):
            if b'"protocol_sha256"' in content and (protocol := json.loads(content))["record_type"] == "protocol":
                return dict(protocol)
    return None


def _ledgers_protocol(path: Path) -> Record | None:
    """Return a ledger's protocol, with the model's system prompt if it has none of its own."""
    with path.open("rb") as file:
        if file.read(len(_LEDGER_START)) != _LEDGER_START:
            return None
        header = json.loads(_LEDGER_START + file.readline())
    return {"system": header.get("settings", {}).get("system"), **header["protocol"]}


def _is_report(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm", ".md", ".csv") and _REPORT.recognises(path)


def _private_prompts(config: Config, lanes: Lanes) -> Iterator[Path]:
    """Yield the files that hold a system prompt which no open run will publish."""
    for subject in config.subjects:
        if subject.options.system and all(lanes.of_file(protocol) != "open" for protocol in subject.protocols):
            yield subject.system_file or config.path
