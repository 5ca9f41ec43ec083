"""Take keys out of what a server sends back, without ever touching a word that could be its decision."""

import json
import re
from collections.abc import Iterable
from functools import cache
from hashlib import pbkdf2_hmac
from typing import Any

from core.common.credentials import is_secret

MASK = re.compile(r"\[key-[0-9a-f]{6}\]")
_SHORTEST = 8  # a placeholder such as "x" is no secret
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})(?:[_ ](?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15}))*")


@cache
def masked(value: str) -> str:
    """Return what tells a value from others in a record. The hash is slow and short, so that it gives no key away."""
    hashed = pbkdf2_hmac("sha256", value.encode("utf-8", "replace"), b"llm-archive", 20_000)
    return f"[key-{hashed.hex()[:6]}]"


class Secrets:
    """It is given the named values that go out with each request: a key, headers, variables and the address."""

    def __init__(self, sent: Iterable[tuple[str, str]]) -> None:
        named = sorted((pair for pair in sent if len(pair[1]) >= _SHORTEST), key=lambda pair: -len(pair[1]))
        self._values = [value for _, value in named]
        self._keys = [value for name, value in named if is_secret(name, value) and not _WORDS.fullmatch(value)]

    def out_of_error(self, error: Any) -> Any:
        """Return an error without any of the values. Servers quote a wrong key, and an error holds no decision."""
        return _without(self._values, error)

    def out_of_reply(self, text: str, request: object) -> str:
        """Return a response's text without credentials. Plain words, and what the request says too, are none."""
        for key in self._keys:
            for spelling in (key, key.replace("/", "\\/")):
                if spelling in text and key.lower() not in json.dumps(request).lower():
                    text = text.replace(spelling, "[key]")
        return text


def _without(secrets: list[str], value: Any) -> Any:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, "[key]")
    elif isinstance(value, dict):
        return {_without(secrets, key): _without(secrets, item) for key, item in value.items()}
    elif isinstance(value, list):
        return [_without(secrets, item) for item in value]
    return value
