"""Langfuse: its observations, as exported or as its API pages them, and the items of its data sets."""

import re
from collections.abc import Iterator, Mapping

from core.cases.logs.format import (
    NO_MODEL_CALL,
    Call,
    DataSet,
    Log,
    PassedOver,
    Record,
    member,
    row_of,
    traced_call,
)

# Its OpenAI wrapper writes these down for a call that set none.
_NEVER_SENT = {"temperature": 1, "top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}
_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_EXPECTED = ("expectedOutput", "expected_output")
_OF_AN_ITEM = re.compile(
    "(?i)id|input|status|metadata|expected_?output|(created|updated)_?at|(dataset|project|source)\\w*(id|name)|media\\w+"
)


def _items(record: Record) -> list[Record]:
    """Return the members of a page of the API, or the record itself."""
    page = record.get("data")
    is_page = isinstance(page, list) and page and "meta" in record and isinstance(page[0], Mapping)
    return record["data"] if is_page else [record]


def _is_observation(record: Record) -> bool:
    first = _items(record)[0]
    is_traced = "traceId" in first or "trace_id" in first
    kind = str(first.get("type")).upper()
    return kind in _TYPES and (is_traced or (kind == "GENERATION" and "input" in first))


def _calls(record: Record) -> Iterator[Call | PassedOver]:
    for observation in _items(record):
        yield generation(observation) if observation["type"].upper() == "GENERATION" else NO_MODEL_CALL


def generation(observation: Record) -> Call | PassedOver:
    """Return the call that an observation records."""
    if observation.get("level") == "ERROR":
        return PassedOver("that failed")
    noted = member(observation, "model_parameters", "modelParameters") or {}
    arguments = {key: _number(value) for key, value in noted.items()}
    for key, value in [*arguments.items()]:
        if value == _NEVER_SENT.get(key) or (key.startswith("max_") and not isinstance(value, int)):
            del arguments[key]
    arguments["model"] = member(observation, "provided_model_name", "providedModelName", "model")
    if isinstance(metadata := member(observation, "metadata"), Mapping):
        arguments["response_format"] = member(metadata, "response_format")
    given = member(observation, "input")
    arguments |= given if isinstance(given, Mapping) else {"messages": given}
    return traced_call(arguments, observation.get("id"), observation.get("name"), observation)


def _number(value: object) -> object:
    """Return a setting as the number that it spells, if any: some exports hold each as a text."""
    if isinstance(value, str) and value.lstrip("-").replace(".", "", 1).isdecimal():
        return float(value) if "." in value else int(value)
    return value


def _is_item(record: Record) -> bool:
    first = _items(record)[0]
    return "input" in first and "label" not in first and any(name in first for name in _EXPECTED)


def _rows(record: Record) -> Iterator[Record | PassedOver]:
    for item in _items(record):
        if item.get("status") == "ARCHIVED":
            yield PassedOver("archived")
        else:
            # A table of the user's own may have these two headings, among others that a template names.
            own = {key: value for key, value in item.items() if not _OF_AN_ITEM.fullmatch(key)}
            yield own | row_of(item["input"], member(item, *_EXPECTED), item.get("id"))


LOG = Log("Langfuse observations", _is_observation, _calls)
DATA_SET = DataSet("a Langfuse data set", _is_item, _rows)
