"""What the user's own function and program share: their input, and what is made of their failures."""

from collections.abc import Mapping
from typing import Any

from core.common.errors import CallFailed
from core.common.terminal import note
from core.methods.messages import Request

FAILURES_OF_BROKEN_CODE = 4  # so many before any reply, and waiting is no use
_MOST_SHOWN = 3


def input_of(request: Request) -> str | Mapping[str, Any]:
    """Return the filled request if there is one, and otherwise the filled template."""
    if request.system:
        raise CallFailed("Only a model takes a system prompt. Put that text in the template.")
    return request.prompt if request.body is None else request.body


class Raised(Exception):
    """An exception of a function's, as plain values that can leave its process: the arguments of `Failures.failed`."""


class UnexplainedFailure(CallFailed):
    """A failure that may come of the text or of an outage. The collector tells which by asking other texts."""


def no_reply(what: str, timeout: float | None) -> CallFailed:
    return UnexplainedFailure(f"The {what} gave no reply in {timeout:g} s. Allow longer with --timeout.", "transient")


class Failures:
    """Shows what the code said as it failed. That may hold a key, so it goes to the terminal and never to a ledger."""

    def __init__(self) -> None:
        self.has_replied, self._count = False, 0
        self._shown: set[str] = set()

    def failed(self, message: str, details: str, kind: str | None = None, is_bug: bool = False) -> CallFailed:
        """Return the failure to raise. Broken code is not retried, but other cases are asked: one may be at fault."""
        self._count += 1
        if details and message not in self._shown and len(self._shown) < _MOST_SHOWN:
            self._shown.add(message)
            note(f"{message}\n  " + details.replace("\n", "\n  "))
        if kind:
            return CallFailed(message, kind)
        if not self.has_replied and (is_bug or self._count >= FAILURES_OF_BROKEN_CODE):
            return CallFailed(message, "rejected")
        return UnexplainedFailure(message, "transient")
