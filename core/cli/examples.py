"""Copy the guide's example files into guide/example, under the current folder, as a checkout has them.

  llm-archive examples
  llm-archive scan guide/example/tickets.csv --fake

They are small and model-written. A file that is there already is left as it is.
"""

from argparse import ArgumentParser, Namespace

from core.common.errors import DONE
from core.common.example_files import FOLDER, example_files
from core.common.files import write_file
from core.common.terminal import counted, say


def configure(parser: ArgumentParser) -> None:
    """It takes no argument."""


def execute(args: Namespace) -> int:
    missing = [file for file in example_files() if not (FOLDER / file.name).exists()]
    for file in missing:
        write_file(FOLDER / file.name, file.read_bytes())
    say(f"Wrote {counted(len(missing), 'file')} in {FOLDER}. Try: llm-archive scan {FOLDER / 'tickets.csv'} --fake")
    return DONE
