"""The flags that several commands share: the choice of model, and the limits of a sitting."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Callable
from typing import TypeVar

from core.errors import UserError
from core.plumbing import values
from core.records.collector import Limits
from core.records.subject import ModelOptions, Subject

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
    add = group.add_argument
    add("--model", metavar="M", type=checked(values.name), help=f"its name on the server (Ollama: {DEFAULTS.model})")
    add_provider_arguments(group, with_fake=with_fake)
    add("--name", type=checked(values.name), help="what the results call the model (default: --model)")
    add("--system", metavar="TEXT_OR_FILE", type=values.text_or_file, help="a system prompt (default: none)")
    add("--max-tokens", metavar="N", type=checked(values.whole(1)), help=f"of a reply (default: {DEFAULTS.max_tokens})")
    add("--context", metavar="N", type=checked(values.whole(1)), help=f"Ollama's window (default: {DEFAULTS.context})")
    add("--timeout", metavar="SECONDS", type=checked(values.number(0.001, 86400)), help="for one call (default: 600)")


def add_provider_arguments(group: _ArgumentGroup, *, with_fake: bool) -> None:
    """The flags that `llm-eval run` has too."""
    add = group.add_argument
    kind = group.add_mutually_exclusive_group().add_argument
    if with_fake:
        kind("--fake", dest="provider", action="store_const", const="fake", help="synthetic replies; needs no model")
    kind("--openai", dest="provider", action="store_const", const="openai", help="OpenAI, or a compatible server")
    kind("--anthropic", dest="provider", action="store_const", const="anthropic", help="Anthropic")
    add("--base-url", metavar="URL", help="the server (default: the provider's; Ollama: http://localhost:11434)")
    add("--api-key-env", metavar="VARIABLE", help="where the key is (default: OPENAI_API_KEY or ANTHROPIC_API_KEY)")
    add(
        "--temperature",
        metavar="T",
        type=checked(values.temperature),
        default=0,
        help="0 by default; `none` sends none",
    )
    add("--max-tokens-field", choices=("max_tokens", "max_completion_tokens"), help="what the server calls that cap")
    add("--extra-body", metavar="JSON", type=checked(values.json_object), help="merged into every request")


def add_limit_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("pace and budget").add_argument
    amount = checked(values.number(0))
    add("--concurrency", metavar="N", type=checked(values.whole(1, 1000)), help="calls at once (default: 8; locally 1)")
    add("--retries", metavar="N", type=checked(values.whole(0, 100)), help="after a passing fault (default: 5)")
    add("--max-calls", metavar="N", type=checked(values.whole(1)), help="stop, resumably, after so many requests")
    add("--max-cost", metavar="AMOUNT", type=amount, help="stop, resumably, before this command spends more")
    add("--price-in", metavar="AMOUNT", type=amount, help="the price of a million input tokens")
    add("--price-out", metavar="AMOUNT", type=amount, help="the price of a million output tokens")


def model_options(args: Namespace) -> ModelOptions:
    given = {name: value for name in ModelOptions._fields if (value := getattr(args, name, None)) is not None}
    options = ModelOptions(**given)._replace(temperature=args.temperature)
    if options.provider in ("openai", "anthropic") and "model" not in given:
        raise UserError(f"--{options.provider} needs --model.")
    for flag, provider in (("context", "ollama"), ("max_tokens_field", "openai")):
        if flag in given and options.provider != provider:
            raise UserError(f"--{flag.replace('_', '-')} applies only to {provider} servers.")
    return options


def limits(args: Namespace, subject: Subject) -> Limits:
    given = {name: value for name in Limits._fields if (value := getattr(args, name, None)) is not None}
    if given.keys() & {"max_cost", "price_in", "price_out"} and not given.keys() >= {"price_in", "price_out"}:
        raise UserError("A cost needs both --price-in and --price-out, each for a million tokens.")
    return Limits(**{"concurrency": subject.concurrency, **given})
