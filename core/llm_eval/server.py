"""The server behind `llm-eval serve`. It listens on loopback, answers its own page only, and keeps nothing."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer

from core.common.errors import UserError
from core.common.files import parse_json
from core.common.page import fill, page, tag
from core.llm_eval.actions import ACTIONS
from core.llm_eval.editor import threshold_boxes
from core.llm_eval.formats import FORMATS
from core.llm_eval.json_value import MAX_BYTES, Faults, JsonValue
from core.measure.chain import utf8

_ASSETS = Path(__file__).parent / "assets"
_REPORT_STYLE = Path(__file__).parents[1] / "reports" / "assets" / "report.css"
MAX_BODY_BYTES = 4 * MAX_BYTES  # a benchmark and a run, each of which may double when it is quoted as a string
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class PageServer(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share a port

    def __init__(self, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise UserError(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
        port = self.server_address[1]
        self.url = f"http://127.0.0.1:{port}/"
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        formats = (tag("option", form, selected=form == "html") for form in FORMATS)
        body = fill(_ASSETS / "serve.html", thresholds=threshold_boxes(), formats=formats, limit=MAX_BODY_BYTES)
        assets = (_ASSETS / name for name in ("serve.css", "widgets.js", "serve.js"))
        self.page = page("llm-eval", body, _REPORT_STYLE, *assets, may_connect=True)

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a closed tab is no fault
            super().handle_error(request, client_address)  # type: ignore[arg-type]


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 60

    def do_GET(self) -> None:
        if not self._is_own():
            self._refuse(403, f"Open {self.server.url} itself.")
        elif self.path != "/":
            self._refuse(404, "There is no such page.")
        else:
            self._send(200, "text/html", self.server.page)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not self._is_own():
            self._refuse(403, f"Open {self.server.url} itself.")
        elif self.path not in ACTIONS:
            self._refuse(404, "There is no such action.")
        elif self.headers.get_content_type() != "application/json":  # which no other site can send without asking
            self._refuse(415, "The body must be application/json.")
        elif not re.fullmatch("[0-9]{1,18}", length):
            self._refuse(411, "The request needs a Content-Length.")
        elif int(length) > MAX_BODY_BYTES:
            self._refuse(413, f"The request is larger than the limit of {MAX_BODY_BYTES:,} bytes.")
        else:
            self._act(self.rfile.read(int(length)))

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, so that the terminal stays quiet."""

    def _is_own(self) -> bool:
        """Return whether our own page is asking. Another host name or origin means some other site's page."""
        host = self.headers.get("Host", "").lower()
        return host in self.server.hosts and self.headers.get("Origin") in (None, f"http://{host}")

    def _act(self, body: bytes) -> None:
        try:
            reply = ACTIONS[self.path](JsonValue(parse_json(body.decode(), "the request"), Faults("the request")))
        except (UserError, UnicodeDecodeError) as error:
            self._refuse(400, str(error))
        else:
            self._send(200, "application/json", json.dumps(reply))

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, "application/json", json.dumps({"error": message}))

    def _send(self, status: int, kind: str, text: str) -> None:
        data = utf8(text)
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
