"""From a response to its reading, where grammar 5 differs: cut replies, tool calls and end tokens (SPEC 15.1)."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from core.measure.grammar import Reading
from core.methods.v4 import reading as grammar_4
from core.methods.v4.reading.markup import without_reasoning

from . import wording
from .calls import BROKEN_CALL, UNPARSED_CALL, encoded_once, tool_name
from .options import Options
from .statements import Statements

_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_AT_THE_CAP = ("max_tokens", "length")


def terms_of(request: Mapping[str, Any]) -> dict[str, Any]:
    """Return the least request body under which replies are read as under this one.

    >>> terms_of({"messages": [], "max_output_tokens": 1, "tools": [{"name": "refund"}]})
    {'max_tokens': 1, 'tools': [{}]}
    """
    terms: dict[str, Any] = {}
    if caps := [request[key] for key in _CAPS if type(request.get(key)) is int]:
        terms["max_tokens"] = max(caps)
    if isinstance(request.get("tools"), list) and request["tools"]:
        terms["tools"] = [{}]
    return terms


class Reader(grammar_4.Reader):
    """Reads the replies of one run. `request` is the user's own request body, if there is one.

    >>> Reader(["A", "B"]).read("Only one fits, so the answer is (B). A tax lowers demand.").token
    'B'
    """

    def __init__(
        self,
        options: Sequence[str],
        field: str = "decision",
        pattern: str | None = None,
        request: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(options, field, pattern)
        terms = terms_of(request or {})
        self._offers_tools = "tools" in terms
        self._cap: int | None = terms.get("max_tokens")

    @cached_property
    def _options(self) -> Options:
        return Options(self._spellings)

    @cached_property
    def _statements(self) -> Statements:
        return Statements(self._options, self._field)

    def classify(
        self,
        text: str | None,
        stop_reason: str | None,
        error: str | None,
        tool_calls: Sequence[Mapping[str, str]] = (),
    ) -> Reading:
        """Return the reading of a whole response. One that was cut is read only if the request meant to cut it."""
        if stop_reason in _AT_THE_CAP and text and not tool_calls and self._is_whole_option(text):
            stop_reason = None
        return super().classify(text, stop_reason, error, tool_calls)

    def _is_whole_option(self, text: str) -> bool:
        """Return whether a text that was cut is an option that the request's own cap left just room for."""
        # A token has at least one byte, so a shorter text was cut by something else, such as hidden reasoning.
        if self._cap is None or self._offers_tools or len(text.encode(errors="surrogatepass")) < self._cap:
            return False
        option = self._options.only_one_beginning(text)
        return option is not None and self.read(text).token == option

    def _read(self, text: str) -> Reading:
        if self._pattern or "<" not in text:
            return super()._read(text)
        if self._offers_tools and UNPARSED_CALL in (without_reasoning(text) or ""):
            return BROKEN_CALL
        return super()._read(re.sub(wording.END_TOKEN, "\n", text, flags=re.IGNORECASE | re.ASCII))

    def _called(self, call: Mapping[str, str]) -> set[str | None]:
        name = call["name"] if self._options.called(call["name"]) else tool_name(call["name"])
        return super()._called({"name": name, "arguments": encoded_once(call["arguments"])})
