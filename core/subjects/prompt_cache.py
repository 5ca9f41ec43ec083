"""Use a provider's prompt cache: find the prefixes that calls share, mark them, and let each one's writer go first.

A cache holds prompts and no replies, so nothing here is among a run's settings.
"""

import re
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext

from core.common.errors import CallFailed
from core.common.terminal import note
from core.methods.messages import Reply
from core.subjects.cache_marks import Marks, Prefix, has_marks
from core.subjects.chat_form import Json
from core.subjects.tokens import body_tokens

READ_RATE, WRITE_RATE = 0.1, 1.25  # times the price of input, as OpenAI and Anthropic document them
FEWEST_TOKENS = 400  # by our estimate; no provider caches under 512
KEPT_FOR_CALLS = 500  # after so many others, a prefix may have left the cache
SEARCHED_FOR_OPENINGS = 500  # calls, which show a template's opening if it has one


class _Use:
    """How the coming calls use one prefix."""

    __slots__ = ("first_case", "is_of_several_cases", "last_call", "reads", "writes")

    def __init__(self, first_case: Hashable, last_call: int) -> None:
        self.first_case, self.last_call = first_case, last_call
        self.writes, self.reads, self.is_of_several_cases = 1, 0, False

    @property
    def saving(self) -> float:
        """The share of the prefix's price that the cache saves."""
        return 1 - (WRITE_RATE * self.writes + READ_RATE * self.reads) / (self.writes + self.reads)


class PromptCache:
    def __init__(self, marks: Marks, sends_marks: bool = True) -> None:
        self._marks, self._sends_marks = marks, sends_marks
        self._has_taken_marks = False
        self._savings: dict[Hashable, float] = {}  # by a prefix's key
        self._written: dict[Hashable, threading.Event] = {}

    def expect(self, calls: Iterable[tuple[Hashable, Json]]) -> None:
        """Learn which prefixes are worth caching, from the case and the body of each coming call, in order."""
        uses: dict[Hashable, _Use] = {}
        cuts: set[Hashable] = set()
        for number, (case, body) in enumerate(calls):
            for prefix in self._long_prefixes(body, number < SEARCHED_FOR_OPENINGS):
                if prefix.cut is not None:
                    cuts.add(prefix.key)
                if (use := uses.get(prefix.key)) is None:
                    uses[prefix.key] = _Use(case, number)
                    continue
                if number - use.last_call > KEPT_FOR_CALLS:
                    use.writes += 1
                else:
                    use.reads += 1
                use.last_call = number
                use.is_of_several_cases |= case != use.first_case
        # A case's own text is never cut in two, since its versions would then be sent in different parts.
        self._savings = {
            key: use.saving
            for key, use in uses.items()
            if use.saving > 0 and (use.is_of_several_cases or key not in cuts)
        }

    def best_prefix(self, body: Json) -> Prefix | None:
        """Return the prefix whose caching saves the most, if any does."""
        if not self._savings:
            return None
        shared = (prefix for prefix in self._marks.prefixes(body) if prefix.key in self._savings)
        return max(shared, key=lambda prefix: prefix.tokens * self._savings[prefix.key], default=None)

    def send(self, body: Json, post: Callable[[Json], Reply]) -> Reply:
        """Post a body, with marks unless it has its own or the server refuses them."""
        prefix = self.best_prefix(body)
        with self._turn(prefix) if prefix else nullcontext():
            if not self._sends_marks or body_tokens(body) < FEWEST_TOKENS or has_marks(body):
                return post(body)
            marked = self._marks.marked(body, prefix)
            try:
                reply = post(marked)
            except CallFailed as failure:
                if marked is body or not self._may_refuse_marks(failure):
                    raise
            else:
                self._has_taken_marks |= prefix is not None
                return reply
            reply = post(body)
            if self._sends_marks:
                self._sends_marks = False
                note("The server refuses marks for its prompt cache, so none is sent.")
            return reply

    def _long_prefixes(self, body: Json, with_cuts: bool) -> Iterator[Prefix]:
        return (prefix for prefix in self._marks.prefixes(body, with_cuts) if prefix.tokens >= FEWEST_TOKENS)

    def _may_refuse_marks(self, failure: CallFailed) -> bool:
        if failure.setting:
            return False
        if re.search("cache.control|prompt.cache", str(failure)):
            return True
        return failure.status in (400, 422) and not self._has_taken_marks

    @contextmanager
    def _turn(self, prefix: Prefix) -> Iterator[None]:
        """Wait for a prefix's first call to end, since until then the others would pay to write it too."""
        own = threading.Event()
        if (first := self._written.setdefault(prefix.key, own)) is not own:
            first.wait()
        try:
            yield
        finally:
            own.set()
