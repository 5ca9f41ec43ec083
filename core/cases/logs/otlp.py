"""OpenTelemetry: spans and events in OTLP JSON, or as the SDK prints them; and the dialects of their attributes."""

from collections.abc import Iterator, Mapping
from typing import Any

from core.cases.logs.format import NO_MODEL_CALL, Call, Format, PassedOver, Record, member, traced_call
from core.cases.logs.tracers import langfuse_call
from core.cases.paths import value_at
from core.subjects.chat_form import without

_ENVELOPES = (("resourceSpans", "scopeSpans", "spans"), ("resourceLogs", "scopeLogs", "logRecords"))
_OPERATIONS = ("chat", "generate_content", "text_completion")  # an agent's span repeats its children's messages
_NO_TEXT = (
    "without recorded messages (Python records them if OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT is SPAN_ONLY)"
)


def _fits(record: Record) -> bool:
    return "resourceSpans" in record or "resourceLogs" in record or _is_printed(record)


def _is_printed(record: Record) -> bool:
    return isinstance(record.get("attributes"), Mapping) and "resource" in record


def _spans(record: Record) -> Iterator[Record]:
    """Yield each span or event, with its attributes as an object."""
    if _is_printed(record):
        yield {**record, "spanId": value_at(record, "context.span_id") or record.get("span_id")}
    for resources, scopes, items in _ENVELOPES:
        for resource in record.get(resources, ()):
            shared = _members(value_at(resource, "resource.attributes") or ())
            for scope in resource.get(scopes, ()):
                for item in scope.get(items, ()):
                    yield {**item, "attributes": shared | _members(item.get("attributes", ()))}


def _call(span: Record) -> Call:
    """Return the call of a span or an event. A path may name one of its attributes, or one of its resource's."""
    found = span["attributes"]
    fields = {**span, **found}
    if found.get("langfuse.observation.type") == "generation":
        return langfuse_call(fields | _of_langfuse(span))
    if found.get("openinference.span.kind") == "LLM":
        arguments = _of_openinference(found)
    elif found.get("gen_ai.operation.name") in _OPERATIONS or "gen_ai.prompt.0.role" in found:
        arguments = _of_gen_ai(found)
    else:
        raise PassedOver(NO_MODEL_CALL)
    if value_at(span, "status.code") in (2, "STATUS_CODE_ERROR") or "error.type" in found:
        raise PassedOver("that failed")
    if not arguments["messages"]:
        raise PassedOver(_NO_TEXT)
    return traced_call(arguments, span.get("spanId"), "", fields)


def _of_gen_ai(found: Record) -> dict[str, Any]:
    """Return the conventions' own attributes, or OpenLLMetry's older ones."""
    arguments = _below(found, "gen_ai.request.")
    arguments["stop"] = arguments.pop("stop_sequences", None)
    arguments["messages"] = member(found, "gen_ai.input.messages") or _numbered(found, "gen_ai.prompt.")
    arguments["system"] = member(found, "gen_ai.system_instructions")
    arguments["tools"] = member(found, "gen_ai.tool.definitions") or _numbered(found, "llm.request.functions.")
    return arguments


def _of_openinference(found: Record) -> dict[str, Any]:
    arguments = {"model": found.get("llm.model_name"), **(member(found, "llm.invocation_parameters") or {})}
    messages = [each["message"] for each in _numbered(found, "llm.input_messages.")]
    for message in messages:
        message["tool_calls"] = [each["tool_call"] for each in message.get("tool_calls", ())]
        message.setdefault("content", [_content(each["message_content"]) for each in message.get("contents", ())])
    tools = [each["tool"]["json_schema"] for each in _numbered(found, "llm.tools.")]
    # Its messages hold the system prompt already.
    arguments = without(arguments, "system", "instructions")
    return arguments | {"messages": messages, "tools": tools or arguments.get("tools")}


def _content(part: Record) -> Record:
    url = value_at(part, "image.image.url")
    return {"type": "image_url", "image_url": {"url": url}} if url else part


def _of_langfuse(span: Record) -> dict[str, Any]:
    """Return the observation that Langfuse makes of a span of its own SDK."""
    noted = _below(span["attributes"], "langfuse.observation.")
    return {
        "id": span.get("spanId"),
        "type": "GENERATION",
        "level": noted.get("level"),
        "input": noted.get("input"),
        "model": noted.get("model.name"),
        "model_parameters": noted.get("model.parameters"),
        "metadata": noted.get("metadata") or _below(noted, "metadata."),
    }


def _below(found: Record, prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in found.items() if key.startswith(prefix)}


def _numbered(found: Record, prefix: str) -> Any:
    """Return the list that flat keys spell.

    >>> _numbered({"m.10.a.b": "y", "m.2.a.b": "x", "m.name": "z"}, "m.")
    [{'a': {'b': 'x'}}, {'a': {'b': 'y'}}]
    """
    tree: dict[str, Any] = {}
    for key, value in _below(found, prefix).items():
        if key[:1].isdecimal():
            *steps, last = key.split(".")
            node = tree
            for step in steps:
                node = node.setdefault(step, {})
            node[last] = value
    return _with_lists(tree)


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(key.isdecimal() for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(value) for key, value in node.items()}


def _members(pairs: Any) -> dict[str, Any]:
    return {pair["key"]: _plain(pair.get("value") or {}) for pair in pairs}


def _plain(value: Record) -> Any:
    """Return an OTLP value without the name of its type."""
    if "arrayValue" in value:
        return [*map(_plain, value["arrayValue"].get("values", ()))]
    if "kvlistValue" in value:
        return _members(value["kvlistValue"].get("values", ()))
    return int(value["intValue"]) if "intValue" in value else next(iter(value.values()), None)


TRACES = Format("OpenTelemetry traces", _fits, _call, _spans, repeats_calls=True)  # as a span and as an event
