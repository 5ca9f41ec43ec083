"""Canonical JSON and the hash chain (SPEC 2)."""

import json
from collections.abc import Mapping
from hashlib import sha256

GENESIS = "0" * 64
_HASH_KEY = b',"record_sha256":"'
_SUFFIX_SIZE = len(_HASH_KEY) + 64 + len(b'"}')
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":")).encode


class BrokenChain(ValueError):
    """A line does not follow from the one before it."""


def utf8(text: str) -> bytes:
    """UTF-8, with a lone surrogate spelled as its JSON escape."""
    return text.encode("utf-8", "backslashreplace")


def canonical(value: object) -> bytes:
    """
    >>> canonical({"b": [1, None], "a": "x"})
    b'{"a":"x","b":[1,null]}'
    """
    return utf8(_encode(value))


def digest(value: object) -> str:
    return sha256(canonical(value)).hexdigest()


def text_digest(text: str) -> str:
    return sha256(utf8(text)).hexdigest()


def link(previous: str, record: Mapping[str, object]) -> tuple[str, bytes]:
    """The record's hash, and its line without the line end."""
    return _link(previous, canonical(record))


def follow(previous: str, line: bytes) -> str:
    """Check a stored line and return its hash. It checks bytes, so no reader has to re-spell a number."""
    head, expected = _link(previous, line[:-_SUFFIX_SIZE] + b"}")
    if line != expected:
        raise BrokenChain(f"expected the line to end in hash {head}, found {line[-66:-2].decode('ascii', 'replace')!r}")
    return head


def _link(previous: str, body: bytes) -> tuple[str, bytes]:
    head = sha256(previous.encode() + body).hexdigest()
    return head, b'%s%s%s"}' % (body[:-1], _HASH_KEY, head.encode())
