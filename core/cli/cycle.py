"""Do an archive's work for today: check the instrument, run or resume what is due, audit, record and render.

Call it as often as you like. It prints each change that it finds between a run and the one before it.
The exit code is 1 if a check failed, and 3 if a due job has no measurement yet.

examples:
  llm-archive cycle
  llm-archive cycle /srv/archive --config /etc/archive.ini
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from core.archive.events import EventLog
from core.cli import status
from core.collect.ledger import LedgerBusy
from core.common.errors import DONE
from core.common.terminal import note
from core.operate.config import read_config
from core.operate.cycle import run_cycle
from core.operate.exposure import refuse_exposed
from core.publish.render import refuse_foreign


def configure(parser: ArgumentParser) -> None:
    status.configure(parser)  # both find an archive in the same way


def execute(args: Namespace) -> int:
    config = read_config(args.root, args.config)
    refuse_foreign(config.root)
    try:
        log = EventLog(config.root)
    except LedgerBusy:
        note("Another process is working on this archive, so there is nothing to do.")
        return DONE
    with closing(log):
        refuse_exposed(config.root, log.events, config)
        return run_cycle(config, log, note)
