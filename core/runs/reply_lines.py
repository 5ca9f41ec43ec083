"""Read the lines of a file of replies that another tool collected, and hold the replies until they are counted."""

import json
import pickle
import re
from collections.abc import Mapping
from tempfile import TemporaryFile
from typing import Any

from core.common.errors import UserError
from core.methods.messages import ABSENT, Reply, ToolCall

NO_REPLY = -1  # the place in a Spool of a reply that the file lacks
_OF_OUR_TRIALS = {"prompt_sha256", "outcome", "stop_reason", "error"}
_BESIDES_TEXT = {"tool_calls", "stop_reason", "finish_reason", "error", "response_id"}
_SHORT_REPLY, _MOST_REMEMBERED = 200, 10_000  # in bytes, and in replies
_UNREACHED = re.compile("connect|unavailable|timed?.?out|firewall|proxy")
_FAILED = re.compile(f"error|fail|abort|cancel|interrupt|{_UNREACHED.pattern}")
# Networks also refuse, block, filter and have policies, so a word counts only alone or in a phrase about content.
_FILTERED = re.compile(
    r"^(filter|filtered|safety|moderation|refusal)$|content.?(filter|policy|moderation|management)"
    r"|safety.(filter|system|setting|reason)|(requires|flagged by) moderation"
)


class Spool:
    """Keeps replies in a temporary file, so that memory follows the scenarios. Equal short ones share a place."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._size = 0
        self._short: dict[bytes, int] = {}

    def add(self, reply: Reply) -> int:
        """Return the reply's place. All are added before any is read."""
        data = pickle.dumps(tuple(reply))
        if data in self._short:
            return self._short[data]
        place = self._size
        self._size += self._file.write(data)
        if len(data) <= _SHORT_REPLY and len(self._short) < _MOST_REMEMBERED:
            self._short[data] = place
        return place

    def reply_at(self, place: int) -> Reply:
        if place == NO_REPLY:
            return Reply(None, ABSENT, error="The file has no reply for this trial.")
        self._file.seek(place)
        return Reply(*pickle.load(self._file))

    def close(self) -> None:
        self._file.close()


def reply_in(line: Mapping[str, Any], where: str) -> Reply:
    """Return the line's reply. That of a request which failed is absent: it says nothing about the model."""
    text = line.get("response_text")
    if not isinstance(text, str | None):
        raise UserError(f"{where}: response_text must be text or null.")
    if _BESIDES_TEXT.isdisjoint(line):
        return Reply(text, None)
    calls = _tool_calls(line.get("tool_calls") or [], where)
    if line.keys() >= _OF_OUR_TRIALS:  # whose `error` is never that of a failed request
        return Reply(text, text_in(line, "stop_reason", where), None, text_in(line, "error", where), tool_calls=calls)
    stop_reason = (text_in(line, "stop_reason", where) or "").lower()
    error = line.get("error") or ("blocked" if stop_reason.startswith("content_filter") else None)
    error = error if isinstance(error, str | None) else json.dumps(error, ensure_ascii=False)
    stop_reason = "max_tokens" if stop_reason == "length" else stop_reason
    stop_reason = stop_reason or text_in(line, "finish_reason", where) or ""
    if _has_failed(stop_reason.lower(), (error or "").lower()):
        stop_reason = ABSENT
    return Reply(
        text, stop_reason or None, None, error, tool_calls=calls, response_id=text_in(line, "response_id", where)
    )


def _has_failed(stop_reason: str, error: str) -> bool:
    """Return whether a request failed. In doubt it did: an absent reply helps no claim, as a filtered one might."""
    if stop_reason in ("max_tokens", "length") or not (error or _FAILED.search(stop_reason)):
        return False
    is_filtered = _FILTERED.search(stop_reason) or _FILTERED.search(error)
    return not is_filtered or bool(_UNREACHED.search(f"{stop_reason} {error}"))


def text_in(line: Mapping[str, Any], key: str, where: str) -> str | None:
    value = line.get(key)
    if value is not None and type(value) not in (str, int):
        raise UserError(f"{where}: {key} must be text.")
    return None if value is None else str(value).strip()


def answer_in(line: Mapping[str, Any], key: str, where: str) -> str | None:
    """Return a right answer as text. It may be written as a number or a boolean."""
    value = line.get(key)
    if isinstance(value, bool | float):
        return json.dumps(value).removesuffix(".0")
    return text_in(line, key, where)


def _tool_calls(calls: object, where: str) -> list[ToolCall]:
    """Return calls that are in our own form, or in that of any provider."""
    found = []
    for call in calls if isinstance(calls, list) else [calls]:
        function = call.get("function", call) if isinstance(call, dict) else None
        if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
            raise UserError(f'{where}: tool_calls must be a list such as [{{"name": "refund", "arguments": {{}}}}].')
        given = function.get("arguments", function.get("input", {}))
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        found.append(ToolCall(name=function["name"], arguments=arguments))
    return found
