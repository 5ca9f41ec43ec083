"""Give each call a seed of its own. Under one seed repetitions are copies, and a model's noise looks like a shift."""

from collections.abc import Mapping
from typing import Any

from core.measure.chain import digest
from core.measure.client import Meta

VARIED = "Each call gets its own `seed`, derived from yours: under one seed, repetitions would be copies."


def has_seed(body: object) -> bool:
    """Return whether a request fixes a seed, at its top or among Ollama's `options`. A negative one means `random`."""
    return isinstance(body, Mapping) and (_is_fixed(body) or _is_fixed(body.get("options")))


def with_own_seed(body: Any, meta: Meta) -> Any:
    """Return the body, with a seed that follows from the user's and from the trial's case, version and repetition.

    >>> with_own_seed({"seed": 7}, Meta("q1", "A", 0)) == with_own_seed({"seed": 7}, Meta("q1", "A", 1))
    False
    """
    if not has_seed(body):
        return body
    varied = dict(body)
    if _is_fixed(body):
        varied["seed"] = int(digest([body["seed"], *meta])[:7], 16)  # small enough for every server
    if _is_fixed(body.get("options")):
        varied["options"] = with_own_seed(body["options"], meta)
    return varied


def _is_fixed(members: object) -> bool:
    if not isinstance(members, Mapping) or members.get("top_k") == 1:  # nothing is drawn, as by the reference model
        return False
    return type(members.get("seed")) is int and members["seed"] >= 0
