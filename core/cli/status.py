"""Show what an archive has due, spent, missed, changed and suspect. It calls no model and writes nothing.

example:
  llm-archive status /srv/archive
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.common import clock
from core.common.errors import DONE
from core.common.terminal import say
from core.operate.config import read_config
from core.operate.status import status_lines


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("root", metavar="DIR", nargs="?", type=Path, default=Path(), help="the published folder (default: .)")
    add("--config", metavar="FILE", type=Path, help="its configuration (default: DIR/open-lane/archive.ini)")


def execute(args: Namespace) -> int:
    say("\n".join(status_lines(read_config(args.root, args.config), clock.today())))
    return DONE
