"""Replay the golden vectors and report on them. `python3 -m core.instrument.verify` is `llm-archive verify`."""

import sys
from contextlib import nullcontext

from core.instrument.program import program
from core.instrument.vectors import Failure, ask_core, load, replay, shown
from core.plumbing.terminal import counted, say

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
    say(f"{NAME}: {failed} of {len(everything)} vectors fail" if failed else f"{NAME}: all vectors pass")
    return not failed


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
