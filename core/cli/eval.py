"""Check which model configurations meet your rules for accuracy, latency and cost, on fixed test cases.

It names candidates and never a winner, and it does not establish that anything is ready to deploy.

examples:
  llm-eval demo
  llm-eval run --model llama3.2 --model qwen3:4b --benchmark cases.json --output run.json
  llm-eval evaluate run.json --benchmark cases.json --require-candidate
  llm-eval serve
"""

import sys
import threading
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from contextlib import suppress

from core.cli import eval_report, eval_run
from core.cli.arguments import checked
from core.common import values
from core.common.errors import DONE, UserError
from core.common.terminal import note, say


def _configure_serve(parser: ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=checked(values.whole(0, 65535)), default=0, help="default: any")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def _serve(args: Namespace) -> int:
    """Edit a benchmark, evaluate a run and read its report, in a browser.

    The page is served to this computer alone. It calls no model, and reads and writes no file.

    examples:
      llm-eval serve
      llm-eval serve --port 8765 --no-browser
    """
    import webbrowser

    from core.llm_eval.server import PageServer

    with PageServer(args.port) as server, suppress(KeyboardInterrupt):
        say(server.url)
        sys.stdout.flush()
        note("Press Ctrl-C to stop.")
        if not args.no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
    return DONE


_ACTIONS = {
    "demo": (eval_report.configure_demo, eval_report.demo),
    "evaluate": (eval_report.configure_evaluate, eval_report.evaluate),
    "run": (eval_run.configure, eval_run.run),
    "serve": (_configure_serve, _serve),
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
    _, action = _ACTIONS[args.action]
    try:
        return action(args)
    except (UserError, OSError) as error:
        if getattr(args, "format", None) != "json" or isinstance(error, BrokenPipeError):
            raise
        return eval_report.print_as_json(error)
