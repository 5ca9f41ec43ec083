"""From the choice of a model to a Subject that can be measured."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from core.common.privacy import without_home
from core.common.terminal import excerpt, note
from core.subjects.subject import ModelOptions, Subject

if TYPE_CHECKING:
    from core.subjects.http_client import HttpClient

# Imported when needed, since HTTP and TLS are slow to import and a function needs neither.
_CLIENTS = {
    "ollama": "OllamaClient",
    "openai": "OpenAIClient",
    "responses": "ResponsesClient",
    "anthropic": "AnthropicClient",
}


def connect(options: ModelOptions) -> Subject:
    """Return a model's subject. Nothing is sent until it is prepared or asked."""
    client = _client(options)
    if dropped := client.dropped():
        note(f"Not sent, since this provider has no equivalent: {excerpt(', '.join(dropped), 200)}.")
    subject = subject_of(client)
    if client.sends_default_temperature():
        return subject._replace(without_temperature=connect(options._replace(temperature=None)))
    return subject


def sent_settings(provider: str, request: Mapping[str, Any]) -> dict[str, Any]:
    """Return a request's settings in the form in which this provider is sent them."""
    return _client(ModelOptions(provider, request=request or None)).requested()


def _client(options: ModelOptions) -> "HttpClient":
    module = import_module(f"core.subjects.{options.provider}_client")
    client: HttpClient = getattr(module, _CLIENTS[options.provider])(options)
    return client


def subject_of(client: "HttpClient") -> Subject:
    return Subject(
        name=client.options.name or without_home(client.options.model),
        ask=client.ask,
        client=client,
        settings=client.settings,
        concurrency=client.concurrency(),
        credential=client.credential(),
        prepare=client.prepare,
        close=client.close,
        is_hosted=client.is_hosted(),
        expect=client.expect,
    )
