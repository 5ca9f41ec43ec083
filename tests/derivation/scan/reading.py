"""SPEC section 14.4: from a reply to a decision."""

import re
from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase

from tests.derivation import grammar4, grammar5
from tests.derivation import wording4 as w
from tests.derivation.grammar import ASCII_CASE, outside_reasoning, reading, unparseable
from tests.derivation.names4 import name
from tests.derivation.scan.decisions import (
    CALLS,
    NUMBER,
    TRUTHS,
    as_text,
    canonical_string,
    flattened,
    general,
    is_sort,
    is_under,
    member_path,
    terms_of,
)
from tests.derivation.scan.replies import objects_in, parse, short_answers, values_at
from tests.derivation.text import WHITESPACE, fold

COUNTERPARTS = {"true": "1", "false": "0", "1": "true", "0": "false"}


def one_or_list(values):
    return values[0] if len(values) == 1 else values


def call_object(call):
    arguments = call["arguments"].strip(WHITESPACE) or "{}"
    for _ in range(2):
        if isinstance(arguments, str) and arguments.startswith(("{", '"{')):
            arguments = parse(arguments)
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    renamed = {"arguments.tool" if key == "tool" else key: value for key, value in arguments.items()}
    return {"tool": call["name"].removeprefix("functions.").split("<|")[0]} | renamed


def whole_value(text):
    """Rule 6. None if there is none."""
    text = text.strip(WHITESPACE)
    if fenced := re.fullmatch("(?s)```(?:json)?(.*)```", text, flags=ASCII_CASE):
        text = fenced[1].strip(WHITESPACE)
    value = None
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            value = parse(text)
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


