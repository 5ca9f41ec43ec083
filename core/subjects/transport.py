"""The one HTTP transport: kept-alive connections, verified TLS, proxies, a deadline and a size limit.

It follows no redirect, so a key goes only to the host that it was meant for.
"""

import http.client
import io
import json
import os
import re
import socket
import ssl
import time
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, cast
from urllib.parse import SplitResult, unquote, urlsplit

from core import __version__
from core.common.errors import CallFailed, UserError
from core.subjects.addresses import filled, shown_path
from core.subjects.deadline import within
from core.subjects.environment import Environment
from core.subjects.subject import MAX_RESPONSE_BYTES, too_long

CONNECT_SECONDS = 10
STALE_SECONDS = 0.5  # within which a request finds that its connection was closed before it
HOSTED_CONCURRENCY = 8
_SLACK_SECONDS = 0.05  # by which a call may outlast its deadline


class HttpResponse(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class _ClosedUnanswered(ConnectionError):
    pass


class _Timed(io.RawIOBase):
    """A connection for the span of one call. A socket's own timeout starts anew with each byte that trickles in."""

    def __init__(self, connection: socket.socket, deadline: float) -> None:
        self._connection, self._deadline = connection, deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._limited().recv_into(buffer)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def response_to(self, request: bytes) -> http.client.HTTPResponse:
        """Send a request, and return its response with the headers read."""
        unsent = memoryview(request)
        while unsent:
            unsent = unsent[self._limited().send(unsent) :]
        response = http.client.HTTPResponse(cast(socket.socket, self))
        try:
            response.begin()
            while 101 < response.status < 200:  # of the interim responses, http.client passes over 100 alone
                response.headers = None  # type: ignore[assignment]  # so that it reads the next
                response.begin()
        except BaseException:
            response.close()  # left to the garbage collector, it prints a traceback under Python 3.13
            raise
        return response

    def _limited(self) -> socket.socket:
        left = _seconds_left(self._deadline)
        # Setting it is a system call, and a switch of threads.
        if not 0 <= (self._connection.gettimeout() or 0) - left <= _SLACK_SECONDS:
            self._connection.settimeout(left + _SLACK_SECONDS / 5)
        return self._connection


def is_loopback(url: SplitResult) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", url.hostname or ""))


def usual_concurrency(url: SplitResult) -> int:
    """Return how many calls to make at once. Several gain nothing on a local model, and can change its replies."""
    return 1 if is_loopback(url) else HOSTED_CONCURRENCY


class Transport:
    """Safe to share between threads: each request takes a connection of its own from the idle ones."""

    def __init__(self, url: SplitResult, headers: Mapping[str, str], flag: str = "--base-url") -> None:
        self._url, self._proxy, self._flag = url, _proxy_for(url), flag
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
            raise UserError("The key or a header holds a line break, or a character outside ASCII. Copy it again.")
        self._fields = _lines(fields)

    def send(self, path: str, body: object, timeout: float) -> HttpResponse:
        """POST a body as JSON, or GET if it is None."""
        # The headers never change, so they are checked once and go out with the body in one write. That saves a
        # third of the time that http.client's own request() takes for a call.
        data = "" if body is None else json.dumps(body)
        method, length = ("POST", f"Content-Length: {len(data)}\r\n") if data else ("GET", "")
        target = path + self._query
        if "$" in target:
            target = filled(target, Environment())
        request = f"{method} {self._prefix}{target} HTTP/1.1\r\n{self._fields}{length}\r\n{data}".encode()
        deadline = time.monotonic() + timeout
        try:
            if response := self._over_idle(request, deadline):
                return response
            return self._exchange(self._connect(deadline, path), request, deadline)
        except TimeoutError:
            message = f"{self._shown(path)} gave no whole reply in {timeout:g} s. Allow longer with --timeout."
            raise CallFailed(message, "transient") from None
        except (OSError, http.client.HTTPException) as error:
            # The text of an HTTPException is the server's own, so only its kind is passed on.
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise CallFailed(f"The connection to {self._shown(path)} broke: {cause}", "transient") from None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _shown(self, path: str) -> str:
        return self._origin + shown_path(path)

    def _over_idle(self, request: bytes, deadline: float) -> HttpResponse | None:
        """Return the response over an idle connection; None if there is none, or the server had closed it."""
        began = time.monotonic()
        try:
            return self._exchange(self._idle.pop(), request, deadline)
        except IndexError:
            return None
        except _ClosedUnanswered:
            if time.monotonic() - began > STALE_SECONDS:  # it was worked on, and may be billed, so a retry must count
                raise
            return None

    def _connect(self, deadline: float, path: str) -> socket.socket:
        try:
            return self._opened(min(deadline, time.monotonic() + CONNECT_SECONDS))
        except OSError as error:
            if isinstance(error, TimeoutError) and time.monotonic() >= deadline:
                raise
            through = f" through the proxy {self._proxy.hostname}" if self._proxy else ""
            problem = f"Could not reach {self._shown(path)}{through}: {error.strerror or error}."
            if isinstance(error, ssl.SSLCertVerificationError):
                raise CallFailed(f"{problem} {_tls_remedy(error)}") from None
            raise CallFailed(f"{problem} Is the server running, and is {self._flag} right?", "unreachable") from None

    def _opened(self, deadline: float) -> socket.socket:
        url, proxy, wait = self._url, self._proxy, _seconds_left(deadline)
        port = url.port or (443 if url.scheme == "https" else 80)
        first_hop = (proxy.hostname, proxy.port or 80) if proxy else (url.hostname, port)
        # Looking a name up has no timeout, and each of its addresses would get a whole one.
        connection = within(wait, lambda: socket.create_connection(first_hop, wait))
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if url.scheme == "http":
                return connection
            if proxy:
                target = url.netloc if url.port else f"{url.netloc}:{port}"
                request = f"CONNECT {target} HTTP/1.1\r\n{_lines({'Host': target, **_proxy_headers(proxy)})}\r\n"
                if (status := _Timed(connection, deadline).response_to(request.encode()).status) != 200:
                    raise OSError(f"it answered HTTP {status}")
            connection.settimeout(_seconds_left(deadline))  # for the whole handshake
            return _tls().wrap_socket(connection, server_hostname=url.hostname)
        except BaseException:
            connection.close()
            raise

    def _exchange(self, connection: socket.socket, request: bytes, deadline: float) -> HttpResponse:
        is_answered = False
        try:
            with _Timed(connection, deadline).response_to(request) as response:
                is_answered = True
                body = _body(response)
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


def _lines(fields: Mapping[str, str]) -> str:
    """Return headers as they are sent. Of two that differ only in letter case, the later stands."""
    return "".join({name.lower(): f"{name}: {value}\r\n" for name, value in fields.items()}.values())


def _body(response: http.client.HTTPResponse) -> bytes:
    body = bytearray()
    while piece := response.read1(65536):
        body += piece
        if len(body) + (response.length or 0) > MAX_RESPONSE_BYTES:
            raise too_long()
    if response.length:
        raise http.client.IncompleteRead(b"")
    return bytes(body)


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    if os.environ.get("SSL_CERT_FILE"):
        # From Python 3.13 an authority is refused if it states no key usage, as many private ones do not.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _tls_remedy(error: ssl.SSLCertVerificationError) -> str:
    if re.search("mismatch|expired|not yet valid", error.verify_message):
        return "Check the host's name and this machine's clock, or have the certificate renewed."
    if os.environ.get("SSL_CERT_FILE"):
        return "The file that SSL_CERT_FILE names must exist, and hold the authority that signed it, in PEM form."
    return "To trust a private authority, set SSL_CERT_FILE to the file of its certificate."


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
