"""Undo what servers do to a tool call (SPEC 15.1)."""

import json
from contextlib import suppress

from core.measure.grammar import Reading

UNPARSED_CALL = "<tool_call>"  # in a reply's text, it shows that the server did not parse the call
BROKEN_CALL = Reading("unparseable", reason="arguments_not_json")


def tool_name(name: str) -> str:
    """Return a tool's name without the namespace and the channel that some servers leave on it.

    >>> tool_name("functions.refund<|channel|>commentary")
    'refund'
    """
    return name.removeprefix("functions.").partition("<|")[0]


def encoded_once(arguments: str) -> str:
    """Return the JSON text of a call's arguments, which some servers encode twice."""
    if arguments.lstrip(" \t\r\n").startswith('"{'):
        with suppress(ValueError):
            return str(json.loads(arguments, strict=False))
    return arguments
