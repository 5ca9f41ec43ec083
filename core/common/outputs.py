"""Write a file that the user named. It may replace only an earlier output of its own kind."""

import re
from collections.abc import Callable, Iterable
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from core.common.errors import UserError
from core.common.files import write_file
from core.measure.chain import utf8

_START_BYTES = 4096
PAGE_START = '.*<meta name="generator" content="llm-archive {}">'  # {} is the `kind` that `page.page` was given


class Kind(NamedTuple):
    name: str  # as in "it is not an earlier ..."
    recognises: Callable[[Path], bool]


def starting_with(name: str, pattern: str) -> Kind:
    """Return the kind of file whose first bytes, after any byte-order mark, match a regular expression."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_START_BYTES).decode("utf-8-sig", "replace"), re.DOTALL) is not None

    return Kind(name, recognises)


def page_of(kind: str) -> Kind:
    """Return the kind of the pages that `page.page` makes with this `kind`."""
    return starting_with(f"{kind} page", PAGE_START.format(re.escape(kind)))


def copy_of(content: str | bytes) -> Kind:
    """Return the kind of a file that a user may edit, so that only the very same content is replaced."""
    data = utf8(content) if isinstance(content, str) else content
    return Kind("copy of the same", lambda path: path.read_bytes().replace(b"\r", b"") == data.replace(b"\r", b""))


def check_output(path: Path, kind: Kind) -> None:
    """Refuse a path that holds anything else, or cannot be written. Call it before work is paid for."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    if path.is_file() and path.stat().st_size and not kind.recognises(path):
        raise UserError(f"{path} exists, and is not an earlier {kind.name}. Delete it, or choose another name.")
    if path.is_file() or not path.exists():  # a device is written as it is
        _check_folder(path)


def _check_folder(path: Path) -> None:
    """Try the nearest folder that exists. Permissions alone do not tell: a disk may be read-only."""
    from tempfile import TemporaryFile  # slow to import

    folder = next(each for each in Path(realpath(path)).parents if each.exists())
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(f"{path} cannot be written in {folder}: {error.strerror}. Name another place.") from None


def check_distinct(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a file that is named for two of a command's outputs, or for an output and an input."""
    taken = dict.fromkeys(map(realpath, filter(None, inputs)), "an input and an output")
    for path in filter(None, outputs):
        if (uses := taken.get(realpath(path))) and not path.is_char_device():
            raise UserError(f"{path} is named for {uses}. Give each a file of its own.")
        taken[realpath(path)] = "two outputs"


def write_output(path: Path, content: str | bytes, kind: Kind) -> None:
    check_output(path, kind)
    write_file(path, content)
