"""What the providers' clients share: the key, the making of a request, and the way from a response to a Reply."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from email.message import Message
from typing import Any, ClassVar
from urllib.parse import SplitResult, parse_qsl

from core.common.credentials import refuse_secrets
from core.common.errors import CallFailed, UserError
from core.common.privacy import without_home
from core.common.terminal import note
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.addresses import address, filled, shown_path, values_in
from core.subjects.chat_form import (
    CONVERSATION,
    SYSTEM_ROLES,
    Json,
    chat_messages,
    chat_settings,
    form_of,
    left_out,
    refusing_malformed,
    without,
)
from core.subjects.environment import Environment
from core.subjects.headers import from_record, read_headers, recorded
from core.subjects.layers import check_request, merged, set_by_user, words_in
from core.subjects.prompt_cache import FEWEST_TOKENS, PromptCache
from core.subjects.redaction import Secrets
from core.subjects.seeds import with_own_seed
from core.subjects.server_errors import is_error, outcome_of_error
from core.subjects.subject import Credential, Default, ModelOptions, Server, Settings, flattened
from core.subjects.tokens import definitions, request_tokens, tokens_in
from core.subjects.transport import Transport, is_loopback, usual_concurrency

_NO_SETTINGS = ("model", "stream", "stream_options", *CONVERSATION)  # among a request's members
_HEADERS = "http_headers"  # among the recorded parameters, where whatever compares settings finds them
_KEY_HEADERS = ("authorization", "x-api-key", "api-key")
_ACCESS_TOKENS = ("eyJ", "ya29.", "sk-ant-oat")  # how those of Entra, Google and Anthropic begin


class HttpClient(ABC):
    """A request is made of layers, each over the last: our defaults, the user's request, flags, and --extra-body."""

    default_url: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]] = ()  # of which the first that is set is used
    endpoint: ClassVar[str]
    varies_seed: ClassVar[bool] = True

    def __init__(self, options: ModelOptions) -> None:
        if options.base_url == "":  # an unset shell variable must not send a private panel to a hosted provider
            raise UserError("--base-url is empty. Give the server's address, or leave the flag out.")
        if reserved := {"model", "messages", "system", "stream", "n"} & options.extra_body.keys():
            raise UserError(f"--extra-body cannot set {min(reserved)!r}. Use --model and --system; replies come whole.")
        if options.request is not None:
            check_request(options.request)
        try:
            refuse_secrets(options.extra_body)
        except ValueError as error:
            raise UserError(f"--extra-body: {error}.") from None
        self.options = options
        self.url = self.base(options.base_url)
        self._path = self.url.path + self.endpoint
        self._where = f"{self.url.scheme}://{self.url.netloc}{shown_path(self._path)}"
        self._is_provider = self.url.netloc == address(self.default_url).netloc and self.url.scheme == "https"
        self._environment = environment = Environment()
        self._headers = read_headers(options.headers, environment)
        self._headers |= from_record(options.extra_body.get(_HEADERS), self._headers)
        filled(f"{self.url.path}?{self.url.query}", environment)
        environment.read_body(options.request or {}, is_template=True)
        environment.read_body(options.extra_body, is_template=False)
        self._variable = options.api_key_env or self._usual_variable()
        self._key = os.environ.get(self._variable, "").strip()
        self._secrets = Secrets([("key", self._key), *environment.sent, *values_in(self.url)])
        own_headers = {header.name: header.value for header in self._headers.values()}
        self._transport = Transport(self.url, self.headers(self._key) | own_headers)
        query = dict(parse_qsl(self.url.query))
        version = f"?api-version={query['api-version']}" if "api-version" in query else ""
        self.settings: Settings = {
            "provider": options.provider,
            "address": self._where + version,
            "model": without_home(options.model),
            "system": options.system,
            "parameters": {},
        }
        self.settle()
        self.cache = self.prompt_cache()

    def base(self, given: str | None) -> SplitResult:
        """Return the address that `endpoint` is added to. Users also paste the whole endpoint, or only the host."""
        url = address(given or self.default_url)
        return url._replace(path=(url.path or address(self.default_url).path).removesuffix(self.endpoint))

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def is_access_token(self, key: str) -> bool:
        """Return whether a key goes as a Bearer token, even to a provider that has a header of its own for keys."""
        return key.startswith(_ACCESS_TOKENS) or self._variable.endswith(("AUTH_TOKEN", "AD_TOKEN", "ACCESS_TOKEN"))

    def concurrency(self) -> int:
        return usual_concurrency(self.url)

    def is_hosted(self) -> bool:
        if self.options.provider == "ollama":  # anywhere else it is the user's own
            return self.url.hostname == "ollama.com"
        return not is_loopback(self.url)

    def prompt_cache(self) -> PromptCache | None:
        """Return the server's prompt cache, if it bills for one."""
        return None

    def conversation(self, own: Mapping[str, Any], form: str) -> Json:
        """Return the members that hold a request's messages, in this provider's form. `form` is the request's."""
        return {"messages": chat_messages(own, form)}

    def own_settings(self, settings: Json, form: str) -> Json:
        """Return a request's other members in this provider's form."""
        return chat_settings(settings, form)

    def lacked(self, settings: Json) -> list[str]:
        """Return the names of those settings of the chat form that `own_settings` drops."""
        return []

    def requested(self) -> Json:
        """Return the settings of the user's request, unfilled, in this provider's form."""
        return self.own_settings(*self._usual)

    def dropped(self) -> list[str]:
        """Return what the user's request has and is not sent, since this provider has no equivalent."""
        settings, form = self._usual
        if form == self.options.provider:
            return self.lacked(settings)
        return left_out(self.options.request or {}) + self.lacked(chat_settings(settings, form))

    @abstractmethod
    def flag_members(self) -> dict[str, Any]:
        """Return the members of a request that flags can set. One that is None is not sent."""

    def neutral_members(self) -> dict[str, Any]:
        """Return the members that keep a server's own defaults from changing replies. A request file gets none."""
        return {}

    def needed_members(self) -> dict[str, Any]:
        """Return the members without which the server would refuse a request, or silently cut its prompt."""
        return {}

    @abstractmethod
    def read(self, body: Any) -> Reply:
        """Return the Reply in a successful response. One of the wrong shape may raise whatever its lookups raise."""

    def server(self) -> Server:
        """Return what the server says of itself."""
        return {}

    def settle(self) -> None:
        """Work out the layers, and record them in `settings`. Call it again if the server turns out to need more."""
        self._defaults, self._flags = self.needed_members(), set_by_user(self.flag_members())
        if self.options.request is None:
            self._defaults = merged(merged(self._defaults, self.neutral_members()), self.flag_members(), False)
        request = self.options.request or {}
        self._usual = without(request, *_NO_SETTINGS), form_of(request)
        self._usual_members = self._parameters(*self._usual)
        headers = recorded(self._headers)
        self.settings["parameters"] = self._usual_members | ({_HEADERS: headers} if headers else {})

    def sends_default_temperature(self) -> bool:
        """Return whether the temperature in a request is ours, since the user gave none in any way."""
        is_extra = "temperature" in flattened(self.options.extra_body)
        return isinstance(self.options.temperature, Default) and self.options.request is None and not is_extra

    def body(self, request: Request) -> dict[str, Any]:
        """Return what is sent for a request, but with its variables not yet filled in."""
        system = self.options.system if request.system is None else request.system
        own = request.body or {"messages": [{"role": "user", "content": request.prompt}]}
        settings, form = (without(own, *_NO_SETTINGS), form_of(own)) if request.body else ({}, "openai")
        # Only a placeholder or an edit makes the settings differ from those that were worked out at the start.
        is_usual = request.body is None or (settings, form) == self._usual
        with refusing_malformed():
            body = {"model": self.options.model} | self.conversation(own, form) | {"stream": False}
        body |= self._usual_members if is_usual else self._parameters(settings, form)
        if body.get("n") != 1:
            body.pop("n", None)  # further replies would be paid for, and never read
        return self.with_system(body, system) if system else body

    def with_system(self, body: dict[str, Any], system: str) -> dict[str, Any]:
        """Return a body with this system prompt in place of any that it had."""
        first, *rest = messages = body["messages"]
        if first.get("role") in SYSTEM_ROLES:
            return body | {"messages": [{"role": first["role"], "content": system}, *rest]}
        return body | {"messages": [{"role": "system", "content": system}, *messages]}

    def credential(self) -> Credential | None:
        variables = [self._variable] if self._key else []
        variables += (each for name in _KEY_HEADERS if name in self._headers for each in self._headers[name].variables)
        return {"variable": variables[-1], "host": self.url.hostname or ""} if variables else None

    def refuse_batch(self) -> None:
        """Raise UserError if a batch file could not hold the requests as they would be sent."""
        if self._environment.fills_body or recorded(self._headers):
            raise UserError("A batch file takes no --header, and no value from the environment. Leave them out.")

    def prepare(self) -> Server:
        """Check the key before anything is asked or written, and return what the server says of itself."""
        self._environment.check()
        if self._variable and not self._key and (self.options.api_key_env or self._is_provider):
            if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]{0,30}|[A-Z0-9_]+", self._variable):
                raise UserError("--api-key-env takes the name of an environment variable, not the key itself.")
            raise UserError(f"{self._variable} is not set. Put the key for {self.url.hostname} in it.")
        if (self.options.request or {}).get("n") not in (None, 1):
            note("The request's `n` is not sent, since only one reply to each call is read.")
        return self.server()

    def expect(self, calls: Iterable[tuple[Hashable, Request]]) -> None:
        """Take the case and the request of each coming call, to find what they share."""
        if self.cache:
            self.cache.expect(self._cacheable(calls))

    def ask(self, request: Request, meta: Meta) -> Reply:
        try:
            sent = with_own_seed(self.body(request), meta) if self.varies_seed else self.body(request)
        except UserError as error:  # a conversation that this provider cannot take holds up no other
            raise CallFailed(str(error), "rejected") from None
        return self.cache.send(sent, self._post) if self.cache else self._post(sent)

    def interpret(
        self, status: int, text: str, sent: Mapping[str, Any], headers: Message | None = None, where: str = ""
    ) -> Reply:
        """Return the Reply in a response, whether it came from the server or in a batch file."""
        where, body = where or self._where, _parsed(self._secrets.out_of_reply(text, sent))
        try:
            if is_error(status, body):
                return outcome_of_error(status, self._secrets.out_of_error(body), headers or Message(), where)
            reply = self.read(body)
        except (LookupError, TypeError, AttributeError, RecursionError):
            message = f"{where} answered in a form that is not {self.options.provider}'s. Check --base-url."
            raise CallFailed(message, "transient", status) from None
        # A word is at least one token, so far fewer tokens than words mean that the server cut the prompt.
        if (tokens := reply.input_tokens or 0) >= 256 and tokens < 0.75 * words_in(sent):
            message = f"{where} read only {tokens} tokens of a longer prompt. Raise its context."
            raise CallFailed(message, "rejected")
        return reply

    def look_up(self, path: str, body: object = None) -> dict[str, Any]:
        """Return the object that the server gives at a path, or an empty one."""
        try:
            response = self._transport.send(path, body, min(self.options.timeout, 10))
        except CallFailed:
            return {}
        found = _parsed(response.body.decode("utf-8", "replace"))
        return found if response.status == 200 and isinstance(found, dict) else {}

    def close(self) -> None:
        self._transport.close()

    def _post(self, sent: Json) -> Reply:
        status, headers, data = self._transport.send(self._path, self._environment.body(sent), self.options.timeout)
        return self.interpret(status, data.decode("utf-8", "replace"), sent, headers)

    def _cacheable(self, calls: Iterable[tuple[Hashable, Request]]) -> Iterator[tuple[Hashable, Json]]:
        """Yield the case and the body of each call that is long enough for a provider to cache."""
        defined = tokens_in(definitions(self._usual_members))
        for case, request in calls:
            if defined + request_tokens(request, self.options.system) >= FEWEST_TOKENS:
                with suppress(UserError):  # `ask` reports it
                    yield case, self.body(request)

    def _usual_variable(self) -> str:
        """Return where the key is by default. That key is for its provider, or for a gateway on this machine."""
        if not self._headers.keys().isdisjoint(_KEY_HEADERS) or not (self._is_provider or is_loopback(self.url)):
            return ""
        candidates = [*filter(os.environ.get, self.key_variables), *self.key_variables]
        return candidates[0] if candidates else ""

    def _parameters(self, given: Json, form: str) -> dict[str, Any]:
        with refusing_malformed():
            settings = self.own_settings(given, form)
        extra = {key: value for key, value in self.options.extra_body.items() if key != _HEADERS}
        return merged(merged(merged(self._defaults, settings), self._flags, False), extra)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text.strip()
