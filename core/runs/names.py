"""A run's name: <date>__<protocol>__<model>__r<replicate>, safe as a folder name on every system."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from core.measure.chain import text_digest, utf8

# Underscores that could be taken for the separator are escaped too.
_UNSAFE = re.compile(r"[^A-Za-z0-9._-]|_(?=_|\Z)|(?<![^_])_")
_RUN_ID = re.compile(r"(\d{4}-\d\d-\d\d)__(.+)__(.+?)__r(\d{1,9})", re.ASCII)
_LONGEST_MODEL = 100


class RunName(NamedTuple):
    date: str
    protocol_id: str
    model: str
    replicate: int

    def __str__(self) -> str:
        return f"{self.date}__{self.protocol_id}__{folder_safe(self.model)}__r{self.replicate}"


def folder_safe(model: str) -> str:
    """Return a model's name as it stands in a folder's.

    >>> folder_safe("org/llama3.2:1b")
    'org%2Fllama3.2%3A1b'
    """
    safe = _UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in utf8(found[0])), model)
    return safe if len(safe) <= _LONGEST_MODEL else f"{safe[: _LONGEST_MODEL - 17]}-{text_digest(model)[:16]}"


def parse_run_id(run_id: str) -> RunName | None:
    """Return the parts of a run's name, or None if it is not one.

    >>> parse_run_id("2027-01-02__a__wording__v1__llama3.2%3A1b__r0")
    RunName(date='2027-01-02', protocol_id='a__wording__v1', model='llama3.2:1b', replicate=0)
    """
    found = _RUN_ID.fullmatch(run_id) if len(run_id) < 1000 else None
    return RunName(found[1], found[2], unquote(found[3]), int(found[4])) if found else None


def in_order_made(run_id: str) -> tuple[str, int]:
    """Return a key that sorts runs by name, with their replicates as numbers.

    >>> max("d__p__m__r9", "d__p__m__r10", key=in_order_made)
    'd__p__m__r10'
    """
    found = re.fullmatch(r"(.*__r)(\d{1,9})", run_id, re.ASCII)
    return (found[1], int(found[2])) if found else (run_id, 0)
