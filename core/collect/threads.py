"""Threads that only make calls. All else is left to the thread that collects, so nothing needs a lock."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
LONGEST_WAIT_SECONDS = 0.2  # on Windows an endless wait would not see Ctrl-C


class Crew(Generic[Task, Result]):
    """It has as many threads as it was ever given tasks at once. `do` must raise nothing."""

    def __init__(self, do: Callable[[Task], Result]) -> None:
        self._do, self._threads = do, 0
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()  # None ends a thread
        self._results: SimpleQueue[Result] = SimpleQueue()
        self.in_flight = 0

    def start(self, task: Task, is_alone: bool) -> None:
        """Begin a task. One that goes alone is done on this thread, as the user's own code may need."""
        self.in_flight += 1
        if is_alone:
            self._results.put(self._do(task))
            return
        self._tasks.put(task)
        if self._threads < self.in_flight:
            self._threads += 1
            threading.Thread(target=self._work, daemon=True).start()  # so Ctrl-C waits for no slow server

    def finished(self, seconds: float) -> list[Result]:
        """Return the results that have come in, after waiting at most so long for the first."""
        try:
            results = [self._results.get(timeout=min(seconds, LONGEST_WAIT_SECONDS))]
        except Empty:
            return []
        while not self._results.empty():
            results.append(self._results.get())
        self.in_flight -= len(results)
        return results

    def close(self) -> None:
        for _ in range(self._threads):
            self._tasks.put(None)

    def _work(self) -> None:
        while (task := self._tasks.get()) is not None:
            self._results.put(self._do(task))
