"""The process in which `--function` runs. It imports the application, and answers calls as pickles of plain values.

Its interpreter may be the application's own, in which llm-archive is not installed. `worker_client.py` starts it.
"""

import json
import os
import pickle
import sys
import threading
from contextlib import suppress
from functools import reduce
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from core.common.errors import CallFailed, UserError
from core.common.terminal import excerpt
from core.measure.client import Meta
from core.methods.messages import Reply
from core.subjects.calling import call, described, failure_for, parameter_names
from core.subjects.own_code import Raised
from core.subjects.sources import application_sha256

_USUAL_REST = Reply("")[1:]


def main(greeting: str) -> None:
    """Read what to import, say how that went, and answer calls until the input ends."""
    channel = _Channel(greeting)
    target, known_answers, concurrency = channel.receive()
    _forget_our_modules()
    try:
        module, function = _imported(target)
    except UserError as error:
        channel.send({"error": str(error)})
        return
    channel.send({"source_sha256": application_sha256(module), "parameters": parameter_names(function)})

    def serve() -> None:
        with suppress(BrokenPipeError):  # the command was killed
            while message := channel.receive():
                number, (given, meta) = message
                channel.send((number, _outcome(function, given, Meta(*meta), known_answers)))

    for _ in range(concurrency - 1):
        threading.Thread(target=serve, daemon=True).start()
    serve()  # so that calls which go one at a time stay on the thread that imported the application


class _Channel:
    """The standard input and output, taken out of the reach of the application and of its children."""

    def __init__(self, greeting: str) -> None:
        self._input: IO[bytes] = os.fdopen(os.dup(0), "rb")
        self._output: IO[bytes] = os.fdopen(os.dup(1), "wb")
        self._output.write(f"{greeting}\n".encode())
        self._output.flush()
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(self._nowhere, 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._let_go)

    def receive(self) -> Any:
        """Return the next message, or None at the end."""
        with self._reading:
            try:
                return pickle.load(self._input)
            except EOFError:
                return None

    def send(self, message: object) -> None:
        data = pickle.dumps(message, protocol=5)
        with self._writing:
            self._output.write(data)
            self._output.flush()

    def _let_go(self) -> None:
        """Close the channel in a forked child, which would otherwise hide this process's end."""
        os.dup2(self._nowhere, self._input.fileno(), inheritable=False)
        os.dup2(self._nowhere, self._output.fileno(), inheritable=False)


def _outcome(function: Any, given: Any, meta: Meta, known_answers: list[str]) -> tuple[str, object]:
    """Return how a call ended, and the arguments from which the command makes its Reply or its failure."""
    try:
        reply = call(function, given, meta, known_answers)
    except Raised as raised:
        return "raised", raised.args
    except CallFailed as failure:
        return "failed", _in_plain_types([str(failure), failure.kind, failure.status, failure.retry_after])
    except KeyboardInterrupt as error:  # the function's own, since Ctrl-C does not reach this process
        return "raised", failure_for(error).args
    if type(reply.text) is str and reply[1:] == _USUAL_REST:
        return "reply", (reply.text,)
    return "reply", _in_plain_types(reply)


def _in_plain_types(values: object) -> object:
    """Return values without the application's classes, which the command could not load."""
    return json.loads(json.dumps(values, default=str, skipkeys=True))


def _forget_our_modules() -> None:
    """Leave the name `core` to the application. What is loaded goes on working, but can import no more of ours."""
    for name in list(sys.modules):
        if name.partition(".")[0] == "core":
            del sys.modules[name]


def _imported(target: str) -> tuple[ModuleType, Any]:
    source, _, name = target.rpartition(":")
    file = Path(source).resolve() if source.endswith(".py") else None
    # As with `python -m`, the working folder comes first; as with a script, so does the file's own.
    folders = [str(file.parent), os.getcwd()] if file else [os.getcwd()]
    sys.path[:0] = folders
    sys.argv = [source]
    # Python prefers an installed package, such as ours, to a folder without an __init__.py.
    if (own_core := PathFinder.find_spec("core", folders)) and own_core.origin is None:
        sys.modules["core"] = module_from_spec(own_core)
    try:
        module = _module_in(file) if file else import_module(source)
    except (Exception, SystemExit) as error:
        remedy = ""
        if isinstance(error, ModuleNotFoundError):
            remedy = "\nIf your application has an environment of its own, name its interpreter with --python."
        raise UserError(f"--function could not import {source}:\n{described(error)}{remedy}") from error
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise UserError(f"{source} has no {name}. It defines: {excerpt(', '.join(own), 300) or 'nothing'}.") from None
    if not (callable(function) or hasattr(function, "complete")):
        raise UserError(f"{target} is not a function. Name one that takes the text and returns the decision.")
    return module, function


def _module_in(path: Path) -> ModuleType:
    """Import a file by its place, so that one called `json.py` is neither hidden nor hides a loaded module."""
    loader = SourceFileLoader(f"{path.stem}_" if path.stem in sys.modules else path.stem, str(path))
    module = module_from_spec(spec_from_loader(loader.name, loader))  # type: ignore[arg-type]
    sys.modules[loader.name] = module
    loader.exec_module(module)
    return module
