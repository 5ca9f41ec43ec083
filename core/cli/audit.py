"""Recompute runs or published files from their raw replies, offline.

DIR is a run, a folder of runs, an archive's published folder, or the original LLM-Archive's files.
The exit code is 1 on any mismatch, and otherwise 3 if a run is unfinished.

examples:
  llm-archive audit runs
  llm-archive audit .
  llm-archive audit . --since manifest-of-january.json
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from core.audit.target import audit
from core.common.errors import CHECK_FAILED, DONE, INCOMPLETE
from core.common.terminal import say


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="DIR", type=Path)
    add("--since", metavar="MANIFEST", type=Path, help="an earlier manifest.json; show that history was only added to")


def execute(args: Namespace) -> int:
    findings, limits = audit(args.path, args.since)
    statuses: Counter[str] = Counter()
    for finding in findings:
        say(str(finding))
        statuses[finding.status] += 1
    counts = ", ".join(f"{number:,} {status}" for status, number in statuses.most_common())
    say(f"\n{'The audit failed' if statuses['MISMATCH'] else 'No mismatch'}: {counts}.\n{limits}".rstrip())
    if statuses["MISMATCH"]:
        return CHECK_FAILED
    return INCOMPLETE if statuses["UNFINISHED"] else DONE
