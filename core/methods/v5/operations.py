"""Method 5 behind the operations that its vectors name (SPEC 15.2). Each function takes an input's members."""

from collections.abc import Callable
from typing import Any

from core.methods.messages import Reply
from core.methods.v4.template import reading_of

from .grammar import reader_of

GROUPS = ("grammar_5", "classification_5")


def _classify(response: dict[str, Any], **grammar: Any) -> dict[str, Any]:
    return reading_of(reader_of(grammar), Reply(**response))._asdict()


def _read(text: str, **grammar: Any) -> dict[str, Any]:
    return _classify({"text": text}, **grammar)


OPERATIONS: dict[str, Callable[..., Any]] = {"read_5": _read, "classify_5": _classify}
