"""Replay the golden vectors and report on them. `python3 -m core.instrument.verify` is `llm-archive verify`."""

import sys
from contextlib import nullcontext

from core.common.terminal import counted, say
from core.instrument.program import program
from core.instrument.vectors import Failure, ask_core, load, replay, shown
from core.methods.pins import pin, undisclosed_changes
from core.methods.registry import folders

NAME = "core/instrument/verify.py"
_SHOWN = 5  # failures of a group, and differences of a failure


def verify(against: str | None, timeout: float) -> bool:
    """Return whether this installation, or else the given command, answers every vector rightly."""
    groups = load()
    everything = [vector for vectors in groups.values() for vector in vectors]
    failed = 0
    with nullcontext(ask_core) if against is None else program(against, everything, timeout) as ask:
        for group, vectors in groups.items():
            failures = replay(vectors, ask)
            failed += len(failures)
            size = counted(len(vectors), "vector")
            say(f"[FAIL] {group}: {len(failures)} of {size}" if failures else f"[PASS] {group}: {size}")
            for failure in failures[:_SHOWN]:
                _explain(failure)
            if len(failures) > _SHOWN:
                say(f"  and {len(failures) - _SHOWN} more")
    changes = [] if against else [change for folder in folders() for change in _check_pin(folder)]
    if failed:
        say(f"{NAME}: {failed} of {len(everything)} vectors fail")
    else:
        say(f"{NAME}: a method has an undisclosed change" if changes else f"{NAME}: all vectors pass")
    return not (failed or changes)


def _check_pin(folder: str) -> list[str]:
    changes = undisclosed_changes(folder)
    say(f"[{'FAIL' if changes else 'PASS'}] frozen files of {folder}: {counted(len(pin(folder)['files']), 'file')}")
    for change in changes:
        say(f"  {change}")
    if changes:
        say("  Undo the change, or record it with `llm-archive archive disclose`.")
    return changes


def _explain(failure: Failure) -> None:
    vector = failure.vector
    say(f"  {vector.name}\n    {vector.op} {shown(vector.input)}")
    for difference in failure.differences[:_SHOWN]:
        say(f"    {difference}")
    if vector.working:
        say(f"    working: {vector.working}")


if __name__ == "__main__":
    from core.cli.main import command

    sys.exit(command("verify", sys.argv[1:], "python3 -m core.instrument.verify"))
