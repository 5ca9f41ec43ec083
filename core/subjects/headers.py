"""The user's own headers: what is sent, and how much of it a run may record."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from core.common.credentials import VARIABLE, is_secret
from core.common.errors import UserError
from core.common.terminal import excerpt
from core.subjects.environment import Environment
from core.subjects.redaction import MASK, masked

_OURS = ("content-length", "transfer-encoding", "accept-encoding")
_PUBLIC = ("anthropic-beta", "anthropic-version", "openai-beta")  # they choose features, and are never a secret


class Header(NamedTuple):
    name: str
    value: str
    variables: list[str]


def read_headers(given: Sequence[str], environment: Environment) -> dict[str, Header]:
    """Return the headers by their names in lower case. Errors never repeat a value."""
    headers: dict[str, Header] = {}
    for header in given:
        name, colon, written = (part.strip() for part in header.partition(":"))
        if not (colon and re.fullmatch(r"[\w-]+", name, re.ASCII) and written):
            raise UserError("--header takes 'Name: value' or 'Name: $VARIABLE', in single quotes.")
        if name.lower() in _OURS:
            raise UserError(f"--header cannot set {name}. Leave it out.")
        if name.lower() in headers:
            raise UserError(f"--header gives {name} twice. Give it once, with commas between its values.")
        value = environment.filled(written, f"the header {name}")
        environment.sent.append((name, value.rpartition(" ")[2]))  # a key that the shell put in, after `Bearer`
        headers[name.lower()] = Header(name, value, [braced or bare for braced, bare in VARIABLE.findall(written)])
    return headers


def recorded(headers: Mapping[str, Header]) -> dict[str, str]:
    """Return what stands for the headers among a model's settings.

    A credential is left out, so that a run outlives its key. Any other header may change replies, and may be a
    secret all the same, so it is masked unless it is known to be none.
    """
    record = {}
    for name, header in sorted(headers.items()):
        if name in _PUBLIC:
            record[name] = header.value
        elif not any(is_secret(label, header.value) for label in (name, *header.variables)):
            record[name] = masked(header.value)
    return record


def from_record(record: object, given: Mapping[str, Header]) -> dict[str, Header]:
    """Return the headers of an earlier run that were not given again. It is a fault if one was only recorded masked."""
    headers = {}
    for name, value in record.items() if isinstance(record, dict) else ():
        if name not in given:
            if name not in _PUBLIC or MASK.search(str(value)):
                raise UserError(f"That run was sent the header {excerpt(name, 60)}. Give its value with --header.")
            headers[name] = Header(name, str(value), [])
    return headers
