"""Read a script's keywords as the command line reads the flags of the same names."""

import json
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from core.cases.prompt import request_body
from core.common import values
from core.common.errors import UserError
from core.runs.settings import REPEATABLE
from core.subjects.choice import system_prompt
from core.subjects.subject import PROVIDERS

_PATHS = ("out", "export_batch", "import_batch", "print_prompts", "read_answers", "html", "markdown", "junit")
_READERS: dict[str, Callable[[str], Any]] = {
    **values.MODEL_SETTINGS,
    **values.LIMIT_SETTINGS,
    **dict.fromkeys((*_PATHS, "preview", "like", "reuse"), Path),
    **dict.fromkeys(("header", "python", "command", "url"), str),
    "provider": values.one_of(*PROVIDERS, "fake"),
    "name": values.name,
    "system": system_prompt,
    "template": values.text_or_file,
    "pattern": values.pattern,
    "date": values.day,
    "min_accuracy": values.least_accuracy,
}
_LISTS = (*REPEATABLE, "header", "import_batch", "reuse")


def read_keywords(function: str, keywords: Mapping[str, Any], known: Iterable[str]) -> dict[str, Any]:
    """Return the values as a parser of flags would. Raises TypeError for a name that is not known."""
    names = list(dict.fromkeys(known))
    if unknown := keywords.keys() - set(names):
        raise TypeError(f"{function}() has no setting {min(unknown)!r}. It has: {', '.join(names)}.")
    given = dict(keywords)
    for name, value in keywords.items():
        if value is None:
            continue
        if name in _LISTS:
            listed = [value] if isinstance(value, str | PathLike) else value
            given[name] = [read_value(name, each, _READERS[name]) for each in listed]
        elif name in _READERS:
            given[name] = read_value(name, value, _READERS[name])
        elif name == "request":
            given[name] = request_body(value)
        elif name == "options" and isinstance(value, str):
            given[name] = values.listed(value)
    return given


def read_value(name: str, value: object, read: Callable[[str], Any]) -> Any:
    """Return what a flag's reader makes of a value, or raise UserError."""
    if isinstance(value, float):
        value = format(Decimal(str(value)), "f")  # nobody types 1e-05
    try:
        return read(json.dumps(value) if isinstance(value, dict) else str(value))
    except ValueError as error:
        raise UserError(f"{name}: {error}.") from None
