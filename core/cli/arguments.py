"""The flags that several commands share: the choice of model, and the limits of a sitting."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Callable
from typing import TypeVar

from core.budget.budget import Limits
from core.common import values
from core.common.errors import UserError
from core.subjects.subject import ModelOptions, Subject, misapplied

T = TypeVar("T")
DEFAULTS = ModelOptions()


def checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    """argparse shows the message of its own error type only."""

    def argument(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return argument


def add_model_arguments(parser: ArgumentParser, *, with_fake: bool = True) -> None:
    group = parser.add_argument_group("the model")
    _add(group, "model", "M", f"its name on the server (Ollama: {DEFAULTS.model})")
    add_provider_arguments(group, with_fake=with_fake)
    group.add_argument("--name", type=checked(values.name), help="what the results call the model (default: --model)")
    group.add_argument("--system", metavar="TEXT_OR_FILE", type=values.text_or_file, help="a system prompt")
    _add(group, "max_tokens", "N", f"of a reply (default: {DEFAULTS.max_tokens})")
    _add(group, "context", "N", f"Ollama's window (default: {DEFAULTS.context})")
    _add(group, "timeout", "SECONDS", f"for one call (default: {DEFAULTS.timeout})")


def add_provider_arguments(group: _ArgumentGroup, *, with_fake: bool) -> None:
    """The flags that `llm-eval run` has too."""
    kind = group.add_mutually_exclusive_group().add_argument
    if with_fake:
        kind("--fake", dest="provider", action="store_const", const="fake", help="synthetic replies; needs no model")
    kind("--openai", dest="provider", action="store_const", const="openai", help="OpenAI, or a compatible server")
    kind("--anthropic", dest="provider", action="store_const", const="anthropic", help="Anthropic")
    _add(group, "base_url", "URL", "the server (default: the provider's; Ollama: http://localhost:11434)")
    _add(group, "api_key_env", "VARIABLE", "where the key is (default: OPENAI_API_KEY or ANTHROPIC_API_KEY)")
    _add(group, "temperature", "T", "0 by default; `none` sends none", DEFAULTS.temperature)
    _add(group, "max_tokens_field", "NAME", "what the server calls the cap: max_tokens or max_completion_tokens")
    _add(group, "extra_body", "JSON", "merged into every request")


def add_limit_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("pace and budget")
    _add(group, "concurrency", "N", "calls at once (default: 8; for a local server, 1)")
    _add(group, "retries", "N", f"after a passing fault (default: {Limits().retries})")
    _add(group, "max_calls", "N", "stop, resumably, after so many requests")
    _add(group, "max_cost", "AMOUNT", "stop, resumably, before this command spends more")
    _add(group, "price_in", "AMOUNT", "the price of a million input tokens")
    _add(group, "price_out", "AMOUNT", "the price of a million output tokens")


def _add(group: _ArgumentGroup, setting: str, metavar: str, meaning: str, default: object = None) -> None:
    parse = checked((values.MODEL_SETTINGS | values.LIMIT_SETTINGS)[setting])
    group.add_argument(f"--{setting.replace('_', '-')}", metavar=metavar, type=parse, default=default, help=meaning)


def model_options(args: Namespace) -> ModelOptions:
    given = {name: value for name in ModelOptions._fields if (value := getattr(args, name, None)) is not None}
    options = ModelOptions(**given)._replace(temperature=args.temperature)
    if options.provider in ("openai", "anthropic") and "model" not in given:
        raise UserError(f"--{options.provider} needs --model.")
    if problem := misapplied(given, options.provider):
        raise UserError(f"--{problem.replace('_', '-')}")
    return options


def limits(args: Namespace, subject: Subject) -> Limits:
    given = {name: value for name in Limits._fields if (value := getattr(args, name, None)) is not None}
    if given.keys() & {"max_cost", "price_in", "price_out"} and not given.keys() >= {"price_in", "price_out"}:
        raise UserError("A cost needs both --price-in and --price-out, each for a million tokens.")
    return Limits(**{"concurrency": subject.concurrency, **given})
