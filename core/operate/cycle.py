"""An archive's work for today. Every step first asks the records whether it is done, so it is safe to repeat."""

from collections.abc import Callable, Iterable
from math import inf
from pathlib import Path

from core.archive.events import EventLog
from core.budget.budget import Limits
from core.budget.ceiling import Charge, expected_cost, left
from core.budget.estimate import estimate
from core.collect.collector import Stop
from core.collect.ledger import DamagedLedger, of_type
from core.common import clock
from core.common.errors import CHECK_FAILED, DONE, INCOMPLETE, UserError
from core.common.terminal import counted
from core.instrument import instrument
from core.operate import probes, register, upkeep
from core.operate.config import Config
from core.operate.jobs import ArchiveJob, archive_jobs, candidates
from core.operate.spend import recent_charges
from core.publish.indexes import MANIFEST
from core.publish.render import render
from core.runs.folders import find_unfinished, unsealed
from core.runs.measuring import RunPlan, Stopped, collect_run
from core.runs.run import Run, read_run
from core.schedule.coverage import cause_of_stop, coverage, due, gap, unrecorded_gaps
from core.subjects.providers import connect
from core.subjects.subject import Subject

_AFFECTS_EVERY_JOB = ("provider_outage", "generation_retired_early")


def run_cycle(config: Config, log: EventLog, tell: Callable[[str], None]) -> int:
    """The exit code. Work that runs past midnight goes on as the new day's, under that day's instrument check."""
    while True:
        day = _Day(config, log, tell)
        day.work()
        if clock.today() == day.today:
            break
    manifest = config.root / MANIFEST
    if not (manifest.is_file() and log.events[-1]["record_sha256"].encode() in manifest.read_bytes()):
        render(config.root)
        tell("rendered")
    return CHECK_FAILED if day.has_problems else INCOMPLETE if day.has_gaps else DONE


