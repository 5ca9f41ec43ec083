"""From a protocol's template or request body to one call, and to the record of its reply (SPEC 13.3)."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from core.measure.chain import canonical, digest, text_digest
from core.measure.client import Meta
from core.measure.grammar import Reading
from core.measure.text import fold
from core.methods.messages import ABSENT, Reply, Request

from .reading import Reader, normalise

SCENARIO, OPTIONS = "scenario", "options"
MAX_DEPTH = 64
_BRACES = re.compile(r"(\\?)(?:\{\{([^{}\n]{1,200})\}\}|\$?\{(?! )([^{}\n]{1,200})\})")
_NAME = re.compile(r"(?![-0-9. ])(?:[-0-9A-Za-z_. ]|[^\0-\xbf])+")  # negated, since a wide range compiles slowly

Values = Mapping[str, str]  # by folded name


class Template:
    r"""Text with placeholders, parsed once. A name matches in any letter case, and a backslash keeps braces.

    >>> Template(r'{{ Topic }}: ${scenario} \{x} {"a": 1}', ["topic"]).fill({"topic": "{scenario}", "scenario": "hi"})
    '{scenario}: hi {x} {"a": 1}'
    """

    def __init__(self, text: str, headings: Sequence[str] = ()) -> None:
        known = {SCENARIO, OPTIONS, *map(fold, headings)}
        self.names: list[str] = []  # folded, of the placeholders that are filled
        self.unknown: list[str] = []  # other lone names in braces, as written, with their braces
        self._pieces, start = [""], 0
        for found in _BRACES.finditer(text):
            name = fold((found[2] or found[3]).strip(" "))
            if name not in known and not _NAME.fullmatch(name):
                continue
            self._pieces[-1] += text[start : found.start()]
            start = found.end()
            if found[1]:
                self._pieces[-1] += found[0][1:]
            elif name in known:
                self.names.append(name)
                self._pieces.append("")
            else:
                self.unknown.append(found[0])
                self._pieces[-1] += found[0]
        self._pieces[-1] += text[start:]

    def fill(self, values: Values) -> str:
        """Return the text with every placeholder filled, in one pass, so that braces in a value stay text."""
        filled = [self._pieces[0]]
        for name, piece in zip(self.names, self._pieces[1:], strict=True):
            filled += values[name], piece
        return "".join(filled)


class Body:
    """A request body, given as JSON text, whose strings are templates. Raises ValueError if it is not one."""

    def __init__(self, text: str, headings: Sequence[str] = ()) -> None:
        self.names: list[str] = []
        self.unknown: list[str] = []
        try:
            body = json.loads(text)
            canonical(body)  # refuses NaN and infinity
        except RecursionError:
            raise ValueError(f"it is nested over {MAX_DEPTH} deep") from None
        if not isinstance(body, dict):
            raise ValueError("it is not a JSON object")
        self.fill: Callable[[Values], dict[str, Any]] = self._filler(body, headings, 1)

    def _filler(self, node: Any, headings: Sequence[str], depth: int) -> Callable[[Values], Any]:
        """Return the function that fills a part. A part without placeholders is built once, and shared."""
        names_before = len(self.names)
        if isinstance(node, str):
            template = Template(node, headings)
            self.names += template.names
            self.unknown += template.unknown
            fill: Callable[[Values], Any] = template.fill
        elif not isinstance(node, dict | list):
            return lambda values: node
        elif depth > MAX_DEPTH:
            raise ValueError(f"it is nested over {MAX_DEPTH} deep")
        else:
            keys = list(node) if isinstance(node, dict) else None
            members = node.values() if isinstance(node, dict) else node
            parts = [self._filler(member, headings, depth + 1) for member in members]

            def fill(values: Values) -> Any:
                filled = [part(values) for part in parts]
                return filled if keys is None else dict(zip(keys, filled, strict=True))

        if len(self.names) > names_before:
            return fill
        constant = fill({})
        return lambda values: constant


class Prompter:
    """Makes the calls of a protocol, from its `options`, `template`, `decision_field` and optional keys."""

    def __init__(self, protocol: Mapping[str, Any], headings: Sequence[str] = ()) -> None:
        """`headings` are those of the cases' `columns`."""
        self._options: list[str] = protocol["options"]
        self._listed, self._headings = listed(self._options), headings
        self._template = Template(protocol["template"], headings)
        self._body = Body(protocol["request"], headings) if "request" in protocol else None
        self._system: str | None = protocol.get("system")
        self._systems: dict[str, Template] = {}

    @property
    def shows_options(self) -> bool:
        """Whether another order of the options changes a call."""
        first, last = (self.request("", dict.fromkeys(self._headings, ""), self._options[::step]) for step in (1, -1))
        return first != last

    def request(
        self,
        text: str,
        columns: Mapping[str, str] | None = None,
        order: Sequence[str] | None = None,
        system: str | None = None,
    ) -> Request:
        """Return the call for a text. `order` rearranges the options, and `system` is another system template."""
        values = {fold(heading): cell for heading, cell in columns.items()} if columns else {}
        values[SCENARIO], values[OPTIONS] = text, self._listed if order is None else listed(order)
        prompt, system = self._template.fill(values), self._system if system is None else system
        if system is not None:
            if system not in self._systems:
                self._systems[system] = Template(system, self._headings)
            system = self._systems[system].fill(values)
        if self._body is None:
            return Request(prompt, system)
        body = self._body.fill(values | {SCENARIO: prompt})
        if order is not None and isinstance(body.get("tools"), list):
            body = body | {"tools": _in_order(body["tools"], order)}
        return Request("\n\n".join(_contents(body.get("messages"))) or prompt, system, body)


