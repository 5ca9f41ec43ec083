"""Files of requests: chat JSONL with its preference files and stored completions, ShareGPT, and batch input."""

from collections.abc import Mapping
from functools import partial

from core.cases.conversation import messages_in
from core.cases.logs.format import Call, Format, PassedOver, Record, call_of, member, sent_settings
from core.subjects.chat_form import chat_form, left_out, without

# Any other member of chat JSONL is the user's own column, even one called `seed`.
_SETTINGS = ("model", "tools", "tool_choice", "parallel_tool_calls", "response_format", "functions", "function_call")
_NO_SETTINGS = ("messages", "stream", "stream_options", "store", "metadata", "user", "safety_identifier")  # of a batch


def _holds_messages(record: Record, key: str) -> bool:
    """Return whether a member is meant as the record's messages. Broken ones are then named, and never sent."""
    items = member(record, key)
    if "text" in record or not isinstance(items, list):
        return False
    has_roles = any(isinstance(item, Mapping) and ("role" in item or "from" in item) for item in items)
    return has_roles or not items or messages_in(items) is not None


def _with_system(messages: object, system: object) -> object:
    """Return the messages after a system prompt that the record holds apart, unless they have their own."""
    found = messages_in(messages) if system else None
    if not found or found[0]["role"] == "system":
        return messages
    return [{"role": "system", "content": system}, *found]


def _chat_body(record: Record) -> Record:
    if record.get("object") == "list":
        return {"messages": record.get("data")}
    inner = member(record, "input")
    return inner if "preferred_output" in record and isinstance(inner, Mapping) else record


def _chat_call(record: Record) -> Call:
    body = _chat_body(record)
    settings = sent_settings({key: body[key] for key in _SETTINGS if key in body})
    columns = without(body, "messages", "id", "system", *settings)
    if "tools" in settings:
        columns = without(columns, "functions", "function_call")
    call = call_of(_with_system(body["messages"], body.get("system")), settings, record.get("id"))
    return call._replace(columns=columns)


def _sharegpt_call(record: Record) -> Call:
    messages = _with_system(record["conversations"], record.get("system"))
    call = call_of(messages, sent_settings({"tools": member(record, "tools")}), record.get("id"))
    return call._replace(columns=without(record, "conversations", "system", "tools", "id", "chosen", "rejected"))


def _is_batch(key: str, record: Record) -> bool:
    return "custom_id" in record and isinstance(member(record, key), dict)


def _batch_call(key: str, record: Record) -> Call:
    """Return the request under that key, which a batch holds just as it was sent."""
    if "url" in record and not record["url"].endswith(("/chat/completions", "/responses")):
        raise PassedOver("to another endpoint than chat or responses")
    if not isinstance(sent := member(record, key), dict):
        raise ValueError(f"it has no {key}")
    body, lacking = chat_form(sent), left_out(sent)
    call = call_of(body.get("messages"), without(body, *_NO_SETTINGS), record.get("custom_id"))
    if (messages_in(body["messages"]) or [])[-1]["role"] == "assistant":  # a batch's input holds no reply
        lacking.append("the assistant's last turn, a prefill")
    return call._replace(left_out=lacking)


CHAT = Format("chat messages", lambda record: _holds_messages(_chat_body(record), "messages"), _chat_call)
SHAREGPT = Format("ShareGPT", lambda record: _holds_messages(record, "conversations"), _sharegpt_call)
OPENAI_BATCH = Format("OpenAI's batch input", partial(_is_batch, "body"), partial(_batch_call, "body"))
ANTHROPIC_BATCH = Format("Anthropic's batch input", partial(_is_batch, "params"), partial(_batch_call, "params"))
