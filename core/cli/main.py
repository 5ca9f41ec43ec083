"""The entry point. It imports only the command that was asked for, to start quickly."""

import argparse
import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from core import __version__
from core.common.errors import BAD_INPUT, INTERRUPTED, UserError

# Each is a module here, with `configure(parser)` and `execute(args) -> exit code`. Its docstring is its help.
GROUPS = {
    "Find what breaks a decision": {
        "scan": "edit your own cases harmlessly, and see which edits change the decisions",
        "improve": "search for a better prompt, and prove it on cases that the search never saw",
        "report": "explain a scan or a run, as text, a page, a spreadsheet or for CI",
        "compare": "gate a change against a baseline, or choose among models and prompts",
        "examples": "copy the guide's example files into this folder",
    },
    "Test rewordings of your own": {
        "run": "measure a model on a panel of originals and rewordings",
        "panel": "list, show, check, import or reword panels",
        "score": "measure replies that were collected elsewhere",
        "sample": "try a model on the practice panel",
    },
    "Track models over years, in an archive": {
        "cycle": "do an archive's work for today; safe to call from cron",
        "status": "show what an archive has due, changed, spent, missed and suspect",
        "render": "turn records into the published files",
        "archive": "admit or retire a protocol; withdraw a run; disclose a change to a method",
        "audit": "recompute runs or a published archive from their raw replies",
        "verify": "replay the golden vectors and check the frozen methods",
        "spot-check": "put 8 published questions to a model, beside the archive's answers",
        "submit": "pack a run as a comparison point",
        "accept": "audit a comparison point and add it to an archive",
    },
    "Check acceptance rules": {"eval": "hold model configurations to rules for accuracy, time and cost (llm-eval)"},
}
COMMANDS = [name for group in GROUPS.values() for name in group]
_PIPE_CLOSED = 141
_RESUMING = ("run", "scan", "improve", "sample", "cycle")
_RESUMING_ACTIONS = (("eval", "run"), ("panel", "reword"))
EXAMPLES = """examples:
  llm-archive examples
  llm-archive scan guide/example/tickets.csv --fake
  llm-archive scan tickets.csv --text Message --label Team --system router.txt --model llama3.2
  llm-archive scan --help"""


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv and argv[0] in COMMANDS:
        return command(argv[0], argv[1:], f"llm-archive {argv[0]}")
    listing = "".join(
        f"\n\n{title}:" + "".join(f"\n  {name:<12}{summary}" for name, summary in group.items())
        for title, group in GROUPS.items()
    )
    parser = argparse.ArgumentParser(
        prog="llm-archive",
        usage="%(prog)s COMMAND [options]",
        description=f"Does a model change its decisions when a question is reworded?{listing}",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument("COMMAND", choices=COMMANDS, help=argparse.SUPPRESS)
    parser.parse_args(argv[:1] or ["--help"])
    return BAD_INPUT


def eval_main() -> int:
    return command("eval", sys.argv[1:], "llm-eval")


def command(name: str, argv: Sequence[str], prog: str | None = None) -> int:
    """Run one command. Whatever a user can put right ends in a short message and no traceback."""
    from core.common.patterns import patterns_limited
    from core.common.terminal import note

    if sys.stdout is None:  # it was closed before the start
        return _PIPE_CLOSED
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # records hold no cycles, and looking for some took up to a fifth of a large command
    atexit.register(gc.freeze)  # or Python would search every object once more as it exits
    try:
        module = import_module(f"core.cli.{name.replace('-', '_')}")
        parser = _Parser(prog=prog, description=module.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
        module.configure(parser)
        with patterns_limited():
            code: int = module.execute(parser.parse_args(_with_options_joined(argv)))
        sys.stdout.flush()
        return code
    except UserError as error:
        note(f"Error: {error}")
        return error.exit_code
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        remedy = "Check the path." if isinstance(error, FileNotFoundError) else "Put that right, or name another place."
        if isinstance(error, FileNotFoundError) and os.path.dirname(str(error.filename)).endswith("guide/example"):
            remedy = "`llm-archive examples` writes the guide's example files."
        note(f"Error: {error.filename}: {error.strerror}. {remedy}" if error.filename else f"Error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt as interrupt:
        advice = str(interrupt)
        if not advice and (name in _RESUMING or (name, *argv[:1]) in _RESUMING_ACTIONS):
            advice = "Saved replies are kept, and the same command goes on from them."
        note(f"\nInterrupted. {advice}".rstrip())
        return INTERRUPTED


def _with_options_joined(argv: Sequence[str]) -> list[str]:
    """Join `--options -1,0,1` into one word, since argparse would take the list for a flag."""
    words = list(argv)
    while "--options" in words[:-1] and not re.fullmatch("--[a-z-]+", words[(at := words.index("--options")) + 1]):
        words[at : at + 2] = [f"--options={words[at + 1]}"]
    return words


class _Parser(argparse.ArgumentParser):
    """Refuses two values for a flag that takes one, of which argparse would silently keep the last."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _Once)


class _Once(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, value: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("_given", {})
        if self.dest in given and given[self.dest] != value:
            parser.error(f"{flag} is given twice, but this command takes only one")
        given[self.dest] = value
        setattr(namespace, self.dest, value)
