"""Of SPEC section 13.1, only what the vectors of the later sections need so far: plain replies and tool calls."""

import re

from tests.derivation import grammar

name = grammar.name


def is_pattern(pattern):
    try:
        return re.compile(pattern).groups == 1
    except re.error:
        return False


def classify(response, options, field, pattern):
    if response["stop_reason"] == "absent":
        return grammar.reading("absent")
    called = {"text": call["name"] for call in response["tool_calls"]}
    return grammar.classify(response | called, 3, options, field)
