"""Pack a finished run into one file, for an archive to accept as a comparison point.

Nothing is sent. The command says what the file discloses, so that you can decide whether to pass it on.

examples:
  llm-archive submit runs/2027-01-02__support_routing__wording__v101__llama3.2__r0
  llm-archive submit runs/2027-01-02__support_routing__wording__v101__llama3.2__r0 --out point.jsonl
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.audit.points import MAX_BYTES, Refused, audit_failures, own_failures, protocol_failures
from core.common.errors import DONE
from core.common.files import read_text
from core.common.outputs import copy_of, write_output
from core.common.terminal import note, say
from core.panels.bundled import bundled_ids, load_bundled
from core.reports.disclosure import disclosure
from core.runs.run import LEDGER, read_run


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", type=Path, help="the run's folder")
    add("--out", metavar="FILE", type=Path, help="the file to write (default: <run_id>.jsonl)")


def execute(args: Namespace) -> int:
    run = read_run(args.run)
    if failures := [*own_failures(run, run.protocol["lane"]), *audit_failures(run)]:
        raise Refused(run.folder, failures)
    out: Path = args.out or Path(f"{run.run_id}.jsonl")
    ledger = read_text(run.folder / LEDGER, MAX_BYTES)
    write_output(out, ledger, copy_of(ledger))
    say(f"Wrote {out}. Nothing was sent.\n\n{disclosure(run)}")
    if unlike := list(protocol_failures(run.protocol, [*map(load_bundled, bundled_ids())])):
        warning = "\nThis is no bundled protocol. An archive that has not published it will refuse the file:"
        note("\n  ".join([warning, *unlike]))
    return DONE
