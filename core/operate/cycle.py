"""An archive's work for today. Every step first asks the records whether it is done, so it is safe to repeat."""

import json
from collections.abc import Callable, Iterable
from math import inf
from pathlib import Path

from core.archive.coverage import cause_of_stop, causes, due, gap, unrecorded_gaps
from core.archive.events import EventLog, Fingerprint
from core.collect.budget import Limits
from core.collect.ceiling import Charge, expected_cost, left
from core.collect.estimate import estimate
from core.collect.ledger import DamagedLedger, of_type
from core.common import clock
from core.common.errors import CHECK_FAILED, DONE, INCOMPLETE, UserError
from core.common.terminal import counted
from core.instrument import instrument
from core.operate import probes, register, upkeep
from core.operate.config import Config, SubjectConfig
from core.operate.jobs import ArchiveJob, archive_jobs, candidates, named_job
from core.operate.spend import recent_charges
from core.operate.status import change_lines
from core.publish.render import render_news
from core.runs.folders import unsealed
from core.runs.measuring import RunPlan, Stopped, collect_run, unfinished_run
from core.runs.run import read_run
from core.subjects.providers import connect
from core.subjects.subject import Subject

_AFFECTS_EVERY_JOB = ("provider_outage", "generation_retired_early")


def run_cycle(config: Config, log: EventLog, tell: Callable[[str], None]) -> int:
    """Do the work and return the exit code. Past midnight it goes on as the new day's, under that day's check."""
    days: list[_Day] = []
    while not days or clock.today() != days[-1].today:
        days.append(_Day(config, log, tell))
        days[-1].work()
    known = set(change_lines(config.root))
    if render_news(config.root, log.events):
        tell("\n".join(["rendered", *(line for line in change_lines(config.root) if line not in known)]))
    # A window may have closed at midnight, so the last day's jobs are not all that were due.
    were_due = [job for day in days for job in day.due_jobs]
    found = causes(log.events) if were_due else {}
    has_gaps = any(found.get(job, "unrecorded") for job in were_due)
    if any(day.has_problems for day in days):
        return CHECK_FAILED
    return INCOMPLETE if has_gaps else DONE


