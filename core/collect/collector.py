"""The one collector: ask keyed requests, retry within bounds, and save each reply as it arrives.

It knows nothing of methods. A job ends as one saved reply, or stays missing.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import count
from math import inf
from typing import Any, NamedTuple

from core.collect.budget import Budget, Limits
from core.collect.jobs import Call, Job, Stop
from core.collect.retries import Retries, SetAside, delay
from core.collect.threads import Crew
from core.collect.usage import usage_of
from core.common import clock
from core.common.errors import CallFailed
from core.common.patterns import patterns_limited
from core.common.privacy import without_home
from core.methods.messages import Reply
from core.subjects.subject import Subject


class _Outcome(NamedTuple):
    call: Call
    result: Reply | BaseException
    started_at: str
    seconds: float


class Collector:
    """`to_record` turns a reply into a record, to which tokens and timing are added.

    `save` gets those records and an `attempt` record for each failure. Both run on the thread that collects, where a
    user's pattern can be stopped. `model` is the one that the server has named so far, and `has_replies` says whether
    these settings have ever worked.
    """

    def __init__(
        self,
        subject: Subject,
        to_record: Callable[[Job, Reply], Mapping[str, Any]],
        save: Callable[[dict[str, Any]], object],
        limits: Limits,
        budget: Budget,
        model: str | None = None,
        has_replies: bool = False,
    ) -> None:
        self._subject, self._to_record, self._save, self._model = subject, to_record, save, model
        self._limits, self._budget, self._retries = limits, budget, Retries(limits, has_replies)
        self.given_up = self._retries.given_up
        self._waiting: list[Call] = []  # for their time or their turn; each holds a place among the calls at once
        self._stop: BaseException | None = None

    def collect(self, jobs: Iterable[Job]) -> None:
        """Return when every job has its reply or is given up. Otherwise raise Stop, after saving those in flight."""
        aside = self._retries.aside = SetAside()
        with patterns_limited(), closing(Crew(self._ask)) as crew:
            self._make_calls(map(Call, jobs), crew)
            for turn in count(1):
                if self._stop or not aside.calls:
                    break
                if aside.unexplained:
                    time.sleep(delay(turn))  # one wait for them all
                self._make_calls(iter(aside.take()), crew)
        if self._stop:
            raise self._stop

    def accept(self, job: Job, result: Reply | CallFailed) -> None:
        """Save a result that was not collected here."""
        if isinstance(result, CallFailed):
            self._save(_attempt(job, result, 1))
            self.given_up[job.question] = result
        else:
            self._keep(job, result, {"attempts": 1})

    def _make_calls(self, queue: Iterator[Call], crew: Crew[Call, _Outcome]) -> None:
        while True:
            seconds = self._start_calls(queue, crew)
            if seconds == inf and not crew.in_flight:
                return
            for outcome in crew.finished(seconds):
                try:
                    self._take(outcome)
                except Exception as error:  # the other calls in flight are paid for, so they are still saved
                    self._stop = self._stop or error

    def _start_calls(self, queue: Iterator[Call], crew: Crew[Call, _Outcome]) -> float:
        """Start each call that may go now. Return the seconds until another may, if only time holds it back."""
        retries = self._retries
        # Calls go alone until one is answered, so that a wrong key or setting costs one request.
        places = self._limits.concurrency if retries.has_replied else 1
        while not self._stop and crew.in_flight < min(places, int(retries.allowed)):
            if crew.in_flight + len(self._waiting) < places and (new := next(queue, None)):
                if new.job.question in retries.aside.calls:  # another repetition of it has just failed
                    retries.aside.calls[new.job.question].append(new)
                    continue
                self._waiting.append(new)
            if not self._waiting:
                break
            self._waiting.sort(key=lambda call: call.not_before)
            if retries.is_hopeless(self._waiting[0].job):
                del self._waiting[0]
                continue
            if not self._is_in_budget(crew.in_flight):
                break
            if (seconds := max(self._waiting[0].not_before, retries.paused_until) - time.monotonic()) > 0:
                return seconds
            self._budget.calls += 1
            crew.start(self._waiting.pop(0)._replace(number=self._budget.calls), is_alone=places == 1)
        return inf

    def _is_in_budget(self, in_flight: int) -> bool:
        """Return whether one more call may start now. If none ever may, collecting stops."""
        limits, budget = self._limits, self._budget
        if limits.max_calls is not None and budget.calls >= limits.max_calls:
            self._stop = Stop("budget", f"Stopped at --max-calls {limits.max_calls}.")
        elif budget.covers(limits, in_flight + 1):
            return True
        elif not in_flight:
            self._stop = Stop("budget", f"Stopped at a cost of {budget.spent:.4g}, to stay within --max-cost.")
        return False

    def _ask(self, call: Call) -> _Outcome:
        """Make one call. Only this runs on other threads."""
        started_at, start = clock.timestamp(), time.perf_counter()
        result: Reply | BaseException
        try:
            result = self._subject.ask(call.job.request, call.job.meta)
        except BaseException as error:
            result = error
        return _Outcome(call, result, started_at, time.perf_counter() - start)

    def _take(self, outcome: _Outcome) -> None:
        """Save what came of a call, and plan its retry if it failed."""
        call, result = outcome.call, outcome.result
        if isinstance(result, Reply):
            self._retries.note_reply(call)
            if self._limits.price_in is not None:
                self._budget.charge(self._limits, usage_of(result, call.job.request, self._subject.settings["system"]))
            timing = {"started_at": outcome.started_at, "latency_ms": round(1000 * outcome.seconds, 3)}
            self._keep(call.job, result, {"attempts": call.attempt, **timing})
            return
        if not isinstance(result, Exception):  # such as Ctrl-C
            raise result
        failure = result if isinstance(result, CallFailed) else CallFailed(f"The call raised {type(result).__name__}.")
        if failure is not result:  # the text of a stranger's exception may hold a key, so it is not recorded
            failure.__cause__ = result
        self._save(_attempt(call.job, failure, call.attempt))
        if retry := self._retries.after(call, failure):
            self._waiting.append(retry)

    def _keep(self, job: Job, reply: Reply, timing: Mapping[str, object]) -> None:
        record = {**self._to_record(job, reply), **timing}
        record["input_tokens"], record["output_tokens"] = reply.input_tokens, reply.output_tokens
        if reply.details:
            record["details"] = dict(reply.details)
        if reply.tool_calls:
            record["tool_calls"] = list(reply.tool_calls)
        if reply.response_id:
            record["response_id"] = reply.response_id
        named = reply.returned_model_id
        self._model = self._model or named
        if named and named != self._model:
            message = f"The server's model changed from {self._model} to {named}. One run holds one model's replies."
            self._save(_attempt(job, CallFailed(message), record["attempts"]) | {"unused_reply": record})
            raise Stop("model_changed", message)
        self._save(record)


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
