"""From the choice of a model to a Subject that can be measured."""

from core.common.privacy import without_home
from core.measure.schema import Protocol
from core.subjects.anthropic_client import AnthropicClient
from core.subjects.fake_client import FakeClient
from core.subjects.http_client import HttpClient
from core.subjects.ollama_client import OllamaClient
from core.subjects.openai_client import OpenAIClient
from core.subjects.subject import ModelOptions, Subject, asking, local_settings
from core.subjects.transport import is_loopback

CLIENTS: dict[str, type[HttpClient]] = {"ollama": OllamaClient, "openai": OpenAIClient, "anthropic": AnthropicClient}
HOSTED_CONCURRENCY = 8


def connect(options: ModelOptions) -> Subject:
    """Nothing is sent until the subject is prepared or asked."""
    return subject_of(CLIENTS[options.provider](options))


def subject_of(client: HttpClient) -> Subject:
    options = client.options
    # Parallel calls gain nothing on a local model, and can change its replies.
    is_local = is_loopback(client.url) or (options.provider == "ollama" and client.url.scheme == "http")
    return Subject(
        name=options.name or without_home(options.model),
        ask=client.ask,
        client=client,
        settings=client.settings(),
        concurrency=1 if is_local else HOSTED_CONCURRENCY,
        credential=client.credential(),
        prepare=client.prepare,
        close=client.close,
    )


def fake_subject(protocol: Protocol, name: str | None = None) -> Subject:
    return Subject(name or "fake", asking(FakeClient(protocol)), local_settings("fake", "fake"))
