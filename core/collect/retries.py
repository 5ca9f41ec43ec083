"""What follows a failed call: a retry after a wait, a retry after the other jobs, giving the job up, or a stop."""

import random
import time
from collections.abc import Hashable

from core.collect.budget import Limits
from core.collect.jobs import Call, Job, stop_for
from core.common.errors import CallFailed
from core.common.terminal import note
from core.subjects.own_code import UnexplainedFailure

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 8
LONGEST_RETRY_AFTER_SECONDS = 120
RATE_LIMIT_PATIENCE = 300  # times the first delay, with no reply: over two of the minutes that limits are counted in
OUTAGE_FAILURES, OUTAGE_CASES = 12, 3  # so many failures in a row, over so many cases, and the rest would fail too
REJECTED_CASES = 20  # so many before any reply, and the fault is not in the cases
MOST_SET_ASIDE = 12  # cases with no reply between them; further failures are waited out one by one


class Retries:
    """`had_replies` says whether these settings worked in an earlier command."""

    def __init__(self, limits: Limits, had_replies: bool) -> None:
        self._limits, self._had_replies, self.has_replied = limits, had_replies, False
        self.given_up: dict[Hashable, CallFailed] = {}  # by question; its other repetitions are not asked
        self.aside = SetAside()
        self._failures_in_a_row = self._latest_answered = 0  # the second is the number of a call
        self._failing_cases: set[Hashable] = set()  # those that were given up since the last reply
        self.allowed = float(limits.concurrency)  # calls at once: lowered by rate limits, and slowly raised again
        self.paused_until = 0.0
        self._limited_since: float | None = None

    def note_reply(self, call: Call) -> None:
        self._latest_answered = max(self._latest_answered, call.number)
        self.has_replied, self._failures_in_a_row, self._limited_since = True, 0, None
        self._failing_cases.clear()
        self.aside.unexplained.clear()
        self.allowed = min(self._limits.concurrency, self.allowed + 1 / self.allowed)

    def is_hopeless(self, job: Job) -> bool:
        """Return whether its request has failed for good. Until one works, a case gets only one chance."""
        return job.question in self.given_up or (not self._has_worked and job.case in self._failing_cases)

    def after(self, call: Call, failure: CallFailed) -> Call | None:
        """Return the call that follows a failure, unless the job is set aside or given up. It may raise Stop."""
        self._failures_in_a_row += 1
        job, waited_out = call.job, call.waited_out + self._waits_out(failure)
        may_retry = call.attempt - waited_out <= self._limits.retries
        if may_retry and isinstance(failure, UnexplainedFailure) and self._has_worked and self.aside.has_room_for(job):
            self.aside.add(Call(job, call.attempt + 1), is_overtaken=call.number < self._latest_answered)
            return None
        if failure.retry_after > LONGEST_RETRY_AFTER_SECONDS:
            message = f"{failure}\nThe server asks for a pause of {failure.retry_after:.0f} s."
            raise stop_for(CallFailed(message, "rate_limit", failure.status))
        may_pass = failure.kind in ("transient", "rate_limit") or (failure.kind == "unreachable" and self.has_replied)
        if may_retry and may_pass:
            return Call(job, call.attempt + 1, waited_out, time.monotonic() + self._back_off(failure, call.attempt))
        if failure.kind not in ("transient", "rejected"):  # only these may be the fault of one case
            raise stop_for(failure)
        self.given_up[job.question] = failure
        if not ((job.has_failed and self._had_replies) or self.aside.failed_among_replies(job)):
            self._failing_cases.add(job.case)
        if self._is_failing_everywhere(failure):
            raise stop_for(failure)
        return None

    @property
    def _has_worked(self) -> bool:
        return self.has_replied or self._had_replies

    def _waits_out(self, failure: CallFailed) -> bool:
        """Return whether this is a rate limit that may yet lift, and so uses up no retry."""
        if failure.kind != "rate_limit" or not self._limits.retries:
            return False
        now = time.monotonic()
        self._limited_since = self._limited_since or now
        return now - self._limited_since < RATE_LIMIT_PATIENCE * FIRST_DELAY_SECONDS

    def _is_failing_everywhere(self, failure: CallFailed) -> bool:
        cases = len(self._failing_cases)
        if failure.kind == "rejected":
            return cases >= REJECTED_CASES and not self._has_worked
        return cases >= OUTAGE_CASES and (self._failures_in_a_row >= OUTAGE_FAILURES or not self._has_worked)

    def _back_off(self, failure: CallFailed, attempt: int) -> float:
        """Return the seconds until a job's next call. A rate limit holds back all the others too."""
        step = delay(attempt)
        if failure.kind == "rate_limit":
            if not self.paused_until:
                note("The server is limiting the rate of calls. Waiting for it, and going on more slowly.")
            now = time.monotonic()
            if now >= self.paused_until:  # the calls that were in flight together count as one warning
                self.allowed = max(1, self.allowed / 2)
            self.paused_until = max(self.paused_until, now + (failure.retry_after or step / 2))
        return max(failure.retry_after, step / 2) + random.random() * step / 2


class SetAside:
    """Calls that failed for no known reason, and are retried after the others.

    If others are answered meanwhile, the fault is in the text and no wait would help. If none is, it may be an outage.
    """

    def __init__(self) -> None:
        self.calls: dict[Hashable, list[Call]] = {}  # by question, with its other repetitions, which wait unasked
        self._cases: set[Hashable] = set()  # that were ever set aside
        self.unexplained: set[Hashable] = set()  # those of them since whose first failure nothing was answered

    def has_room_for(self, job: Job) -> bool:
        return job.case in self._cases or len(self.unexplained) < MOST_SET_ASIDE

    def add(self, call: Call, is_overtaken: bool) -> None:
        """Set a call aside. If one that started later has been answered already, that too shows no outage."""
        job = call.job
        self.calls.setdefault(job.question, []).append(call)
        if not (job.case in self._cases or job.has_failed or is_overtaken):
            self.unexplained.add(job.case)
        self._cases.add(job.case)

    def take(self) -> list[Call]:
        taken, self.calls = self.calls, {}
        return [call for calls in taken.values() for call in calls]

    def failed_among_replies(self, job: Job) -> bool:
        return job.case in self._cases and job.case not in self.unexplained


def delay(attempt: int) -> float:
    return min(LONGEST_DELAY_SECONDS, FIRST_DELAY_SECONDS * 2.0 ** min(attempt - 1, 10))
