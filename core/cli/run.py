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

from core.cli.measuring import add_run_arguments, measure
from core.cli.protocol_arguments import add_protocol_arguments, protocol_from
from core.common.errors import UserError
from core.subjects.fake_client import fake_subject


def configure(parser: ArgumentParser) -> None:
    add_protocol_arguments(parser, is_optional=True)
    like = "ask an earlier run's protocol again, with its model and settings; other flags override those"
    parser.add_argument("--like", metavar="RUN", type=Path, help=like)
    add_run_arguments(parser)


def execute(args: Namespace) -> int:
    if (args.protocol is None) == (args.like is None):
        raise UserError("Name a panel, or else an earlier run with --like. For a file without rewordings, use `scan`.")
    if args.like is None:
        return measure(args, protocol_from, fake_subject)
    from core.cli.like import adopt_settings

    protocol = adopt_settings(args, args.like)
    return measure(args, lambda _: protocol, fake_subject)
