"""The forms of `run` and `scan` that exchange files instead of calling a model: batches and chat windows."""

from argparse import Namespace
from itertools import islice
from pathlib import Path

from core.collect.collector import Collector, Stop
from core.collect.exchange import REQUESTS, Results, export_batch, import_batch, print_prompts, read_answers
from core.common.errors import UserError
from core.common.outputs import check_output
from core.common.terminal import counted, note
from core.runs.measuring import RunPlan, Stopped, collect_run, unfinished_run
from core.runs.run import Run, read_run
from core.subjects.openai_client import OpenAIClient
from core.subjects.subject import local_settings


def exchange(args: Namespace, plan: RunPlan) -> Run:
    if args.print_prompts or args.read_answers:
        if not (args.name or args.model) or args.system or args.request:
            raise UserError("For a chat window, give the model's --name, and no --system or --request.")
        subject = plan.subject._replace(
            settings=local_settings("chat_window", plan.subject.name), without_temperature=None
        )
        plan, channel = plan._replace(subject=subject), "chat_window"
    else:
        channel = "batch"
        if (unset := plan.subject.without_temperature) and unfinished_run(plan, unset):
            plan = plan._replace(subject=unset)  # its requests must be those that the run records
    client = plan.subject.client
    if channel == "batch" and not isinstance(client, OpenAIClient):
        raise UserError("Batch files are in OpenAI's format. Add --openai and --model.")

    is_export = args.print_prompts or args.export_batch
    first = "--export-batch" if channel == "batch" else "--print-prompts"
    if args.export_batch:
        check_output(args.export_batch, REQUESTS)
    if not (is_export or unfinished_run(plan)):
        raise UserError(f"No unfinished run in {plan.out} has this panel, model and settings. Use those of {first}.")

    def write(run: Run, collector: Collector) -> None:
        jobs = list(islice(run.jobs(), plan.limits.max_calls))
        if isinstance(client, OpenAIClient) and args.export_batch:
            for file, requests in export_batch(args.export_batch, jobs, run.tag, client).items():
                note(f"Wrote {counted(requests, 'request')} to {file}.")
            note("When they are done, repeat this command with --import-batch and the output and error files.")
        else:
            note(print_prompts(args.print_prompts, jobs, run.tag))

    def read(run: Run, collector: Collector) -> None:
        for job, result in results:
            if run.tag == before.tag and job.key in run.missing:
                collector.accept(job, result)

    if is_export:
        return collect_run(plan._replace(channel=channel, exchange=write))
    # The files are read before the run is opened, so that a bad one writes nothing.
    before = read_run(unfinished_run(plan) or Path())
    if isinstance(client, OpenAIClient) and args.import_batch:
        results: Results = import_batch(args.import_batch, before.jobs(), before.tag, client)
    else:
        results = list(read_answers(args.read_answers, before.jobs(), before.tag))
    run = collect_run(plan._replace(channel=channel, exchange=read))
    if run.missing:
        new = counted(run.replies - before.replies, "new reply", "new replies")
        state = (
            "The next round can now be asked" if run.missing.keys().isdisjoint(before.missing) else "Some are missing"
        )
        message = f"Read {new}; one that was read before stays as it was. {state}: {first} writes the prompts."
        raise Stopped(run, Stop("waiting", message))
    return run
