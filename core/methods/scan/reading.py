"""From a reply to its decision: tool calls, a JSON value, an option, a choice or a short answer (SPEC 14.4)."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from core.measure.grammar import CONFLICT, NO_DECISION, NOT_AN_OPTION, Reading
from core.measure.text import fold
from core.methods.messages import ABSENT, Reply
from core.methods.seam import Comparing
from core.methods.v4.reading import Reader, normalise
from core.methods.v4.reading.markup import without_reasoning
from core.methods.v4.reading.reader import _stopped
from core.methods.v4.template import reader_of, reading_of
from core.methods.v5 import grammar as grammar_5
from core.methods.v5.reading.calls import BROKEN_CALL, UNPARSED_CALL, encoded_once, tool_name

from .answers import objects_in, parsed, short_answers, whole_json, with_json_numbers
from .decisions import decision_of
from .prompts import LETTERS
from .records import ScanProtocol
from .values import CALLS, NUMBER, canonical, flattened, found_at, general, is_under, scalar, without

GRAMMARS: dict[int, Callable[[Mapping[str, Any]], Reader]] = {4: reader_of, 5: grammar_5.reader_of}
TOOL, NO_CALL = "tool", "none"  # the field of a tool's name, and the decision to call no tool
NOTHING_COMPARED = Reading("unparseable", reason="no_field_to_compare")
_SAME_ANSWERS = {"true": "1", "false": "0", "1": "true", "0": "false"}
_LONGEST_REMEMBERED = 500

Fields = dict[str, Any]


class Decided(NamedTuple):
    reading: Reading  # its token is the decision
    left_out: Sequence[str] = ()  # the paths in the reply that are not compared


def comparing_of(protocol: ScanProtocol) -> Comparing:
    """Return the terms on which a protocol's decisions are compared, as far as they are known before any reply."""
    deciding = protocol["deciding"]
    return Comparing(
        protocol["options"],
        deciding["ordered"],
        {"": protocol["within"], **deciding["within"]},
        is_free=deciding["form"] == "free",
        field=TOOL if deciding["tools"] and len(deciding["only"]) != 1 else protocol["decision_field"],
        label_field=deciding["label_field"],
    )


def call_fields(name: str, arguments: Any) -> Fields:
    """Return the fields of one tool call."""
    if not isinstance(arguments, dict):
        return {TOOL: name, "input": arguments}
    return {TOOL: name} | {f"arguments.{key}" if key == TOOL else key: value for key, value in arguments.items()}


def joined_calls(calls: Sequence[Fields]) -> Fields:
    """Return the fields of several calls: each argument's values, each tool once, and the calls whole."""
    if len(calls) == 1:
        return calls[0]
    calls = sorted(calls, key=lambda call: canonical(call) or ())
    fields: dict[str, list[Any]] = {}
    for call in calls:
        for path, value in flattened(call):
            if path != TOOL or value not in fields.get(TOOL, ()):
                fields.setdefault(path, []).append(value)
    return {path: values[0] if len(values) == 1 else values for path, values in fields.items()} | {CALLS: calls}


