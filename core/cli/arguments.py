"""The flags that several commands share: the choice of subject, and the limits of a command."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from core.collect.budget import Limits
from core.common import values
from core.runs.settings import limits_from, record_from
from core.subjects.choice import DEFAULTS, SubjectChoice, system_prompt
from core.subjects.prompt_cache import READ_RATE, WRITE_RATE
from core.subjects.subject import Subject

T = TypeVar("T")


def checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Return a parser whose ValueError argparse will show, as it does only for its own error type."""

    def argument(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return argument


def add_subject_arguments(parser: ArgumentParser) -> None:
    """Add the flags of `run` and `scan`: a list of models and one of system prompts, or else the user's own code."""
    add_model_arguments(parser, takes_several=True)
    group = parser.add_argument_group("your own code, instead of a model")
    add = group.add_mutually_exclusive_group().add_argument
    add("--function", metavar="MODULE:NAME", help="a Python function, also as FILE.py:NAME")
    add("--command", metavar="'PROGRAM ARGS'", help="a program: the prompt is its standard input")
    add("--url", help="an HTTP service, to which --request is posted")
    group.add_argument("--python", metavar="PATH", help="the Python that runs --function, such as .venv/bin/python")


def add_model_arguments(parser: ArgumentParser, *, with_fake: bool = True, takes_several: bool = False) -> None:
    """Add the flags that choose a model."""
    group = parser.add_argument_group("the model")
    add, more = group.add_argument, ""
    if takes_several:
        add, more = partial(add, action="append"), "; repeat it to measure several"
    model = f"its name on the server (Ollama: {DEFAULTS.model})"
    add("--model", metavar="M", type=checked(values.name), help=model + more)
    add("--system", metavar="TEXT_OR_FILE", type=system_prompt, help="a system prompt" + more)
    add_provider_arguments(group, with_fake=with_fake)
    group.add_argument("--name", type=checked(values.name), help="what the results call the model (default: --model)")
    _add(group, "max_tokens", "N", f"of a reply (default: {DEFAULTS.max_tokens})")
    _add(group, "context", "N", f"Ollama's window (default: {DEFAULTS.context})")
    _add(group, "timeout", "SECONDS", f"for the whole of one call (default: {DEFAULTS.timeout})")


def add_provider_arguments(group: _ArgumentGroup, *, with_fake: bool) -> None:
    """Add the flags that `llm-eval run` has too."""
    kind = group.add_mutually_exclusive_group().add_argument
    if with_fake:
        kind("--fake", dest="provider", action="store_const", const="fake", help="synthetic replies; needs no model")
    kind("--openai", dest="provider", action="store_const", const="openai", help="OpenAI, or a compatible server")
    kind("--responses", dest="provider", action="store_const", const="responses", help="OpenAI's Responses API")
    kind("--anthropic", dest="provider", action="store_const", const="anthropic", help="Anthropic")
    _add(group, "base_url", "URL", "the server (default: the provider's; Ollama: http://localhost:11434)")
    _add(group, "api_key_env", "VARIABLE", "where the key is (default: OPENAI_API_KEY or ANTHROPIC_API_KEY)")
    _add(group, "temperature", "T", "(default: 0, if the model takes it); `none` sends none", DEFAULTS.temperature)
    _add(group, "max_tokens_field", "NAME", "what the server calls the cap: max_tokens or max_completion_tokens")
    _add(group, "extra_body", "JSON", "merged into every request")
    group.add_argument("--header", metavar="'NAME: $VARIABLE'", action="append", help="sent with each call; repeatable")


def add_limit_arguments(parser: ArgumentParser, *, for_several_models: bool = False) -> None:
    group = parser.add_argument_group("pace and budget")
    _add(group, "concurrency", "N", "calls at once (default: 8; for a local server, 1)")
    _add(group, "retries", "N", f"after a passing fault (default: {Limits().retries})")
    _add(group, "max_calls", "N", "stop, resumably, after so many requests")
    _add(group, "max_cost", "AMOUNT", "stop, resumably, before this command spends more")
    _add(group, "price_in", "AMOUNT", "the price of a million input tokens")
    _add(group, "price_out", "AMOUNT", "the price of a million output tokens")
    if for_several_models:
        own = "the two prices of one --model; repeatable"
        group.add_argument("--price", nargs=3, metavar=("M", "IN", "OUT"), action="append", help=own)
    _add(group, "cache_read_rate", "X", f"a cached token costs X times --price-in (default: {READ_RATE})")
    _add(group, "cache_write_rate", "X", f"and one that is written to the cache (default: {WRITE_RATE})")


def _add(group: _ArgumentGroup, setting: str, metavar: str, meaning: str, default: object = None) -> None:
    parse = checked((values.MODEL_SETTINGS | values.LIMIT_SETTINGS)[setting])
    group.add_argument(values.flag_of(setting), metavar=metavar, type=parse, default=default, help=meaning)


def subject_choice(args: Namespace) -> SubjectChoice:
    """Return the one model that the flags choose."""
    return record_from(SubjectChoice, vars(args))


def limits(flags: Mapping[str, Any], subject: Subject) -> Limits:
    return limits_from(flags)._replace(concurrency=flags.get("concurrency") or subject.concurrency)


def add_gate_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("gates").add_argument
    add("--require-stable", action="store_true", help="exit 1 unless the verdict is `stable`")
    add(
        "--min-accuracy", metavar="PCT", type=checked(values.least_accuracy), help="exit 1 if fewer originals are right"
    )
