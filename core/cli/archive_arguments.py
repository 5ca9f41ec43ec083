"""How `cycle` and `status` find an archive."""

from argparse import ArgumentParser
from pathlib import Path


def add_archive_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "root", metavar="DIR", nargs="?", type=Path, default=Path(), help="the published folder (default: .)"
    )
    parser.add_argument(
        "--config", metavar="FILE", type=Path, help="its configuration (default: DIR/open-lane/archive.ini)"
    )
