"""Start a worker process, and exchange messages with it from any number of threads."""

import json
import subprocess
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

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


class Worker:
    """One process. When it has ended, it stays so."""

    def __init__(self, python: str, target: str, known_answers: list[str], concurrency: int) -> None:
        words = [python, "-c", _START, str(Path(__file__).parents[1])]
        self._process = processes.start(words, subprocess.PIPE, subprocess.PIPE, None)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._numbers, self._writing, self._turn = count(), threading.Lock(), threading.Condition(threading.Lock())
        self._answers: dict[int, list[Any]] = {}
        self._is_being_read = self.has_ended = False
        try:
            loaded = self._load(python, target, known_answers, concurrency)
        except BaseException:
            self.kill()
            raise
        self.source_sha256: str = loaded["source_sha256"]
        self.parameters: list[str] = loaded["parameters"]

    def exchange(self, message: list[object], timeout: float | None) -> list[Any] | None:
        """Return the answer, or None if the process ends first. At the timeout, kill it and raise TimeoutError."""
        if timeout is None:
            return self._exchange(message)
        with processes.time_limit(timeout, self.kill):
            return self._exchange(message)

    def close(self) -> None:
        """Let the application exit in its own way, and then end whatever is left of it."""
        try:
            with suppress(OSError), processes.time_limit(SECONDS_TO_EXIT, self.kill):  # TimeoutError is an OSError
                self._input.close()
                self._process.wait()
        finally:
            self.kill()

    def kill(self) -> str:
        """End the process, and return how it ended."""
        self.has_ended = True
        processes.kill(self._process)
        with suppress(OSError):
            self._input.close()
        status = self._process.returncode
        return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"

    def _load(self, python: str, target: str, known_answers: list[str], concurrency: int) -> Any:
        # A wrapper script or a sitecustomize module may print before the worker can prevent it.
        if not any(_GREETING.encode() + b'"' in line for line in self._output):
            raise UserError(f"{python} could not run the function. Give --python an interpreter of 3.10 or later.")
        self._send([target, known_answers, concurrency])
        if not (line := self._output.readline()):
            raise UserError(f"--function could not import {target}: its process {self.kill()}.")
        loaded = json.loads(line)
        if "error" in loaded:
            raise UserError(loaded["error"])
        return loaded

    def _exchange(self, message: list[object]) -> list[Any] | None:
        number = next(self._numbers)
        self._send([number, *message])
        # The callers take turns at reading for all, since a thread that only reads would slow every call.
        with self._turn:
            while number not in self._answers and not self.has_ended:
                if self._is_being_read:
                    self._turn.wait()
                else:
                    self._read_an_answer()
            return self._answers.pop(number, None)

    def _send(self, message: object) -> None:
        line = f"{json.dumps(message)}\n".encode()
        with self._writing, suppress(OSError, ValueError):  # it has ended, as the reader will find
            self._input.write(line)
            self._input.flush()

    def _read_an_answer(self) -> None:
        """Wait for one line, without holding the lock meanwhile."""
        self._is_being_read = True
        self._turn.release()
        try:
            line = self._output.readline()
        finally:
            self._turn.acquire()
            self._is_being_read = False
            self._turn.notify_all()
        if line.endswith(b"\n"):
            number, *answer = json.loads(line.decode())
            self._answers[number] = answer
        else:
            self.has_ended = True
