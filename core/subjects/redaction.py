"""Take keys out of what a server sends back, without ever touching a word that could be its decision."""

import json
import re
from collections.abc import Iterable
from typing import Any

_SHORTEST = 8  # a placeholder such as "x" is no secret
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth(?!or$)|credential|cookie|session|signature|^(sig|code)$", re.I)
_RANDOM = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}", re.I)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})(?:[_ ](?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15}))*")


def is_secret(name: str, value: str) -> bool:
    """Return whether a header or a member of a query string is a credential, by its name or its look.

    >>> is_secret("api_key", "open-sesame"), is_secret("k", "9f86d081884c7d65"), is_secret("queue", "tier-2-billing")
    (True, True, False)
    """
    return bool(_SECRET_NAME.search(name) or _RANDOM.search(value))


class Secrets:
    """It is given the named values that go out with each request: a key, headers and the query string."""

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
