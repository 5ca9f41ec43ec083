"""Which code is running: its hashes, version and commit."""

import re
import subprocess
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TypedDict

from core import __version__
from core.measure.chain import digest

PACKAGE = Path(__file__).parents[1]
_GRAMMAR_FILES = {
    1: ("text.py", "grammar.py"),
    2: ("text.py", "grammar.py", "grammar_v2.py"),
    3: ("text.py", "grammar.py", "grammar_v3.py", "json_reply.py"),
}


class Code(TypedDict):
    version: str
    commit: str | None  # None outside a git checkout
    has_uncommitted_changes: bool | None
    analysis_code_sha: str


@cache
def measure_files() -> dict[str, str]:
    """The hash of each file of core/measure, whichever line ends the checkout has."""
    paths = sorted((PACKAGE / "measure").glob("*.py"))
    return {path.name: sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() for path in paths}


def analysis_code_sha() -> str:
    return digest(measure_files())


def extractor_sha(grammar_version: int) -> str:
    return digest({name: measure_files()[name] for name in _GRAMMAR_FILES[grammar_version]})


@cache
def code() -> Code:
    status = _git_status()
    commit = re.search("^# branch.oid ([0-9a-f]+)$", status, re.MULTILINE)
    return {
        "version": __version__,
        "commit": commit[1] if commit else None,
        "has_uncommitted_changes": bool(re.search("^[^#]", status.strip(), re.MULTILINE)) if commit else None,
        "analysis_code_sha": analysis_code_sha(),
    }


def _git_status() -> str:
    # An installed copy may lie inside some other project's checkout, whose commit says nothing of ours.
    if not (PACKAGE.parent / ".git").exists():
        return ""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--", "."]
    try:
        return subprocess.run(command, cwd=PACKAGE, capture_output=True, timeout=10).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return ""
