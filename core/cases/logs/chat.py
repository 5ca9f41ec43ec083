"""Chat JSONL, the format of fine-tuning; its preference files; and the messages of a stored completion."""

from collections.abc import Iterator, Mapping

from core.cases.conversation import messages_in
from core.cases.logs.format import Call, Log, PassedOver, Record, call_of, member, sent_settings

# Any other member is the user's own column, even one called `seed`.
_SETTINGS = ("model", "tools", "tool_choice", "parallel_tool_calls", "response_format", "functions", "function_call")


def _body(record: Record) -> Record:
    if record.get("object") == "list":
        return {"messages": record.get("data")}
    inner = member(record, "input")
    return inner if "preferred_output" in record and isinstance(inner, Mapping) else record


def _fits(record: Record) -> bool:
    return holds_messages(_body(record), "messages")


def holds_messages(record: Record, key: str) -> bool:
    """Return whether a member is meant as the record's messages. Broken ones are then named, and never sent."""
    items = member(record, key)
    if "text" in record or not isinstance(items, list):
        return False
    has_roles = any(isinstance(item, Mapping) and ("role" in item or "from" in item) for item in items)
    return has_roles or not items or messages_in(items) is not None


def _calls(record: Record) -> Iterator[Call | PassedOver]:
    body = _body(record)
    settings = sent_settings({key: body[key] for key in _SETTINGS if key in body})
    taken = ["messages", "id", "system", *settings]
    if "tools" in settings:
        taken += ["functions", "function_call"]
    columns = {key: value for key, value in body.items() if key not in taken}
    yield call_of(with_system(body["messages"], body.get("system")), settings, record.get("id"), columns=columns)


def with_system(messages: object, system: object) -> object:
    """Return the messages after a system prompt that the record holds apart, unless they have their own."""
    found = messages_in(messages) if system else None
    if not found or found[0]["role"] == "system":
        return messages
    return [{"role": "system", "content": system}, *found]


LOG = Log("chat messages", _fits, _calls)
