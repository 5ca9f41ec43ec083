"""What is to be asked, and why asking may end early."""

from collections.abc import Hashable
from typing import NamedTuple

from core.common.errors import CallFailed
from core.measure.client import Meta
from core.methods.messages import Request


class Job(NamedTuple):
    key: int
    request: Request
    meta: Meta = Meta("", "", 0)
    has_failed: bool = False  # its case did, in an earlier command, so another failure is no sign of an outage

    @property
    def case(self) -> Hashable:
        return self.meta.scenario_id or self.key

    @property
    def question(self) -> Hashable:
        """What the repetitions of one request share."""
        return self.case, self.meta.version


class Call(NamedTuple):
    """One attempt at a job."""

    job: Job
    attempt: int = 1
    waited_out: int = 0  # of the earlier attempts, those that met a rate limit and so used up no retry
    not_before: float = 0  # by the monotonic clock
    number: int = 0  # among the calls in the order of their start, once it has started


class Stop(Exception):
    """Why collecting ended with jobs missing. The `save` function may raise one too."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause  # failed, rejected, budget, model_changed, unreadable, or a caller's own


def stop_for(failure: CallFailed, cause: str = "failed", message: str | None = None) -> Stop:
    """Return the Stop that a failed request leads to, with that failure as its `__cause__`."""
    stop = Stop(cause, message or str(failure))
    stop.__cause__ = failure
    return stop
