"""The user's own Python function as a subject."""

import json
import os
import re
import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack, redirect_stdout
from enum import Enum
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from core.common.errors import CallFailed, UserError
from core.common.privacy import without_home
from core.common.terminal import excerpt
from core.common.values import enum_text
from core.measure.client import Client, Meta, Response
from core.methods.messages import Reply, Request
from core.subjects.deadline import within
from core.subjects.own_code import Failures, input_of
from core.subjects.subject import MAX_RESPONSE_BYTES, Server, Subject, local_settings, too_long

_BUGS = (NameError, TypeError, AttributeError, ImportError, SyntaxError, NotImplementedError)
_OUTAGES = re.compile("Connect|Timeout|Unavailable|Overloaded|ServerError")  # as libraries name their exceptions


def function_subject(function: Callable[..., Any] | Client, name: str, timeout: float | None = None) -> Subject:
    """Return the subject of a function of the prompt, or of an object with `complete(prompt, meta)`."""
    return Subject(name, _Function(function, timeout).ask, local_settings("function", name), is_opaque=True)


def imported_subject(target: str, name: str | None, timeout: float | None, python: str | None = None) -> Subject:
    """Return the subject of MODULE:NAME or FILE.py:NAME. What it prints goes to standard error, clear of results."""
    if python is not None:
        raise UserError("--python is not available yet.")
    with redirect_stdout(sys.stderr):
        function = _imported(target)
    redirection = ExitStack()

    def prepare() -> Server:
        redirection.enter_context(redirect_stdout(sys.stderr))
        return {}

    subject = function_subject(function, name or target.rpartition(":")[2], timeout)
    settings = local_settings("function", without_home(target))
    return subject._replace(settings=settings, prepare=prepare, close=redirection.close)


class _Function:
    def __init__(self, function: Any, timeout: float | None) -> None:
        self._function, self._timeout, self._failures = function, timeout, Failures()
        self._is_client = not callable(function)

    def ask(self, request: Request, meta: Meta) -> Reply:
        given, start = input_of(request), time.monotonic()
        try:
            if self._timeout is None:
                value = self._call(given, meta)
            else:
                value = within(self._timeout, partial(self._call, given, meta))
        except (CallFailed, KeyboardInterrupt):
            raise
        except BaseException as error:  # sys.exit() and a cancelled task too
            raise self._failure(error, start) from error
        self._failures.has_replied = True
        return _reply_of(value)

    def _call(self, given: object, meta: Meta) -> object:
        value = self._function.complete(given, meta) if self._is_client else self._function(given)
        if type(value) is not str and isinstance(value, Awaitable):
            from core.subjects.event_loop import awaited  # slow to import

            return awaited(value, self._timeout)
        return value

    def _failure(self, error: BaseException, start: float) -> CallFailed:
        name, kind = type(error).__name__, None
        if self._timeout and time.monotonic() - start >= self._timeout:
            message = f"The function gave no reply in {self._timeout:g} s. Allow longer with --timeout."
            return CallFailed(message, "transient")
        if "RateLimit" in name or getattr(error, "status_code", None) == 429:
            kind = "rate_limit"
        elif isinstance(error, ConnectionError) or _OUTAGES.search(name):
            kind = "transient"
        return self._failures.failed(f"The function raised {name}.", _described(error), kind, isinstance(error, _BUGS))


def _reply_of(value: object) -> Reply:
    if type(value) is not str:
        if isinstance(value, Reply | Response):
            return Reply(*value)
        try:
            value = _plain(value)
            if value is None:
                return Reply(None)
            if not isinstance(value, str):
                value = json.dumps(value, ensure_ascii=False)
        except (TypeError, RecursionError) as error:
            allowed = "text, a number, a boolean, an enum or a dict"
            found = error if isinstance(error, TypeError) else "a value that holds itself"
            raise CallFailed(f"The function must return {allowed}, but returned {found}.") from None
    if len(value) > MAX_RESPONSE_BYTES:
        raise too_long()
    return Reply(value)


def _plain(value: Any) -> Any:
    """Return a value in JSON's types. An enum gives its value if that is text, and otherwise its name.

    >>> _plain({"score": 3.0, "queue": Enum("Queue", "billing").billing})
    {'score': 3, 'queue': 'billing'}
    """
    if isinstance(value, Enum):
        return enum_text(value)
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    for method in ("_asdict", "model_dump", "tolist", "isoformat"):  # named tuples, pydantic, numpy, dates
        if hasattr(value, method):
            return _plain(getattr(value, method)())
    if hasattr(value, "__dataclass_fields__"):
        return {name: _plain(getattr(value, name)) for name in value.__dataclass_fields__}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    raise TypeError(type(value).__name__)


def _imported(target: str) -> Any:
    source, _, name = target.rpartition(":")
    if not (source and all(part.isidentifier() for part in name.split("."))):
        raise UserError("--function takes MODULE:NAME or FILE.py:NAME, such as router.py:route.")
    if source.endswith(".py") and not os.path.isfile(source):
        raise UserError(f"--function: there is no file {source}. Check the path.")
    # As with `python -m`, the working folder comes first; as with a script, so does the file's own.
    sys.path.insert(0, os.getcwd())
    try:
        module = _module_in(Path(source).resolve()) if source.endswith(".py") else import_module(source)
    except (Exception, SystemExit) as error:
        raise UserError(f"--function could not import {source}:\n{_described(error)}") from error
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise UserError(f"{source} has no {name}. It defines: {excerpt(', '.join(own), 300) or 'nothing'}.") from None
    if not (callable(function) or hasattr(function, "complete")):
        raise UserError(f"{target} is not a function. Name one that takes the text and returns the decision.")
    return function


def _module_in(path: Path) -> ModuleType:
    """Import a file by its place, so that one called `core.py` or `json.py` is neither hidden nor hides a module."""
    from importlib.machinery import SourceFileLoader
    from importlib.util import module_from_spec, spec_from_loader

    sys.path.insert(0, str(path.parent))
    loader = SourceFileLoader(f"{path.stem}_" if path.stem in sys.modules else path.stem, str(path))
    module = module_from_spec(spec_from_loader(loader.name, loader))  # type: ignore[arg-type]
    sys.modules[loader.name] = module
    loader.exec_module(module)
    return module


def _described(error: BaseException) -> str:
    """Return an exception's own words, and the last places that it came through."""
    from traceback import extract_tb

    here = os.path.dirname(__file__)
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.startswith((here, "<frozen"))]
    places = [f"{frame.filename}, line {frame.lineno}: {frame.line}" for frame in frames[:1] + frames[1:][-2:]]
    return "\n".join([*places, f"{type(error).__name__}: {excerpt(str(error), 1000)}"])
