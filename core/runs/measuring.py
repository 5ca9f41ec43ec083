"""Measure a subject on a protocol: a run's folder as the Work that `collect.life` carries out."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from core.collect.budget import Budget, Limits
from core.collect.collector import Collector
from core.collect.jobs import Job, Stop
from core.collect.life import Terms, Work, carry_out
from core.collect.receipt import Receipt, receipt
from core.collect.sameness import Answer, Earlier
from core.common import clock
from core.common.errors import RunIncomplete, UserError
from core.common.terminal import counted, note
from core.measure.schema import Protocol
from core.methods.messages import ABSENT, Reply, meta_of
from core.methods.registry import method_of
from core.methods.scan.decisions import Comparer
from core.runs.folders import find_unfinished
from core.runs.reuse import Pool
from core.runs.run import Run
from core.runs.watch import CacheWatch, check_readable
from core.runs.writer import RunWriter, start_run
from core.subjects.seeds import has_seed
from core.subjects.subject import Server, Subject

DEFAULT_FOLDERS = (Path("runs"), Path("sample_results"))  # these ignore themselves in git


class RunPlan(NamedTuple):
    """What to measure, and on what terms."""

    protocol: Protocol
    subject: Subject
    out: Path
    limits: Limits = Limits()
    date: str | None = None  # of a new run; today if None
    is_fresh: bool = False  # start a new replicate even if an unfinished one matches
    checks_first_replies: bool = True
    on_open: Callable[[Run], None] = lambda run: None
    on_reply: Callable[[Run], None] = lambda run: None
    is_private: bool = False  # make `out` ignore itself in git
    accepts_missing: bool = False
    budget: Budget | None = None  # to share one among several runs
    channel: str = "live"  # or, with an exchange, where the replies come from: batch, chat_window or scored
    exchange: Callable[[Run, Collector], None] | None = None
    reuse: Sequence[Path] = ()  # runs with the subject's settings (`sources_for`), whose replies are taken
    offers_reuse: bool = True  # say when an earlier run would save calls


class Stopped(RunIncomplete):
    def __init__(self, run: Run, stop: Stop, can_resume: bool = True) -> None:
        saved, missing = counted(run.replies, "reply is", "replies are"), counted(len(run.missing), "trial")
        failed = f", after {counted(run.failed_attempts, 'failed request')}" if run.failed_attempts else ""
        advice = "The same command resumes it." if can_resume else "Add --resume to go on, unless your code changes."
        self.must_start_anew = bool(run.seal) or stop.cause == "model_changed"
        if stop.cause == "not_reusable":
            advice = "Leave out --reuse."
        elif self.must_start_anew:
            advice = "Add --fresh to start anew."
        elif stop.cause == "unreadable":
            advice = "To go on as it is, repeat the command." if can_resume else "To go on as it is, add --resume."
        elif stop.cause == "rejected":
            advice += " With --accept-missing it counts these as lost replies, which never help a claim."
        super().__init__(
            f"{stop}\nThe run is incomplete: {saved} saved in {run.folder}, with {missing} missing{failed}. {advice}"
        )
        self.run, self.stop = run, stop


def collect_run(plan: RunPlan) -> Run:
    """Return the run, which is complete unless its jobs were written out. Raises Stopped, or NothingAnswered."""
    work = _RunWork(plan)
    exchange = work.exchange if plan.exchange else None
    try:
        carry_out(work, plan.subject, Terms(plan.limits, plan.budget or Budget(), plan.accepts_missing, exchange))
    except Stop as stop:
        raise Stopped(work.run, stop, not plan.subject.is_opaque) from stop.__cause__
    return work.run


def unfinished_run(plan: RunPlan, subject: Subject | None = None, server: Server | None = None) -> Path | None:
    """Return the folder of the run that the plan would resume."""
    if plan.is_fresh:
        return None
    for each in [subject] if subject else [plan.subject.without_temperature, plan.subject]:
        if each and (folder := find_unfinished(plan.out, plan.protocol, each, server or {})):
            return folder
    return None


def receipt_for(plan: RunPlan, subject: Subject, server: Server) -> Receipt:
    method = method_of(plan.protocol)
    conditions = receipt(subject, server, plan.limits, method.order, plan.channel, method)
    if plan.channel == "live" and has_seed(json.loads(str(plan.protocol.get("request", "{}")))):
        conditions["is_seed_varied"] = True  # a service's settings do not hold its request
    if plan.reuse:
        conditions["cache"] = conditions["cache"].replace("no reply is reused", "earlier runs' replies are reused")
    return conditions


def earlier_replies(run: Run) -> Earlier:
    """Return a run's replies, for `check_unchanged`."""
    trials = (trial for trial in run.stored_trials() if trial["stop_reason"] != ABSENT)
    return Earlier(
        (Answer(trial["index"], meta_of(trial), trial["token"]) for trial in trials),
        run.trials.request,
        lambda meta, reply: run.trials.record(run.run_id, 0, meta, run.trials.request(meta), reply)["token"],
        Comparer(run.trials.comparing).differs,
        run.returned_model_id,
    )


