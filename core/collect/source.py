"""Which code is running: its version, its commit, and its method's hash."""

import re
from functools import cache
from pathlib import Path
from typing import TypedDict

from core import __version__
from core.methods.pins import analysis_code_sha
from core.methods.seam import Method

PACKAGE = Path(__file__).parents[1]
BUILT_FROM = PACKAGE / "commit.txt"  # filled in by a build, and by git when it makes a ZIP


class Code(TypedDict):
    version: str
    commit: str | None  # None if neither git nor the build knew it
    has_uncommitted_changes: bool | None
    analysis_code_sha: str | None  # None where no method reads the replies


def code(method: Method | None) -> Code:
    commit, has_changes = revision()
    sha = analysis_code_sha(method) if method else None
    return Code(version=__version__, commit=commit, has_uncommitted_changes=has_changes, analysis_code_sha=sha)


@cache
def revision() -> tuple[str | None, bool | None]:
    """Return the commit, and whether `core/` differed from it."""
    if built := re.match("([0-9a-f]{40,64})( changed)?", BUILT_FROM.read_text()):
        return built[1], bool(built[2])
    status = _git_status()
    commit = re.search("^# branch.oid ([0-9a-f]+)$", status, re.MULTILINE)
    return (commit[1], bool(re.search("^[^#]", status.strip(), re.MULTILINE))) if commit else (None, None)


def _git_status() -> str:
    # A copy may lie inside some other project's checkout, whose commit says nothing of ours.
    if not (PACKAGE.parent / ".git").exists():
        return ""
    import subprocess  # slow to import, and an installed copy never needs it

    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--", "."]
    try:
        return subprocess.run(command, cwd=PACKAGE, capture_output=True, timeout=10).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return ""
