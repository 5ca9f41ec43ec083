"""Ask a model the practice panel: 10 scenarios in 4 versions, twice each.

examples:
  llm-archive sample --fake
  llm-archive sample --model llama3.2
  llm-archive sample --openai --base-url http://localhost:8080/v1 --model my-model
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing

from core.cli.arguments import add_model_arguments
from core.cli.formats import add_format_arguments, report_files
from core.cli.measuring import Terminal, add_folder_arguments
from core.cli.progress import Marks
from core.common.errors import DONE
from core.common.terminal import note
from core.panels.bundled import PRACTICE_ID, load_bundled
from core.panels.digest import load_digest
from core.reports.beside_archive import beside_archive
from core.reports.view import View
from core.runs.job import measure
from core.runs.measuring import DEFAULT_FOLDERS, RunPlan, collect_run
from core.runs.run import Run
from core.runs.settings import job_settings
from core.subjects.fake_client import fake_subject


def configure(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add_folder_arguments(parser, DEFAULT_FOLDERS[1])
    add_format_arguments(parser)


def execute(args: Namespace) -> int:
    settings = job_settings(vars(args))
    audience = _Practice(settings, report_files(args), args.json)
    measure(settings, lambda _: load_bundled(PRACTICE_ID), fake_subject, audience)
    return DONE


class _Practice(Terminal):
    def collect(self, plan: RunPlan) -> Run:
        note(f"Asking {plan.subject.name} the practice panel: 80 questions.")
        with closing(Marks()) as marks:
            return collect_run(plan._replace(on_reply=lambda run: marks.reply()))

    def drawn(self, view: View, runs: list[Run]) -> str:
        return f"{super().drawn(view, runs)}\n\n{beside_archive(runs[0].measurement, load_digest()['results'])}"
