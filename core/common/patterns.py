"""A time limit on the user's regular expression, which may backtrack for years over one reply.

The methods that run it are pinned, so it is watched from outside. Python's matcher stops for nothing but a signal,
and only on the main thread, so that is where replies must be read.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from core.common.errors import UserError

LONGEST_SECONDS: float = 5  # of processor time, so a busy machine changes nothing
_TICKS = 5
_MATCHING = {"findall", "finditer", "search", "match", "fullmatch"}


@contextmanager
def patterns_limited() -> Iterator[None]:
    """Raise UserError inside the block if a method spends LONGEST_SECONDS on matching one text."""
    is_main = threading.current_thread() is threading.main_thread()
    # The signal is taken already if this block is inside another, or under a profiler.
    if sys.platform == "win32" or not is_main or signal.getsignal(signal.SIGVTALRM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGVTALRM, _Watch().tick)
    signal.setitimer(signal.ITIMER_VIRTUAL, LONGEST_SECONDS / _TICKS, LONGEST_SECONDS / _TICKS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)


class _Watch:
    """Sees whether one call of a function stands at one instruction, tick after tick."""

    def __init__(self) -> None:
        self._place: tuple[FrameType, int] | None = None
        self._ticks = 0

    def tick(self, number: int, frame: FrameType | None) -> None:
        if frame is None or not _may_be_matching(frame):
            self._place = None
            return
        place = frame, frame.f_lasti
        self._ticks = self._ticks + 1 if place == self._place else 0
        self._place = place
        if self._ticks >= _TICKS:
            raise UserError(
                f"The pattern took over {LONGEST_SECONDS:g} s to read one reply, and might never end. Give a --pattern"
                r" with no repeat inside another, as in (\w+\s*)+, and no .* at its start."
            )


def _may_be_matching(frame: FrameType) -> bool:
    is_in_method = frame.f_globals.get("__name__", "").startswith("core.methods.")
    return is_in_method and not _MATCHING.isdisjoint(frame.f_code.co_names)
