"""From what a user chose, by flags or keywords, to the one subject that is asked."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from core.common import values
from core.common.errors import UserError
from core.common.values import flag_of
from core.measure.client import Client
from core.subjects.chat_form import form_of
from core.subjects.subject import Default, ModelOptions, Subject, misapplied

DEFAULTS = ModelOptions()
_OWN_CODE = ("function", "command", "url")


class SubjectChoice(NamedTuple):
    """A model or the user's own code, under the names of the flags. None was not given."""

    provider: str | None = None  # as in ModelOptions, or fake
    model: str | None = None
    name: str | None = None
    system: str | None = None
    request: Mapping[str, Any] | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    temperature: float | None = DEFAULTS.temperature  # here None is a choice too: to send none
    max_tokens: int | None = None
    max_tokens_field: str | None = None
    context: int | None = None
    extra_body: Mapping[str, Any] | None = None
    timeout: float | None = None
    header: Sequence[str] = ()
    function: str | Callable[..., object] | Client | None = None  # MODULE:NAME, or the function itself
    python: str | None = None
    command: str | None = None
    url: str | None = None

    @property
    def is_own_code(self) -> bool:
        """Whether it is a function, a program or a service, to which no instruction is added."""
        return any(getattr(self, kind) is not None for kind in _OWN_CODE)


def system_prompt(text: str) -> str:
    """Return the prompt that `--system` gives. An empty text means none, but an empty file is a mistake."""
    prompt = values.system_prompt(text)
    if text and not prompt.strip():
        raise UserError(f"--system {text!r} is blank. Write the prompt there, or leave the flag out.")
    return prompt


def chosen_subject(choice: SubjectChoice, protocol: Mapping[str, Any] = {}, concurrency: int = 1) -> Subject:
    """Return the model, function, program or service that will be asked the protocol. Nothing is asked yet."""
    if body := protocol.get("request"):  # a frozen protocol brings it without the flag
        choice = choice._replace(request=json.loads(body))
    if choice.python is not None and not isinstance(choice.function, str):
        raise UserError("--python goes with --function MODULE:NAME.")
    if choice.is_own_code:
        return _own_code(choice, protocol, concurrency)
    from core.subjects.providers import connect

    return connect(model_options(choice))


def model_options(choice: SubjectChoice) -> ModelOptions:
    """Return the model that was chosen, or else the one that the request file names."""
    given = _model_settings(choice)
    if (request := choice.request) is not None:
        if isinstance(request.get("model"), str) and request["model"].strip():
            given.setdefault("model", request["model"])
        if given.get("provider") == "openai" and form_of(request) == "responses":
            given["provider"] = "responses"  # where the application sends it
        cap = request.get("max_completion_tokens") or request.get("max_tokens") or request.get("max_output_tokens")
        given.setdefault("max_tokens", Default(cap) if isinstance(cap, int) else DEFAULTS.max_tokens)
    options = ModelOptions(**given, headers=tuple(choice.header))
    if options.provider != "ollama" and "model" not in given:
        raise UserError(f"--{choice.provider} needs --model.")
    if problem := misapplied(given, options.provider):
        raise UserError(flag_of(problem))
    return options


def _model_settings(choice: SubjectChoice) -> dict[str, Any]:
    """Return those of a model's settings that the user gave."""
    given = {key: value for key, value in choice._asdict().items() if value is not None or key == "temperature"}
    return {key: given[key] for key in ModelOptions._fields if key in given and not isinstance(given[key], Default)}


def _own_code(choice: SubjectChoice, protocol: Mapping[str, Any], concurrency: int) -> Subject:
    kind, *others = (kind for kind in _OWN_CODE if getattr(choice, kind) is not None)
    if others:
        raise UserError(f"Give either {flag_of(kind)} or {flag_of(others[0])}.")
    if unused := _model_settings(choice).keys() - {"name", "timeout", "request"}:
        flag = flag_of(choice.provider or min(unused))
        raise UserError(f"{flag} is for a model, and {flag_of(kind)} would never get it. Leave it out.")
    if choice.header and choice.url is None:
        raise UserError(f"--header is for a model or --url, and {flag_of(kind)} would never get it. Leave it out.")
    timeout = choice.timeout or DEFAULTS.timeout
    if choice.command is not None:
        from core.subjects.command_client import command_subject

        return command_subject(choice.command, choice.name, timeout)
    if choice.url is not None:
        from core.subjects.service_client import service_subject

        if choice.request is None:
            raise UserError("""--url needs --request FILE.json: the body to post, such as {"text": "{scenario}"}.""")
        return service_subject(choice.url, choice.header, choice.name, timeout, protocol)
    from core.subjects.function_client import function_subject, imported_subject

    function: Any = choice.function
    answers = protocol.get("options", ())
    if isinstance(function, str):
        return imported_subject(function, choice.name, choice.timeout, choice.python, answers, concurrency)
    own_name = str(getattr(function, "__name__", type(function).__name__)).strip("<>")
    return function_subject(function, choice.name or values.name(own_name), choice.timeout, answers)
