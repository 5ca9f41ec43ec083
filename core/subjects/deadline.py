"""A time limit on a call that has none of its own."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, call: Callable[[], T]) -> T:
    """Return or raise what the call does, or raise TimeoutError. A late call cannot be stopped, and is left behind."""
    results: list[T] = []
    errors: list[BaseException] = []

    def keep() -> None:
        try:
            results.append(call())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=keep, daemon=True)
    thread.start()
    thread.join(seconds)
    if results:
        return results[0]
    raise errors[0] if errors else TimeoutError(f"no answer in {seconds:.3g} s")
