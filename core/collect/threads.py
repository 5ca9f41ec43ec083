"""Threads that make calls, and hand each result back to the thread that started them."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple


class _Task(NamedTuple):
    action: Callable[[], object]
    outcome: "SimpleQueue[Exception | None]"


class Crew:
    def __init__(self) -> None:
        self._tasks: SimpleQueue[_Task | None] | None = None  # while threads run; None in it says that one has ended

    def run(self, work: Callable[[], None], threads: int) -> None:
        """Do the work on so many threads, and what they hand back on this one. After Ctrl-C, nothing more is done."""
        tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._tasks = tasks

        def work_and_report() -> None:
            try:
                work()
            finally:
                tasks.put(None)

        for _ in range(threads):
            threading.Thread(target=work_and_report, daemon=True).start()  # so Ctrl-C waits for no slow server
        while threads:
            with suppress(Empty):
                if task := tasks.get(timeout=0.2):  # on Windows an endless wait would not see Ctrl-C
                    _do(task)
                else:
                    threads -= 1
        self._tasks = None

    def hand_back(self, action: Callable[[], object]) -> None:
        """Have the starting thread do something, wait for it, and raise what it raised."""
        if self._tasks is None:
            action()
            return
        task = _Task(action, SimpleQueue())
        self._tasks.put(task)
        if error := task.outcome.get():
            raise error


def _do(task: _Task) -> None:
    try:
        task.action()
    except Exception as error:
        task.outcome.put(error)
    else:
        task.outcome.put(None)
