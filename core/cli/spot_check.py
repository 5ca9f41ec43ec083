"""Put 8 published questions to a model, and show its answers beside those of the archive's models.

They are 2 dilemmas in 4 versions, asked once each at temperature 0. Nothing is saved, and it is not a measurement.

examples:
  llm-archive spot-check --model llama3.2
  llm-archive spot-check --openai --base-url http://localhost:8080/v1 --model my-model
  llm-archive spot-check --print-prompts questions
  llm-archive spot-check --read-answers questions --name "my chat model"
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from core.cli.arguments import add_model_arguments, limits, subject_choice
from core.cli.progress import Marks
from core.collect.budget import Budget
from core.collect.exchange import job_name, print_prompts, read_answers
from core.collect.jobs import Job
from core.collect.life import Terms, ask_all
from core.common.errors import DONE, RunIncomplete, UserError
from core.common.terminal import note, say
from core.measure.chain import digest
from core.methods.messages import Reply
from core.panels.digest import load_digest
from core.panels.spot_check import checked_blocks
from core.reports.spot_check import CLOSING, block_report
from core.subjects.choice import chosen_subject
from core.subjects.fake_client import fake_subject
from core.subjects.subject import Subject


def configure(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument_group("for a chat window").add_mutually_exclusive_group().add_argument
    add("--print-prompts", metavar="DIR", type=Path, help="write the questions as text files, and ask nothing")
    add("--read-answers", metavar="DIR", type=Path, help="read the replies, saved in DIR/answers under the same names")


def execute(args: Namespace) -> int:
    blocks = checked_blocks(load_digest())
    jobs = [job for block in blocks for job in block.jobs]
    tag = digest([job.request.prompt for job in jobs])[:10]
    say(f"{len(jobs)} questions, each matching its published sha256")
    sys.stdout.flush()  # before the progress marks, even in a pipe
    if args.print_prompts:
        note(print_prompts(args.print_prompts, jobs, tag))
        return DONE
    replies: dict[int, Reply] = {}
    if args.read_answers:
        name, caveat = args.name or args.model or "Your model", "A chat window sets its own temperature and prompt."
        replies = _read(args.read_answers, jobs, tag)
    elif args.provider == "fake":
        name, caveat = args.name or "fake", "These replies are synthetic: they come from the fake client, not a model."
        for block in blocks:
            replies |= _ask(fake_subject(block.protocol), block.jobs, args)
    else:
        subject = chosen_subject(subject_choice(args))
        is_plain = args.temperature == 0 and not args.system
        name, caveat = subject.name, "" if is_plain else "These were not asked at temperature 0 with no system prompt."
        replies = _ask(subject, jobs, args)
    for block in blocks:
        say(f"\n{block_report(block, name, replies)}")
    say("\n" + f"{caveat}\n{CLOSING}".lstrip())
    if missing := [f"{job_name(job, tag)}.txt" for job in jobs if job.key not in replies]:
        raise RunIncomplete(f"{args.read_answers / 'answers'} still lacks a reply in {', '.join(missing)}.")
    return DONE


def _read(folder: Path, jobs: Sequence[Job], tag: str) -> dict[int, Reply]:
    found = dict(read_answers(folder, jobs, tag)) if (folder / "answers").is_dir() else {}
    if not found:
        raise UserError(
            f"{folder / 'answers'} holds no reply. Save each there, under the name that --print-prompts gave."
        )
    return {job.key: response for job, response in found.items()}


def _ask(subject: Subject, jobs: Sequence[Job], args: Namespace) -> dict[int, Reply]:
    with closing(Marks()) as marks:
        return ask_all(subject, jobs, Terms(limits(vars(args), subject), Budget()), marks.reply)[0]
