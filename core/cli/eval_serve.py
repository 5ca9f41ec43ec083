"""`llm-eval serve`: the local page."""

import sys
import threading
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from core.cli.arguments import checked
from core.common import values
from core.common.errors import DONE
from core.common.terminal import note, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--port", metavar="N", type=checked(values.whole(0, 65535)), default=0, help="default: any")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def serve(args: Namespace) -> int:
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
