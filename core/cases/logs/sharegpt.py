"""ShareGPT: `conversations` of turns with `from` and `value`."""

from collections.abc import Iterator

from core.cases.conversation import messages_in
from core.cases.logs.chat import with_system
from core.cases.logs.format import Call, Log, PassedOver, Record, call_of, member, sent_settings

_NO_COLUMNS = ("conversations", "system", "tools", "id", "chosen", "rejected")


def _fits(record: Record) -> bool:
    return "text" not in record and messages_in(record.get("conversations")) is not None


def _calls(record: Record) -> Iterator[Call | PassedOver]:
    messages = with_system(record["conversations"], record.get("system"))
    columns = {key: value for key, value in record.items() if key not in _NO_COLUMNS}
    yield call_of(messages, sent_settings({"tools": member(record, "tools")}), record.get("id"), columns=columns)


LOG = Log("ShareGPT", _fits, _calls)
