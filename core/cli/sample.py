"""Ask a model the practice panel: 10 scenarios in 4 versions, twice each.

examples:
  llm-archive sample --fake
  llm-archive sample --model llama3.2
  llm-archive sample --openai --base-url http://localhost:8080/v1 --model my-model
"""

import json
from argparse import ArgumentParser, Namespace
from contextlib import closing

from core.cli.arguments import add_model_arguments
from core.cli.measuring import add_folder_arguments, plan_from
from core.cli.progress import Marks
from core.common.errors import DONE
from core.common.terminal import note, say
from core.panels.bundled import PRACTICE_ID, load_bundled
from core.panels.digest import load_digest
from core.reports.beside_archive import beside_archive
from core.reports.draw import text
from core.reports.views import view_of
from core.runs.measuring import DEFAULT_FOLDERS, collect_run
from core.subjects.fake_client import fake_subject


def configure(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add_folder_arguments(parser, DEFAULT_FOLDERS[1])


def execute(args: Namespace) -> int:
    plan = plan_from(args, load_bundled(PRACTICE_ID), fake_subject)
    note(f"Asking {plan.subject.name} the practice panel: 80 questions.")
    with closing(Marks()) as marks:
        run = collect_run(plan._replace(on_reply=lambda run: marks.reply()))
    if args.json:
        say(json.dumps(run.measurement))
    else:
        say(f"{text.draw(view_of(run))}\n\n{beside_archive(run.measurement, load_digest()['results'])}")
    note(f"\nSaved in {run.folder}")
    return DONE
