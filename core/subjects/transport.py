"""The one HTTP transport: kept-alive connections, verified TLS, proxies, a deadline and a size limit.

It follows no redirect, so a key goes only to the host that it was meant for.
"""

import http.client
import json
import re
import socket
import ssl
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from core import __version__
from core.common.errors import CallFailed, UserError

MAX_RESPONSE_BYTES = 20_000_000
CONNECT_SECONDS = 10


class HttpResponse(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class _ClosedUnanswered(ConnectionError):
    pass


def address(url: str) -> SplitResult:
    """A checked server address. The errors do not repeat it, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.port != 0 and (parts.hostname or "").encode("idna")
    except ValueError:
        is_usable = False
    if not is_usable or re.search("[^!-~]", url):
        raise UserError("The server's address must look like http://localhost:8000/v1 (--base-url).")
    if "@" in parts.netloc:
        raise UserError("The server's address must not hold a password. Name a key with --api-key-env.")
    return parts._replace(path=parts.path.rstrip("/"), fragment="")


def is_loopback(url: SplitResult) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", url.hostname or ""))


class Transport:
    """Safe to share between threads: each request takes a connection of its own from the idle ones."""

    def __init__(self, url: SplitResult, headers: Mapping[str, str]) -> None:
        self._url, self._proxy = url, _proxy_for(url)
        self._origin = f"{url.scheme}://{url.netloc}"
        self._idle: list[socket.socket] = []
        is_relayed = self._proxy and url.scheme == "http"  # with https, the proxy sees only a tunnel
        self._prefix, self._query = self._origin if is_relayed else "", url.query and f"?{url.query}"
        fields = {
            "Host": url.netloc,
            "User-Agent": f"llm-archive/{__version__}",
            "Accept-Encoding": "identity",
            "Content-Type": "application/json",
            **headers,
            **(_proxy_headers(self._proxy) if self._proxy and is_relayed else {}),
        }
        if re.search("[^ -~]", "".join(fields.values())):
            raise UserError("The key holds a line break, or another character that no key has. Copy it again.")
        self._fields = "".join(f"{name}: {value}\r\n" for name, value in fields.items())

    def send(self, path: str, body: object, timeout: float) -> HttpResponse:
        """POST a body as JSON, or GET if it is None."""
        # The headers never change, so they are checked once and go out with the body in one write. That saves a
        # third of the time that http.client's own request() takes for a call.
        data = "" if body is None else json.dumps(body)
        method, length = ("POST", f"Content-Length: {len(data)}\r\n") if data else ("GET", "")
        request = f"{method} {self._prefix}{path}{self._query} HTTP/1.1\r\n{self._fields}{length}\r\n{data}".encode()
        deadline = time.monotonic() + timeout
        try:
            # With no idle connection, or one that the server has closed meanwhile, make a new one.
            with suppress(IndexError, _ClosedUnanswered):
                return self._exchange(self._idle.pop(), request, timeout, deadline)
            return self._exchange(self._connect(timeout, path), request, timeout, deadline)
        except TimeoutError:
            message = f"{self._origin}{path} gave no whole reply in {timeout:g} s. Allow longer with --timeout."
            raise CallFailed(message, "transient") from None
        except (OSError, http.client.HTTPException) as error:
            # The text of an HTTPException is the server's own, so only its kind is passed on.
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise CallFailed(f"The connection to {self._origin}{path} broke: {cause}", "transient") from None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _connect(self, timeout: float, path: str) -> socket.socket:
        url, wait = self._url, min(timeout, CONNECT_SECONDS)
        port = url.port or (443 if url.scheme == "https" else 80)
        first_hop = (self._proxy.hostname or "", self._proxy.port or 80) if self._proxy else (url.hostname or "", port)
        connection = http.client.HTTPConnection(*first_hop, timeout=wait)
        if url.scheme == "https":
            connection = http.client.HTTPSConnection(*first_hop, timeout=wait, context=_tls())
            if self._proxy:
                connection.set_tunnel(url.hostname or "", port, _proxy_headers(self._proxy))
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            through = f" through the proxy {self._proxy.hostname}" if self._proxy else ""
            problem = f"Could not reach {self._origin}{path}{through}: {error.strerror or error}."
            if isinstance(error, ssl.SSLCertVerificationError):
                raise CallFailed(f"{problem} To trust a private authority, set SSL_CERT_FILE.") from None
            raise CallFailed(f"{problem} Is the server running, and is --base-url right?", "unreachable") from None
        connected: socket.socket = connection.sock
        return connected

    def _exchange(self, connection: socket.socket, request: bytes, timeout: float, deadline: float) -> HttpResponse:
        is_answered = False
        try:
            with http.client.HTTPResponse(connection) as response:
                if connection.gettimeout() != timeout:  # setting it is a system call, and a switch of threads
                    connection.settimeout(timeout)
                connection.sendall(request)
                response.begin()
                is_answered, body = True, _body(connection, response, deadline)
        except BaseException as error:
            connection.close()
            if not is_answered and isinstance(error, (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError)):
                raise _ClosedUnanswered("the server closed it without an answer") from None
            raise
        if response.will_close:
            connection.close()
        else:
            self._idle.append(connection)
        return HttpResponse(response.status, response.headers, body)


def _body(connection: socket.socket, response: http.client.HTTPResponse, deadline: float) -> bytes:
    body = bytearray()
    # Socket timeouts apply to each read, so a server that trickles padding needs the deadline.
    while piece := response.read1(65536):
        body += piece
        if response.length != 0:
            connection.settimeout(_seconds_left(deadline))
        if len(body) + (response.length or 0) > MAX_RESPONSE_BYTES:
            raise CallFailed(f"A response went past the limit of {MAX_RESPONSE_BYTES:,} bytes.", "rejected")
    if response.length:
        raise http.client.IncompleteRead(b"")
    return bytes(body)


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _proxy_for(url: SplitResult) -> SplitResult | None:
    if is_loopback(url):  # prompts for a model on this machine must not leave it
        return None
    from urllib.request import getproxies, proxy_bypass  # slow to import

    proxies = getproxies()
    found = proxies.get(url.scheme) or proxies.get("all")
    if not found or proxy_bypass(url.netloc):
        return None
    if not re.fullmatch(r"(http://)?([^/]*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?/?", found):
        raise UserError(
            f"The proxy for {url.scheme} must look like http://host:port. Check {url.scheme.upper()}_PROXY."
        )
    return urlsplit(found if "://" in found else f"http://{found}")


def _proxy_headers(proxy: SplitResult) -> dict[str, str]:
    if proxy.username is None:
        return {}
    secret = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return {"Proxy-Authorization": f"Basic {b64encode(secret.encode()).decode()}"}
