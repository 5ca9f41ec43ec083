"""The one collector: ask keyed prompts, retry within bounds, and save each reply as it arrives.

It knows nothing of versions or grammars. A job ends as one saved reply, or stays missing.
"""

import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from core.common import clock
from core.common.errors import CallFailed
from core.common.privacy import without_home
from core.measure.client import Client, Meta, Response

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 8
LONGEST_RETRY_AFTER_SECONDS = 120
OUTAGE_FAILURES = 12  # so many failures in a row, and the rest would only fail too
CHARACTERS_A_TOKEN = 4


class Job(NamedTuple):
    key: int
    prompt: str
    meta: Meta = Meta("", "", 0)


class Limits(NamedTuple):
    """The budgets count from the start of a sitting. Prices are for a million tokens, in any one currency."""

    concurrency: int = 1
    retries: int = 5
    max_calls: int | None = None
    max_cost: float | None = None
    price_in: float | None = None
    price_out: float | None = None

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * (self.price_in or 0) + output_tokens * (self.price_out or 0)) / 1e6

    def cost_of(self, prompt: str, reply: Response) -> float:
        """Tokens that the server did not report are estimated."""
        return self.cost(
            reply.input_tokens or tokens_in(len(prompt)), reply.output_tokens or tokens_in(len(reply.text or ""))
        )


