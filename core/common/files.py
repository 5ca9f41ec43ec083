"""Read the files that users bring, and replace files in one step."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from core.common.errors import UserError
from core.measure.chain import utf8

MAX_FILE_BYTES = 200_000_000
_NOT_UTF8 = "this is not UTF-8. Save the file as UTF-8 and try again."


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Return a UTF-8 file's text, without any byte-order mark, and with each line end as a line feed."""
    if path.stat().st_size > limit:
        raise UserError(f"{path} is larger than the limit of {limit:,} bytes.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: {_NOT_UTF8}") from None


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Any:
    return parse_json(read_text(path, limit), str(path))


def json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's place, for messages, and its object. Blank lines are passed over, and U+2028 ends no line."""
    name = str(path)
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_FILE_BYTES), b""), 1):
            where = f"{name}, line {number}"
            try:
                text = line.decode().removeprefix("\ufeff")
            except UnicodeDecodeError:
                raise UserError(f"{where}: {_NOT_UTF8}") from None
            if text.strip():
                if not text.lstrip().startswith("{"):
                    raise UserError(f"{where} is not a JSON object. The file needs one object a line.")
                yield where, parse_json(text, where)


def file_sha256(path: Path) -> str:
    """Return the hash of a file of any size."""
    hashed = sha256()
    with path.open("rb") as file:
        while piece := file.read(2**20):
            hashed.update(piece)
    return hashed.hexdigest()


def names_in(folder: Path) -> list[str]:
    """Return the sorted names in a folder, or none if it is not there. Making thousands of Paths is slow."""
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def parse_json(text: str, source: str) -> Any:
    """Parse JSON, or raise UserError: also for a repeated key, which would lose a value, and for NaN."""
    try:
        return DECODER.decode(text)
    except RecursionError:
        raise UserError(f"{source} is nested too deeply.") from None
    except ValueError as error:
        raise UserError(f"{source} is not valid JSON: {error}") from None


def json_text(value: object) -> str:
    """Return indented JSON. Write it with `write_file`, which keeps a lone surrogate as its escape."""
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def write_file(path: Path, content: str | bytes) -> None:
    """Write a file, and its folders, so that a reader sees the old content or the new, and never a part."""
    data = utf8(content) if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    target = path.resolve()
    draft = target.with_name(f".{os.getpid()}-{id(data)}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        repeated = next(key for key, times in Counter(key for key, _ in pairs).items() if times > 1)
        raise ValueError(f"the key {repeated!r} appears twice in one object")
    return members


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling[:20]} is not a finite number")
    return number


DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite)
