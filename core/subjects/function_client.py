"""The user's own Python function as a subject: in the caller's process, or imported by a worker process."""

import atexit
import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any

from core.common.errors import CallFailed, UserError
from core.common.privacy import without_home
from core.common.processes import end_with_us
from core.measure.client import Client, Meta
from core.methods.messages import Reply, Request
from core.subjects.calling import call, parameter_names
from core.subjects.own_code import Failures, Raised, input_of, no_reply
from core.subjects.sources import function_sha256
from core.subjects.subject import Server, Subject, local_settings
from core.subjects.worker_client import Setup, Worker


def function_subject(
    function: Callable[..., Any] | Client, name: str, timeout: float | None = None, known_answers: Collection[str] = ()
) -> Subject:
    """Return the subject of a function, or of an object with `complete(prompt, meta)`.

    `known_answers` are the user's options or labels, which show whether an integer enum goes by name or by value.
    """
    if timeout is not None:
        raise UserError("A timeout cannot stop a function of this process. Give it by name, as in 'router.py:route'.")
    given = _Given(function, known_answers)
    return Subject(name, given, local_settings("function", name), prepare=given.prepare, is_opaque=True)


def imported_subject(
    target: str,
    name: str | None,
    timeout: float | None,
    python: str | None = None,
    known_answers: Collection[str] = (),
    concurrency: int = 1,
) -> Subject:
    """Return the subject of MODULE:NAME or FILE.py:NAME. It is imported when it is first needed, and until `close`."""
    source, _, attribute = target.rpartition(":")
    if not (source and all(part.isidentifier() for part in attribute.split("."))):
        raise UserError("--function takes MODULE:NAME or FILE.py:NAME, such as router.py:route.")
    if source.endswith(".py") and not os.path.isfile(source):
        raise UserError(f"--function: there is no file {source}. Check the path.")
    imported = _Imported(Setup(_interpreter(python), target, list(known_answers), concurrency, timeout))
    settings = local_settings("function", without_home(target))
    subject = Subject(name or attribute, imported, settings, concurrency, is_opaque=True)
    return subject._replace(prepare=imported.prepare, close=imported.close)


def parameters_of(subject: Subject) -> list[str]:
    """Return the names of the parameters of a function's subject. Any other subject has none."""
    return subject.ask.parameters() if isinstance(subject.ask, _Function) else []


def _interpreter(python: str | None) -> str:
    """Return the interpreter that --python names, itself or by its environment's folder."""
    if python is None:
        return sys.executable
    from shutil import which

    path = os.path.expanduser(python)
    for place in (os.path.join(path, "bin", "python"), os.path.join(path, "Scripts", "python.exe"), path):
        if found := which(place):
            return os.path.abspath(found)  # not resolved: an environment's interpreter is a link out of it
    raise UserError(f"--python: {python} is not a program that can be run. Give one such as .venv/bin/python.")


class _Function(ABC):
    """A subject's `ask`."""

    def __init__(self) -> None:
        self._failures = Failures()

    def __call__(self, request: Request, meta: Meta) -> Reply:
        try:
            reply = self._reply(input_of(request), meta)
        except Raised as raised:
            raise self._failures.failed(*raised.args) from raised.__cause__
        self._failures.has_replied = True
        return reply

    @abstractmethod
    def parameters(self) -> list[str]: ...

    @abstractmethod
    def _reply(self, given: str | Mapping[str, Any], meta: Meta) -> Reply: ...


class _Given(_Function):
    def __init__(self, function: object, known_answers: Collection[str]) -> None:
        super().__init__()
        self._function, self._known_answers = function, known_answers

    def prepare(self) -> Server:
        return {"source_sha256": self._source_sha256}

    def parameters(self) -> list[str]:
        return parameter_names(self._function)

    @cached_property
    def _source_sha256(self) -> str:
        return function_sha256(self._function)

    def _reply(self, given: str | Mapping[str, Any], meta: Meta) -> Reply:
        if not isinstance(given, str):
            given = deepcopy(given)  # a chat function may add its turn to the list that it gets
        return call(self._function, given, meta, self._known_answers)


class _Imported(_Function):
    """A function in a worker, which is started anew after a crash or a timeout."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup = setup
        self._worker: Worker | None = None
        self._is_closed = False
        self._entry = threading.Lock()  # held to start a worker, and through a call that must go alone
        end_with_us()

    def prepare(self) -> Server:
        self._is_closed = False
        return {"source_sha256": self._running().source_sha256}

    def parameters(self) -> list[str]:
        return self._running().parameters

    def close(self) -> None:
        self._is_closed = True
        atexit.unregister(self.close)
        if self._worker:
            self._worker.close()

    def _running(self) -> Worker:
        earlier = self._worker
        if earlier and not earlier.has_ended:
            return earlier
        worker = Worker(self._setup)
        if earlier and earlier.source_sha256 != worker.source_sha256:
            worker.close()
            raise UserError("The function's source changed during the run. One run holds one version's replies.")
        self._worker = worker
        atexit.register(self.close)
        return worker

    def _reply(self, given: str | Mapping[str, Any], meta: Meta) -> Reply:
        message = given, tuple(meta)
        try:
            with self._entry:
                worker = self._worker_for_call()
            answer = worker.exchange(message)
            if answer is None and self._setup.concurrency > 1:
                # Another call may have ended the process, and this case must not take the blame.
                with self._entry:
                    self._worker_for_call().wait_until_idle()
                    worker = self._worker_for_call()
                    answer = worker.exchange(message)
        except TimeoutError:
            raise no_reply("function", self._setup.timeout) from None
        if answer is None:
            raise Raised(f"The function's process {worker.kill()}.", "")
        outcome, arguments = answer
        if outcome == "reply":
            return Reply(*arguments)
        raise Raised(*arguments) if outcome == "raised" else CallFailed(*arguments)

    def _worker_for_call(self) -> Worker:
        if self._is_closed:
            raise CallFailed("The run was stopped.")
        try:
            return self._running()
        except UserError as error:
            # What an import said may hold a key, so it is only shown.
            raise Raised("The function could not be loaded again as it was.", str(error), "fatal") from None
