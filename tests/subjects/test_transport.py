import itertools
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest

from core.common.errors import CallFailed, UserError
from core.subjects import transport
from core.subjects.addresses import address
from core.subjects.subject import MAX_RESPONSE_BYTES
from core.subjects.transport import Transport
from tests.server import Raw, Server

REQUEST = {"model": "m", "messages": [{"content": "Well?"}]}


def send(url, times=1, timeout=10):
    with closing(Transport(address(url), {"Authorization": "Bearer key"})) as sender:
        return [sender.send("/v1/chat/completions", REQUEST, timeout).status for _ in range(times)]


@pytest.fixture
def tls(tmp_path):
    """A server context for a certificate that nobody trusts, and that certificate's file."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test"
    names = "subjectAltName=IP:127.0.0.1,DNS:model.test"
    subprocess.run(
        [*request.split(), "-addext", names, "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    transport._tls.cache_clear()
    yield context, certificate
    transport._tls.cache_clear()


@contextmanager
def tunnel_to(server):
    """A proxy that joins every CONNECT to the one given server, and lists what it was told."""
    told = []

    def pump(source, target):
        while data := source.recv(65536):
            target.sendall(data)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            told.append(self.request.recv(65536).decode())
            with socket.create_connection(server.server_address) as upstream:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                threading.Thread(target=lambda: pump(upstream, self.request), daemon=True).start()
                pump(self.request, upstream)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        yield proxy.server_address[1], told


def test_a_connection_is_kept_and_one_that_the_server_closed_is_made_anew():
    with Server() as server:
        assert send(server.url, 5) == [200] * 5
        assert server.connections == 1
        assert server.calls[0].headers["user-agent"].startswith("llm-archive/")
        server.closes_idle = True
        assert send(server.url, 5) == [200] * 5
        assert len(server.calls) == 10


@pytest.mark.parametrize(
    "huge", [Raw(200, itertools.repeat(b" " * 2**16)), Raw(200, b"{", {"Content-Length": MAX_RESPONSE_BYTES + 1})]
)
def test_an_endless_or_oversized_response_is_refused_at_the_limit(huge):
    with Server(lambda call: huge) as server, pytest.raises(CallFailed, match="limit of 20,000,000 bytes"):
        send(server.url)


def test_trickled_padding_meets_the_deadline():
    padding = (time.sleep(0.02) or b"\n" for _ in range(500))
    with Server(lambda call: Raw(200, padding)) as server, pytest.raises(CallFailed, match="no whole reply in 0.2 s"):
        send(server.url, timeout=0.2)


def test_a_late_byte_does_not_start_the_timeout_again():
    padding = (time.sleep(pause) or b"\n" for pause in (0.8, 0.8))
    with Server(lambda call: Raw(200, padding)) as server, pytest.raises(CallFailed, match="no whole reply"):
        start = time.monotonic()
        send(server.url, timeout=1)
    assert time.monotonic() - start < 1.5


def test_tls_is_verified(tls, monkeypatch):
    context, certificate = tls
    with Server(tls=context) as server:
        with pytest.raises(CallFailed, match="SSL_CERT_FILE"):
            send(server.url)
        assert server.calls == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        transport._tls.cache_clear()
        assert send(server.url, 2) == [200, 200]


def test_https_goes_through_the_proxy_in_a_tunnel_that_hides_the_key(tls, monkeypatch):
    context, certificate = tls
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Server(tls=context) as server, tunnel_to(server) as (port, told):
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@127.0.0.1:{port}")
        assert send("https://model.test", 2) == [200, 200]
    assert told[0].startswith("CONNECT model.test:443")
    assert "Basic bWU6cEBzcw==" in told[0]
    assert "Bearer" not in told[0]
    assert "proxy-authorization" not in server.calls[0].headers


def test_http_goes_through_the_proxy_but_not_for_loopback_or_no_proxy(monkeypatch):
    with Server() as proxy, Server() as local:
        monkeypatch.setenv("http_proxy", proxy.url)
        send("http://model.test:8000")
        send(local.url)
        assert [(call.path, call.headers["host"]) for call in proxy.calls] == [
            ("http://model.test:8000/v1/chat/completions", "model.test:8000")
        ]
        monkeypatch.setenv("no_proxy", ".test")
        assert transport._proxy_for(address("http://model.test:8000")) is None


@pytest.mark.parametrize(
    "url", ["localhost:8000", "ftp://x", "http://", "http://x:port", "http://x/a b", "http://a..b"]
)
def test_a_bad_address_is_refused(url):
    with pytest.raises(UserError, match="--base-url"):
        address(url)


@pytest.mark.parametrize(
    "opening", [b"HTTP/1.1 200 OK\r\nX-Padding: ", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;"]
)
def test_the_timeout_covers_trickled_headers_and_chunk_sizes(opening):
    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(opening)
            for _ in range(200):
                time.sleep(0.05)
                connection.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        transport, start = Transport(address(f"http://127.0.0.1:{listener.getsockname()[1]}"), {}), time.monotonic()
        with pytest.raises(CallFailed, match="--timeout"):
            transport.send("/", {}, 0.3)
    assert time.monotonic() - start < 5


def test_an_interim_response_is_not_the_reply():
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            for number in (1, 2):
                self.request.recv(65536)
                interim = b"HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
                self.request.sendall(interim + b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n%d" % number)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with closing(Transport(address(f"http://127.0.0.1:{server.server_address[1]}"), {})) as sender:
            responses = [sender.send("/", REQUEST, 5) for _ in range(2)]
    assert [(each.status, each.body) for each in responses] == [(200, b"1"), (200, b"2")]


def test_a_private_authority_that_states_no_key_usage_is_trusted_once_named(tls, tmp_path, monkeypatch):
    _, authority = tls
    key, certificate = tmp_path / "leaf.key", tmp_path / "leaf.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=leaf"
    signed = ["-CA", authority, "-CAkey", tmp_path / "key.pem", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *signed, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Server(tls=context) as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "mistyped.pem"))
        with pytest.raises(CallFailed, match="must exist, and hold the authority"):
            send(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        transport._tls.cache_clear()
        assert send(server.url) == [200]
        with pytest.raises(CallFailed, match="Check the host's name"):
            send(server.url.replace("127.0.0.1", "localhost"))


def test_a_request_that_the_server_worked_on_and_dropped_is_not_sent_again(monkeypatch):
    monkeypatch.setattr("core.subjects.transport.STALE_SECONDS", 0.02)

    def script(call):
        if len(server.calls) == 1:
            return "A"
        time.sleep(0.05)
        raise ConnectionResetError

    with Server(script) as server, pytest.raises(CallFailed, match="closed it without an answer"):
        send(server.url, 2)
    assert len(server.calls) == 2
