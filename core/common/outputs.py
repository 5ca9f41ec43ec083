"""Write a file that the user named. It may replace only an earlier output of its own kind."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from core.common.errors import UserError
from core.common.files import write_file

_START_BYTES = 4096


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
    return starting_with(f"{kind} page", f'.*<meta name="generator" content="llm-archive {re.escape(kind)}">')


def copy_of(content: str | bytes) -> Kind:
    """Return the kind of a file that a user may edit, so that only the very same content is replaced."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    return Kind("copy of the same", lambda path: path.read_bytes().replace(b"\r", b"") == data.replace(b"\r", b""))


def check_output(path: Path, kind: Kind) -> None:
    """Refuse a path that holds anything else. Call it before work is paid for; `write_output` checks again."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    if path.is_file() and path.stat().st_size and not kind.recognises(path):
        raise UserError(f"{path} exists, and is not an earlier {kind.name}. Delete it, or choose another name.")


def write_output(path: Path, content: str | bytes, kind: Kind) -> None:
    check_output(path, kind)
    write_file(path, content)
