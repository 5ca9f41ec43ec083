"""The forms of `run` and `scan` that exchange files instead of calling a model: batches and chat windows."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from core.collect.collector import Collector
from core.collect.exchange import REQUESTS, Results, export_batch, import_batch, print_prompts, read_answers
from core.collect.jobs import Job, Stop
from core.common.errors import UserError
from core.common.outputs import check_output
from core.common.terminal import counted, note
from core.runs.measuring import RunPlan, Stopped, collect_run, unfinished_run
from core.runs.run import Run, read_run
from core.runs.settings import RunOptions
from core.subjects.choice import SubjectChoice
from core.subjects.openai_client import OpenAIClient
from core.subjects.subject import local_settings


def exchange(given: RunOptions, choice: SubjectChoice, plan: RunPlan) -> Run:
    """Write a run's missing prompts out, or read their replies in. Raises Stopped if a reading leaves some missing."""
    if prompts := given.print_prompts:
        return _export(_for_chat_window(choice, plan), lambda jobs, tag: note(print_prompts(prompts, jobs, tag)))
    if answers := given.read_answers:
        plan = _for_chat_window(choice, plan)
        return _import(plan, "--print-prompts", lambda jobs, tag: list(read_answers(answers, jobs, tag)))
    if (unset := plan.subject.without_temperature) and unfinished_run(plan, unset):
        plan = plan._replace(subject=unset)  # its requests must be those that the run records
    plan, client = plan._replace(channel="batch"), plan.subject.client
    if not isinstance(client, OpenAIClient):
        raise UserError("Batch files are in OpenAI's format. Add --openai or --responses, and --model.")
    if given.export_batch:
        client.refuse_batch()
        check_output(given.export_batch, REQUESTS)
        return _export(plan, partial(_write_batch, given.export_batch, client))
    return _import(plan, "--export-batch", lambda jobs, tag: import_batch(given.import_batch, jobs, tag, client))


def _for_chat_window(choice: SubjectChoice, plan: RunPlan) -> RunPlan:
    if not (choice.name or choice.model) or choice.system or choice.request:
        raise UserError("For a chat window, give the model's --name, and no --system or --request.")
    if plan.protocol.keys() & {"system", "request"}:
        raise UserError("This protocol has a system prompt or a request, which no chat window takes. Ask its model.")
    subject = plan.subject._replace(settings=local_settings("chat_window", plan.subject.name), without_temperature=None)
    return plan._replace(subject=subject, channel="chat_window")


def _write_batch(path: Path, client: OpenAIClient, jobs: Iterable[Job], tag: str) -> None:
    for file, requests in export_batch(path, jobs, tag, client).items():
        note(f"Wrote {counted(requests, 'request')} to {file}.")
    note("When they are done, repeat this command with --import-batch and the output and error files.")


def _export(plan: RunPlan, write: Callable[[Iterable[Job], str], None]) -> Run:
    def hand_out(run: Run, collector: Collector) -> None:
        write(list(islice(run.jobs(), plan.limits.max_calls)), run.tag)

    return collect_run(plan._replace(exchange=hand_out))


def _import(plan: RunPlan, export_flag: str, read: Callable[[Iterable[Job], str], Results]) -> Run:
    if not (folder := unfinished_run(plan)):
        raise UserError(
            f"No unfinished run in {plan.out} has this panel, model and settings. Use those of {export_flag}."
        )
    # The files are read before the run is opened, so that a bad one writes nothing.
    before = read_run(folder)
    results = read(before.jobs(), before.tag)

    def hand_in(run: Run, collector: Collector) -> None:
        for job, result in results:
            if run.tag == before.tag and job.key in run.missing:
                collector.accept(job, result)

    run = collect_run(plan._replace(exchange=hand_in))
    if run.missing:
        new = counted(run.replies - before.replies, "new reply", "new replies")
        is_round_over = run.missing.keys().isdisjoint(before.missing)
        state = "The next round can now be asked" if is_round_over else "Some are missing"
        message = f"Read {new}; one that was read before stays as it was. {state}: {export_flag} writes the prompts."
        raise Stopped(run, Stop("waiting", message))
    return run
