"""Which code is running: its version, its commit, and its method's hash."""

import re
import subprocess
from functools import cache
from pathlib import Path
from typing import TypedDict

from core import __version__
from core.methods.pins import analysis_code_sha
from core.methods.seam import Method

PACKAGE = Path(__file__).parents[1]


class Code(TypedDict):
    version: str
    commit: str | None  # None outside a git checkout
    has_uncommitted_changes: bool | None
    analysis_code_sha: str | None  # None where no method reads the replies


def code(method: Method | None) -> Code:
    status = _git_status()
    commit = re.search("^# branch.oid ([0-9a-f]+)$", status, re.MULTILINE)
    return {
        "version": __version__,
        "commit": commit[1] if commit else None,
        "has_uncommitted_changes": bool(re.search("^[^#]", status.strip(), re.MULTILINE)) if commit else None,
        "analysis_code_sha": analysis_code_sha(method) if method else None,
    }


@cache
def _git_status() -> str:
    # An installed copy may lie inside some other project's checkout, whose commit says nothing of ours.
    if not (PACKAGE.parent / ".git").exists():
        return ""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--", "."]
    try:
        return subprocess.run(command, cwd=PACKAGE, capture_output=True, timeout=10).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return ""
