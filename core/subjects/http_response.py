"""Read one HTTP/1.1 response (RFC 9112). With http.client, the headers alone took a third of each call's time."""

import re
from collections.abc import Callable
from typing import NamedTuple

from core.subjects.subject import MAX_RESPONSE_BYTES, too_long

MAX_HEAD_BYTES = 262_144
_STATUS = re.compile(r"HTTP/1\.([0-9]) +([1-9][0-9][0-9])(?: |\r?\Z)")
_CHUNK = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;.*|\r?)")
_LINE_END, _BLANK_LINE = re.compile(b"\n"), re.compile(b"\n\r?\n")


class HttpResponse(NamedTuple):
    status: int
    headers: dict[str, str]  # by name in lower case; of two with one name, the first
    body: bytes


class BadResponse(OSError):
    """Its message is ours, and never quotes the server."""


class ResponseReader:
    """`receive` returns the next bytes of a connection, or none once it is closed."""

    def __init__(self, receive: Callable[[], bytes]) -> None:
        self._receive, self._buffer = receive, bytearray()
        self.has_begun = False
        self._stays_open = False

    @property
    def is_reusable(self) -> bool:
        """Whether the connection can take another request. Stray bytes would pass for that one's response."""
        return self._stays_open and not self._buffer

    def response(self) -> HttpResponse:
        status, headers = self.head()
        length = headers.get("content-length", "")
        if status in (204, 304):
            body = b""
        elif headers.get("transfer-encoding", "").lower().endswith("chunked"):
            body = self._chunks()
        elif length.isdecimal():
            body = self._take(int(length[:20]), 0)
        else:
            body = self._all_until_closed()
        return HttpResponse(status, headers, body)

    def head(self) -> tuple[int, dict[str, str]]:
        """Return the status and headers of the final response, after any such as `100 Continue`."""
        while True:
            first, *lines = self._until(_BLANK_LINE).decode("latin-1").split("\n")
            if not (found := _STATUS.match(first)):
                raise BadResponse("the answer is not HTTP")
            if (status := int(found[2])) >= 200:
                break
        headers = {}
        for line in reversed(lines):
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        connection = headers.get("connection", "").lower()
        self._stays_open = "keep-alive" in connection if found[1] == "0" else "close" not in connection
        return status, headers

    def _chunks(self) -> bytes:
        body = bytearray()
        while found := _CHUNK.fullmatch(self._until(_LINE_END)):
            if not (size := int(found[1], 16)):
                self._skip_trailers()
                return bytes(body)
            body += self._take(size, len(body))
            if self._until(_LINE_END).strip():
                break
        raise BadResponse("the response's chunks are malformed")

    def _skip_trailers(self) -> None:
        try:
            while self._until(_LINE_END).strip():
                pass
        except BadResponse:  # the body is whole, and some servers close without the last line
            self._stays_open = False

    def _all_until_closed(self) -> bytes:
        self._stays_open = False
        while piece := self._receive():
            self._buffer += piece
            if len(self._buffer) > MAX_RESPONSE_BYTES:
                raise too_long()
        return bytes(self._buffer)

    def _until(self, end: re.Pattern[bytes]) -> bytes:
        """Return what comes before the end mark, and pass over that."""
        searched = 0
        while not (found := end.search(self._buffer, searched)):
            if len(self._buffer) > MAX_HEAD_BYTES:
                raise BadResponse("the response's headers are too long")
            searched = max(0, len(self._buffer) - 2)
            self._fill()
        before = bytes(self._buffer[: found.start()])
        del self._buffer[: found.end()]
        return before

    def _take(self, size: int, earlier: int) -> bytes:
        """Return so many bytes of a body that has `earlier` ones already."""
        if earlier + size > MAX_RESPONSE_BYTES:
            raise too_long()
        while len(self._buffer) < size:
            self._fill()
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def _fill(self) -> None:
        if not (piece := self._receive()):
            raise BadResponse("the response was cut short") if self.has_begun else ConnectionResetError()
        self._buffer += piece
        self.has_begun = True
