"""The user's own HTTP service as a subject: the filled request is posted, and the whole response is the reply."""

import os
import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode, urlsplit

from core.common.errors import CallFailed, UserError
from core.common.terminal import excerpt
from core.measure.client import Meta
from core.methods.messages import Reply, Request
from core.subjects.own_code import input_of
from core.subjects.redaction import Secrets, is_secret
from core.subjects.server_errors import retry_after
from core.subjects.subject import Subject, local_settings
from core.subjects.transport import Transport, address, usual_concurrency

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)", re.ASCII)
_OUR_HEADERS = ("content-length", "transfer-encoding", "accept-encoding")


def service_subject(url: str, headers: Sequence[str], name: str | None, timeout: float) -> Subject:
    """Return the subject of an address. No header's value is recorded, nor a secret in the query string."""
    service = _Service(url, headers, timeout)
    name = name or f"{service.url.hostname}{service.url.path}"
    query = urlencode([pair for pair in parse_qsl(service.url.query) if not is_secret(*pair)])
    settings = local_settings("service", name)
    settings["address"] = service.where + (query and f"?{query}")
    concurrency = usual_concurrency(service.url)
    return Subject(name, service.ask, settings, concurrency, close=service.transport.close, is_opaque=True)


class _Service:
    def __init__(self, url: str, headers: Sequence[str], timeout: float) -> None:
        self.url, self._timeout = address(url, "--url"), timeout
        self._path = urlsplit(url).path or "/"  # as given: a service may need its final slash
        self.where = f"{self.url.scheme}://{self.url.netloc}{self._path}"
        fields, sent = {}, parse_qsl(self.url.query)
        for header in headers:
            name, value, variables = _header(header)
            fields[name] = value
            sent += [(f"{name} {variable}", part) for variable, part in variables.items()]
            sent.append((name, value.rpartition(" ")[2]))  # a key that the shell put in, after `Bearer`
        self._secrets, self.transport = Secrets(sent), Transport(self.url, fields, "--url")

    def ask(self, request: Request, meta: Meta) -> Reply:
        body = input_of(request)
        status, headers, data = self.transport.send(self._path, body, self._timeout)
        text = data.decode("utf-8-sig", "replace")
        if 200 <= status < 300:
            return Reply(self._secrets.out_of_reply(text, body))
        kind, remedy = _diagnosis(status)
        said = excerpt(self._secrets.out_of_error(self._secrets.out_of_reply(text, None)), 300) or "an empty body"
        message = f"{self.where} answered HTTP {status}: {said}\n{remedy}".strip()
        raise CallFailed(message, kind, status, retry_after(headers))


def _header(header: str) -> tuple[str, str, dict[str, str]]:
    """Return a header's name, its value, and the variables that went into it. Errors never repeat the value."""
    name, colon, value = (part.strip() for part in header.partition(":"))
    if not (colon and re.fullmatch(r"[\w-]+", name, re.ASCII) and value):
        raise UserError("--header takes 'Name: value' or 'Name: $VARIABLE', in single quotes.")
    if name.lower() in _OUR_HEADERS:
        raise UserError(f"--header cannot set {name}. Leave it out.")
    variables = {
        braced or bare: os.environ.get(braced or bare, "").strip() for braced, bare in _VARIABLE.findall(value)
    }
    if unset := [variable for variable, part in variables.items() if not part]:
        raise UserError(f"{unset[0]} is not set, and the header {name} needs it.")
    return name, _VARIABLE.sub(lambda found: variables[found[1] or found[2]], value), variables


def _diagnosis(status: int) -> tuple[str, str]:
    if status == 429:
        return "rate_limit", "Try a lower --concurrency."
    if status in (408, 409) or status >= 500:
        return "transient", ""
    if status in (401, 402, 403, 407):
        return "fatal", "Check the key, and send it with --header 'Name: $VARIABLE'."
    if status < 400 or status in (404, 405):
        return "fatal", "Give the final address, which takes a POST, with --url. Redirects are not followed."
    return "rejected", "Check --request against what the service takes."
