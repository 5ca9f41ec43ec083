"""Check which model configurations meet your rules for accuracy, latency and cost, on fixed test cases.

It names candidates and never a winner, and it does not establish that anything is ready to deploy.

examples:
  llm-eval demo
  llm-eval run --model llama3.2 --model qwen3:4b --benchmark cases.json --output run.json
  llm-eval evaluate run.json --benchmark cases.json --require-candidate
  llm-eval serve
"""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from core.cli import eval_report, eval_run, eval_serve

_ACTIONS = {
    "demo": (eval_report.configure_demo, eval_report.demo),
    "evaluate": (eval_report.configure_evaluate, eval_report.evaluate),
    "run": (eval_run.configure, eval_run.run),
    "serve": (eval_serve.configure, eval_serve.serve),
}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, title="commands")
    for name, (add_arguments, action) in _ACTIONS.items():
        text = "\n".join(line.removeprefix("    ") for line in (action.__doc__ or "").splitlines())
        summary = text.partition("\n")[0]
        add_arguments(
            actions.add_parser(name, help=summary, description=text, formatter_class=RawDescriptionHelpFormatter)
        )


def execute(args: Namespace) -> int:
    return _ACTIONS[args.action][1](args)
