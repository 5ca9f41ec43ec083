"""Audit an outsider's run, as `submit` packed it, and add it to an archive as a comparison point.

The whole file is published, and it stays. If it fails, each failed condition is named and nothing changes.

examples:
  llm-archive accept point.jsonl
  llm-archive accept point.jsonl --archive site
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.archive.events import EVENTS
from core.audit.points import accept
from core.common.errors import DONE, UserError
from core.common.terminal import say
from core.operate.exposure import refuse_exposed
from core.publish.render import PAGE, changing


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path)
    add("--archive", metavar="DIR", type=Path, default=Path(), help="the archive's folder (default: the current one)")


def execute(args: Namespace) -> int:
    root: Path = args.archive
    if not (root / EVENTS).exists():
        raise UserError(f"{root.absolute()} has no {EVENTS.as_posix()}, so it is no archive. Name one with --archive.")
    with changing(root) as log:
        refuse_exposed(root, log.events)
        say(f"Accepted {accept(log, args.file)} as a comparison point.")
    say(f"{root / PAGE} shows it in a table of its own, on no curve.")
    return DONE