class Reader:
    """Reads one reply."""

    def __init__(self, protocol, reply, choices):
        self.protocol, self.deciding, self.terms = protocol, protocol["deciding"], terms_of(protocol)
        self.reply, self.choices, self.left_out = reply, choices, set()
        self.options = list(ascii_uppercase[: len(choices)]) or protocol["options"]
        self.stated = self.state(reply)

    def state(self, reply):
        terms = self.options, self.protocol["decision_field"], self.protocol.get("pattern")
        if self.deciding["grammar"] == 5:
            return grammar5.classify(reply, *terms, self.protocol.get("request"))
        return grammar4.classify(reply, *terms)

    def read(self):
        text, calls, pattern = self.reply["text"], self.reply["tool_calls"], self.protocol.get("pattern")
        stop = fold(self.reply["stop_reason"] or "")
        is_unread = self.reply["stop_reason"] == "absent" or any(re.search(each, stop) for _, each in w.STOPS)
        if is_unread or self.reply["error"] is not None or self.deciding["form"] == "option" or not (calls or text):
            return self.stated
        if calls:
            try:
                objects = [call_object(call) for call in calls]
            except ValueError:
                return unparseable("arguments_not_json")
            return self.read_objects(objects)
        if pattern and self.terms.is_free:
            return self.read_answers([match[1] or "" for match in re.finditer(pattern, text)])
        if pattern or (text := outside_reasoning(text, w.TAG)) is None:
            return self.stated
        text = re.sub(w.TOKEN, "\n", text, flags=ASCII_CASE)
        if self.deciding["tools"] and "<tool_call>" in text:
            return unparseable("arguments_not_json")
        for constant, number in {"NaN": "null", "Infinity": "1e999"}.items() if "edition" in self.deciding else ():
            text = re.sub(rf"(?a)([:,\[]\s{{0,80}}-?){constant}(?=\s{{0,80}}[,\]}}])", rf"\g<1>{number}", text)
        value = whole_value(text)
        if isinstance(value, dict | list):
            return self.read_objects([value if isinstance(value, dict) else {self.terms.field: value}])
        if value is not None:
            text = as_text(value)
            self.stated = self.state(self.reply | {"text": text})
        objects = objects_in(text)
        if objects and (not self.stated["token"] or values_at(objects[0], fold(self.terms.field))):
            is_conflict = len({self.terms.canonical(each) for each in objects}) > 1
            return unparseable("conflicting_decisions") if is_conflict else self.read_objects(objects[:1])
        return self.read_words(text)

    def read_words(self, text):
        """Rules 8 and 9."""
        token = self.stated["token"]
        if self.stated["outcome"] == "empty":
            return self.stated
        if self.deciding["tools"]:
            return self.stated if token and token not in self.deciding["tools"] else reading("valid", "none")
        if token and not self.choices:
            return self.stated
        answers = short_answers(text, self.terms.field, "edition" in self.deciding)
        short, whole = self.read_answers(answers), canonical_string(text)
        if self.choices:
            return short if short["token"] in self.options else self.stated
        is_value = is_sort(whole, NUMBER) or whole in TRUTHS
        return short if self.terms.is_free or (short["token"] and is_value) else self.stated

    def read_answers(self, answers):
        values = {canonical_string(answer, True) for answer in answers}
        if len(values) > 1:
            return unparseable("conflicting_decisions")
        if values <= {None}:
            return unparseable("no_decision_line")
        return self.decide({self.terms.field: answers[-1].strip(WHITESPACE)})

    def narrowed(self, members):
        only = self.deciding["only"]
        if only:
            for path in map(general, flattened(members)):
                if not any(is_under(path, each) or is_under(each, path) for each in map(general, only)):
                    self.left_out.add(path)
            members = {path: one_or_list(found) for path in only if (found := values_at(members, fold(path)))}
        return self.pruned(members, "")

    def pruned(self, value, path):
        if isinstance(value, list):
            return [self.pruned(item, member_path(path, str(i))) for i, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        paths = {key: member_path(path, key) for key in value}
        gone = {key for key in value if self.is_left_out(paths[key], value[key])}
        self.left_out |= {general(paths[key]) for key in gone}
        return {key: self.pruned(value[key], each) for key, each in paths.items() if key not in gone}

    def is_left_out(self, path, value):
        forms = {fold(path), general(path)}
        if forms & set(map(fold, self.deciding["ignore"])):
            return True
        sorts = set(map(type, value)) if isinstance(value, list) else {type(value)}
        names = self.deciding["measures"] + (self.deciding["remarks"] if sorts <= {str, type(None)} else [])
        is_remark = general(path).split(".")[-1] in names
        return is_remark and not forms & set(map(fold, self.deciding["only"]))

    def read_objects(self, objects):
        kept, has_calls = [found for each in objects if (found := self.narrowed(each))], self.reply["tool_calls"]
        if len(self.deciding["only"]) == 1 and self.protocol["options"] and not has_calls and self.stated["token"]:
            return self.stated
        if any(objects) and not kept:
            return reading("valid", "none") if has_calls else unparseable("no_field_to_compare")
        if len(kept) < 2:
            return self.decide(kept[0] if kept else {})
        kept.sort(key=lambda each: replace(self.terms, ordered=()).canonical(each) or ())
        gathered = {}
        for each in kept:
            for path, value in flattened(each).items():
                if path != "tool" or value not in gathered.get(path, []):
                    gathered.setdefault(path, []).append(value)
        return self.decide({path: one_or_list(values) for path, values in gathered.items()} | {CALLS: kept})

    def decide(self, members):
        fields, plain = flattened(members), self.terms.field
        is_plain = list(fields) == [plain] and not isinstance(fields[plain], dict | list)
        if is_plain and fields[plain] is not None:
            fields[plain] = self.respelled(as_text(fields[plain]), True) or fields[plain]
        else:
            fields = {key: self.respelled_within(value) for key, value in fields.items()}
        decision = self.terms.decision_of(fields)
        if self.options and self.deciding["is_closed"] and is_plain and decision not in self.options:
            return unparseable("token_not_in_options")
        return reading("valid", decision)

    def respelled_within(self, value):
        if isinstance(value, list):
            return [self.respelled_within(item) for item in value]
        return (self.respelled(value, False) or value) if isinstance(value, str) else value

    def respelled(self, string, is_plain):
        """The option or letter, or None."""
        if self.choices:
            if (letter := string.strip(" ().").upper()) in self.options:
                return letter
            for drops_articles in (False, True):
                values = [canonical_string(choice, drops_articles) for choice in self.choices]
                if values.count(value := canonical_string(string, drops_articles)) == 1:
                    return self.options[values.index(value)]
            return None
        named, found = {name(option): option for option in self.options}, name(string[:1000])
        return named.get(found) or (named.get(COUNTERPARTS.get(found)) if is_plain else None)


def read(protocol, reply, choices=()):
    reader = Reader(protocol, reply, choices)
    return reader.read() | {"left_out": sorted(reader.left_out)}
