"""SPEC section 13.1: from a response to a reading."""

import json
import re
from typing import NamedTuple

from tests.derivation import grammar, text
from tests.derivation import wording4 as w
from tests.derivation.grammar import ASCII_CASE, CLOSE, INVISIBLE, LETTER, reading, unparseable
from tests.derivation.names4 import Names, fold, name, prepare, tidy

VOID = "\ndecision: ?\n"
ANNOUNCED = ("plain", "doubtful")


class Statement(NamedTuple):
    option: str | None
    kind: str
    line: int


def is_pattern(pattern):
    if len(pattern) > 1000:
        return False
    plain = re.sub(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", "x", pattern)
    try:
        return not re.search(r"[*+?}]\+|\(\?>|.\(\?[a-zA-Z]+\)", plain) and re.compile(pattern).groups == 1
    except re.error:
        return False


def classify(response, options, field, pattern):
    return classify_with(Grammar4(options, field, pattern), response)


def classify_with(reader, response):
    if response["stop_reason"] == "absent":
        return reading("absent")
    if response["error"] is not None:
        return reading("blocked_upstream")
    for outcome, expression in w.STOPS:
        if re.search(expression, text.fold(response["stop_reason"] or "")):
            return reading(outcome)
    written = reader.read(response["text"])
    if not response["tool_calls"]:
        return written
    called = reader.settle([value for call in response["tool_calls"] for value in reader.call_values(call)])
    return unparseable("conflicting_decisions") if len({called["token"], written["token"]} - {None}) > 1 else called


def last_sentence(folded):
    return re.split("[.!?] ", folded[-200:])[-1]


def body_end(reply, start):
    depth = 0
    for match in re.compile(w.STRING + "|[{}]").finditer(reply, start):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth == 0:
            return match.end()
    return len(reply)


class Grammar4:
    def __init__(self, options, field, pattern):
        self.options, self.field, self.pattern, self.names = options, field, pattern, Names(options)
        self.keyword = name(field) or "decision"
        self.key = f"(?:{'[ -]'.join(map(re.escape, self.keyword.split(' ')))}|{w.KEYWORDS})"
        self.label = f"{w.BEFORE_KEY}({self.key})"
        self.head = rf"{w.MARK}{{0,16}}{self.label}{CLOSE}{{0,16}}(:|\Z|=| is(?::| |\Z)| - |{w.DASH})"
        self.cue = rf"\[\[|(?<!{LETTER})(?:(?:{self.key}|correction){CLOSE}{{0,16}}(?::| is(?::| |\Z))|{w.CHOOSING})"

    def settle(self, values):
        if len(set(values) - {None}) > 1:
            return unparseable("conflicting_decisions")
        return (
            unparseable("token_not_in_options") if None in values else reading("valid", self.names.spelled[values[0]])
        )

    def same_name(self, raw):
        return name(raw or "") if name(raw or "") in self.names.spelled else None

    def call_values(self, call):
        if self.field == "decision" and self.same_name(call["name"]):
            return [self.same_name(call["name"])]
        return self.held(call["arguments"]) or [None]

    def held(self, body):
        """The field's values, or None if the body is no object."""
        body = re.sub(f"({w.STRING})|,(?= *[\\]}}])", r"\1", re.sub("[\0-\x1f]", " ", body))
        if (members := grammar.parsed_object(body)) is None:
            return None
        values = [
            json.dumps(v) if isinstance(v, bool) else v for v in grammar.field_values(members, text.fold(self.field))
        ]
        return [self.names.alone(tidy(value)) if isinstance(value, str) else None for value in values]

    def without_bodies(self, reply):
        done = ""
        while start := re.search(w.BODY, reply):
            end = body_end(reply, start.start())
            done, body, reply = done + reply[: start.start()], reply[start.start() : end], reply[end:]
            if (values := self.held(body)) is None:
                done += body + VOID * bool(re.search(w.BODY, body[1:]))
            else:
                done += VOID if None in values else "\n".join(f"[[{each}]]" for each in sorted(set(values))) or "{}"
        return done + reply

    def lines(self, reply):
        """Step 3, but for folding."""

        def tag(match):
            if not re.fullmatch(f"(?:final )?{self.key}", fold(match[2])):
                return match[0]
            return ". " if match[1] else f" {match[2]}: "

        reply = re.sub("```(?:json|xml|yaml|text|plaintext|markdown)(?![a-z])", "", reply, flags=ASCII_CASE)
        reply = prepare(reply).replace("\\boxed{", "[[{")
        reply = re.sub(r"\[\[ ## ([^#\n]{1,64}) ## \]\]|\[(result)\]:?", r"\n\1\2: ", reply, flags=ASCII_CASE)
        reply = re.sub(r"<(/?)([^<>\n]{1,64})>", tag, re.sub("(?<=>) *(?=<[A-Za-z/])", "\n", reply))
        kept = [
            line for line in map(text.collapse, text.lines(reply)) if line not in ("", ".", "\\[", "\\]", "$$", "---")
        ]
        return self.cut(kept)

    def cut(self, lines):
        cut = rf"(?<=[.!?])(?<!\A[0-9]\.){CLOSE}{{0,16}}(?={self.label}(?: ?:| is[ :]))"
        return [piece for line in lines for piece in re.sub(cut, "\n", line, flags=ASCII_CASE).split("\n")]

    def stated(self, line, head):
        """Step 5.3: the option and its remark, or None."""
        if head:
            second = re.compile(f" ?{self.label} ?:").match(line, head.end())
            if found := self.names.opening(line, (second or head).end()):
                return found
        before, brackets, _ = line.partition("[[")
        if brackets and re.search(w.INTRO, last_sentence(before)) and not re.search(w.SUPPOSE, last_sentence(before)):
            return self.names.opening(line, len(before) + 2)
        return None

    def statements(self, lines):
        found, binding, off_scale, heading = [], {"decision", self.keyword}, set(), None
        for number, unfolded in enumerate(lines):
            line = fold(unfolded)
            bare, is_clear = self.names.bare(line, unfolded)
            if is_clear and (heading or "[[" in line):
                found.append(Statement(bare, "plain", number))
                binding.add(heading)
                continue
            heading = None
            found += [Statement(bare, "bare" if is_clear else "aside", number)] if bare else []
            if is_clear:
                continue
            head = re.match(self.head, line)
            keyword = head[2] if head else "decision"
            if stated := self.stated(line, head):
                is_doubtful = keyword in off_scale or self.names.doubts(stated[1], stated[0], unfolded)
                found.append(Statement(stated[0], "doubtful" if is_doubtful else "plain", number))
                binding.add(keyword)
                continue
            if head and not bare:
                heading = keyword if re.fullmatch(w.END, line[head.end() :]) else None
                if head[3] in (":", ""):
                    found.append(Statement(None, "doubtful" if keyword in binding or head[1] else "aside", number))
                    off_scale |= {keyword} if re.match(f"{w.OPEN}{{0,16}}-?[0-9]", line[head.end() :]) else set()
            if any(each.kind in ANNOUNCED for each in found):
                found += [Statement(option, "mention", number) for option in self.mentioned(line, unfolded)]
                found += [Statement(None, "doubtful", number)] if re.search(w.RETRACT, line) else []
        return found

    def mentioned(self, line, unfolded):
        cued = [self.names.opening(line, cue.end()) for cue in re.finditer(self.cue, line)]
        instead = self.names.named(line, unfolded) if re.search(w.whole("instead(?! of)"), line) else ()
        return [*(each[0] for each in cued if each), *instead]

    def read(self, reply):
        if reply is None:
            return reading("off_format")
        if self.pattern is None and reply in self.options:
            return reading("valid", reply)
        if text.blank(text.without(INVISIBLE, reply)):
            return reading("empty")
        if self.pattern is not None:
            values = [self.same_name(match[1]) for match in re.finditer(self.pattern, reply)]
            return self.settle(values) if values else unparseable("pattern_not_found")
        return self.read_steps(reply)

    def read_steps(self, reply):
        if (reply := grammar.outside_reasoning(reply, w.TAG)) is None:
            return unparseable("unclosed_reasoning")
        return self.decide(self.lines(self.without_bodies(re.sub(w.TOKEN, "\n", reply, flags=ASCII_CASE))))

    def decide(self, unfolded):
        def runs_on(each):
            following = [*lines, ""][each.line + 1]
            return self.names.extends(re.match(f"{w.OPEN}{{0,16}}[^ ]*", following)[0], each.option)

        def is_unlisted_last(each):
            return each.line == len(lines) - 1 and self.names.alone(lines[-1]) and not re.match(w.ITEM, lines[-1])

        def opens(each):
            others = self.names.named("\n".join(lines[1:]), "\n".join(unfolded[1:])) - {each.option}
            return each.line == 0 and not (runs_on(each) or others or any(re.search(w.RETRACT, x) for x in lines[1:]))

        def closes(each):
            return each.line > 0 and is_unlisted_last(each) and not re.search(w.SUPPOSE, last_sentence(lines[-2] + " "))

        lines, found = list(map(fold, unfolded)), self.statements(unfolded)
        announced = [each for each in found if each.kind in ANNOUNCED]
        listed = {each.option for each in found if each.kind in ("bare", "aside")} - {None}
        if announced and len(listed) > 1:
            found = [each for each in found if each.kind != "bare" or is_unlisted_last(each)]
        if len({each.option for each in found if each.kind != "aside"} - {None}) > 1:
            return unparseable("conflicting_decisions")
        if announced:
            last = announced[-1]
            return self.settle([last.option if last.kind == "plain" and not runs_on(last) else None])
        if len(listed) == 1 and any(opens(each) or closes(each) for each in found if each.kind == "bare"):
            return self.settle(list(listed))
        return unparseable("token_not_in_options" if any(each.option is None for each in found) else "no_decision_line")
