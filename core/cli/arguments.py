"""The flags that several commands share: the choice of subject, and the limits of a command."""

import json
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from core.collect.budget import Limits
from core.common import values
from core.common.errors import UserError
from core.subjects.subject import Default, ModelOptions, Subject, misapplied

T = TypeVar("T")
DEFAULTS = ModelOptions()
_OWN_CODE = ("function", "command", "url")


class _Once(Action):
    """Refuses a repeated flag, of which argparse would silently keep the last."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest) is not self.default:
            parser.error(f"{flag} is given twice, but this command takes only one")
        setattr(namespace, self.dest, value)


def checked(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Return a parser whose ValueError argparse will show, as it does only for its own error type."""

    def argument(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return argument


def add_subject_arguments(parser: ArgumentParser) -> None:
    """Add the flags of `run` and `scan`: the lists `models` and `systems`, or else the user's own code."""
    group = parser.add_argument_group("the model")
    add, model = group.add_argument, f"its name on the server (Ollama: {DEFAULTS.model}); repeat it to measure several"
    add("--model", metavar="M", dest="models", type=checked(values.name), action="append", default=[], help=model)
    add(
        "--system",
        metavar="TEXT_OR_FILE",
        dest="systems",
        type=values.system_prompt,
        action="append",
        default=[],
        help="a system prompt; repeat it to measure several",
    )
    parser.set_defaults(model=None, system=None)
    _add_model_settings(group, with_fake=True)
    group = parser.add_argument_group("your own code, instead of a model")
    add = group.add_mutually_exclusive_group().add_argument
    add("--function", metavar="MODULE:NAME", action=_Once, help="a Python function, also as FILE.py:NAME")
    add("--command", metavar="'PROGRAM ARGS'", action=_Once, help="a program: the prompt is its standard input")
    add("--url", action=_Once, help="an HTTP service, to which --request is posted")
    group.add_argument("--header", metavar="'NAME: $VARIABLE'", action="append", help="for --url; repeat it for more")


def add_model_arguments(parser: ArgumentParser, *, with_fake: bool = True) -> None:
    """Add the flags that choose one model."""
    group = parser.add_argument_group("the model")
    _add(group, "model", "M", f"its name on the server (Ollama: {DEFAULTS.model})")
    group.add_argument(
        "--system", metavar="TEXT_OR_FILE", type=values.system_prompt, action=_Once, help="a system prompt"
    )
    _add_model_settings(group, with_fake=with_fake)


def _add_model_settings(group: _ArgumentGroup, *, with_fake: bool) -> None:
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
    kind("--anthropic", dest="provider", action="store_const", const="anthropic", help="Anthropic")
    _add(group, "base_url", "URL", "the server (default: the provider's; Ollama: http://localhost:11434)")
    _add(group, "api_key_env", "VARIABLE", "where the key is (default: OPENAI_API_KEY or ANTHROPIC_API_KEY)")
    _add(group, "temperature", "T", "(default: 0, if the model takes it); `none` sends none", DEFAULTS.temperature)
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
    action = _Once if setting in ("model", "base_url", "extra_body") else "store"
    group.add_argument(
        values.flag_of(setting), metavar=metavar, type=parse, action=action, default=default, help=meaning
    )


def takes_text_alone(args: Namespace) -> bool:
    """Return whether the subject is the user's own code, to which no instruction is added."""
    return any(getattr(args, name, None) is not None for name in _OWN_CODE)


def subject_from(args: Namespace, protocol: Mapping[str, Any]) -> Subject:
    """Return the one model, function, program or service that the flags choose. Nothing is asked yet."""
    if body := protocol.get("request"):  # a frozen protocol brings it without the flag
        args = Namespace(**vars(args) | {"request": json.loads(body)})
    if getattr(args, "header", None) and args.url is None:
        raise UserError("--header goes with --url. For a model's key, use --api-key-env.")
    if takes_text_alone(args):
        return _own_code(args)
    from core.subjects.providers import connect

    return connect(model_options(args))


def _own_code(args: Namespace) -> Subject:
    chosen = next(name for name in _OWN_CODE if getattr(args, name) is not None)
    if unused := _given_settings(args).keys() - {"name", "timeout", "request"}:
        flag = values.flag_of(args.provider or min(unused))
        raise UserError(f"{flag} is for a model, and {values.flag_of(chosen)} would never get it. Leave it out.")
    if chosen == "function":
        from core.subjects.function_client import imported_subject

        return imported_subject(args.function, args.name, args.timeout)
    timeout = args.timeout or DEFAULTS.timeout
    if chosen == "command":
        from core.subjects.command_client import command_subject

        return command_subject(args.command, args.name, timeout)
    if getattr(args, "request", None) is None:
        raise UserError("""--url needs --request FILE.json: the body to post, such as {"text": "{scenario}"}.""")
    from core.subjects.service_client import service_subject

    return service_subject(args.url, args.header or [], args.name, timeout)


def model_options(args: Namespace) -> ModelOptions:
    """Return the model that the flags choose, or else the one that the request file names."""
    given = _given_settings(args)
    if (request := given.get("request")) is not None:
        if isinstance(request.get("model"), str) and request["model"].strip():
            given.setdefault("model", request["model"])
        cap = request.get("max_completion_tokens") or request.get("max_tokens")
        given.setdefault("max_tokens", Default(cap) if isinstance(cap, int) else DEFAULTS.max_tokens)
    options = ModelOptions(**given)
    if options.provider in ("openai", "anthropic") and "model" not in given:
        raise UserError(f"--{options.provider} needs --model.")
    if problem := misapplied(given, options.provider):
        raise UserError(values.flag_of(problem))
    return options


def _given_settings(args: Namespace) -> dict[str, Any]:
    given = {name: value for name in ModelOptions._fields if (value := getattr(args, name, None)) is not None}
    given["temperature"] = args.temperature  # None is a choice too: to send none
    return {name: value for name, value in given.items() if not isinstance(value, Default)}


def limits(args: Namespace, subject: Subject) -> Limits:
    given = {name: value for name in Limits._fields if (value := getattr(args, name, None)) is not None}
    if given.keys() & {"max_cost", "price_in", "price_out"} and not given.keys() >= {"price_in", "price_out"}:
        raise UserError("A cost needs both --price-in and --price-out, each for a million tokens.")
    return Limits(**{"concurrency": subject.concurrency, **given})
