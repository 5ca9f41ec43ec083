"""Measure whether a model changes its decisions when a panel's questions are reworded.

The same command again resumes an unfinished run, and asks only what is missing.

examples:
  llm-archive run cases.csv --options approve,deny,escalate --model llama3.2
  llm-archive run support_routing__wording__v101 --openai --model gpt-4.1-mini
  llm-archive run cases.csv --options yes,no --model llama3.2 --until-decided --require-stable
  llm-archive run cases.csv --options yes,no --dry-run --price-in 0.4 --price-out 1.6
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from core.cli.arguments import model_options
from core.cli.measuring import add_run_arguments, plan_from, print_json
from core.cli.progress import Progress
from core.cli.protocol_arguments import add_protocol_arguments, protocol_from
from core.common.errors import CHECK_FAILED, DONE, UserError
from core.common.terminal import note, say
from core.methods.registry import method_of
from core.reports.draw import text
from core.reports.views import view_of
from core.runs.measuring import RunPlan, collect_run
from core.runs.run import Run


def configure(parser: ArgumentParser) -> None:
    add_protocol_arguments(parser)
    add_run_arguments(parser, out="runs")
    parser.add_argument("--require-stable", action="store_true", help="exit 1 unless the verdict is `stable`")
    add = parser.add_argument_group("instead of calling the model").add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="show the calls, tokens and cost; ask and write nothing")
    add("--export-batch", metavar="FILE", type=Path, help="write the missing trials in OpenAI's batch format")
    add("--import-batch", metavar="FILE", type=Path, help="read a batch's results, whole or in part")
    add("--print-prompts", metavar="DIR", type=Path, help="write the missing trials as text files, for a chat window")
    add("--read-answers", metavar="DIR", type=Path, help="read the replies saved in DIR/answers")


def execute(args: Namespace) -> int:
    plan = plan_from(args, protocol_from(args))
    if args.require_stable and not method_of(plan.protocol).has_verdict:
        raise UserError("--require-stable needs a verdict, and this protocol's method gives none.")
    if args.dry_run:
        from core.reports.dry_run import dry_run_report

        (note if args.json else say)(dry_run_report(plan, model_options(args).max_tokens))
        return DONE
    if args.export_batch or args.import_batch or args.print_prompts or args.read_answers:
        from core.cli.by_file import exchange

        run = exchange(args, plan)
    else:
        run = _ask(plan)
    if run.missing:  # prompts were written out; a gate has not passed until their replies are in
        return CHECK_FAILED if args.require_stable else DONE
    if args.json:
        print_json(run.measurement)
    else:
        say(text.draw(view_of(run)))
    note(f"\nSaved in {run.folder}")
    return CHECK_FAILED if args.require_stable and run.measurement["verdict"] != "stable" else DONE


def _ask(plan: RunPlan) -> Run:
    with closing(Progress()) as progress:
        return collect_run(
            plan._replace(on_reply=lambda run: progress.reply(run.replies, run.replies + len(run.missing)))
        )
