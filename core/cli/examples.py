"""Copy the guide's example files into guide/example, under the current folder, as a checkout has them.

  llm-archive examples
  llm-archive scan guide/example/tickets.csv --fake

They are small and model-written. A file that is there already is left as it is.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.common.errors import DONE
from core.common.files import write_file
from core.common.terminal import counted, say

FOLDER = Path("guide/example")
_PACKAGE = Path(__file__).parents[1]


def configure(parser: ArgumentParser) -> None:
    """It takes no argument."""


def execute(args: Namespace) -> int:
    built = _PACKAGE / FOLDER.name  # where a build puts them
    source = built if built.is_dir() else _PACKAGE.parent / FOLDER
    missing = [file for file in source.iterdir() if not (FOLDER / file.name).exists()]
    for file in missing:
        write_file(FOLDER / file.name, file.read_bytes())
    say(f"Wrote {counted(len(missing), 'file')} in {FOLDER}. Try: llm-archive scan {FOLDER / 'tickets.csv'} --fake")
    return DONE
