"""Measure whether a model changes its decisions when a panel's questions are reworded.

The same command again resumes an unfinished run, and asks only what is missing.

examples:
  llm-archive run cases.csv --options approve,deny,escalate --model llama3.2
  llm-archive run cases.csv --request request.json --openai --until-decided --require-stable
  llm-archive run cases.csv --function app.router:route --min-accuracy 90
  llm-archive run cases.csv --options yes,no --model llama3.2 --model qwen3:4b --html models.html
  llm-archive run --like open-lane/runs/2027-01-02__support_routing__wording__v101__smollm2-1.7b__r0
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cli.formats import report_files
from core.cli.measuring import Terminal, add_run_arguments
from core.cli.protocol_arguments import add_protocol_arguments, panel_options
from core.runs.panel_job import measure_panel
from core.runs.settings import job_settings


def configure(parser: ArgumentParser) -> None:
    add_protocol_arguments(parser, is_optional=True)
    like = "ask an earlier run's protocol again, with its model and settings; other flags override those"
    parser.add_argument("--like", metavar="RUN", type=Path, help=like)
    add_run_arguments(parser)


def execute(args: Namespace) -> int:
    settings = job_settings(vars(args))
    terminal = Terminal(settings, report_files(args), args.json)
    return terminal.exit_code(measure_panel(args.protocol, panel_options(args), settings, terminal, args.like))
