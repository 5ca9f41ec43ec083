"""Grammar 5 as a protocol sets it up, for method 5 and the scan."""

import json
from collections.abc import Mapping
from typing import Any

from core.methods.v4 import template

from .reading import Reader
from .reading.reader import terms_of


def reader_of(protocol: Mapping[str, Any]) -> Reader:
    request = json.loads(protocol.get("request", "{}"))
    return Reader(protocol["options"], protocol["decision_field"], protocol.get("pattern"), request)


def request_as_read(protocol: Mapping[str, Any]) -> str | None:
    """Return what a panel's grammar takes from its request, as JSON text, or None if it takes nothing."""
    if protocol["grammar_version"] < 5 or not protocol.get("request"):
        return None
    terms = terms_of(json.loads(protocol["request"]))
    return json.dumps(terms) if terms else None


def reads_with(file: str) -> bool:
    """Return whether a pinned file, by its path under core, is part of grammar 5."""
    return template.reads_with(file) or file.startswith("methods/v5/reading/")
