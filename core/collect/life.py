"""The life of a run, for every command that calls a model: find or start, lock, collect, and stop or seal."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

from core.collect.budget import Budget, Limits
from core.collect.collector import Collector
from core.collect.jobs import Job, Stop, stop_for
from core.collect.sameness import Changed, Earlier, check_unchanged
from core.common.errors import CallFailed, UserError
from core.common.privacy import without_home
from core.common.terminal import counted, excerpt, note
from core.methods.messages import ABSENT, Reply
from core.subjects.seeds import VARIED, has_seed
from core.subjects.subject import Server, Subject, is_same_model

MOST_NAMED = 10


class Work(ABC):
    """Calls whose replies are kept: a run, a sheet's paraphrases, or one model's share of an `llm-eval` run."""

    replies = 0  # that are saved, by this command or an earlier one
    returned_model_id: str | None = None

    def has_begun(self, subject: Subject, server: Server) -> bool:
        """Return whether `open` would go on with earlier replies of this subject."""
        return False

    def open(self, subject: Subject, server: Server) -> None:  # noqa: B027
        """Find or start the ledger, lock it, and save a receipt."""

    @abstractmethod
    def jobs(self) -> Iterable[Job]:
        """Return what is missing at this moment. More may be missing once these are saved."""

    @abstractmethod
    def record(self, job: Job, reply: Reply) -> Mapping[str, Any]:
        """Return the record of a reply."""

    @abstractmethod
    def save(self, record: dict[str, Any]) -> None:
        """Keep a reply's record, or an `attempt` or `probe` record. It may raise Stop."""

    def reuse(self) -> None:  # noqa: B027
        """Save each missing reply that other work has got already."""

    def reusable(self) -> Iterable[tuple[str, Earlier]]:
        """Return, by its name, each source that `reuse` takes from and that has yet to be checked."""
        return ()

    def earlier(self) -> Earlier | None:
        """Return the replies that an earlier command saved, if they must come from the same subject as the rest."""
        return None

    def stop(self, stop: Stop) -> None:  # noqa: B027
        """Note why collecting ended early. The work can be resumed."""

    def seal(self, why_void: str | None = None) -> None:  # noqa: B027
        """End the work: complete, or else with the reason that its replies cannot be used."""

    def discard(self) -> None:  # noqa: B027
        """Take back whatever `open` made, since no call was answered."""

    def close(self) -> None:  # noqa: B027
        """Free the lock."""


class Terms(NamedTuple):
    """How work is collected."""

    limits: Limits
    budget: Budget
    accepts_missing: bool = False  # save an absent reply for each request that keeps failing
    # In place of calling the subject: save results that come from a file, or write the jobs out.
    exchange: Callable[[Collector], None] | None = None


class NothingAnswered(UserError):
    """The first calls failed, so the work was discarded. Its `__cause__` is the CallFailed."""


class Void(Stop):
    """The replies so far cannot be used, so the work is ended and cannot be resumed."""


def carry_out(work: Work, subject: Subject, terms: Terms) -> None:
    """Collect until nothing is missing. Raises Stop if replies are missing, or NothingAnswered."""
    with closing(subject):
        server = {} if terms.exchange else subject.prepare()
        if (unset := subject.without_temperature) is None:
            return _open_and_collect(work, subject, server, terms)
        if not work.has_begun(unset, server):
            try:
                return _open_and_collect(work, subject, server, terms)
            except NothingAnswered as error:
                if getattr(error.__cause__, "setting", None) != "temperature":
                    raise
            note(f"{subject.name} refuses temperature 0, so none is sent. The model's own applies, and is recorded.")
    return carry_out(work, unset, terms)


def _open_and_collect(work: Work, subject: Subject, server: Server, terms: Terms) -> None:
    work.open(subject, server)
    with closing(work):
        try:
            _before_asking(work, subject, terms)
            work.reuse()
            collector = Collector(
                subject, work.record, work.save, terms.limits, terms.budget, work.returned_model_id, work.replies > 0
            )
            _collect(work, collector, terms)
            if _is_missing(work):  # its jobs were written out
                return
            if "weights_sha256" in server and not is_same_model(server, subject.prepare()):
                raise Void("model_changed", "The server's weights or their set-up changed during the run.")
            work.seal()
        except Void as void:
            work.seal(str(void))
            raise
        except Stop as stop:
            if not work.replies and stop.cause == "failed":
                work.discard()
                raise NothingAnswered(f"{stop}\nThe first call failed, and nothing was written.") from stop.__cause__
            work.stop(stop)
            raise
        except OSError as error:
            if not work.replies:
                work.discard()
                raise
            raise Stop("failed", f"Could not write {error.filename}: {error.strerror}.") from None


