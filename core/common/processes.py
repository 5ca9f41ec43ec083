"""Start a program in a session of its own, and end it with all that it started."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO
from weakref import WeakSet

Stream = IO[bytes] | int | None
_started: "WeakSet[subprocess.Popen[bytes]]" = WeakSet()
_killed: "WeakSet[subprocess.Popen[bytes]]" = WeakSet()
_starting = threading.RLock()


def start(words: Sequence[str], stdin: Stream, stdout: Stream, stderr: Stream) -> "subprocess.Popen[bytes]":
    """Return the running program. A signal that comes meanwhile is acted on once the program can be ended."""
    process = None
    try:
        with _signals_held(), _starting:
            process = subprocess.Popen(words, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True)
            _started.add(process)
    except KeyboardInterrupt:
        if process:
            kill(process)
        raise
    return process


def waiting_for(process: "subprocess.Popen[bytes]") -> threading.Thread:
    """Return a thread that ends with a program. Joining it has none of the delay of Popen's timeout, which polls."""
    waiting = threading.Thread(target=process.wait, daemon=True)
    waiting.start()
    return waiting


def kill(process: "subprocess.Popen[bytes]") -> None:
    """End a program with all that it started, since `go run` and its like leave the work to a child."""
    if process not in _killed:  # by a second time, its number may be another's
        _killed.add(process)
        _signal(process)
    process.wait()


def end_with_us() -> None:
    """Have SIGTERM and a closed terminal end the started programs too, which their own sessions would spare."""
    for number in _signals():
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _end_all)


def _signals() -> list[signal.Signals]:
    """Return the signals that end a command, if this thread can handle them."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        return []
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]


@contextmanager
def _signals_held() -> Iterator[None]:
    held: list[int] = []
    handled = [number for number in _signals() if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, lambda number, frame: held.append(number)) for number in handled}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def _end_all(number: int, frame: object) -> None:
    with _starting:
        for process in list(_started):
            if process.returncode is None:
                _signal(process)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _signal(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
