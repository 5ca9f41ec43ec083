"""Replay the golden vectors and report on them. `python3 -m core.instrument.verify` is `llm-archive verify`."""

import sys
from contextlib import nullcontext

from core.common.terminal import counted, say
from core.instrument.freeze import pins, undisclosed_changes
from core.instrument.program import program
from core.instrument.vectors import Failure, ask_core, load, replay, shown

NAME = "core/instrument/verify.py"
_SHOWN = 5  # failures of a group, and differences of a failure


def verify(against: str | None, timeout: float) -> bool:
    """Whether core/measure, or else the given command, answers every vector rightly."""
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
    changes = [] if against else _check_freeze()
    if failed:
        say(f"{NAME}: {failed} of {len(everything)} vectors fail")
    else:
        say(f"{NAME}: core/measure has an undisclosed change" if changes else f"{NAME}: all vectors pass")
    return not (failed or changes)


def _check_freeze() -> list[str]:
    changes = undisclosed_changes()
    say(f"[{'FAIL' if changes else 'PASS'}] frozen files: {counted(len(pins()['files']), 'file')}")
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
