"""The one collector: ask keyed requests, retry within bounds, and save each reply as it arrives.

It knows nothing of methods. A job ends as one saved reply, or stays missing.
"""

import random
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from core.collect.budget import Budget, Limits
from core.collect.set_aside import SetAside
from core.collect.threads import Crew
from core.collect.usage import usage_of
from core.common import clock
from core.common.errors import CallFailed
from core.common.patterns import patterns_limited
from core.common.privacy import without_home
from core.common.terminal import note
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.own_code import UnexplainedFailure
from core.subjects.subject import Ask

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 8
LONGEST_RETRY_AFTER_SECONDS = 120
RATE_LIMIT_PATIENCE = 300  # times the first delay, with no reply: over two of the minutes that limits are counted in
OUTAGE_FAILURES, OUTAGE_CASES = 12, 3  # so many failures in a row, over so many cases, and the rest would fail too
REJECTED_CASES = 20  # so many before any reply, and the fault is not in the cases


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


class Stop(Exception):
    """Why collecting ended with jobs missing. The `save` function may raise one too."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause  # failed, rejected, budget, model_changed, unreadable, or a caller's own


class Collector:
    """`to_record` turns a reply into a record, to which tokens and timing are added.

    `save` gets those records and an `attempt` record for each failure, one at a time. `model` is the one that the
    server has named so far, and `has_replies` says whether these settings have ever worked.
    """

    def __init__(
        self,
        ask: Ask,
        to_record: Callable[[Job, Reply], Mapping[str, Any]],
        save: Callable[[dict[str, Any]], object],
        limits: Limits,
        budget: Budget,
        model: str | None = None,
        has_replies: bool = False,
        system: str | None = None,
    ) -> None:
        self._system = system  # only for estimating tokens
        self._ask, self._to_record, self._save, self._limits, self._budget = ask, to_record, save, limits, budget
        self._model, self._had_replies, self._has_replied = model, has_replies, False
        self._turn = threading.Condition(threading.Lock())  # guards the budget and the counts below
        self._crew = Crew()
        self._aside = SetAside()
        self._halted = threading.Event()
        self._stop: BaseException | None = None
        self._in_flight = self._failures_in_a_row = 0
        self._failing_cases: set[Hashable] = set()  # those that were given up since the last reply
        self._allowed = float(limits.concurrency)  # lowered by rate limits, and slowly raised again
        self._paused_until = 0.0
        self._limited_since: float | None = None
        self._has_told_of_limit = False
        self.given_up: dict[Hashable, CallFailed] = {}  # by question; its other repetitions are not asked

    def collect(self, jobs: Iterable[Job]) -> None:
        """Return when every job has its reply or is given up. Otherwise raise Stop, after saving those in flight."""
        self._aside = SetAside()
        try:
            with patterns_limited():
                self._ask_each(iter(jobs))
                for turn in count(1):
                    if self._stop or not self._aside.jobs:
                        break
                    if self._aside.may_be_outage():
                        self._halted.wait(_delay(turn))  # one wait for them all
                    self._ask_each(iter(self._aside.take()))
        except BaseException:
            with self._turn:
                self._halt(Stop("failed", "Interrupted."))
            raise
        if self._stop:
            raise self._stop

    def accept(self, job: Job, result: Reply | CallFailed) -> None:
        """Save a result that was not collected here."""
        if isinstance(result, CallFailed):
            self._save(_attempt(job, result, 1))
            self.given_up[job.question] = result
        else:
            self._keep(job, result, self._record(job, result, {"attempts": 1}))

    def _ask_each(self, queue: Iterator[Job]) -> None:
        # Calls go alone until one is answered, so that a wrong key or setting costs one request.
        while self._limits.concurrency == 1 or not self._has_replied:
            if not self._ask_next(queue):
                return

        def work() -> None:
            try:
                while self._ask_next(queue):
                    pass
            except BaseException as error:
                with self._turn:
                    self._halt(error)

        self._crew.run(work, self._limits.concurrency)

    def _ask_next(self, queue: Iterator[Job]) -> bool:
        """See one job through its retries, or set it aside. Return whether there may be another."""
        with self._turn:
            job = None if self._stop else next(queue, None)
            if job is None:
                return False
            if self._aside.joins(job):
                return True
        attempt, waited_out = self._aside.attempts(job) + 1, 0
        while not (self.given_up and self._is_hopeless(job)) and self._admit():
            if not (failure := self._call(job, attempt)):
                break
            with self._turn:
                self._end_call()
                self._failures_in_a_row += 1
                waited_out += self._waits_out(failure)
                if self._can_wait_its_turn(job, failure, attempt - waited_out):
                    self._aside.add(job, attempt)
                    break
                delay = self._after_failure(job, failure, attempt, attempt - waited_out)
            self._halted.wait(delay)
            attempt += 1
        return True

    def _can_wait_its_turn(self, job: Job, failure: CallFailed, counted_attempts: int) -> bool:
        """Return whether to go on with other jobs, and not to wait out what may be the fault of one text."""
        if not (isinstance(failure, UnexplainedFailure) and (self._has_replied or self._had_replies)):
            return False
        return counted_attempts <= self._limits.retries and self._aside.has_room_for(job)

    def _is_hopeless(self, job: Job) -> bool:
        """Return whether its request has failed for good. Until one works, a case gets only one chance."""
        has_worked = self._has_replied or self._had_replies
        return job.question in self.given_up or (not has_worked and job.case in self._failing_cases)

    def _admit(self) -> bool:
        """Wait for leave to make one call."""
        limits, budget = self._limits, self._budget
        with self._turn:
            while not self._stop:
                pause = self._paused_until - time.monotonic()
                is_covered = budget.covers(limits, self._in_flight + 1)
                if limits.max_calls is not None and budget.calls >= limits.max_calls:
                    self._halt(Stop("budget", f"Stopped at --max-calls {limits.max_calls}."))
                elif not (is_covered or self._in_flight):
                    self._halt(Stop("budget", f"Stopped at a cost of {budget.spent:.4g}, to stay within --max-cost."))
                elif pause > 0:
                    self._turn.wait(pause + random.random() * FIRST_DELAY_SECONDS)
                elif not is_covered or self._in_flight >= int(self._allowed):
                    self._turn.wait()
                else:
                    budget.calls += 1
                    self._in_flight += 1
                    return True
        return False

    def _call(self, job: Job, attempt: int) -> CallFailed | None:
        """Make one call, and save what came of it."""
        started_at, start = clock.timestamp(), time.perf_counter()
        try:
            reply = self._ask(job.request, job.meta)
        except Exception as error:
            failure = error if isinstance(error, CallFailed) else CallFailed(f"The call raised {type(error).__name__}.")
            if failure is not error:  # the text of a stranger's exception may hold a key, so it is not recorded
                failure.__cause__ = error
            self._on_first_thread(lambda: self._save(_attempt(job, failure, attempt)))
            return failure
        latency_ms = round(1000 * (time.perf_counter() - start), 3)
        timing = {"attempts": attempt, "started_at": started_at, "latency_ms": latency_ms}
        self._on_first_thread(lambda: self._keep(job, reply, self._record(job, reply, timing)))
        with self._turn:
            self._end_call()
            self._has_replied, self._failures_in_a_row, self._limited_since = True, 0, None
            self._failing_cases.clear()
            self._aside.note_reply()
            if self._allowed < self._limits.concurrency:
                self._allowed = min(self._limits.concurrency, self._allowed + 1 / self._allowed)
            if self._limits.price_in is not None:
                self._budget.charge(self._limits, usage_of(reply, job.request, self._system))
        return None

    def _on_first_thread(self, save: Callable[[], object]) -> None:
        """Read and save on the thread that collects: one at a time, and where a user's pattern can be stopped."""
        try:
            self._crew.hand_back(save)
        except Stop as stop:
            with self._turn:
                self._halt(stop)

    def _record(self, job: Job, reply: Reply, timing: Mapping[str, object]) -> dict[str, Any]:
        record = {**self._to_record(job, reply), **timing}
        record["input_tokens"], record["output_tokens"] = reply.input_tokens, reply.output_tokens
        if reply.details:
            record["details"] = dict(reply.details)
        if reply.tool_calls:
            record["tool_calls"] = list(reply.tool_calls)
        if reply.response_id:
            record["response_id"] = reply.response_id
        return record

    def _keep(self, job: Job, reply: Reply, record: dict[str, Any]) -> None:
        named = reply.returned_model_id
        self._model = self._model or named
        if named and named != self._model:
            message = f"The server's model changed from {self._model} to {named}. One run holds one model's replies."
            self._save(_attempt(job, CallFailed(message), record["attempts"]) | {"unused_reply": record})
            raise Stop("model_changed", message)
        self._save(record)

    def _waits_out(self, failure: CallFailed) -> bool:
        """Return whether this is a rate limit that may yet lift, and so uses up no retry."""
        if failure.kind != "rate_limit" or not self._limits.retries:
            return False
        now = time.monotonic()
        self._limited_since = self._limited_since or now
        return now - self._limited_since < RATE_LIMIT_PATIENCE * FIRST_DELAY_SECONDS

    def _after_failure(self, job: Job, failure: CallFailed, attempt: int, counted_attempts: int) -> float:
        """Return the seconds to wait before the job's next call. It may give the job up, or halt them all."""
        may_pass = failure.kind in ("transient", "rate_limit") or (failure.kind == "unreachable" and self._has_replied)
        if failure.retry_after > LONGEST_RETRY_AFTER_SECONDS:
            message = f"{failure}\nThe server asks for a pause of {failure.retry_after:.0f} s."
            failure = CallFailed(message, "rate_limit", failure.status)
        elif may_pass and counted_attempts <= self._limits.retries:
            return self._back_off(failure, attempt)
        if failure.kind in ("transient", "rejected"):  # these may be the fault of one case
            self.given_up[job.question] = failure
            if not ((job.has_failed and self._had_replies) or self._aside.failed_among_replies(job)):
                self._failing_cases.add(job.case)
            if not self._is_failing_everywhere(failure):
                return 0
        self._halt(stop_for(failure))
        return 0

    def _is_failing_everywhere(self, failure: CallFailed) -> bool:
        cases, has_worked = len(self._failing_cases), self._has_replied or self._had_replies
        if failure.kind == "rejected":
            return cases >= REJECTED_CASES and not has_worked
        return cases >= OUTAGE_CASES and (self._failures_in_a_row >= OUTAGE_FAILURES or not has_worked)

    def _back_off(self, failure: CallFailed, attempt: int) -> float:
        step = _delay(attempt)
        if failure.kind == "rate_limit":
            now = time.monotonic()
            if now >= self._paused_until:  # the calls that were in flight together count as one warning
                self._allowed = max(1, self._allowed / 2)
            self._paused_until = max(self._paused_until, now + (failure.retry_after or step / 2))
            if not self._has_told_of_limit:
                self._has_told_of_limit = True
                note("The server is limiting the rate of calls. Waiting for it, and going on more slowly.")
        return max(failure.retry_after, step / 2) + random.random() * step / 2

    def _end_call(self) -> None:
        self._in_flight -= 1
        self._turn.notify_all()

    def _halt(self, reason: BaseException) -> None:
        self._stop = self._stop or reason
        self._halted.set()
        self._turn.notify_all()


def stop_for(failure: CallFailed, cause: str = "failed", message: str | None = None) -> Stop:
    """Return the Stop that a failed request leads to, with that failure as its `__cause__`."""
    stop = Stop(cause, message or str(failure))
    stop.__cause__ = failure
    return stop


def _delay(attempt: int) -> float:
    return min(LONGEST_DELAY_SECONDS, FIRST_DELAY_SECONDS * 2.0 ** min(attempt - 1, 10))


def _attempt(job: Job, failure: CallFailed, attempt: int) -> dict[str, Any]:
    return {
        "record_type": "attempt",
        "index": job.key,
        "attempt": attempt,
        "failed_at": clock.timestamp(),
        "kind": failure.kind,
        "status": failure.status,
        "message": without_home(str(failure)),
    }
