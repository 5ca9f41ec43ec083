"""Put vectors to another implementation, over JSON lines (SPEC 12.3)."""

import json
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from threading import Thread
from typing import IO, Any

from core.common.errors import CHECK_FAILED, UserError
from core.common.files import parse_json
from core.common.processes import kill
from core.common.terminal import excerpt
from core.instrument.vectors import Vector

MAX_LINE_BYTES = 1_000_000


class NoAnswer(UserError):
    """The program broke the line protocol, so its later lines cannot be matched to vectors."""

    exit_code = CHECK_FAILED


@contextmanager
def program(command: str, vectors: list[Vector], timeout: float) -> Iterator[Callable[[Vector], Any]]:
    """Start the command on all the vectors. Gives a function to call with each in turn, for its answer."""
    process = _start(command, vectors)
    lines: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_read, args=(process.stdout, len(vectors), lines), daemon=True).start()

    def ask(vector: Vector) -> Any:
        about = f"{vector.name!r} (op {vector.op})"
        try:
            line = lines.get(timeout=timeout)
        except Empty:
            raise NoAnswer(f"No answer to {about} in {timeout:g} s. If the program is slow, raise --timeout.") from None
        if not line:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            end = "closed its output" if process.returncode is None else f"ended with exit code {process.returncode}"
            raise NoAnswer(f"The program {end} before it answered {about}.")
        text = line.decode("utf-8-sig", "replace")
        try:
            return parse_json(text, "the answer")
        except UserError:
            raise NoAnswer(
                f"The answer to {about} is not one line of JSON, of at most {MAX_LINE_BYTES:,} bytes: "
                f"{excerpt(text)!r}. Anything else must go to standard error."
            ) from None

    try:
        yield ask
    finally:
        kill(process)


def _start(command: str, vectors: list[Vector]) -> subprocess.Popen[bytes]:
    if not command.strip():
        raise UserError("--against needs a command, such as 'node answer.js'.")
    # The requests come from a file, so a program that does not read them cannot block us.
    with TemporaryFile() as requests:
        requests.writelines(json.dumps({"op": v.op, "input": v.input}).encode() + b"\n" for v in vectors)
        requests.seek(0)
        try:
            words = command if sys.platform == "win32" else shlex.split(command)
            return subprocess.Popen(words, stdin=requests, stdout=subprocess.PIPE, start_new_session=True)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot start {command!r}: {error}. It is run without a shell.") from None


def _read(output: IO[bytes], count: int, lines: SimpleQueue[bytes]) -> None:
    with output:
        for _ in range(count):
            lines.put(line := output.readline(MAX_LINE_BYTES))
            if not line.endswith(b"\n"):
                break
        lines.put(b"")
