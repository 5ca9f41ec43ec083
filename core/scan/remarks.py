"""The names of what a model says about its decision, as against the decision itself."""

from collections.abc import Iterator, Mapping
from typing import Any

from core.measure.text import fold

# These are left out only where they hold words: a `summary` may also be an object of totals.
REMARKS = (
    *("analysis", "chain_of_thought", "comment", "comments", "commentary", "critique", "explanation", "explanations"),
    *("justification", "note", "notes", "rationale", "reason", "reasoning", "reasons", "summary", "thinking"),
    *("thought", "thoughts"),
)
MEASURES = (
    *("certainty", "confidence", "confidence_score", "confidencescore"),
    *("logprob", "logprobs", "probabilities", "probability"),
)


def remarks_under(request: Mapping[str, Any]) -> list[str]:
    """Return the names of remarks, but those that a schema in the request declares as an enum, boolean or number.

    >>> "reason" in remarks_under({"format": {"properties": {"reason": {"enum": ["damaged", "fraud"]}}}})
    False
    """
    objects = [*_objects_in(request)]
    defined = {name: schema for each in objects for name, schema in _members(each, "$defs", "definitions")}

    def is_closed(schema: Any, passed: frozenset[str] = frozenset()) -> bool:
        if isinstance(schema, list):
            return any(is_closed(each, passed) for each in schema)
        if not isinstance(schema, dict):
            return str(schema).lower() in ("boolean", "integer", "number")
        if "enum" in schema or "const" in schema:
            return True
        target = str(schema.get("$ref")).rpartition("/")[2]
        inner = [schema.get(key) for key in ("type", "items", "anyOf", "oneOf", "allOf")]
        return is_closed(inner if target in passed else [*inner, defined.get(target)], passed | {target})

    declared = [(fold(name), schema) for each in objects for name, schema in _members(each, "properties")]
    return [remark for remark in REMARKS if not any(name == remark and is_closed(schema) for name, schema in declared)]


def _members(schema: Mapping[str, Any], *keys: str) -> Iterator[tuple[str, Any]]:
    for key in keys:
        if isinstance(schema.get(key), dict):
            yield from schema[key].items()


def _objects_in(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, Mapping):
        yield value
        value = [*value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _objects_in(item)
