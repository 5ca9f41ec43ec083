"""The input of OpenAI's and Anthropic's batches, which holds each request as it was sent."""

from collections.abc import Iterator

from core.cases.conversation import messages_in
from core.cases.logs.format import Call, Log, PassedOver, Record, call_of, member
from core.subjects.chat_form import chat_form, left_out

_CHAT_URLS = ("/chat/completions", "/responses")
_NO_SETTINGS = ("messages", "stream", "stream_options", "store", "metadata", "user", "safety_identifier")


def _call(record: Record, key: str) -> Call | PassedOver:
    if not isinstance(sent := member(record, key), dict):
        raise ValueError(f"it has no {key}")
    body = chat_form(sent)
    settings = {name: value for name, value in body.items() if name not in _NO_SETTINGS}
    call = call_of(body.get("messages"), settings, record.get("custom_id"))
    if not isinstance(call, Call):
        return call
    lacking = left_out(sent)
    if (messages_in(body["messages"]) or [])[-1]["role"] == "assistant":  # a batch's input holds no reply
        lacking.append("the assistant's last turn, a prefill")
    return call._replace(left_out=lacking)


def _openai_calls(record: Record) -> Iterator[Call | PassedOver]:
    if "url" in record and not record["url"].endswith(_CHAT_URLS):
        yield PassedOver("to another endpoint than chat or responses")
    else:
        yield _call(record, "body")


def _has(record: Record, key: str) -> bool:
    return "custom_id" in record and isinstance(member(record, key), dict)


OPENAI = Log("OpenAI's batch input", lambda record: _has(record, "body"), _openai_calls)
ANTHROPIC = Log(
    "Anthropic's batch input", lambda record: _has(record, "params"), lambda record: [_call(record, "params")]
)
