"""Progress, rate, time left and cost, on one line of a terminal."""

import sys
import time
from collections.abc import Callable
from datetime import timedelta
from shutil import get_terminal_size


class Progress:
    def __init__(self) -> None:
        self._is_shown = sys.stderr.isatty()
        self._start = self._drawn = time.monotonic()
        self._arrived = self._width = 0

    def reply(self, done: int, total: int, cost: Callable[[], str] = str) -> None:
        self._arrived += 1
        if self._is_shown and (now := time.monotonic()) - self._drawn > 0.1:
            self._drawn, rate = now, self._arrived / (now - self._start)
            left = timedelta(seconds=round((total - done) / rate))
            line = f"{done:,} of {total:,} replies, {rate:,.1f}/s, {left} left"
            line = "; ".join(filter(None, [line, cost()]))
            self._draw(line[: get_terminal_size().columns - 1])  # a line that wraps cannot be drawn over

    def close(self) -> None:
        if self._width:
            self._draw("")

    def _draw(self, line: str) -> None:
        print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)
        self._width = len(line)


class Marks:
    """One # a reply, for short runs."""

    def __init__(self) -> None:
        self._has_drawn = False

    def reply(self) -> None:
        print("#", end="", file=sys.stderr, flush=True)
        self._has_drawn = True

    def close(self) -> None:
        if self._has_drawn:
            print("\n", file=sys.stderr)
