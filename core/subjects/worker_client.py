"""Start a worker process, and exchange messages with it from any number of threads."""

import pickle
import subprocess
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from core.common import processes
from core.common.errors import UserError

SECONDS_TO_EXIT = 5  # for the application's own exit handlers, which may send its logs
_GREETING = "llm-archive worker"
# Our package is loaded by its place, so that nothing else of our environment enters the application's.
_START = f"""
import sys
if sys.version_info < (3, 10):
    sys.exit("This is Python %d.%d." % sys.version_info[:2])
sys.path[:] = filter(None, sys.path)
sys.modules["core"] = type(sys)("core")
sys.modules["core"].__path__ = [sys.argv[1]]
from core.subjects.worker import main
main({_GREETING!r})
"""


class Setup(NamedTuple):
    python: str
    target: str  # MODULE:NAME or FILE.py:NAME
    known_answers: list[str]
    concurrency: int
    timeout: float | None  # of one call


class Worker:
    """One process. When it has ended, it stays so."""

    def __init__(self, setup: Setup) -> None:
        words = [setup.python, "-c", _START, str(Path(__file__).parents[1])]
        self._process = processes.start(words, subprocess.PIPE, subprocess.PIPE, None)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._numbers, self._writing, self._lock = count(), threading.Lock(), threading.Lock()
        self._turn = threading.Condition(self._lock)
        self._answers: dict[int, Any] = {}
        self._calls: dict[int, float] = {}  # when each one in flight began
        self._late_call: int | None = None
        self._is_being_read = self.has_ended = False
        try:
            self.source_sha256, self.parameters = self._load(setup)
        except BaseException:
            self.kill()
            raise
        if setup.timeout:
            threading.Thread(target=self._watch, args=[setup.timeout], daemon=True).start()

    def exchange(self, message: object) -> Any:
        """Return the answer, or None if the process ends first. Raises TimeoutError if it was ended for this call."""
        number = next(self._numbers)
        self._calls[number] = time.monotonic()
        try:
            self._send((number, message))
            answer = self._answer(number)
        except BaseException:  # such as Ctrl-C
            self.kill()
            raise
        finally:
            del self._calls[number]
        if answer is None:
            self.kill()  # its children too
            if number == self._late_call:
                raise TimeoutError
        return answer

    def wait_until_idle(self) -> None:
        while True:
            time.sleep(0.01)  # first, since a call that has just been let in may not be counted yet
            if not self._calls:
                return

    def close(self) -> None:
        """Let an idle application exit in its own way, and then end whatever is left of it."""
        try:
            if not (self._calls or self.has_ended):
                self._input.close()
                processes.waiting_for(self._process).join(SECONDS_TO_EXIT)
        finally:
            self.kill()
            if not self._calls:  # else a thread is still reading it
                self._output.close()

    def kill(self) -> str:
        """End the process, and return how it ended."""
        self.has_ended = True
        processes.kill(self._process)
        with suppress(OSError):
            self._input.close()
        status = self._process.returncode
        return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"

    def _load(self, setup: Setup) -> tuple[str, list[str]]:
        # A wrapper script or a sitecustomize module may print before the worker can prevent it.
        if not any(line.endswith(f"{_GREETING}\n".encode()) for line in self._output):
            raise UserError(
                f"{setup.python} could not run the function. Give --python an interpreter of 3.10 or later."
            )
        self._send((setup.target, setup.known_answers, setup.concurrency))
        if (loaded := self._receive()) is None:
            raise UserError(f"--function could not import {setup.target}: its process {self.kill()}.")
        if "error" in loaded:
            raise UserError(loaded["error"])
        return loaded["source_sha256"], loaded["parameters"]

    def _answer(self, number: int) -> Any:
        """Wait for one call's answer. The callers take turns at reading, since a reading thread would slow each."""
        with self._lock:
            while number not in self._answers and not self.has_ended:
                if self._is_being_read:
                    self._turn.wait()
                else:
                    self._read_for_all()
            return self._answers.pop(number, None)

    def _read_for_all(self) -> None:
        self._is_being_read = True
        self._lock.release()
        try:
            received = self._receive()
        finally:
            self._lock.acquire()
            self._is_being_read = False
            if len(self._calls) > 1:
                self._turn.notify_all()
        if received is None:
            self.has_ended = True
        else:
            self._answers[received[0]] = received[1]

    def _send(self, message: object) -> None:
        data = pickle.dumps(message, protocol=5)  # which every interpreter that we take can read
        with self._writing:
            try:
                self._input.write(data)
                self._input.flush()
            except (OSError, ValueError):
                return  # it has ended, as the reader will find

    def _receive(self) -> Any:
        try:
            return pickle.load(self._output)
        except (EOFError, ValueError, pickle.UnpicklingError):
            return None

    def _watch(self, timeout: float) -> None:
        """End the process when a call is late."""
        while not self.has_ended:
            now = time.monotonic()
            began, number = min(((began, number) for number, began in self._calls.copy().items()), default=(now, None))
            if now >= began + timeout:
                self._late_call = number
                self.kill()
            else:
                time.sleep(min(1, began + timeout - now))
