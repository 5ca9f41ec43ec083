"""The model under measurement: how it is chosen, and what a run records of it."""

from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from core.common.errors import CallFailed
from core.measure.client import Meta
from core.methods.messages import Reply, Request

# Ask in a fresh conversation. Only a fake may read the Meta. A request that fails raises CallFailed.
Ask = Callable[[Request, Meta], Reply]
MAX_RESPONSE_BYTES = 20_000_000
PROVIDERS = ("ollama", "openai", "responses", "anthropic")
OUTPUT_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")  # names for --max-tokens


class Default(int):
    """A setting that the user did not give. It yields to their request file, and to a model that refuses it."""


class ModelOptions(NamedTuple):
    """A choice of model, as the command line or an archive's configuration gives it."""

    provider: str = "ollama"  # one of PROVIDERS
    model: str = "llama3.2"
    base_url: str | None = None
    api_key_env: str | None = None
    name: str | None = None
    system: str | None = None
    temperature: float | None = Default(0)
    max_tokens: int = Default(4096)  # room for a reasoning model to think
    max_tokens_field: str | None = None
    context: int = Default(8192)
    extra_body: Mapping[str, Any] = {}
    timeout: float = 600
    request: Mapping[str, Any] | None = None  # the user's own, unfilled: its settings stand in place of our defaults
    headers: Sequence[str] = ()  # each as 'Name: value', in which $VARIABLE is filled from the environment


class Settings(TypedDict):
    """Everything on our side that can change a reply. Replies under different settings never share a run."""

    provider: str  # as in ModelOptions; or fake, function, command, service or chat_window
    address: str | None
    model: str
    system: str | None
    parameters: dict[str, Any]  # every other member of the request


class Server(TypedDict, total=False):
    software: str
    weights_sha256: str
    setup_sha256: str  # of the chat template, system prompt and parameters that the server adds
    source_sha256: str  # of the user's own code


class Credential(TypedDict):
    variable: str
    host: str


class Subject(NamedTuple):
    name: str
    ask: Ask
    settings: Settings
    concurrency: int = 1
    credential: Credential | None = None
    prepare: Callable[[], Server] = lambda: Server()  # call it before the first prompt
    close: Callable[[], None] = lambda: None
    series: str | None = None
    family: str | None = None
    without_temperature: "Subject | None" = None  # asked instead if a temperature that the user never gave is refused
    is_opaque: bool = False  # the user's own code, in which a change cannot be seen, so it resumes only on request
    is_hosted: bool = False  # a model on a server elsewhere, where calls are likely to cost money
    client: object = None  # an HTTP client, for batch files and plans
    # Takes the case and the request of each coming call, to plan for a provider's prompt cache.
    expect: Callable[[Iterable[tuple[Hashable, Request]]], None] = lambda calls: None


def too_long() -> CallFailed:
    return CallFailed(f"A response went past the limit of {MAX_RESPONSE_BYTES:,} bytes.", "rejected")


def misapplied(given: Container[str], provider: str) -> str | None:
    """Return the fault if a setting was given that this provider would never be sent."""
    own = {"context": "ollama", "max_tokens_field": "openai"}
    return next(
        (f"{key} applies only to {own[key]} servers." for key in own if key in given and own[key] != provider), None
    )


def local_settings(provider: str, model: str) -> Settings:
    """Return the settings of a subject that is not behind an address."""
    return {"provider": provider, "address": None, "model": model, "system": None, "parameters": {}}


def flattened(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return a request's settings, with those that Ollama nests brought to the top. Those are the ones that it obeys.

    >>> flattened({"think": False, "top_k": 5, "options": {"top_k": 0}})
    {'top_k': 0, 'think': False}
    """
    if not isinstance(nested := parameters.get("options"), dict):
        return dict(parameters)
    return nested | {key: value for key, value in parameters.items() if key != "options" and key not in nested}


def is_same_model(earlier: Server, later: Server) -> bool:
    """Return whether nothing that the server said at both times shows other weights or another set-up."""
    shared = earlier.keys() & later.keys() - {"software"}
    return all(earlier.get(key) == later.get(key) for key in shared)
