"""A server's address: as it is checked, as it is sent, and as it may be shown and recorded."""

import re
from collections.abc import Iterator
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode, urlsplit

from core.common.credentials import ADDRESS_VARIABLE, has_secret_name, is_secret, is_token, secret_segments
from core.common.errors import UserError
from core.subjects.environment import Environment
from core.subjects.redaction import MASK, masked


def address(url: str, flag: str = "--base-url") -> SplitResult:
    """Return a checked server address. The errors do not repeat it, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.port != 0 and (parts.hostname or "").encode("idna")
    except ValueError:
        is_usable = False
    if not is_usable or re.search("[^!-~]", url) or "$" in parts.netloc.rpartition("@")[2]:
        raise UserError(f"The server's address must look like http://localhost:8000/v1 ({flag}).")
    if "@" in parts.netloc:
        remedy = "--header" if flag == "--url" else "--api-key-env"
        raise UserError(f"The server's address must not hold a password. Name a key with {remedy}.")
    if MASK.search(url):
        raise UserError(f"A part of that address was not recorded, since it may be a key. Give it whole with {flag}.")
    return parts._replace(path=parts.path.rstrip("/"), fragment="")


def filled(target: str, environment: Environment) -> str:
    """Return a path or a query as it is sent."""
    return ADDRESS_VARIABLE.sub(lambda found: quote(environment.filled(found[0], "the address"), safe=":/"), target)


def shown_path(path: str) -> str:
    """Return a path with a mask for each segment that may be a key.

    >>> shown_path("/openai/deployments/gpt-4o-2024-08-06"), shown_path("/bot7:AAH9x2Lq0v/route")[:6]
    ('/openai/deployments/gpt-4o-2024-08-06', '/[key-')
    """
    secrets = set(secret_segments(path))
    return "/".join(masked(segment) if segment in secrets else segment for segment in path.split("/"))


def shown_query(query: str) -> str:
    """Return a query without its keys. What may be either a key or the name of a service is masked."""
    members = [
        (name, value if not _is_secret_member(name, value) else masked(value))
        for name, value in parse_qsl(query)
        if not has_secret_name(name)
    ]
    return urlencode(members, safe="[]") if MASK.search(str(members)) else urlencode(members)


def values_in(url: SplitResult) -> Iterator[tuple[str, str]]:
    """Yield the named values of an address that a server must not be heard to repeat, as sent and as decoded."""
    members = [member.partition("=")[::2] for member in url.query.split("&")]
    for name, value in [*(("key", segment) for segment in secret_segments(url.path)), *members]:
        label = "key" if _is_secret_member(name, value) else name
        yield from ((label, spelling) for spelling in {value or name, unquote(value or name)})


def _is_secret_member(name: str, value: str) -> bool:
    is_announced = re.fullmatch(r"app[-_]?id|pwd|pass|jwt|k|t", name, re.I)
    return not ADDRESS_VARIABLE.fullmatch(value) and (bool(is_announced) or is_secret("", value) or is_token(value))
