"""Start a program in a session of its own, and end it with all that it started."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO
from weakref import WeakSet

Stream = IO[bytes] | int | None
_started: "WeakSet[subprocess.Popen[bytes]]" = WeakSet()
_killed: "WeakSet[subprocess.Popen[bytes]]" = WeakSet()
_starting = threading.RLock()


def start(words: Sequence[str], stdin: Stream, stdout: Stream, stderr: Stream) -> "subprocess.Popen[bytes]":
    with _starting:
        process = subprocess.Popen(words, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True)
        _started.add(process)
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
    if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _end_all)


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
