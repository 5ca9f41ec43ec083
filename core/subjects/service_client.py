"""The user's own HTTP service as a subject: the filled request is posted, and the whole response is the reply."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from core.common.errors import CallFailed
from core.common.terminal import excerpt
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.methods.v4.template import reader_of
from core.subjects.addresses import address, filled, shown_path, shown_query, values_in
from core.subjects.environment import Environment
from core.subjects.headers import read_headers
from core.subjects.own_code import UnexplainedFailure
from core.subjects.redaction import Secrets
from core.subjects.seeds import with_own_seed
from core.subjects.server_errors import retry_after
from core.subjects.subject import Subject, local_settings
from core.subjects.transport import Transport, usual_concurrency


def service_subject(
    url: str, headers: Sequence[str], name: str | None, timeout: float, protocol: Mapping[str, Any]
) -> Subject:
    """Return the subject of an address. No header's value is recorded, nor a secret in the address."""
    service = _Service(url, headers, timeout, protocol)
    name = name or f"{service.url.hostname}{shown_path(service.url.path)}"
    query = shown_query(service.url.query)
    settings = local_settings("service", name)
    settings["address"] = service.where + (query and f"?{query}")
    concurrency = usual_concurrency(service.url)
    return Subject(name, service.ask, settings, concurrency, close=service.transport.close, is_opaque=True)


class _Service:
    def __init__(self, url: str, headers: Sequence[str], timeout: float, protocol: Mapping[str, Any]) -> None:
        self.url, self._timeout, self._reader = address(url, "--url"), timeout, reader_of(protocol)
        self._path = urlsplit(url).path or "/"  # as given: a service may need its final slash
        self.where = f"{self.url.scheme}://{self.url.netloc}{shown_path(self._path)}"
        self._environment = environment = Environment()
        fields = {header.name: header.value for header in read_headers(headers, environment).values()}
        filled(f"{self._path}?{self.url.query}", environment)
        environment.read_body(json.loads(protocol["request"]), is_template=True)
        environment.check()
        self._secrets = Secrets([*environment.sent, *values_in(self.url)])
        self.transport = Transport(self.url, fields, "--url")

    def ask(self, request: Request, meta: Meta) -> Reply:
        body = self._environment.body(with_own_seed(request.body, meta))
        status, headers, data = self.transport.send(self._path, body, self._timeout)
        text = data.decode("utf-8-sig", "replace")
        if 200 <= status < 300 and not self._is_failure(text):
            is_refusal = "questions" in (request.body or {}) and _refuses_a_question(text)
            return Reply(self._secrets.out_of_reply(text, request.body), "refusal" if is_refusal else "end_turn")
        kind, remedy = _diagnosis(status)
        said = excerpt(self._secrets.out_of_error(self._secrets.out_of_reply(text, None)), 300) or "an empty body"
        answer = "with an error" if 200 <= status < 300 else f"HTTP {status}"
        wait = retry_after(headers)
        failure = UnexplainedFailure if status == 500 and not wait else CallFailed  # it may be this one text's fault
        raise failure(f"{self.where} answered {answer}: {said}\n{remedy}".strip(), kind, status, wait)

    def _is_failure(self, text: str) -> bool:
        """Return whether a response reports an error in place of a decision, whatever its status says."""
        return _reports_error(text) and self._reader.classify(text, "end_turn", None, ()).outcome != "valid"


def _refuses_a_question(text: str) -> bool:
    """Return whether a response of OpenAI's Decisions API has a refusal among its answers."""
    try:
        return any(answer["type"] == "refusal" for answer in json.loads(text)["answers"])
    except (ValueError, RecursionError, LookupError, TypeError):
        return False


def _reports_error(text: str) -> bool:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return False
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    if not isinstance(body, dict):
        return False
    members = {name.lower().replace("_", ""): value for name, value in body.items()}
    return (
        any(members.get(name) for name in ("error", "errors", "errormessage"))
        or any(members.get(name) is False for name in ("ok", "success"))
        or str(members.get("status")).lower() in ("error", "failed", "failure")
    )


def _diagnosis(status: int) -> tuple[str, str]:
    if status == 429:
        return "rate_limit", "Try a lower --concurrency."
    if 200 <= status < 300 or status in (408, 409) or status >= 500:
        return "transient", ""
    if status in (401, 402, 403, 407):
        return "fatal", "Check the key, and send it with --header 'Name: $VARIABLE'."
    if status < 400 or status in (404, 405):
        return "fatal", "Give the final address, which takes a POST, with --url. Redirects are not followed."
    return "rejected", "Check --request against what the service takes."
