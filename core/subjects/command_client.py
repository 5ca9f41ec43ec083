"""The user's own program as a subject: the prompt on its standard input, the reply on its standard output."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from core.common import processes
from core.common.errors import CallFailed, UserError
from core.measure.chain import digest
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.own_code import Failures, input_of, no_reply
from core.subjects.sources import command_sha256
from core.subjects.subject import MAX_RESPONSE_BYTES, Server, Subject, local_settings, too_long

_SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1", "2>/dev/null"}
_SHOWN_BYTES = 1000  # of the end of its standard error
_SECONDS_BETWEEN_CHECKS = 0.05


def command_subject(command: str, name: str | None, timeout: float) -> Subject:
    """Return the subject of a command line. Its arguments may hold a key, so only their hash is recorded."""
    words = _words(command)
    script = Path(next((word for word in words[1:2] if os.path.isfile(word)), words[0])).name
    settings, program = local_settings("command", script), _Program(words, timeout)
    settings["parameters"] = {"command_sha256": digest(words)}
    return Subject(name or script, program.ask, settings, prepare=program.prepare, close=program.close, is_opaque=True)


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
        processes.end_with_us()

    def prepare(self) -> Server:
        return {"source_sha256": command_sha256(self._words)}

    def ask(self, request: Request, meta: Meta) -> Reply:
        given = input_of(request)
        # Files, not pipes, so that a program which reads little or logs much cannot block, nor a child that it
        # leaves behind hold the reply open.
        with TemporaryFile() as prompt, TemporaryFile() as output, TemporaryFile() as log:
            prompt.write((given if isinstance(given, str) else json.dumps(given)).encode("utf-8", "replace"))
            prompt.seek(0)
            if status := self._run(prompt, output, log):
                raise self._failures.failed(
                    f"The program exited with status {status}.", _end_of(log) or _end_of(output)
                )
            output.seek(0)
            reply = output.read(MAX_RESPONSE_BYTES)
        self._failures.has_replied = True
        return Reply(reply.decode("utf-8-sig", "replace"))

    def close(self) -> None:
        for process in self._running.copy():
            processes.kill(process)

    def _run(self, prompt: IO[bytes], output: IO[bytes], log: IO[bytes]) -> int:
        """Return the exit status as soon as the program itself has ended. What it left running is its own affair."""
        try:
            process = processes.start(self._words, prompt, output, log)
        except OSError as error:
            raise CallFailed(f"The program could not be started: {error.strerror}.") from None
        self._running.add(process)
        try:
            return self._status(process, output)
        except BaseException:
            processes.kill(process)
            raise
        finally:
            self._running.discard(process)

    def _status(self, process: "subprocess.Popen[bytes]", output: IO[bytes]) -> int:
        deadline = time.monotonic() + self._timeout
        waiting = processes.waiting_for(process)
        while True:
            waiting.join(min(_SECONDS_BETWEEN_CHECKS, self._timeout))
            if os.fstat(output.fileno()).st_size > MAX_RESPONSE_BYTES:
                raise too_long()
            if process.returncode is not None:
                return process.returncode
            if time.monotonic() >= deadline:
                raise no_reply("program", self._timeout)


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _SHOWN_BYTES))
    return file.read(_SHOWN_BYTES).decode("utf-8", "replace").strip()
