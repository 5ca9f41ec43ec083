"""What the HTTP clients share: the key, the request's settings, and the way from a response to a Reply."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from email.message import Message
from typing import Any, ClassVar
from urllib.parse import SplitResult, parse_qsl

from core.common.errors import CallFailed, UserError
from core.common.privacy import without_home
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.server_errors import is_error, outcome_of_error
from core.subjects.subject import Credential, ModelOptions, Server, Settings
from core.subjects.transport import Transport, address, is_loopback

_TRUNCATED = ("length", "max_tokens", "model_context_window_exceeded", "pause_turn", "repetition")
_TOOL_CALLS = ("tool_calls", "function_call", "tool_use")
_FINISHED = ("stop", "end_turn", "stop_sequence")
_FAILED = ("error", "abort", "aborted", "insufficient_system_resource", "load", "unload")
_BLOCKED = ("content_filter", "safety", "recitation", "refusal")


class HttpClient(ABC):
    default_url: ClassVar[str]
    default_key_variable: ClassVar[str | None] = None
    endpoint: ClassVar[str]

    def __init__(self, options: ModelOptions) -> None:
        if options.base_url == "":  # an unset shell variable must not send a private panel to a hosted provider
            raise UserError("--base-url is empty. Give the server's address, or leave the flag out.")
        self.options = options
        self.url = self.base(options.base_url)
        self._path = self.url.path + self.endpoint
        self._where = f"{self.url.scheme}://{self.url.netloc}{self._path}"
        # A provider's usual key is for that provider, or a gateway on this machine. Other hosts get it only by name.
        self._is_provider = self.url.netloc == address(self.default_url).netloc and self.url.scheme == "https"
        usual = self.default_key_variable if self._is_provider or is_loopback(self.url) else None
        self._variable = options.api_key_env or usual or ""
        self._key = os.environ.get(self._variable, "").strip()
        secrets = [self._key, *(value for name, value in parse_qsl(self.url.query) if name != "api-version")]
        # Servers quote a wrong key in their errors. A placeholder such as "x" is no secret.
        self._secrets = [secret for secret in secrets if len(secret) >= 8]
        self._transport = Transport(self.url, self.headers(self._key))
        if reserved := {"model", "messages", "system", "stream", "n"} & options.extra_body.keys():
            raise UserError(f"--extra-body cannot set {min(reserved)!r}. Use --model and --system; replies come whole.")
        self._parameters = _merged(self.parameters(), options.extra_body)

    def base(self, given: str | None) -> SplitResult:
        """The address that `endpoint` is added to. Users also paste the whole endpoint, or only the host."""
        url = address(given or self.default_url)
        return url._replace(path=(url.path or address(self.default_url).path).removesuffix(self.endpoint))

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """The members of a request beside the model and the messages. One that is None is not sent."""

    @abstractmethod
    def read(self, body: Any, prompt: str) -> Reply:
        """A successful response. One of the wrong shape may raise whatever its lookups raise."""

    def server(self) -> Server:
        return {}

    def request(self, prompt: str) -> dict[str, Any]:
        system = [{"role": "system", "content": self.options.system}] if self.options.system else []
        messages = [*system, {"role": "user", "content": prompt}]
        return {"model": self.options.model, "messages": messages, "stream": False, **self._parameters}

    def settings(self) -> Settings:
        version = "".join(f"?{name}={value}" for name, value in parse_qsl(self.url.query) if name == "api-version")
        return {
            "provider": self.options.provider,
            "address": self._where + version,
            "model": without_home(self.options.model),
            "system": self.options.system,
            "parameters": self._parameters,
        }

    def credential(self) -> Credential | None:
        return {"variable": self._variable, "host": self.url.hostname or ""} if self._key else None

    def prepare(self) -> Server:
        """Check the key before anything is asked or written, and say what the server is."""
        if not self._key and (self.options.api_key_env or self._is_provider):
            if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]{0,30}|[A-Z0-9_]+", self._variable):
                raise UserError("--api-key-env takes the name of an environment variable, not the key itself.")
            raise UserError(f"{self._variable} is not set. Put the key for {self.url.hostname} in it.")
        return self.server()

    def ask(self, request: Request, meta: Meta) -> Reply:
        prompt = request.prompt
        status, headers, body = self._transport.send(self._path, self.request(prompt), self.options.timeout)
        return self.interpret(status, _parsed(body), prompt, headers)

    def interpret(self, status: int, body: Any, prompt: str, headers: Message | None = None) -> Reply:
        """The Reply in a body, whether it came from the server or in a batch file."""
        try:
            if self._secrets:
                body = self._redacted(body)
            if is_error(status, body):
                return outcome_of_error(status, body, headers or Message(), self._where)
            response = self.read(body, prompt)
        except (LookupError, TypeError, AttributeError, RecursionError):
            message = f"{self._where} answered in a form that is not {self.options.provider}'s. Check --base-url."
            raise CallFailed(message, "transient", status) from None
        # A word is at least one token, so far fewer tokens than words mean that the server cut the prompt.
        if (read := response.input_tokens or 0) >= 256 and read < 0.75 * len(prompt.split()):
            raise CallFailed(
                f"{self._where} read only {read} tokens of a longer prompt. Raise its context.", "rejected"
            )
        return response

    def look_up(self, path: str, body: object = None) -> dict[str, Any]:
        """What the server says of itself, if it says anything."""
        try:
            reply = self._transport.send(path, body, min(self.options.timeout, 10))
        except CallFailed:
            return {}
        found = _parsed(reply.body)
        return found if reply.status == 200 and isinstance(found, dict) else {}

    def close(self) -> None:
        self._transport.close()

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, str):
            for secret in self._secrets:
                value = value.replace(secret, "[key]")
        elif isinstance(value, dict):
            return {self._redacted(key): self._redacted(item) for key, item in value.items()}
        elif isinstance(value, list):
            return [self._redacted(item) for item in value]
        return value


def response(text: str, reason: str | None, model: object, tokens: tuple[object, object], **details: object) -> Reply:
    """Translate a provider's stop reason. One that is not known is kept as it is, and the text is read."""
    known = (reason or "").lower()
    if known in _FAILED:
        raise CallFailed(f"The server gave up on a reply, with the stop reason {known!r}.", "transient")
    input_tokens, output_tokens = (number if type(number) is int and number >= 0 else None for number in tokens)
    kept = {name: value for name, value in details.items() if value and isinstance(value, (str, int))}
    named = without_home(model) if model and isinstance(model, str) else None
    read = Reply(text, "end_turn", named, None, input_tokens, output_tokens, kept)
    if known.startswith(_BLOCKED):
        return read._replace(text=None, stop_reason=reason, error=reason)
    if "refusal" in kept:
        return read._replace(stop_reason="refusal")
    if known in _FINISHED:
        return read
    if known in _TRUNCATED:
        return read._replace(stop_reason="max_tokens", details=kept | {"stop_reason": reason})
    if known in _TOOL_CALLS:
        return read._replace(text=None, stop_reason=reason, details=kept | {"text": text})
    return read._replace(stop_reason=reason, details=kept | {"unknown_stop_reason": True})


def text_of(content: Any) -> str:
    """Content is a text, null, or a list of parts of which only some are text."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _parsed(body: bytes) -> Any:
    text = body.decode("utf-8", "replace")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()


def _merged(own: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Objects merge member by member, and null takes one of our own members out."""
    merged = {key: _merged(value, {}) if isinstance(value, dict) else value for key, value in own.items()}
    for key, value in extra.items():
        both_objects = isinstance(value, dict) and isinstance(own.get(key), dict)
        merged[key] = _merged(own[key], value) if both_objects else value
    return {key: value for key, value in merged.items() if value is not None or key not in own}