def _before_asking(work: Work, subject: Subject, terms: Terms) -> None:
    """Say if a seed is varied, and check that the subject of any saved or reused replies has not changed."""
    if (first := next(iter(work.jobs()), None)) is None:
        return
    if has_seed(subject.settings["parameters"]) or has_seed(first.request.body):
        note(VARIED)
    if not terms.exchange:
        subject.expect((job.case, job.request) for job in work.jobs())
    if work.replies and not terms.exchange and (earlier := work.earlier()):
        try:
            check_unchanged(earlier, subject, terms.limits, terms.budget, work.save)
        except Changed as change:  # the work ends here, or trying again and again would pass by chance
            raise Void(change.cause, f"{change} One run holds one subject's replies.") from None
    for name, earlier in work.reusable():
        try:
            check_unchanged(earlier, subject, terms.limits, terms.budget, work.save)
        except Stop as stop:
            if stop.cause not in ("changed", "model_changed"):
                raise
            # Work that has replies of its own stays open, since they have just passed their check.
            raise (Stop if work.replies else Void)("not_reusable", f"Cannot reuse {name}. {stop}") from None


def _collect(work: Work, collector: Collector, terms: Terms) -> None:
    """Ask round after round. What keeps failing is left to the last, and never holds up the rest of its round."""
    if terms.exchange:
        terms.exchange(collector)
    while _is_missing(work):
        try:
            if not terms.exchange:
                collector.collect(work.jobs())
        except Void:
            raise
        except Stop:
            if _is_missing(work):
                raise
        work.reuse()  # for the next round
        left = list(work.jobs()) if collector.given_up else []
        stuck = [job for job in left if job.question in collector.given_up]
        if len(stuck) < len(left) and work.replies and not terms.exchange:
            continue  # with those that were passed over before the first reply
        if stuck and not (terms.accepts_missing and work.replies):
            raise _stuck(stuck, collector, work.replies > 0 or bool(terms.exchange))
        for job in stuck:
            collector.accept(job, Reply(None, ABSENT, error=without_home(str(collector.given_up[job.question]))))
        if stuck:
            work.reuse()
        if terms.exchange and not stuck:
            return


def _is_missing(work: Work) -> bool:
    return next(iter(work.jobs()), None) is not None


def _stuck(jobs: list[Job], collector: Collector, has_replies: bool) -> Stop:
    """Return a Stop that names the cases which keep failing, each with the server's reason."""
    failures = {job.case: collector.given_up[job.question] for job in jobs}
    first = next(iter(failures.values()))
    if not has_replies:
        return stop_for(first)
    by_reason: dict[str, list[str]] = {}
    for case, failure in failures.items():
        by_reason.setdefault(str(failure).replace("\n", " "), []).append(excerpt(str(case), 40))
    lines = [f"{counted(len(failures), 'case')} could not be answered. Every other one was asked."]
    for reason, cases in list(by_reason.items())[:MOST_NAMED]:
        more = f" and {len(cases) - MOST_NAMED:,} more" if len(cases) > MOST_NAMED else ""
        lines.append(f"  {', '.join(cases[:MOST_NAMED])}{more}: {reason}")
    return stop_for(first, "rejected", "\n".join(lines))


class _InMemory(Work):
    def __init__(self, jobs: Iterable[Job], on_reply: Callable[[], None]) -> None:
        self.waiting, self._on_reply = {job.key: job for job in jobs}, on_reply
        self.found: dict[int, Reply] = {}
        self.server: Server = {}

    def open(self, subject: Subject, server: Server) -> None:
        self.server = server

    def jobs(self) -> Iterable[Job]:
        return list(self.waiting.values())

    def record(self, job: Job, reply: Reply) -> Mapping[str, Any]:
        return {"key": job.key, "reply": reply}

    def save(self, record: dict[str, Any]) -> None:
        if "reply" in record:  # the others are failed attempts
            self.found[self.waiting.pop(record["key"]).key] = record["reply"]
            self.replies += 1
            self._on_reply()


def ask_all(
    subject: Subject, jobs: Iterable[Job], terms: Terms, on_reply: Callable[[], None] = lambda: None
) -> tuple[dict[int, Reply], Server]:
    """Return the reply to each job by its key, saved nowhere, and what the server said of itself."""
    work = _InMemory(jobs, on_reply)
    try:
        carry_out(work, subject, terms)
    except Stop as stop:
        failure = stop.__cause__ if isinstance(stop.__cause__, CallFailed) else None
        raise UserError(str(stop)) from failure
    return dict(sorted(work.found.items())), work.server