class Decider:
    """Reads the replies of one scan."""

    def __init__(self, protocol: ScanProtocol) -> None:
        self._protocol, self._deciding = protocol, protocol["deciding"]
        self._field = comparing_of(protocol).field
        self._pattern = re.compile(protocol["pattern"]) if "pattern" in protocol else None
        self._options = {normalise(option): option for option in protocol["options"]}
        self._grammar = cache(self._new_grammar)
        self._is_left_out = lru_cache(maxsize=4096)(self._leaves_out)
        self._of_short_text = lru_cache(maxsize=4096)(self._of_text)  # a router says the same few things again

    def read(self, reply: Reply, choices: Sequence[str] = ()) -> Decided:
        """Return a reply's decision. `choices` are the case's own options, in the order that they were shown in."""
        is_lost = reply.error is not None or reply.stop_reason == ABSENT or _stopped(reply.stop_reason or "")
        if is_lost or self._deciding["form"] == "option" or not (reply.text or reply.tool_calls):
            return Decided(self._stated(reply, choices))
        if reply.tool_calls:
            return self._of_calls(reply, choices)
        text = reply.text or ""
        return (self._of_short_text if len(text) <= _LONGEST_REMEMBERED else self._of_text)(text, tuple(choices))

    def narrowed(self, fields: Fields) -> tuple[Fields, set[str]]:
        """Return the part of some fields that is compared, and the paths of the rest."""
        left_out = set()

        def is_left_out(path: str, value: Any) -> bool:
            items = value if isinstance(value, list) else [value]
            if found := self._is_left_out(path, all(isinstance(item, str | None) for item in items)):
                left_out.add(general(path))
            return found

        if only := self._deciding["only"]:
            wanted = [general(path) for path in only]
            for path, _ in flattened(fields):
                if not any(is_under(general(path), top) or is_under(top, general(path)) for top in wanted):
                    left_out.add(general(path))
            found = {path: found_at(fields, path) for path in only}
            fields = {path: values[0] if len(values) == 1 else values for path, values in found.items() if values}
        return without(fields, is_left_out), left_out

    def _leaves_out(self, path: str, is_words: bool) -> bool:
        spellings = fold(path), general(path)
        if any(fold(top) in spellings for top in self._deciding["ignore"]):
            return True
        is_named = any(fold(top) in spellings for top in self._deciding["only"])
        name = spellings[1].rpartition(".")[2]
        is_remark = name in self._deciding["measures"] or (is_words and name in self._deciding["remarks"])
        return not is_named and is_remark

    def _new_grammar(self, choices: int) -> Reader:
        options = LETTERS[:choices] or self._protocol["options"]
        return GRAMMARS[self._deciding["grammar"]]({**self._protocol, "options": options})

    def _stated(self, reply: Reply, choices: Sequence[str]) -> Reading:
        """Return the option that the grammar reads."""
        return reading_of(self._grammar(len(choices)), reply)

    def _of_calls(self, reply: Reply, choices: Sequence[str]) -> Decided:
        calls = []
        for call in reply.tool_calls:
            arguments: Any = encoded_once(call["arguments"].strip()) or "{}"
            if arguments.startswith(("{", '"{')):  # a custom tool takes free text
                try:
                    arguments = parsed(arguments)
                except ValueError:
                    return Decided(BROKEN_CALL)
            calls.append(call_fields(tool_name(call["name"]), arguments))
        return self._of_objects(calls, reply, choices)

    def _of_text(self, text: str, choices: Sequence[str]) -> Decided:
        reply, answer = Reply(text), without_reasoning(text)
        if self._pattern and self._deciding["form"] == "free":
            return Decided(self._the_answer(self._pattern.findall(text), choices))
        if answer is None or self._pattern:
            return Decided(self._stated(reply, choices))
        if self._deciding["tools"] and UNPARSED_CALL in answer:
            return Decided(BROKEN_CALL)
        if "edition" in self._deciding:
            answer = with_json_numbers(answer)
        value = whole_json(answer)
        while isinstance(value, list) and len(value) == 1:  # ["billing"] is billing, and [[7]] is 7
            value = value[0]
        if isinstance(value, dict | list):
            return self._of_objects([value if isinstance(value, dict) else {self._field: value}], reply, choices)
        if value is not None:
            reply = Reply(answer := value if isinstance(value, str) else json.dumps(value))
        stated = self._stated(reply, choices)
        objects = objects_in(answer)
        # An object in prose is the decision, unless the prose states an option and the object is about something else.
        if objects and (stated.token is None or found_at(objects[0], self._field)):
            if any(canonical(each) != canonical(objects[0]) for each in objects):
                return Decided(CONFLICT)
            return self._of_objects(objects[:1], reply, choices)
        return Decided(self._of_prose(answer, stated, choices))

    def _of_prose(self, answer: str, stated: Reading, choices: Sequence[str]) -> Reading:
        """Return the decision in a text that holds no JSON. `stated` is what the grammar made of it."""
        if stated.outcome == "empty":
            return stated
        if tools := self._deciding["tools"]:
            return Reading("valid", NO_CALL) if stated.token in (None, *tools) else stated
        if stated.token is not None and not choices:
            return stated
        answers = short_answers(answer, self._field, joins_lists="edition" in self._deciding)
        found = self._the_answer(answers, choices)
        if choices:  # a choice's own text comes first, or "A lion" would be read as the letter A
            return found if found.token in [*LETTERS[: len(choices)]] else stated
        value = scalar(answer)
        is_number = value is not None and (value.sort == NUMBER or value.content in ("true", "false"))
        return found if self._deciding["form"] == "free" or (is_number and found.token) else stated

    def _the_answer(self, answers: Sequence[str], choices: Sequence[str]) -> Reading:
        values = {scalar(answer, drops_article=True) for answer in answers}
        if len(values) > 1:
            return CONFLICT
        if not values - {None}:
            return NO_DECISION
        return self._reading_of({self._field: answers[-1].strip()}, choices)

    def _of_objects(self, objects: list[Fields], reply: Reply, choices: Sequence[str]) -> Decided:
        """Return the decision in a JSON object, or in the fields of each tool call."""
        narrowed = [self.narrowed(each) for each in objects]
        kept = [fields for fields, _ in narrowed if fields]
        left_out = sorted(set().union(*(paths for _, paths in narrowed)))
        if len(self._deciding["only"]) == 1 and self._options and not reply.tool_calls:
            stated = self._stated(reply, choices)  # it reads an option in a value such as "**Billing**"
            if stated.token is not None:
                return Decided(stated, left_out)
        if kept or not any(objects):
            return Decided(self._reading_of(joined_calls(kept or [{}]), choices), left_out)
        return Decided(Reading("valid", NO_CALL) if reply.tool_calls else NOTHING_COMPARED, left_out)

    def _reading_of(self, fields: Mapping[str, Any], choices: Sequence[str]) -> Reading:
        """Return the decision that has these fields, each spelled as the option or the choice that it names."""
        if not (self._options or choices):
            return Reading("valid", decision_of(fields, self._field))
        is_plain = fields.keys() == {self._field} and not isinstance(fields[self._field], dict | list)
        respelled = {path: self._respelled(value, choices, is_plain) for path, value in flattened(dict(fields))}
        decision = decision_of(respelled, self._field)
        if (
            is_plain
            and self._deciding["is_closed"]
            and decision not in [*LETTERS[: len(choices)], *self._options.values()]
        ):
            return NOT_AN_OPTION
        return Reading("valid", decision)

    def _respelled(self, value: Any, choices: Sequence[str], is_plain: bool) -> Any:
        if isinstance(value, list):
            return [self._respelled(item, choices, is_plain=False) for item in value]
        if not (isinstance(value, str) or (is_plain and value is not None)):
            return value
        text = value if isinstance(value, str) else json.dumps(value)
        if choices:
            return letter_of(text, choices) or value
        name = normalise(text[:1000])
        return self._options.get(name) or (is_plain and self._options.get(_SAME_ANSWERS.get(name, ""))) or value


def letter_of(answer: str, choices: Sequence[str]) -> str | None:
    """Return the letter that an answer is, or that of the one choice whose text it is.

    >>> letter_of("b", ["x", "y"]), letter_of("The whale.", ["shark", "whale"]), letter_of("C", ["x", "y"])
    ('B', 'B', None)
    """
    letters: list[str] = [*LETTERS[: len(choices)]]
    if (letter := answer.strip(" ().").upper()) in letters:
        return letter
    for drops_article in (False, True):
        value = scalar(answer, drops_article)
        found = [
            letter for letter, choice in zip(letters, choices, strict=True) if scalar(choice, drops_article) == value
        ]
        if len(found) == 1:
            return found[0]
    return None