class Stop(Exception):
    """Why collecting ended with jobs missing. The `save` function may raise one too."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause  # failed, budget, model_changed, unreadable, or a caller's own


def tokens_in(characters: int) -> int:
    """An estimate, for plans and for servers that report no usage."""
    return -(-characters // CHARACTERS_A_TOKEN)


class Collector:
    """`to_record` turns a reply into a record, to which tokens and timing are added.

    `save` gets those records and an `attempt` record for each failure, one at a time.
    """

    def __init__(
        self,
        client: Client,
        to_record: Callable[[Job, Response], Mapping[str, Any]],
        save: Callable[[dict[str, Any]], object],
        limits: Limits,
        model: str | None = None,
        is_resumed: bool = False,
    ) -> None:
        self._client, self._to_record, self._save, self._limits = client, to_record, save, limits
        self._model = model  # the one that the server has named so far
        self._is_resumed, self._has_replied = is_resumed, False
        self._turn = threading.Condition(threading.Lock())  # guards the counts below
        self._saving = (
            threading.Lock()
        )  # apart from that one, so that no worker waits for another's write to start a call
        self._halted = threading.Event()
        self._stop: BaseException | None = None
        self._last_failure: CallFailed | None = None
        self._is_abandoned = False
        self._calls = self._in_flight = self._failures_in_a_row = 0
        self._allowed = float(limits.concurrency)  # lowered by rate limits, and slowly raised again
        self._spent = self._dearest = self._paused_until = 0.0

    def collect(self, jobs: Iterable[Job]) -> None:
        """Return when every job has its reply. Otherwise raise Stop, after saving the calls in flight."""
        queue = iter(jobs)
        try:
            if self._limits.concurrency == 1:
                self._work(queue)
            else:
                # The first call goes alone, so that a wrong key or setting costs one request.
                self._work(islice(queue, 0 if self._has_replied else 1))
                self._in_threads(queue)
        except BaseException:
            with self._saving:
                self._is_abandoned = True
            with self._turn:
                self._halt(Stop("failed", "Interrupted."))
            raise
        if self._stop:
            raise self._stop
        if self._last_failure:
            raise Stop("failed", str(self._last_failure)) from self._last_failure

    def accept(self, job: Job, result: Response | CallFailed) -> None:
        """Save a result that was collected elsewhere."""
        if isinstance(result, CallFailed):
            self._save(_attempt(job, result, 1))
        else:
            self._keep(job, result, self._record(job, result, {"attempts": 1}))

    def _in_threads(self, queue: Iterator[Job]) -> None:
        def work() -> None:
            try:
                self._work(queue)
            except BaseException as error:
                with self._turn:
                    self._halt(error)

        # Daemons, so that Ctrl-C does not wait for a slow server.
        workers = [threading.Thread(target=work, daemon=True) for _ in range(self._limits.concurrency)]
        for worker in workers:
            worker.start()
        for worker in workers:
            while worker.is_alive():
                worker.join(0.2)  # on Windows an endless wait would not see Ctrl-C

    def _work(self, queue: Iterator[Job]) -> None:
        while not self._stop:
            with self._turn:
                job = next(queue, None)
            if job is None:
                return
            attempt = 1
            while self._admit() and (delay := self._ask(job, attempt)) is not None:
                self._halted.wait(delay)
                attempt += 1

    def _admit(self) -> bool:
        """Wait for leave to make one call."""
        limits = self._limits
        with self._turn:
            while not self._stop:
                pause = self._paused_until - time.monotonic()
                is_too_dear = limits.max_cost is not None and (
                    self._spent + (self._in_flight + 1) * self._dearest > limits.max_cost
                    or (self._in_flight > 0 and not self._has_replied)  # what a call costs is not known yet
                )
                if limits.max_calls is not None and self._calls >= limits.max_calls:
                    self._halt(Stop("budget", f"Stopped at --max-calls {limits.max_calls}."))
                elif (is_too_dear and not self._in_flight) or limits.max_cost == 0:
                    self._halt(Stop("budget", f"Stopped at a cost of {self._spent:.4g}, to stay within --max-cost."))
                elif pause > 0:
                    self._turn.wait(pause + random.random() * FIRST_DELAY_SECONDS)
                elif is_too_dear or self._in_flight >= int(self._allowed):
                    self._turn.wait()
                else:
                    self._calls += 1
                    self._in_flight += 1
                    return True
        return False

    def _ask(self, job: Job, attempt: int) -> float | None:
        """Make one call. Return the seconds to wait before another for this job, or None if it is over."""
        started_at, start = clock.timestamp(), time.perf_counter()
        try:
            response = self._client.complete(job.prompt, job.meta)
        except Exception as error:
            # The text of a stranger's exception may hold a key, so it is not recorded. It stays the Stop's cause.
            failure = error if isinstance(error, CallFailed) else CallFailed(f"The call raised {type(error).__name__}.")
            self._unless_abandoned(self._save, _attempt(job, failure, attempt))
            with self._turn:
                self._land()
                return self._after_failure(failure, error, attempt)
        latency_ms = round(1000 * (time.perf_counter() - start), 3)
        record = self._record(job, response, {"attempts": attempt, "started_at": started_at, "latency_ms": latency_ms})
        self._unless_abandoned(self._keep, job, response, record)
        with self._turn:
            self._land()
            self._has_replied, self._failures_in_a_row = True, 0
            self._allowed = min(self._limits.concurrency, self._allowed + 1 / self._allowed)
            if self._limits.max_cost is not None:
                cost = self._limits.cost_of(job.prompt, response)
                self._spent, self._dearest = self._spent + cost, max(self._dearest, cost)
        return None

    def _unless_abandoned(self, save: Callable[..., object], *what: object) -> None:
        """After Ctrl-C the ledger is closed, while calls may still come back."""
        try:
            with self._saving:
                if not self._is_abandoned:
                    save(*what)
        except Stop as stop:
            with self._turn:
                self._halt(stop)

    def _record(self, job: Job, response: Response, timing: Mapping[str, object]) -> dict[str, Any]:
        usage = {"input_tokens": response.input_tokens, "output_tokens": response.output_tokens}
        details = {"details": dict(response.details)} if response.details else {}
        return {**self._to_record(job, response), **usage, **timing, **details}

    def _keep(self, job: Job, response: Response, record: dict[str, Any]) -> None:
        named = response.returned_model_id
        self._model = self._model or named
        if named and named != self._model:
            message = f"The server's model changed from {self._model} to {named}. One run holds one model's replies."
            self._save(_attempt(job, CallFailed(message), record["attempts"]) | {"unused_reply": record})
            raise Stop("model_changed", message)
        self._save(record)

    def _after_failure(self, failure: CallFailed, error: Exception, attempt: int) -> float | None:
        self._failures_in_a_row += 1
        if failure.retry_after > LONGEST_RETRY_AFTER_SECONDS:
            failure = CallFailed(f"{failure}\nThe server asks for a pause of {failure.retry_after:.0f} s.")
        is_fatal = failure.kind == "fatal" or (failure.kind == "unreachable" and not self._has_replied)
        if not is_fatal and failure.kind != "rejected" and attempt <= self._limits.retries:
            return self._back_off(failure, attempt)
        self._last_failure = failure
        if is_fatal or self._failures_in_a_row >= OUTAGE_FAILURES or not (self._has_replied or self._is_resumed):
            stop = Stop("failed", str(failure))
            stop.__cause__ = error
            self._halt(stop)
        return None

    def _back_off(self, failure: CallFailed, attempt: int) -> float:
        step: float = min(LONGEST_DELAY_SECONDS, FIRST_DELAY_SECONDS * 2 ** min(attempt - 1, 10))
        if failure.kind == "rate_limit":
            now = time.monotonic()
            if now >= self._paused_until:  # the calls that were in flight together count as one warning
                self._allowed = max(1, self._allowed / 2)
            self._paused_until = max(self._paused_until, now + (failure.retry_after or step / 2))
        return max(failure.retry_after, step / 2) + random.random() * step / 2

    def _land(self) -> None:
        self._in_flight -= 1
        self._turn.notify_all()

    def _halt(self, reason: BaseException) -> None:
        self._stop = self._stop or reason
        self._halted.set()
        self._turn.notify_all()


def ask_all(
    client: Client, jobs: Iterable[Job], limits: Limits, on_reply: Callable[[], None] = lambda: None
) -> dict[int, Response]:
    """The reply to each job by its key, saved nowhere. Raises Stop unless all came."""
    replies: dict[int, Response] = {}

    def keep(record: dict[str, Any]) -> None:
        if "reply" in record:  # the others are failed attempts
            replies[record["key"]] = record["reply"]
            on_reply()

    Collector(client, lambda job, reply: {"key": job.key, "reply": reply}, keep, limits).collect(jobs)
    return dict(sorted(replies.items()))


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
