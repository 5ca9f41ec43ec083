import pytest

from core.common.errors import CallFailed
from core.subjects.http_response import BadResponse, ResponseReader

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"


def reader_of(data, size):
    pieces = (data[start : start + size] for start in range(0, len(data), size))
    return ResponseReader(lambda: next(pieces, b""))


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
@pytest.mark.parametrize(
    ("data", "is_reusable"),
    [
        (OK + b"Content-Length: 5\r\n\r\nhello", True),
        (b"HTTP/1.1 200\ncontent-length:5\n\nhello", True),
        (b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 5\r\n\r\nhello", True),
        (OK + b"Connection: Close\r\nContent-Length: 5\r\n\r\nhello", False),
        (b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nhello", False),
        (b"HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 5\r\n\r\nhello", True),
        (OK + b"\r\nhello", False),
        (CHUNKED + b"2\r\nhe\r\n3;note=x\r\nllo\r\n0\r\n\r\n", True),
        (CHUNKED + b"5\r\nhello\r\n0\r\nTrailer: x\r\n\r\n", True),
        (CHUNKED + b"5\r\nhello\r\n0\r\n", False),
        (OK + b"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n", True),
    ],
)
def test_each_framing_gives_the_body_however_it_arrives(data, is_reusable, size):
    reader = reader_of(data, size)
    assert reader.response().body == b"hello"
    assert reader.is_reusable == is_reusable


def test_a_response_with_no_content_is_not_waited_for():
    reader = reader_of(b"HTTP/1.1 204 No Content\r\nRetry-After:  3 \r\n\r\n", 1000)
    assert reader.response() == (204, {"retry-after": "3"}, b"")
    assert reader.is_reusable


def test_stray_bytes_end_a_connection():
    reader = reader_of(OK + b"Content-Length: 1\r\n\r\nA" + OK, 1000)
    assert reader.response().body == b"A"
    assert not reader.is_reusable


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"SSH-2.0\r\n\r\n", "not HTTP"),
        (OK + b"Content-Length: 5\r\n\r\nhell", "cut short"),
        (OK + b"Content-Le", "cut short"),
        (CHUNKED + b"5\r\nhello\r\n", "cut short"),
        (CHUNKED + b"-5\r\nhello\r\n0\r\n\r\n", "malformed"),
        (CHUNKED + b"4\r\nhello\r\n0\r\n\r\n", "malformed"),
        (OK + b"X: y\r\n" * 50_000, "too long"),
    ],
    ids=range(7),
)
def test_a_broken_response_is_refused(data, message):
    with pytest.raises(BadResponse, match=message):
        reader_of(data, 1000).response()


@pytest.mark.parametrize("data", [OK + b"Content-Length: 99999999999\r\n\r\n", CHUNKED + b"FFFFFFFFF\r\n"])
def test_an_oversized_body_is_refused_before_it_comes(data):
    with pytest.raises(CallFailed):
        reader_of(data, 1000).response()