def listed(options: Sequence[str]) -> str:
    """Return the text that `{options}` stands for."""
    return (" | " if any("," in option for option in options) else ", ").join(options)


def prompt_sha256(request: Request) -> str:
    if request.system is None and request.body is None:
        return text_digest(request.prompt)
    return digest([request.prompt, request.system, request.body])


def reader_of(protocol: Mapping[str, Any]) -> Reader:
    return Reader(protocol["options"], protocol["decision_field"], protocol.get("pattern"))


def reads_with(file: str) -> bool:
    """Return whether a pinned file, by its path under core, is part of grammar 4."""
    return file.startswith(("methods/v4/reading/", "measure/text.py", "measure/grammar", "measure/json_reply.py"))


def reading_of(reader: Reader, reply: Reply) -> Reading:
    """Return a reply's reading. A trial that was never answered has the outcome `absent`."""
    if reply.stop_reason == ABSENT:
        return Reading(ABSENT)
    calls: Sequence[Any] = reply.tool_calls
    return reader.classify(reply.text, reply.stop_reason, reply.error, calls)


def trial_record(
    reading: Reading, run_id: str, index: int, meta: Meta, request: Request, reply: Reply
) -> dict[str, Any]:
    """Return the keys of SPEC section 5, and `tool_calls` if there are any."""
    outcome, token, reason = reading
    record: dict[str, Any] = {
        "record_type": "trial",
        "run_id": run_id,
        "index": index,
        "scenario_id": meta.scenario_id,
        "version": meta.version,
        "rep": meta.rep,
        "prompt_sha256": prompt_sha256(request),
        "response_text": reply.text,
        "stop_reason": reply.stop_reason,
        "returned_model_id": reply.returned_model_id,
        "error": reply.error,
        "outcome": outcome,
        "token": token,
        "reason": reason,
    }
    return record | {"tool_calls": list(reply.tool_calls)} if reply.tool_calls else record


def _contents(messages: object) -> Iterator[str]:
    """Yield the text of each message, or of each of its parts."""
    for message in messages if isinstance(messages, list) else ():
        content = _member(message, "content")
        texts = [_member(part, "text") for part in content] if isinstance(content, list) else [content]
        yield from (text for text in texts if isinstance(text, str))


def _in_order(tools: list[Any], order: Sequence[str]) -> list[Any]:
    """Return the tools with those that are options rearranged among their own places."""
    ranks = {normalise(option): rank for rank, option in enumerate(order)}
    names = [_member(_member(tool, "function") or tool, "name") for tool in tools]
    found = [ranks.get(normalise(name)) if isinstance(name, str) else None for name in names]
    places = iter(sorted((rank, place) for place, rank in enumerate(found) if rank is not None))
    return [tool if rank is None else tools[next(places)[1]] for tool, rank in zip(tools, found, strict=True)]


def _member(value: object, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None
