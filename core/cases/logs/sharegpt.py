"""ShareGPT: `conversations` of turns with `from` and `value`."""

from collections.abc import Iterator

from core.cases.logs.chat import holds_messages, with_system
from core.cases.logs.format import Call, Log, PassedOver, Record, call_of, member, sent_settings

_NO_COLUMNS = ("conversations", "system", "tools", "id", "chosen", "rejected")


def _calls(record: Record) -> Iterator[Call | PassedOver]:
    messages = with_system(record["conversations"], record.get("system"))
    columns = {key: value for key, value in record.items() if key not in _NO_COLUMNS}
    yield call_of(messages, sent_settings({"tools": member(record, "tools")}), record.get("id"), columns=columns)


LOG = Log("ShareGPT", lambda record: holds_messages(record, "conversations"), _calls)
