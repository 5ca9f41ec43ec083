"""The user's own program as a subject: the prompt on its standard input, the reply on its standard output."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from core.common.errors import CallFailed, UserError
from core.common.processes import kill
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.deadline import within
from core.subjects.own_code import Failures, input_of
from core.subjects.subject import MAX_RESPONSE_BYTES, Subject, local_settings, too_long

_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1", "2>/dev/null"}
_SHOWN_BYTES = 1000  # of the end of its standard error


def command_subject(command: str, name: str | None, timeout: float) -> Subject:
    """Return the subject of a command line. Its arguments may hold a key, so only their hash is recorded."""
    words = _words(command)
    script = Path(next((word for word in words[1:2] if os.path.isfile(word)), words[0])).name
    settings, program = local_settings("command", script), _Program(words, timeout)
    settings["parameters"] = {"command_sha256": digest(words)}
    return Subject(name or script, program.ask, settings, close=program.close, is_opaque=True)


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise UserError(f"--command cannot be split into words: {error}.") from None
    if not words:
        raise UserError("--command is empty. Give a program, such as 'python3 router.py'.")
    if _SHELL_WORDS.intersection(words) or "=" in words[0]:
        raise UserError("""--command runs without a shell. For pipes or variables, use --command "sh -c '...'".""")
    if not shutil.which(words[0]):
        remedy = "Start it with its interpreter, or as ./NAME." if os.path.isfile(words[0]) else "Check its path."
        raise UserError(f"--command: {words[0]} is not a program that can be run. {remedy}")
    return words


class _Program:
    def __init__(self, words: list[str], timeout: float) -> None:
        self._words, self._timeout, self._failures = words, timeout, Failures()
        self._running: set[subprocess.Popen[bytes]] = set()

    def ask(self, request: Request, meta: Meta) -> Reply:
        given = input_of(request)
        # Files, not pipes, so that a program which reads little or logs much cannot block.
        with TemporaryFile() as prompt, TemporaryFile() as log:
            prompt.write((given if isinstance(given, str) else json.dumps(given)).encode("utf-8", "replace"))
            prompt.seek(0)
            status, output = self._run(prompt, log)
            if status:
                log.seek(max(0, log.seek(0, os.SEEK_END) - _SHOWN_BYTES))
                said = (log.read() or output[-_SHOWN_BYTES:]).decode("utf-8", "replace").strip()
                raise self._failures.failed(f"The program exited with status {status}.", said)
        self._failures.has_replied = True
        return Reply(output.decode("utf-8-sig", "replace"))

    def close(self) -> None:
        for process in self._running.copy():
            kill(process)

    def _run(self, prompt: IO[bytes], log: IO[bytes]) -> tuple[int, bytes]:
        try:
            process = subprocess.Popen(
                self._words, stdin=prompt, stdout=subprocess.PIPE, stderr=log, start_new_session=True
            )
        except OSError as error:
            raise CallFailed(f"The program could not be started: {error.strerror}.") from None
        self._running.add(process)
        try:
            return within(self._timeout, lambda: _outcome(process))
        except BaseException as error:
            kill(process)
            if isinstance(error, TimeoutError):
                message = f"The program gave no whole reply in {self._timeout:g} s. Allow longer with --timeout."
                raise CallFailed(message, "transient") from None
            raise
        finally:
            self._running.discard(process)


def _outcome(process: "subprocess.Popen[bytes]") -> tuple[int, bytes]:
    assert process.stdout
    with process.stdout:
        output = process.stdout.read(MAX_RESPONSE_BYTES + 1)
    if len(output) > MAX_RESPONSE_BYTES:
        raise too_long()
    return process.wait(), output
