"""The job of `run` and `scan`, for the command and for Python alike: from settings to plans, and on to runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from datetime import date
from pathlib import Path

from core.cases.prompt import PromptOptions
from core.collect.budget import Budget, Limits
from core.collect.jobs import Stop
from core.collect.sameness import check_unchanged
from core.common import clock
from core.common.errors import RunIncomplete, UserError
from core.common.files import read_text, write_file
from core.common.terminal import note
from core.measure.chain import digest
from core.measure.schema import Protocol
from core.runs.measuring import DEFAULT_FOLDERS, RunPlan, earlier_replies
from core.runs.requirements import check_requirements
from core.runs.reuse import sources_for
from core.runs.run import LEDGER, Run, read_run
from core.runs.settings import JobSettings, RunOptions
from core.subjects.choice import SubjectChoice, chosen_subject
from core.subjects.subject import Subject, is_same_model

ProtocolFor = Callable[[PromptOptions], Protocol]
FakeFor = Callable[[Protocol, str | None], Subject]
SubjectFor = Callable[[SubjectChoice, Protocol, int], Subject]
MOST_DAYS = 7  # for which a complete run waits for its report


class Audience(ABC):
    """Whoever waits for the job: a terminal, or a script."""

    def confirm(self, plans: list[RunPlan]) -> None:  # noqa: B027
        """Raise UserError if these calls are not to be made."""

    @abstractmethod
    def collect(self, plan: RunPlan) -> Run:
        """Call `collect_run`, with whatever is shown meanwhile."""

    @abstractmethod
    def show_plan(self, text: str) -> None:
        """Take what is said in place of a result, since nothing was asked."""

    @abstractmethod
    def show_runs(self, runs: list[Run]) -> None:
        """Take the complete runs."""


def measure(
    settings: JobSettings,
    protocol_for: ProtocolFor,
    fake_for: FakeFor,
    audience: Audience,
    subject_for: SubjectFor = chosen_subject,
) -> list[Run]:
    """Return a run for each setup, or none for a dry run. One whose prompts were written out has trials missing."""
    options, plans = settings.run, _plans(settings, protocol_for, fake_for, subject_for)
    for plan in plans:
        labels = "the right answers. Add a `label` column"
        check_requirements(plan.protocol, options.require_stable, options.min_accuracy, labels)
    if options.dry_run:
        from core.runs.forecast import dry_run_report

        audience.show_plan("\n\n".join(dry_run_report(plan) for plan in plans))
        return []
    if options.export_batch or options.import_batch or options.print_prompts or options.read_answers:
        from core.runs.by_file import exchange

        if len(plans) > 1:
            raise UserError("Batch and chat files hold one run. Give one --model, --system and --template.")
        runs = [exchange(options, settings.setups[0].subject, plans[0])]
    else:
        audience.confirm(plans)
        runs = collect_runs(plans, audience.collect)
    if not runs[0].missing:
        audience.show_runs(runs)
        mark_reported(plans)
    return runs


def plan_for(protocol: Protocol, subject: Subject, limits: Limits, options: RunOptions, budget: Budget) -> RunPlan:
    """Return the plan that asks a subject a protocol, as the user's options say."""
    return RunPlan(
        protocol,
        subject,
        options.out,
        limits._replace(concurrency=options.concurrency or subject.concurrency),
        options.date,
        is_fresh=options.fresh or (subject.is_opaque and not options.resume),
        is_private=options.out in DEFAULT_FOLDERS,
        accepts_missing=options.accept_missing,
        budget=budget,
    )


def _plans(
    settings: JobSettings, protocol_for: ProtocolFor, fake_for: FakeFor, subject_for: SubjectFor
) -> list[RunPlan]:
    """Return the plans, under one budget. Models that get the same prompts share one protocol."""
    protocols: dict[tuple[str | None, str | None], Protocol] = {}
    options, budget, plans = settings.run, Budget(), []
    for choice, prompt, limits in settings.setups:
        if (prompt.system, prompt.template) not in protocols:
            protocols[prompt.system, prompt.template] = protocol_for(prompt)
        protocol = protocols[prompt.system, prompt.template]
        if choice.provider == "fake" and not choice.is_own_code:
            subject = fake_for(protocol, choice.name or choice.model)
            subject = subject._replace(settings=subject.settings | {"system": choice.system})  # as a model's has it
        else:
            subject = subject_for(choice, protocol, options.concurrency or 1)
        plans.append(plan_for(protocol, subject, limits, options, budget))
    sources = sources_for([plan.subject for plan in plans], options.reuse)
    return [plan._replace(subject=subject, reuse=runs) for plan, (subject, runs) in zip(plans, sources, strict=True)]


def collect_runs(plans: list[RunPlan], collect: Callable[[RunPlan], Run]) -> list[Run]:
    """Return each plan's run. Call `mark_reported` once they have been shown.

    Until then a hidden file names each that is complete, so that a command which ends early pays for none twice.
    """
    runs = []
    for plan in plans:
        runs.append(_unreported(plan) or collect(plan))
        write_file(_marker(plan), runs[-1].folder.name)
    return runs


def mark_reported(plans: list[RunPlan]) -> None:
    for plan in plans:
        _marker(plan).unlink(missing_ok=True)


def _unreported(plan: RunPlan) -> Run | None:
    """Return the run that an earlier command completed for this plan, if it still speaks for the subject."""
    marker = _marker(plan)
    if not marker.exists():
        return None
    folder = plan.out / Path(read_text(marker)).name
    if not plan.is_fresh and (folder / LEDGER).exists():
        run = read_run(folder, plan.protocol)
        if not (why := _why_stale(run, plan)):
            note(f"Using {folder}, which an interrupted command completed. For a new run, add --fresh.")
            return run
        note(f"Not using {folder}, which an interrupted command completed. {why}")
    marker.unlink(missing_ok=True)
    return None


def _why_stale(run: Run, plan: RunPlan) -> str | None:
    ended = run.seal["ended_at"][:10] if run.seal else run.header["run_date"]
    if (date.fromisoformat(clock.today()) - date.fromisoformat(ended)).days > MOST_DAYS:
        return f"It is more than {MOST_DAYS} days old."
    subject = plan.subject
    if subject.without_temperature and subject.settings != run.header["settings"]:
        subject = subject.without_temperature
    with closing(subject):
        if not is_same_model(run.header["receipt"]["server"], subject.prepare()):
            return "The weights, set-up or source have changed since."
        try:
            check_unchanged(earlier_replies(run), subject, plan.limits, plan.budget or Budget())
        except Stop as stop:
            if stop.cause in ("changed", "model_changed"):
                return str(stop)
            raise RunIncomplete(f"{stop}\n{run.folder} is complete, and is kept for the same command.") from None
    return None


def _marker(plan: RunPlan) -> Path:
    key = digest([plan.protocol["protocol_sha256"], plan.subject.name, plan.subject.settings])
    return plan.out / f".finished-{key[:16]}"
