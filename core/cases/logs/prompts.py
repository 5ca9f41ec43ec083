"""Tell the prompts of a log apart, and give each a short id.

Calls have one prompt if they have the same name, tools and form of reply, and system prompts from one template. A
template shows in the log as many texts that begin or end alike, around a date, a name or retrieved text. A few texts
that are each used often are taken for different prompts, since versions of a prompt look like that.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import sha256
from os.path import commonprefix
from statistics import median
from typing import NamedTuple

from core.cases.conversation import text_in
from core.cases.logs.format import PROMPT_ID, Call
from core.cases.paths import value_at
from core.common.terminal import counted, excerpt

OF_THE_PROMPT = ("tools", "functions", "tool_choice", "response_format")
ALL = "all"  # in place of an id
_LISTED = 12  # prompts, in a refusal
_DESCRIBED = 500
_SURVEYED = 400  # calls, from which the templates are found
_LONGEST = 20_000  # characters that are kept of a system prompt
_OFTEN = 0.1  # the share of calls from which a wording is a prompt's own, and not a value that was filled in
_MANY = 5  # texts, from which they may be a template's
_TELLING = 40  # characters; fewer may be alike by habit, as "You are a helpful assistant." is
_DAYS_AND_MONTHS = (
    "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday|January|February|March|April|May|June|July|August"
    "|September|October|November|December"
)
_as_json = json.JSONEncoder(sort_keys=True, default=str).encode
_NUMBER_OR_DATE = re.compile(f"[0-9][0-9]*|{_DAYS_AND_MONTHS}")


class _Template(NamedTuple):
    start: str
    end: str

    @property
    def size(self) -> int:
        return len(self.start) + len(self.end)


def digest(value: object) -> bytes:
    """Return a short hash of a JSON value."""
    return sha256(_as_json(value).encode()).digest()[:12]


def system_text(call: Call) -> str:
    return "\n\n".join(text_in(message["content"]) for message in call.system)


class LoggedPrompts:
    """The prompts of a log. They do not depend on the order of its calls."""

    def __init__(self, calls: Iterable[Call]) -> None:
        shapes: dict[bytes, Counter[str]] = {}
        for frame, shape in _survey(calls):
            shapes.setdefault(frame, Counter())[shape] += 1
        self._templates: dict[bytes, list[_Template]] = {}
        self._fixed: set[str] = set()
        for frame, counts in shapes.items():
            templates = []
            for template, texts in _families(counts):
                if _is_filled_in(template, texts, counts.total()):
                    templates.append(template)
                else:
                    self._fixed.update(texts)
            self._templates[frame] = sorted(templates, key=lambda each: (-each.size, each))

    def id_of(self, call: Call) -> str:
        frame, shape = _frame(call), _shape(system_text(call))
        for template in self._templates.get(frame, ()):
            # One busy user's name makes a text that is used often, and is still the template's.
            may_belong = shape not in self._fixed or 2 * template.size >= len(shape)
            if shape and may_belong and shape.startswith(template.start) and shape.endswith(template.end):
                return digest([frame.hex(), template]).hex()[:8]
        return digest([frame.hex(), shape]).hex()[:8]


def _survey(calls: Iterable[Call]) -> list[tuple[bytes, str]]:
    """Return the frame and the shape of some calls, which are chosen by a hash."""
    chosen: dict[bytes, tuple[bytes, str]] = {}
    last = None
    for call in calls:
        rank = digest([call.turns, call.system])
        if last is None or rank <= last:
            found = (_frame(call), _shape(system_text(call)))
            chosen[rank] = min(found, chosen.get(rank, found))
        if len(chosen) > 2 * _SURVEYED:
            chosen = dict(sorted(chosen.items())[:_SURVEYED])
            last = max(chosen)
    return [found for _, found in sorted(chosen.items())[:_SURVEYED]]


def _frame(call: Call) -> bytes:
    """Return all of a prompt but its system messages. An agent's step after a tool's result is another decision."""
    return digest([_NUMBER_OR_DATE.sub("0", call.name), call.turns[-1]["role"], *map(call.settings.get, OF_THE_PROMPT)])


@lru_cache(maxsize=16)
def _shape(system: str) -> str:
    """Return a system prompt without its numbers and dates, and with a hash for the middle of a long one."""
    shape = _NUMBER_OR_DATE.sub("0", system)
    if len(shape) <= _LONGEST:
        return shape
    return f"{shape[: _LONGEST // 2]} {digest(shape).hex()} {shape[-_LONGEST // 2 :]}"


def _families(shapes: Counter[str]) -> Iterator[tuple[_Template, Counter[str]]]:
    """Part the texts by how they begin, and then by how they end."""
    for start, texts in _by_opening(shapes):
        for end, backwards in _by_opening(_backwards(texts)):
            yield _Template(start, end[::-1]), _backwards(backwards)


def _backwards(texts: Counter[str]) -> Counter[str]:
    return Counter({text[::-1]: count for text, count in texts.items()})


def _by_opening(texts: Counter[str]) -> Iterator[tuple[str, Counter[str]]]:
    """Yield groups of texts, each with the words that it opens with. Where they part, each common way on is a group."""
    opening = re.sub(r"(?<!\w)\w{1,30}\Z", "", commonprefix([*texts]))
    ways: dict[tuple[str, ...], Counter[str]] = {}
    for text, count in texts.items():
        ways.setdefault(tuple(text[len(opening) :][:30].split()[:3]), Counter())[text] = count
    rare = Counter[str]()
    for way in ways.values():
        if len(ways) > 1 and way.total() >= max(3, _OFTEN * texts.total()):
            yield from _by_opening(way)
        else:
            rare.update(way)
    if rare:
        yield opening, rare


def _is_filled_in(template: _Template, texts: Counter[str], calls: int) -> bool:
    """Return whether the texts are one template's: there are many, and they share much, or are seldom used twice."""
    if len(texts) < max(2, min(_MANY, calls)):
        return False
    shares_much = template.size >= min(_TELLING, median(map(len, texts)) / 2)
    return shares_much or (texts.total() >= 4 * _MANY and 2 * len(texts) >= texts.total())


class Listing:
    """How many calls each prompt has, and what shows the user which is which."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._described: dict[str, tuple[str, str]] = {}

    def add(self, prompt_id: str, call: Call) -> None:
        self.counts[prompt_id] += 1
        if prompt_id not in self._described and len(self._described) < _DESCRIBED:
            tools = ", ".join(map(str, value_at(call.settings, "tools.function.name") or ()))
            words = [call.name]
            if tools:
                words.append(f"tools {tools}")
            if "response_format" in call.settings:
                words.append("a reply in JSON")
            if call.turns[-1]["role"] == "tool":
                words.append("after a tool's result")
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
