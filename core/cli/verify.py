"""Replay the golden vectors, offline, on this installation or on another implementation of SPEC.md.

  llm-archive verify
  llm-archive verify --against 'node answer.js'

The other program reads a JSON request on each line and writes a JSON answer on each line; section 12
of SPEC.md defines both. The exit code is 1 if any vector fails.
"""

import argparse

from core.common.errors import CHECK_FAILED, DONE, UserError
from core.instrument.verify import verify

MAX_TIMEOUT = 86_400


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--against", metavar="COMMAND", help="check this program; it is run without a shell")
    parser.add_argument(
        "--timeout", type=float, default=60, metavar="SECONDS", help="how long to wait for each answer (default: 60)"
    )


def execute(args: argparse.Namespace) -> int:
    if not 0 < args.timeout <= MAX_TIMEOUT:
        raise UserError(f"--timeout must be above 0 and at most {MAX_TIMEOUT:,} seconds.")
    return DONE if verify(args.against, args.timeout) else CHECK_FAILED