class _Day:
    def __init__(self, config: Config, log: EventLog, tell: Callable[[str], None]) -> None:
        self.config, self.log, self.tell, self.today = config, log, tell, clock.today()
        self.has_problems = self.has_gaps = False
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
        self._report(upkeep.settle(config, log, today))
        if latest < today:
            self._report(upkeep.audit_a_few(config, log, today))
            observed = config.reference and probes.observe(config.reference, today, self.tell)
            log.append(instrument.check(today, log.events, observed))
        checked = of_type(log.events, "instrument_check")[-1]
        results = ", ".join(f"{name} {result}" for name, result in sorted(checked["checks"].items()))
        self.tell(f"{today}: instrument {'sound' if checked['passed'] else 'SUSPECT'} ({results})")
        self.has_problems |= not checked["passed"]
        if waiting := candidates(config, log.events):
            self.tell(f"{counted(len(waiting), 'protocol')} not admitted, so not asked: see `llm-archive status`")

        jobs = archive_jobs(config, log.events, today)
        for missed in list(unrecorded_gaps((job.scheduled for job in jobs), config.calendar, log.events, today)):
            log.append(missed)
        if config.monthly_budget is not None:
            self._read_spend()
        self._take_fingerprints()
        period = config.calendar.period_of(today)
        if period:
            self._run_due(jobs, period.due)
        for bridge in list(register.bridges(jobs, log.events, period and period.due, today)):
            log.append(bridge)

    def _take_fingerprints(self) -> None:
        taken = {
            event["subject_model_id"]
            for event in of_type(self.log.events, "fingerprint")
            if event["date"] == self.today
        }
        for subject in self.config.subjects:
            usual = [charge.cost for charge in self._charges if charge.subject == subject.name and not charge.trials]
            is_affordable = not subject.prices.cost(1, 1) or self._left() > max(usual[-1:], default=0)
            if subject.name in taken or not subject.is_active(self.today) or not is_affordable:
                continue
            if not (event := probes.take_fingerprint(subject, self.log.events, self.today, self._left(), self.tell)):
                continue
            self.log.append(event)
            self._charges.append(Charge(self.today, subject.name, event["cost"], 0))
            if event["has_changed"]:
                self.tell(f"{subject.name}: its fingerprint has changed")

    def _run_due(self, jobs: list[ArchiveJob], due_date: str) -> None:
        names = set(due((job.scheduled for job in jobs), self.config.calendar, self.log.events, self.today))
        pairs = register.unbridged(jobs, self.log.events)
        new_in_bridge = {job.name for job, _ in pairs}
        # A bridge cannot be made once the old model is gone, so both its runs come before all others.
        first = [name for job, old in pairs for name in (f"{job.protocol['protocol_id']}__{old}", job.name)]
        causes = {row.job: row.cause for row in coverage(self.log.events) if row.date == due_date}
        for job in sorted(jobs, key=lambda job: first.index(job.name) if job.name in first else len(first)):
            if job.name not in names or clock.today() != self.today:
                continue
            before = self._left()
            cause = self._unavailable.get(job.subject.name) or self._attempt(job)
            if job.name in new_in_bridge and before < inf:
                self._spent_on_bridges += before - self._left()
            if cause:
                self.has_gaps = True
                self.tell(f"{job.name}: not measured ({cause})")
                # Money that went to a bridge earlier in this window is still where it went.
                if causes.get(job.name) not in (cause, "generation_bridge" if cause == "budget_halted" else cause):
                    self.log.append(gap(job.name, due_date, cause))

    def _attempt(self, job: ArchiveJob) -> str | None:
        """The cause, if it ends without a measurement."""
        if job.is_confounded:
            return "protocol_confounded"
        subject, protocol = job.subject, job.protocol
        out = self.config.run_folders[protocol["lane"] != "open"]
        try:
            begun = [folder for folder, _ in unsealed(out, protocol["protocol_id"], subject.name)]
            whole = estimate(protocol, subject.options.system, subject.options.max_tokens)
            connected = connect(subject.options)._replace(series=subject.series, family=subject.family)
            resumable = find_unfinished(out, protocol, connected, {})
            calls = whole.calls - (read_run(resumable).replies if resumable else 0)
            cost = expected_cost(subject.name, calls, whole, subject.prices, self._charges)
            if cost and not self._is_spend_known:
                return "human_absent"
            if cost > self._left():
                return "generation_bridge" if cost <= self._left() + self._spent_on_bridges else "budget_halted"
            run, stop = self._collect(job, connected, out, self._left() if cost else None)
        except (UserError, OSError) as error:
            self.tell(f"{job.name}: {str(error).splitlines()[0]}")
            # Only a failed first call speaks of the server. A run that has replies may be stuck on one prompt.
            if (cause := cause_of_stop("failed", error.__cause__)) in _AFFECTS_EVERY_JOB:
                if cause == "generation_retired_early" and not self._has_answered(subject.name):
                    self.tell(f"{subject.name} has never answered. Check its section of the configuration.")
                    cause = "human_absent"
                self._unavailable[subject.name] = cause
            return cause
        if is_replaced := stop is not None and stop.cause == "model_changed":
            self._unavailable[subject.name] = "generation_retired_early"
        changed = "The model or its settings changed before it was finished."
        for folder in sorted({*begun, run.folder}):
            is_over = folder != run.folder or is_replaced
            upkeep.settle_run(self.config, self.log, folder, self.today, changed if is_over else None)
        if cost:
            self._read_spend()
        self.tell(f"{job.name}: {str(stop).splitlines()[0] if stop else run.measurement['verdict'] or 'measured'}")
        return cause_of_stop(stop.cause, stop.__cause__) if stop else None

    def _collect(self, job: ArchiveJob, subject: Subject, out: Path, max_cost: float | None) -> tuple[Run, Stop | None]:
        is_private = job.protocol["lane"] != "open"
        limits = Limits(**{"concurrency": subject.concurrency, "max_cost": max_cost, **job.subject.limits})
        # Replies that cannot be read are a result too, and nobody is there to look at one.
        plan = RunPlan(job.protocol, subject, out, limits, checks_first_replies=False, is_private=is_private)
        try:
            return collect_run(plan), None
        except Stopped as stopped:
            return stopped.run, stopped.stop

    def _has_answered(self, model: str) -> bool:
        return any(event["subject_model_id"] == model for event in of_type(self.log.events, "fingerprint"))

    def _read_spend(self) -> None:
        """If a priced ledger is damaged, nothing more is spent, and all that is free goes on."""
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
