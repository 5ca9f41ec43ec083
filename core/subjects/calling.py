"""Call the user's function where it is loaded: in the caller's process, or in a worker."""

import os
import re
from collections.abc import Awaitable, Collection, Mapping
from typing import Any

from core.common.errors import CallFailed
from core.common.terminal import excerpt
from core.measure.client import Meta
from core.methods.messages import Reply
from core.subjects.event_loop import awaited
from core.subjects.own_code import Raised
from core.subjects.returned import is_named, reply_from

_BUGS = (NameError, TypeError, AttributeError, ImportError, SyntaxError, NotImplementedError)
_OUTAGES = re.compile("Connect|Timeout|Unavailable|Overloaded|ServerError")  # as libraries name their exceptions


def call(function: Any, given: str | Mapping[str, Any], meta: Meta, known_answers: Collection[str]) -> Reply:
    """Return the reply of a function, or of an object with `complete`. Raises Raised or CallFailed."""
    try:
        value = _returned(function, given, meta)
        if type(value) is not str and isinstance(value, Awaitable):
            value = awaited(value)
        return reply_from(value, known_answers)
    except (CallFailed, KeyboardInterrupt):
        raise
    except BaseException as error:  # sys.exit() and a cancelled task too
        raise failure_for(error) from error


def parameter_names(function: Any) -> list[str]:
    """Return the names by which a function takes arguments."""
    from inspect import Parameter, signature  # slow to import

    try:
        parameters = signature(function).parameters.values()
    except (TypeError, ValueError):  # an object with `complete`, or a function that is written in C
        return []
    return [each.name for each in parameters if each.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)]


def failure_for(error: Any) -> Raised | CallFailed:
    """Return what is made of an exception of the function's."""
    if is_named(error, "core.common.errors.CallFailed"):
        return CallFailed(str(error), error.kind, error.status, error.retry_after)
    name, kind = type(error).__name__, None
    if "RateLimit" in name or getattr(error, "status_code", None) == 429:
        kind = "rate_limit"
    elif isinstance(error, ConnectionError) or _OUTAGES.search(name):
        kind = "transient"
    return Raised(f"The function raised {name}.", described(error), kind, isinstance(error, _BUGS))


def described(error: BaseException) -> str:
    """Return an exception's own words, and the last places that it came through."""
    from traceback import extract_tb

    here = os.path.dirname(__file__)
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.startswith((here, "<frozen"))]
    places = [f"{frame.filename}, line {frame.lineno}: {frame.line}" for frame in frames[:1] + frames[1:][-2:]]
    return "\n".join([*places, f"{type(error).__name__}: {excerpt(str(error), 1000)}"])


def _returned(function: Any, given: str | Mapping[str, Any], meta: Meta) -> object:
    if not callable(function):
        return function.complete(given, meta)
    if isinstance(given, str):
        return function(given)
    if given.keys() == {"messages"}:
        return function(given["messages"])
    return function(**given)
