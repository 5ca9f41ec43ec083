"""`llm-archive render`, as `python3 -m core.plumbing.render` or as this file."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if not __package__:  # started as a file, which puts only its own folder on the path
        sys.path[0] = str(Path(__file__).resolve().parents[2])
    from core.cli.main import command

    sys.exit(command("render", sys.argv[1:], "python3 -m core.plumbing.render"))
