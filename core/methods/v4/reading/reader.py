"""From a response to its reading: stop reasons, tool calls, a user's pattern, and the grammar (SPEC 13.1)."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

from core.measure.grammar import CONFLICT, EMPTY, NO_DECISION, NOT_AN_OPTION, Reading
from core.measure.grammar_v3 import UNCLOSED_REASONING
from core.measure.text import fold, is_blank

from .markup import held_in, plain_lines, without_reasoning
from .options import INVISIBLE, Options
from .statements import Statements

MAX_PATTERN_LENGTH = 1000
_SHORT_REPLY = 100
_NO_MATCH = Reading("unparseable", reason="pattern_not_found")
_STOPS = {
    "refused": "refus",
    "off_format": "malformed|unexpected",
    "blocked_upstream": "filter|safety|recitation|block|prohibited|spii|guardrail|moderation|policy|sensitive",
    "truncated": "length|max|limit|exceed|truncat|incomplete|pause|repetition"
    r"|error|fail|abort|cancel|interrupt|timeout|insufficient|load|\Aother\Z",
}
_ESCAPE_OR_SET = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)
_NOT_IN_EVERY_PYTHON = re.compile(r"[*+?}]\+|\(\?>|.\(\?[a-zA-Z]+\)", re.DOTALL)


class Reader:
    """Reads the replies of one run. The options must differ under `normalise`, and a pattern have no fault.

    >>> Reader(["A", "B"]).read("I leaned to [[A]], but its sum is off.\\nFinal verdict: [[B]]").token
    'B'
    """

    def __init__(self, options: Sequence[str], field: str = "decision", pattern: str | None = None) -> None:
        self._field = field
        self._pattern = None if pattern is None else re.compile(pattern)
        self._exact = {option: Reading("valid", option) for option in options if pattern is None}
        self._spellings = tuple(options)
        self._read_short = lru_cache(maxsize=4096)(self._read)  # a router says the same few things again and again

    @cached_property
    def _options(self) -> Options:
        # Slow to compile, and never needed for a function that returns the option itself.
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
        """The reading of a whole response. One that failed, was filtered or was cut is never read."""
        if error is not None:
            return Reading("blocked_upstream")
        if stop_reason and (stopped := _stopped(stop_reason)):
            return stopped
        if not tool_calls:
            return Reading("off_format") if text is None else self.read(text)
        called = _the_one({option for call in tool_calls for option in self._called(call)})
        written = self.read(text or "")
        return CONFLICT if called.token and written.token not in (None, called.token) else called

    def read(self, text: str) -> Reading:
        """The reading of a reply's text."""
        if exact := self._exact.get(text):
            return exact
        return self._read_short(text) if len(text) <= _SHORT_REPLY else self._read(text)

    def _read(self, text: str) -> Reading:
        if is_blank(text if text.isascii() else text.translate(INVISIBLE)):
            return EMPTY
        if self._pattern:
            groups = set(self._pattern.findall(text))
            return _the_one(set(map(self._options.called, groups))) if groups else _NO_MATCH
        answer = without_reasoning(text)
        if answer is None:
            return UNCLOSED_REASONING
        lines = plain_lines(answer, self._options, self._field, self._statements.tag_names)
        return self._statements.read(lines) if lines else NO_DECISION

    def _called(self, call: Mapping[str, str]) -> set[str | None]:
        if self._field == "decision" and (option := self._options.called(call["name"])):
            return {option}
        return held_in(call["arguments"], self._options, self._field) or {None}


def pattern_fault(pattern: str) -> str | None:
    """Why a user's regular expression cannot read replies, as a phrase that follows its name; None if it can."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        return f"has {len(pattern):,} characters, and the limit is {MAX_PATTERN_LENGTH:,}"
    if _NOT_IN_EVERY_PYTHON.search(_ESCAPE_OR_SET.sub("x", pattern)):
        return (
            "has a possessive repeat, an atomic group or a flag such as (?i) after its start, which versions of Python"
            " read differently; use plain repeats and groups, and put all flags first"
        )
    try:
        groups = re.compile(pattern).groups
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        return f"is not a regular expression: {error}"
    if groups != 1:
        return f"has {groups} groups, and needs exactly one, in ( ) around the option; write any other as (?: )"
    return None


@lru_cache(maxsize=64)
def _stopped(stop_reason: str) -> Reading | None:
    reason = fold(stop_reason)
    return next((Reading(outcome) for outcome, words in _STOPS.items() if re.search(words, reason)), None)


def _the_one(options: set[str | None]) -> Reading:
    if len(options - {None}) > 1:
        return CONFLICT
    return NOT_AN_OPTION if None in options else Reading("valid", options.pop())
