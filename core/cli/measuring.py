"""What `run`, `scan` and `sample` share: from flags to plans, and from finished runs to their results."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import closing
from itertools import product
from pathlib import Path

from core.cli.arguments import add_limit_arguments, add_subject_arguments, checked, limits, subject_from
from core.cli.formats import add_format_arguments, check_formats, show
from core.cli.gates import add_gate_arguments, check_gates, passes_gates
from core.cli.progress import Progress
from core.collect.budget import Budget
from core.common import values
from core.common.errors import CHECK_FAILED, DONE, UserError
from core.common.terminal import counted, note, say
from core.measure.schema import Protocol
from core.reports.views import view_of
from core.runs.folders import other_unsealed
from core.runs.measuring import DEFAULT_FOLDERS, RunPlan, collect_run
from core.runs.run import Run
from core.runs.several import MOST_RUNS, collect_runs
from core.subjects.subject import Subject

FakeFor = Callable[[Protocol, str | None], Subject]
_EXCHANGES = ("export_batch", "import_batch", "print_prompts", "read_answers")


def add_folder_arguments(parser: ArgumentParser, out: Path) -> None:
    """Add the flags of every command that keeps a run."""
    add_limit_arguments(parser)
    add = parser.add_argument_group("the run").add_argument
    add("--out", metavar="DIR", type=Path, default=out, help=f"where runs are kept (default: {out})")
    add("--date", type=checked(values.day), help="the date in a new run's name and seeds (default: today, UTC)")
    add("--fresh", action="store_true", help="start a new replicate, even if an unfinished run matches")
    add("--resume", action="store_true", help="go on with an unfinished run of your own code, which has not changed")
    add("--accept-missing", action="store_true", help="count requests that keep failing as lost replies, and finish")
    add("--json", action="store_true", help="print the result's record instead of the report")


def add_run_arguments(parser: ArgumentParser) -> None:
    """Add the flags that `run` and `scan` share, and that `measure` serves."""
    add_subject_arguments(parser)
    add_folder_arguments(parser, DEFAULT_FOLDERS[0])
    add_format_arguments(parser)
    add_gate_arguments(parser)
    add = parser.add_argument_group("instead of calling the model").add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="show the prompts, calls, tokens and cost; ask and write nothing")
    add("--export-batch", metavar="FILE", type=Path, help="write the missing trials in OpenAI's batch format")
    add("--import-batch", metavar="FILE", type=Path, nargs="+", help="read a batch's results and errors, or a part")
    add("--print-prompts", metavar="DIR", type=Path, help="write the missing trials as text files, for a chat window")
    add("--read-answers", metavar="DIR", type=Path, help="read the replies saved in DIR/answers")


def plan_from(args: Namespace, protocol: Protocol, fake_for: FakeFor) -> RunPlan:
    if args.fresh and args.resume:
        raise UserError("Give either --fresh or --resume.")
    subject = fake_for(protocol, args.name or args.model) if args.provider == "fake" else subject_from(args, protocol)
    is_fresh = args.fresh or (subject.is_opaque and not args.resume)
    plan = RunPlan(protocol, subject, args.out, limits(args, subject), args.date, is_fresh)
    return plan._replace(accepts_missing=args.accept_missing, is_private=args.out in DEFAULT_FOLDERS)


def measure(args: Namespace, protocol_for: Callable[[Namespace], Protocol], fake_for: FakeFor) -> int:
    """Measure each combination of model, system prompt and template, show the result, and return the exit code."""
    each = _combinations(args)
    check_formats(args, "report" if len(each) == 1 else "comparison")
    plans = _plans(each, protocol_for, fake_for)
    for plan in plans:
        check_gates(args, plan.protocol, "the right answers. Add a `label` column")
    if args.dry_run:
        from core.reports.dry_run import dry_run_report

        (note if args.json else say)("\n\n".join(dry_run_report(plan) for plan in plans))
        return DONE
    if any(getattr(args, name) for name in _EXCHANGES):
        from core.cli.by_file import exchange

        if len(plans) > 1:
            raise UserError("Batch and chat files hold one run. Give one --model, --system and --template.")
        runs = [exchange(each[0], plans[0])]
        if runs[0].missing:  # prompts were written out; a gate has not passed until their replies are in
            return CHECK_FAILED if args.require_stable or args.min_accuracy is not None else DONE
    elif len(plans) == 1:
        runs = [_collected(plans[0])]
    else:
        runs = collect_runs(plans, _collected)
    return _report(args, runs)


def _combinations(args: Namespace) -> list[Namespace]:
    chosen = [list(dict.fromkeys(given or [None])) for given in (args.models, args.systems, args.template)]
    each = [dict(zip(("model", "system", "template"), one, strict=True)) for one in product(*chosen)]
    if len(each) > MOST_RUNS:
        raise UserError(f"These flags make {len(each)} combinations, and one command takes {MOST_RUNS} at most.")
    if args.name and len(chosen[0]) > 1:
        raise UserError("--name would give several models one name. Leave it out.")
    return [Namespace(**vars(args) | one) for one in each]


def _plans(each: list[Namespace], protocol_for: Callable[[Namespace], Protocol], fake_for: FakeFor) -> list[RunPlan]:
    """Return the plans, under one budget. Models that get the same prompts share one protocol."""
    protocols: dict[tuple[str, str], Protocol] = {}
    for args in each:
        if (args.system, args.template) not in protocols:
            protocols[args.system, args.template] = protocol_for(args)
    budget = Budget()
    return [plan_from(args, protocols[args.system, args.template], fake_for)._replace(budget=budget) for args in each]


def _collected(plan: RunPlan) -> Run:
    with closing(Progress()) as progress:
        try:
            return collect_run(
                plan._replace(
                    on_open=_announce, on_reply=lambda run: progress.reply(run.replies, run.replies + len(run.missing))
                )
            )
        except KeyboardInterrupt:
            if plan.subject.is_opaque:
                raise KeyboardInterrupt("Saved replies are kept. If your code stays as it is, add --resume.") from None
            raise


def _announce(run: Run) -> None:
    most = sum(planned.times for planned in run.trials.planned()) - run.replies
    calls = counted(len(run.missing), "call") + (f", or up to {most:,} until decided" * (most > len(run.missing)))
    note(
        f"Asking {run.header['subject_model_id']}: {calls}"
        + f", after the {run.replies:,} saved" * bool(run.replies)
        + "."
    )
    if not run.replies and (other := other_unsealed(run.folder)):
        note(f"This is a new run. {other} is unfinished: it resumes with its own flags, or for code, with --resume.")


def _report(args: Namespace, runs: list[Run]) -> int:
    records = "\n".join(json.dumps(run.measurement) for run in runs) if args.json else None
    if len(runs) == 1:
        show(args, view_of(runs[0]), records)
    else:
        from core.reports.ranking_view import ranking_view
        from core.runs.comparison import ranking

        show(args, ranking_view(ranking(runs)), records)
    note("\n" + "\n".join(f"Saved in {run.folder}" for run in runs))
    return DONE if passes_gates(args, runs) else CHECK_FAILED
