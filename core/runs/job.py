"""The job of `run` and `scan`, for the command and for Python alike: from settings to plans, and on to runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from core.cases.prompt import PromptOptions
from core.collect.budget import Budget, Limits
from core.common.errors import UserError
from core.measure.schema import Protocol
from core.runs.measuring import DEFAULT_FOLDERS, RunPlan
from core.runs.requirements import check_requirements
from core.runs.run import Run
from core.runs.settings import JobSettings, RunOptions
from core.runs.several import collect_runs, mark_reported
from core.runs.sources import sources_for
from core.subjects.choice import SubjectChoice, chosen_subject
from core.subjects.subject import Subject

ProtocolFor = Callable[[PromptOptions], Protocol]
FakeFor = Callable[[Protocol, str | None], Subject]
SubjectFor = Callable[[SubjectChoice, Protocol, int], Subject]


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
        from core.runs.dry_run import dry_run_report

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
