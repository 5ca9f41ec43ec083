"""The settings that `run` and `scan` share, made once from a command's flags or a script's keywords."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from core.cases.prompt import PromptOptions, request_body
from core.collect.budget import Limits
from core.common import values
from core.common.errors import UserError
from core.runs.measuring import DEFAULT_FOLDERS
from core.subjects.choice import SubjectChoice, system_prompt
from core.subjects.subject import PROVIDERS

MOST_RUNS = 24
REPEATABLE = ("model", "system", "template")  # each combination of these is a run
_Record = TypeVar("_Record", bound=NamedTuple)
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


class RunOptions(NamedTuple):
    """Where and how a run is kept, and what it must show, under the names of the flags."""

    out: Path = DEFAULT_FOLDERS[0]
    date: str | None = None
    fresh: bool = False
    resume: bool = False
    reuse: Sequence[Path] = ()
    accept_missing: bool = False
    concurrency: int | None = None  # None leaves it to the subject
    require_stable: bool = False
    min_accuracy: float | None = None
    dry_run: bool = False
    export_batch: Path | None = None
    import_batch: Sequence[Path] = ()
    print_prompts: Path | None = None
    read_answers: Path | None = None


class Setup(NamedTuple):
    """What one run asks, and how the prompt is made for it."""

    subject: SubjectChoice
    prompt: PromptOptions
    limits: Limits  # the command's, with this model's prices


class JobSettings(NamedTuple):
    setups: list[Setup]  # one for each run
    run: RunOptions
    writer_prices: dict[str, Any] | None = None  # of the model that rewrites a prompt for `improve`


def job_settings(given: Mapping[str, Any]) -> JobSettings:
    """Return the settings among parsed values that are named as the flags are. Those in REPEATABLE may be lists."""
    run = record_from(RunOptions, given)
    if run.fresh and run.resume:
        raise UserError("Give either --fresh or --resume.")
    if run.reuse and (run.export_batch or run.import_batch or run.print_prompts or run.read_answers):
        raise UserError("--reuse first checks the subject with a few calls, so it cannot go with batch or chat files.")
    models, systems, templates = (_distinct(given.get(name)) for name in REPEATABLE)
    if (runs := len(models) * len(systems) * len(templates)) > MOST_RUNS:
        raise UserError(f"These flags make {runs} combinations, and one command takes {MOST_RUNS} at most.")
    if given.get("name") and len(models) > 1:
        raise UserError("--name would give several models one name. Leave it out.")
    combinations = (dict(zip(REPEATABLE, one, strict=True)) for one in product(models, systems, templates))
    writer = given["writer"] if isinstance(given.get("writer"), str) else None
    prices = prices_by_model(given.get("price"), [*models, writer])
    setups = [_setup({**given, **one, **prices.get(one["model"], {})}) for one in combinations]
    return JobSettings(setups, run, prices.get(writer) if writer else None)


def record_from(record: type[_Record], given: Mapping[str, Any]) -> _Record:
    """Return a record of the values that it has a field for. None stands for the default, but for a temperature."""
    names = [name for name in record._fields if name in given and (given[name] is not None or name == "temperature")]
    make: Any = record
    found: _Record = make(**{name: given[name] for name in names})
    return found


def limits_from(given: Mapping[str, Any]) -> Limits:
    limits = record_from(Limits, given)
    prices = (limits.price_in, limits.price_out)
    if None in prices and (limits.max_cost, *prices) != (None, None, None):
        raise UserError("A cost needs both --price-in and --price-out, each for a million tokens.")
    return limits


def prices_by_model(
    given: Sequence[Sequence[Any]] | None, models: Sequence[str | None]
) -> dict[str | None, dict[str, float]]:
    """Return the settings that each `--price MODEL IN OUT` gives its model."""
    found: dict[str | None, dict[str, float]] = {}
    for model, *prices in given or ():
        if model not in models:
            raise UserError(f"--price names {model}, which is not given with --model.")
        if model in found:
            raise UserError(f"--price is given twice for {model}. Keep one.")
        try:
            found[model] = dict(zip(("price_in", "price_out"), map(values.number(0), prices), strict=True))
        except ValueError as error:
            raise UserError(f"--price {model}: {error}.") from None
    return found


def _distinct(given: str | Sequence[str] | None) -> list[str | None]:
    if isinstance(given, str):
        return [given]
    return list(dict.fromkeys(given)) if given else [None]


def _setup(given: Mapping[str, Any]) -> Setup:
    subject = record_from(SubjectChoice, given)
    if subject.is_own_code and subject.url is None and subject.request is not None:
        raise UserError("--request is for a model or --url. A function or a program gets the filled --template.")
    first_field = _distinct(given.get("decision_field"))[0]  # a scan takes several, in its own settings
    prompt = record_from(PromptOptions, given)
    return Setup(
        subject, prompt._replace(decision_field=first_field, sends_text_alone=subject.is_own_code), limits_from(given)
    )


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
