"""Ask a model the practice panel: 10 scenarios in 4 versions, twice each.

examples:
  llm-archive sample --fake
  llm-archive sample --model llama3.2
  llm-archive sample --openai --base-url http://localhost:8080/v1 --model my-model
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from core.cli.measuring import add_run_arguments, plan_from, print_json
from core.cli.progress import Marks
from core.common.errors import DONE
from core.common.terminal import note, say
from core.panels.bundled import PRACTICE_ID, load_bundled
from core.panels.digest import load_digest
from core.reports.beside_archive import beside_archive
from core.reports.draw import text
from core.reports.views import view_of
from core.runs.measuring import collect_run


def configure(parser: ArgumentParser) -> None:
    add_run_arguments(parser, out="sample_results")


def execute(args: Namespace) -> int:
    plan = plan_from(args, load_bundled(PRACTICE_ID))
    note(f"Asking {plan.subject.name} the practice panel: 80 questions.")
    with closing(Marks()) as marks:
        run = collect_run(plan._replace(on_reply=lambda run: marks.reply()))
    if args.json:
        print_json(run.measurement)
    else:
        say(f"{text.draw(view_of(run))}\n\n{beside_archive(run.measurement, load_digest()['results'])}")
    note(f"\nSaved in {run.folder}")
    return DONE
