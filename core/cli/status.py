"""Show what an archive has due, spent, missed and suspect. It calls no model and writes nothing.

example:
  llm-archive status /srv/archive
"""

from argparse import ArgumentParser, Namespace

from core.cli.archive_arguments import add_archive_arguments
from core.cycle.config import read_config
from core.cycle.status import status_lines
from core.errors import DONE
from core.plumbing import clock
from core.plumbing.terminal import say


def configure(parser: ArgumentParser) -> None:
    add_archive_arguments(parser)


def execute(args: Namespace) -> int:
    say("\n".join(status_lines(read_config(args.root, args.config), clock.today())))
    return DONE
