"""The forms of `run` that exchange files instead of calling a model: batches and chat windows."""

from argparse import Namespace
from itertools import islice

from core.collect.collector import Job, Stop
from core.collect.exchange import Results, export_batch, import_batch, print_prompts, read_answers, refuse_other_file
from core.common.errors import UserError
from core.common.terminal import counted, note
from core.runs.measuring import Sitting, opened
from core.runs.run import Run, read_run
from core.runs.writer import find_unfinished
from core.subjects.openai_client import OpenAIClient
from core.subjects.subject import local_settings


def exchange(args: Namespace, sitting: Sitting) -> Run:
    if args.print_prompts or args.read_answers:
        if not (args.name or args.model) or args.system:
            raise UserError("For a chat window, give the model's --name, and no --system.")
        subject = sitting.subject._replace(settings=local_settings("chat_window", sitting.subject.name))
        sitting, channel = sitting._replace(subject=subject), "chat_window"
    else:
        channel = "batch"
    client = sitting.subject.client
    if channel == "batch" and not isinstance(client, OpenAIClient):
        raise UserError("Batch files are in OpenAI's format. Add --openai and --model.")

    if args.export_batch:
        refuse_other_file(args.export_batch)
    if args.print_prompts or args.export_batch:
        with opened(sitting, {}, channel) as (writer, _):
            run = writer.run
            jobs: list[Job] = list(islice(run.jobs(), sitting.limits.max_calls))
            if isinstance(client, OpenAIClient) and args.export_batch:
                export_batch(args.export_batch, jobs, run.tag, client)
                note(f"Wrote {counted(len(jobs), 'request')} to {args.export_batch}.")
                note("When the results are in, repeat this command with --import-batch in place of --export-batch.")
            else:
                note(print_prompts(args.print_prompts, jobs, run.tag))
        return run

    folder = find_unfinished(sitting.out, sitting.protocol, sitting.subject, {})
    if folder is None or args.fresh:
        first = "--export-batch" if args.import_batch else "--print-prompts"
        raise UserError(f"No unfinished run in {sitting.out} has this panel, model and settings. Use those of {first}.")
    run = read_run(folder)
    if isinstance(client, OpenAIClient) and args.import_batch:
        results: Results = import_batch(args.import_batch, run.jobs(), run.tag, client)
    else:
        results = list(read_answers(args.read_answers, run.jobs(), run.tag))
    with opened(sitting, {}, channel) as (writer, collector):
        for job, result in results:
            if writer.run.tag == run.tag and job.key in writer.run.missing:
                collector.accept(job, result)
        if writer.run.missing:
            again = "--export-batch" if args.import_batch else "--print-prompts"
            read = counted(writer.run.replies - run.replies, "new reply", "new replies")
            raise Stop(
                "waiting", f"Read {read}; one that was read before stays as it was. {again} writes the missing prompts."
            )
    return writer.run