class _RunWork(Work):
    def __init__(self, plan: RunPlan) -> None:
        self._plan, self._cache = plan, CacheWatch()
        self._pool: Pool | None = None

    def has_begun(self, subject: Subject, server: Server) -> bool:
        return unfinished_run(self._plan, subject, server) is not None

    def open(self, subject: Subject, server: Server) -> None:
        plan, conditions = self._plan, receipt_for(self._plan, subject, server)
        with ExitStack() as opened:
            if plan.reuse:  # first, so that nothing is written if a source is refused
                self._pool = opened.enter_context(closing(Pool()))
                self._pool.fill(plan.reuse, plan.protocol, conditions)
            self._writer = opened.enter_context(closing(self._opened(subject, conditions)))
            self.run = self._writer.run
            self.replies, self.returned_model_id = self.run.replies, self.run.returned_model_id
            if self._pool:
                self._pool.join(self.run)
                self.returned_model_id = self._pool.model
            plan.on_open(self.run)
            self._open = opened.pop_all()

    def exchange(self, collector: Collector) -> None:
        if self._plan.exchange:
            self._plan.exchange(self.run, collector)

    def jobs(self) -> Iterable[Job]:
        return self.run.jobs()

    def record(self, job: Job, reply: Reply) -> Mapping[str, Any]:
        return self.run.trials.record(self.run.run_id, job.key, job.meta, job.request, reply)

    def save(self, record: dict[str, Any]) -> None:
        self._writer.append(record)
        if record["record_type"] == "trial":
            self.replies += 1
            self._plan.on_reply(self.run)
            self._cache.see(record)
            if self._plan.checks_first_replies and not self._plan.exchange:
                check_readable(self.run)

    def reuse(self) -> None:
        had = None
        while self._pool and had != self.replies:  # a round that is complete opens the next
            had = self.replies
            for job in self.jobs():
                if record := self._pool.take(self.run, job):
                    self.save(record)

    def reusable(self) -> Iterator[tuple[str, Earlier]]:
        for folder, answers in self._pool.unchecked(self.run) if self._pool else ():
            yield folder.name, earlier_replies(self.run)._replace(answers=answers, model=self.returned_model_id)

    def earlier(self) -> Earlier:
        return earlier_replies(self.run)

    def stop(self, stop: Stop) -> None:
        self._writer.stop(stop)

    def seal(self, why_void: str | None = None) -> None:
        self._writer.seal(why_void)

    def discard(self) -> None:
        if self._writer.is_new:
            self._writer.discard()

    def close(self) -> None:
        self._open.close()

    def _opened(self, subject: Subject, conditions: Receipt) -> RunWriter:
        plan = self._plan
        if folder := unfinished_run(plan, subject, conditions["server"]):
            writer = RunWriter(folder, protocol=plan.protocol)
            if not writer.run.seal:  # another process may have finished it just now
                writer.append({"record_type": "receipt", "receipt": conditions})
                if writer.run.protocol["protocol_sha256"] != plan.protocol["protocol_sha256"]:
                    note(f"An earlier release began {folder}, so it goes on with that one's edits and narrower rules.")
                return writer
            writer.close()
        elif other := unfinished_run(plan, subject):  # it matches in all but what `prepare` found
            if subject.is_opaque:
                raise UserError(
                    f"The source of {subject.name} has changed since {other} began, and one run must not mix two "
                    "versions. Undo the change to go on, or leave out --resume to start anew."
                )
            note(f"{other} is unfinished, but the model's weights or set-up have changed since. Starting anew.")
        return start_run(plan.out, plan.protocol, subject, conditions, plan.date or clock.today(), plan.is_private)