class _Day:
    def __init__(self, config: Config, log: EventLog, tell: Callable[[str], None]) -> None:
        self.config, self.log, self.tell, self.today = config, log, tell, clock.today()
        self.has_problems = False
        self.due_jobs: list[tuple[str, str]] = []  # the due day and name of each that had not run
        self._charges: list[Charge] = []
        self._is_spend_known, self._spent_on_bridges = True, 0.0
        self._unavailable: dict[str, str] = {}  # subject -> cause, so that an outage is not waited out for each job

    def work(self) -> None:
        config, log, today = self.config, self.log, self.today
        if (latest := max((event["date"] for event in of_type(log.events, "instrument_check")), default="")) > today:
            raise UserError(
                f"The clock says {today}, but the archive already has records of {latest}. Set the clock right; "
                "or, if it was wrong then, restore the archive from a copy that was made before."
            )
        for event in list(register.changes(config, log.events, today)):
            log.append(event)
        self._report(upkeep.catch_up(config, log, today))
        if latest < today:
            self._report(upkeep.audit_a_few(config, log, today))
            observed = probes.observe(config.reference, today, self.tell) if config.reference else None
            log.append(instrument.check(today, log.events, observed))
        checked = of_type(log.events, "instrument_check")[-1]
        results = ", ".join(f"{name} {result}" for name, result in sorted(checked["checks"].items()))
        self.tell(f"{today}: instrument {'sound' if checked['passed'] else 'SUSPECT'} ({results})")
        self.has_problems |= not checked["passed"]
        if waiting := candidates(config, log.events):
            self.tell(f"{counted(len(waiting), 'protocol')} not admitted, so not asked: see `llm-archive status`")

        jobs = archive_jobs(config, log.events, today)
        scheduled = [job.scheduled for job in jobs]
        for missed in list(unrecorded_gaps(scheduled, config.calendar, log.events, today)):
            log.append(missed)
        period, names = config.calendar.period_of(today), due(scheduled, config.calendar, log.events, today)
        fingerprints = of_type(log.events, "fingerprint")
        taken = {event["subject_model_id"] for event in fingerprints if event["date"] == today}
        without_fingerprint = [
            subject for subject in config.subjects if subject.is_active(today) and subject.name not in taken
        ]
        if config.monthly_budget is not None and (names or without_fingerprint):
            self._read_spend()
        self._take_fingerprints(without_fingerprint)
        if period and names:
            self.due_jobs = [(period.due, name) for name in names]
            self._run_due(jobs, set(names), period.due)
        for bridge in list(register.bridges(jobs, log.events, period.due if period else None, today)):
            log.append(bridge)

    def _take_fingerprints(self, subjects: list[SubjectConfig]) -> None:
        for subject in subjects:
            usual = [charge.cost for charge in self._charges if charge.subject == subject.name and not charge.trials]
            if subject.prices.is_paid and self._left() <= (usual[-1] if usual else 0):
                continue
            if event := probes.take_fingerprint(subject, self.log.events, self.today, self._left(), self.tell):
                self._log_fingerprint(event)
                if event["has_changed"]:
                    self.tell(f"{subject.name}: its fingerprint has changed")

    def _run_due(self, jobs: list[ArchiveJob], names: set[str], due_date: str) -> None:
        pairs = register.unbridged(jobs, self.log.events)
        new_in_bridge = {job.name for job, _ in pairs}
        # A bridge cannot be made once the old model is gone, so both its runs come before all others.
        first = [name for job, old in pairs for name in (named_job(job.protocol["protocol_id"], old), job.name)]
        recorded = causes(self.log.events)
        for job in sorted(jobs, key=lambda job: first.index(job.name) if job.name in first else len(first)):
            if job.name not in names or clock.today() != self.today:
                continue
            before = self._left()
            cause = self._unavailable.get(job.subject.name) or self._attempt(job)
            if job.name in new_in_bridge and before < inf:
                self._spent_on_bridges += before - self._left()
            if cause:
                self.tell(f"{job.name}: not measured ({cause})")
                # Money that went to a bridge earlier in this window is still where it went.
                alike = (cause, "generation_bridge") if cause == "budget_halted" else (cause,)
                if recorded.get((due_date, job.name)) not in alike:
                    self.log.append(gap(job.name, due_date, cause))

    def _attempt(self, job: ArchiveJob) -> str | None:
        """Run or resume a job, and return the cause if it ends without a measurement."""
        if job.is_confounded:
            return "protocol_confounded"
        subject, protocol = job.subject, job.protocol
        public, private = self.config.run_folders
        out = public if protocol["lane"] == "open" else private
        try:
            begun = [folder for folder, _ in unsealed(out, protocol["protocol_id"], subject.name)]
            whole = estimate(protocol, subject.options.system, subject.options.max_tokens)
            plan = _plan(job, out)
            resumable = unfinished_run(plan)
            calls = whole.calls - (read_run(resumable).replies if resumable else 0)
            cost = expected_cost(subject.name, calls, whole, subject.prices, self._charges)
            if cost and not self._is_spend_known:
                return "human_absent"
            if cost > self._left():
                return "generation_bridge" if cost <= self._left() + self._spent_on_bridges else "budget_halted"
            limits = plan.limits._replace(max_cost=self._left() if cost else None)
            run, stop = collect_run(plan._replace(limits=limits)), None
        except Stopped as stopped:
            run, stop = stopped.run, stopped.stop
        except (UserError, OSError) as error:
            self.tell(f"{job.name}: {str(error).splitlines()[0]}")
            return self._failed_at_once(subject.name, error.__cause__)
        is_replaced = stop is not None and stop.cause == "model_changed"
        if is_replaced:
            self._unavailable[subject.name] = "generation_retired_early"
        changed = "The model or its settings changed before it was finished."
        for folder in sorted({*begun, run.folder}):
            is_over = folder != run.folder or is_replaced
            upkeep.record_run(self.config, self.log, folder, self.today, changed if is_over else None)
        if cost:
            self._read_spend()
        # Later lines name the cases that keep failing. A log may be public, so a private run's stay in its ledger.
        said = str(stop or run.measurement["verdict"] or "measured")
        self.tell(f"{job.name}: {said if protocol['lane'] == 'open' else said.splitlines()[0]}")
        if stop and stop.cause == "rejected" and self._is_answering(subject):
            return "protocol_confounded"
        return cause_of_stop(stop.cause, stop.__cause__) if stop else None

    def _failed_at_once(self, model: str, failure: BaseException | None) -> str:
        """Return the cause. Only a failed first call speaks of the server: later, a run may be stuck on one prompt."""
        cause = cause_of_stop("failed", failure)
        if cause in _AFFECTS_EVERY_JOB or getattr(failure, "kind", None) == "setting":
            has_answered = any(event["subject_model_id"] == model for event in of_type(self.log.events, "fingerprint"))
            if cause == "generation_retired_early" and not has_answered:
                self.tell(f"{model} has never answered. Check its section of the configuration.")
                cause = "human_absent"
            self._unavailable[model] = cause
        return cause

    def _is_answering(self, subject: SubjectConfig) -> bool:
        """Return whether the model answers another prompt. An outage may have begun just before a run's last few."""
        event = probes.ping(subject, self.today, self._left())
        if event and event["cost"]:
            self._log_fingerprint(event)
        return event is not None

    def _log_fingerprint(self, event: Fingerprint) -> None:
        self.log.append(event)
        self._charges.append(Charge(self.today, event["subject_model_id"], event["cost"], 0))

    def _read_spend(self) -> None:
        """Read what was spent. If a priced ledger is damaged, nothing more is spent, and all that is free goes on."""
        try:
            self._charges = recent_charges(self.config.run_folders, self.log.events, self.today)
        except DamagedLedger as damage:
            self._is_spend_known = False
            self._report([str(damage)])

    def _left(self) -> float:
        return left(self.config.monthly_budget, self._charges, self.today) if self._is_spend_known else 0

    def _report(self, problems: Iterable[str]) -> None:
        for problem in problems:
            self.has_problems = True
            self.tell(problem)


def _plan(job: ArchiveJob, out: Path) -> RunPlan:
    body = job.protocol.get("request")  # its own settings stand in place of our defaults
    options = job.subject.options._replace(request=json.loads(str(body))) if body else job.subject.options
    subject = _in_series(connect(options), job.subject)
    limits = Limits(**{"concurrency": subject.concurrency, **job.subject.limits})
    # Replies that cannot be read are a result too, and nobody is there to look at one.
    is_private = job.protocol["lane"] != "open"
    return RunPlan(job.protocol, subject, out, limits, checks_first_replies=False, is_private=is_private)


def _in_series(subject: Subject, config: SubjectConfig) -> Subject:
    """Return the subject with its series and family, which it keeps if it turns out to refuse a temperature."""
    unset = _in_series(subject.without_temperature, config) if subject.without_temperature else None
    return subject._replace(series=config.series, family=config.family, without_temperature=unset)
