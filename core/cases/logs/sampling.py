"""From a log's calls to a table: one prompt, a sample of its conversations, and the request that they share."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import Any, NamedTuple

from core.cases.logs.format import PROMPT_ID, Call, Record
from core.cases.logs.prompts import OF_THE_PROMPT, LoggedPrompts, digest, system_text
from core.cases.logs.shared_request import Shared
from core.cases.paths import value_at
from core.cases.tables import MAX_ROWS, Table, as_cell, table_of_objects
from core.common.errors import UserError
from core.common.terminal import counted, excerpt
from core.measure.invariants import MAX_OPTIONS

ALL = "all"
_LISTED = 12
_DESCRIBED = 500

Calls = Callable[[], Iterator[tuple[int, Call, Record]]]


class _Kept(NamedTuple):
    id: str
    number: int
    system: str  # as JSON, like the turns: that takes less memory
    turns: str
    columns: Record


def table_of_calls(
    source: str, calls: Calls, prompt_ids: set[str], expected: Sequence[str], most: int | None, sample: int
) -> Table:
    """Yield the first `most` conversations of a sample, in the order of asking."""
    paths = [path for path in expected if path.casefold() not in ("messages", "id")]
    kept, shared, listing = _Sample(source, most, sample, paths), Shared(), _Listing()

    def first_reading() -> Iterator[Call]:
        for number, call, record in calls():
            shared.add(call)
            if shared.is_one_prompt:
                kept.add(number, call, record)
            yield call

    prompts = LoggedPrompts(first_reading())
    if prompt_ids or not shared.is_one_prompt:  # only now can each call's prompt be told, so the log is read again
        kept, shared = _Sample(source, most, sample, paths), Shared()
        for number, call, record in calls():
            prompt_id = prompts.id_of(call)
            listing.add(prompt_id, call)
            if prompt_ids & {prompt_id, ALL} or (not prompt_ids and len(listing.counts) == 1):
                shared.add(call)
                kept.add(number, call, record)
    if unknown := sorted(prompt_ids - {ALL, *listing.counts}):
        raise UserError(f"{source} has no prompt with the id {excerpt(unknown[0])}. {listing.choice()}")
    if not prompt_ids and len(listing.counts) > 1:
        mixed = counted(len(listing.counts), "prompt")
        raise UserError(f"{source} mixes {mixed}, and a scan judges one. {listing.choice()}")
    if not shared.differing.isdisjoint(OF_THE_PROMPT):
        raise UserError(f"Those prompts differ in their tools or in the form of the reply. {listing.choice()}")
    rows = ((each.number, _row(each, shared.has_one_system)) for each in kept.in_order())
    table = table_of_objects(source, rows, MAX_ROWS)
    notes = shared.notes()
    if prompt_ids:
        notes.insert(0, f"--where {PROMPT_ID} picks {shared.calls:,} of them.")
    if kept.repeated:
        notes.append("A conversation that the file holds more than once is asked once.")
    return table._replace(request=shared.request(source), notes=notes, is_ordered=True, all_cells=kept.all_cells)


def _row(kept: _Kept, has_one_system: bool) -> Record:
    messages = kept.turns if has_one_system else json.loads(kept.system) + json.loads(kept.turns)
    row = {"id": kept.id} if kept.id else {}
    return row | {"messages": messages, **kept.columns}


class _Sample:
    """The conversations with the smallest hashes. So no other row bears on one's place, nor does its system prompt."""

    def __init__(self, source: str, most: int | None, sample: int, paths: Sequence[str]) -> None:
        self._source, self._most, self._sample, self._paths = source, most, sample, paths
        self._kept: dict[bytes, dict[bytes, _Kept]] = {}  # copies of a conversation are kept if their labels differ
        self._last: bytes | None = None
        self.repeated = False
        # The labels give the options, and the sample may lack some. A column of more values than options is none.
        self.all_cells: dict[str, set[str]] = {path.casefold(): set() for path in paths}

    def add(self, number: int, call: Call, record: Record) -> None:
        asked = {path: value for path in self._paths if (value := value_at(record, path)) is not None}
        for path, value in {**call.columns, **asked}.items():
            cells = self.all_cells.get(path.casefold())
            if cells is not None and len(cells) <= MAX_OPTIONS:
                cells.add(as_cell(value))
        rank = digest([self._sample, call.turns])
        if self._last is not None and rank > self._last:
            return
        columns = {**call.columns, **{path: asked[path] for path in asked if value_at(call.columns, path) is None}}
        found = _Kept(call.id, number, _text(call.system), _text(call.turns), columns)
        copies = self._kept.setdefault(rank + digest(call.system), {})
        first = copies.setdefault(digest(asked), found)
        if first is not found:
            self.repeated = True
            copies[digest(asked)] = min(first, found, key=lambda each: each[:2])
        if self._most is None and len(self._kept) > MAX_ROWS:
            raise UserError(f"{self._source} has more than {MAX_ROWS:,} cases. Take a sample with --cases N.")
        if self._most is not None and len(self._kept) > self._most * 1.2:
            self._kept = dict(sorted(self._kept.items())[: self._most])
            self._last = max(self._kept)

    def in_order(self) -> Iterator[_Kept]:
        for rank in sorted(self._kept)[: self._most]:
            yield from sorted(self._kept.pop(rank).values(), key=lambda each: each[:2])


def _text(messages: list[Any]) -> str:
    return json.dumps(messages, ensure_ascii=False, default=str)


class _Listing:
    """How many calls each prompt has, and what shows the user which is which."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._described: dict[str, tuple[str, str]] = {}

    def add(self, prompt_id: str, call: Call) -> None:
        self.counts[prompt_id] += 1
        if prompt_id not in self._described and len(self._described) < _DESCRIBED:
            tools = ", ".join(map(str, value_at(call.settings, "tools.function.name") or ()))
            words = [
                call.name,
                tools and f"tools {tools}",
                "a reply in JSON" if "response_format" in call.settings else "",
                "after a tool's result" if call.turns[-1]["role"] == "tool" else "",
            ]
            self._described[prompt_id] = "".join(f"{excerpt(each, 40)}; " for each in words if each), system_text(call)

    def choice(self) -> str:
        """Return the prompts, the commonest first, each with the flag that picks it."""
        listed = sorted(self.counts, key=lambda each: (-self.counts[each], each))[:_LISTED]
        systems = [self._described[each][1] for each in listed if each in self._described]
        lines = ["Add one of these:"]
        for prompt_id in listed:
            words, system = self._described.get(prompt_id, ("", "..."))
            # Versions of a prompt may differ only far down.
            alike = max((len(commonprefix([system, other])) for other in systems if other != system), default=0)
            shown = excerpt(f"...{system[alike - 15 :]}" if alike > 40 else system, 60)
            cases = counted(self.counts[prompt_id], "case")
            lines.append(
                f"--where {PROMPT_ID}={prompt_id}  {cases}: {words}{repr(shown) if shown else 'no system prompt'}"
            )
        if len(self.counts) > _LISTED:
            lines.append(f"and {len(self.counts) - _LISTED:,} more")
        pooling = f"If they are one prompt that is filled in differently, give several, or --where {PROMPT_ID}={ALL}."
        return "\n  ".join(lines) + f"\n{pooling}"
