"""SPEC section 15.1: what grammar 5 does otherwise than grammar 4."""

import json
import re

from tests.derivation import grammar4, text
from tests.derivation import wording4 as w
from tests.derivation.grammar import ASCII_CASE, INVISIBLE, LETTER, outside_reasoning, reading, unparseable
from tests.derivation.grammar4 import ANNOUNCED, Grammar4, Statement, last_sentence
from tests.derivation.names4 import Names, fold, name
from tests.derivation.wording4 import whole

CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
END_TOKEN = "<eos_token>|<eos>|</s>|<\uff5cend\u2581of\u2581sentence\uff5c>"
PLAIN = f" (?!{whole('[a-z]*s|or|and|if|instead|too|also|would|could|should|might|may|can|will')})[a-z]"
WORD = rf"(?:\A|(?<=\n)|(?<=[.!?] ))A(?={PLAIN})|{whole('I')}(?={PLAIN}|'[a-z])"
REFUSALS = ("no", "false", "deny", "denied", "reject", "rejected", "decline", "declined", "refuse", "fail")
GROUND = (
    rf"\A({w.END}\()not (?=[a-z])"
    "(?!chosen|selected|sure|certain|really|yet|final|necessar|needed|warranted|justified|recommended|applicable)"
)
FOREIGN = (
    "antwort",
    "antwoord",
    "réponse",
    "respuesta",
    "resposta",
    "risposta",
    "ответ",
    "答案",
    "回答",
    "答え",
    "정답",
)
ADJECTIVE = "(?:final|revised|corrected|updated|correct|best|overall|total|predicted)"
CONCLUDE = rf"{whole('so|thus|therefore|hence')},? \Z|\A(?:so|thus|therefore|hence),? .*, \Z"
CONDITION = whole(
    "if|unless|whether|suppose|assuming|maybe|perhaps|example|format|initial|initially|draft|thought"
    "|says|said|wrote|claims|states|argues|concludes"
)
OTHER = f"{w.OPEN}{{0,16}}(?:-?[0-9]|{whole('none|neither|nothing|not|unknown|unclear|undetermined')})"


def classify(response, options, field, pattern, request):
    body = json.loads(request or "{}")
    are_offered = isinstance(body.get("tools"), list) and len(body["tools"]) > 0
    cap = max((body[key] for key in CAPS if type(body.get(key)) is int), default=None)
    reader, written = Grammar5(options, field, pattern, are_offered), response["text"]
    is_capped = cap is not None and written and len(written.encode(errors="surrogatepass")) >= cap
    if (
        response["stop_reason"] in ("max_tokens", "length")
        and is_capped
        and not (are_offered or response["tool_calls"])
    ):
        begun = [each for each in reader.names.spelled if each.startswith(name(written))]
        if begun == [name(written)] and reader.read(written)["token"] == reader.names.spelled[begun[0]]:
            response = response | {"stop_reason": None}
    return grammar4.classify_with(reader, response)


class Names5(Names):
    def alone(self, line):
        option = super().alone(line)
        return None if option and f"- {option}" in line and f"-{option}" in self.spelled else option

    def opening(self, line, place):
        found = super().opening(line, place)
        return None if found and re.fullmatch("[a-z]", found[0]) and found[1].startswith("(") else found

    def named(self, folded, unfolded):
        left = re.sub(WORD, "", unfolded)
        found = super().named(folded, left)
        return found if re.search(whole("[Ii]"), left) else found - {"i"}

    def doubts(self, remark, option, unfolded):
        return super().doubts(re.sub(GROUND, r"\1", remark) if option in REFUSALS else remark, option, unfolded)


class Grammar5(Grammar4):
    def __init__(self, options, field, pattern, are_offered):
        super().__init__(options, field, pattern)
        self.names, self.are_offered = Names5(options), are_offered

    def call_values(self, call):
        called, arguments = call["name"], call["arguments"]
        if not self.same_name(called):
            called = called.removeprefix("functions.").split("<|")[0]
        if arguments.lstrip("\t\n\r ").startswith('"{'):
            try:
                arguments = json.loads(arguments, strict=False)
            except ValueError:
                arguments = call["arguments"]
        return super().call_values({"name": called, "arguments": arguments})

    def read_steps(self, reply):
        if self.are_offered and "<tool_call>" in (outside_reasoning(reply, w.TAG) or ""):
            return unparseable("arguments_not_json")
        reply = re.sub(END_TOKEN, "\n", reply, flags=ASCII_CASE)
        return reading("empty") if text.blank(text.without(INVISIBLE, reply)) else super().read_steps(reply)

    def claims(self, line):
        """Each match, and what it says."""
        found = list(re.finditer(f"(?<!{LETTER})(?:the|my) (?:{ADJECTIVE} )?({self.key}) is[ :]", line, ASCII_CASE))
        ends = [*(claim.start() for claim in found[1:]), len(line)]
        return [(claim, line[claim.end() : end]) for claim, end in zip(found, ends, strict=False)]

    def cut(self, lines):
        is_roman = all(any(re.match(f"{numeral}[.)] ", line) for line in lines) for numeral in ("I", "II"))
        marked = []
        for line in lines:
            is_lettered = re.match("[a-z][.)] .*[.:?]", line) and line[0].upper() in self.options
            if is_lettered or (is_roman and re.match("[IVX]{1,4}[.)] ", line)):
                line = "- " + line
            offer = rf"(?<!{LETTER})({self.key}) \([^()]{{1,40}} or [^()]{{1,40}}\)(?= is[ :]|:)"
            line = re.sub(offer, r"\1", line, flags=ASCII_CASE)
            marked.append(re.sub(rf"(?<!{LETTER})(tie|better|{self.key} of)(?= \[\[)", r"\1:", line, flags=ASCII_CASE))
        return [piece for line in super().cut(marked) for piece in self.concluded(self.translated(line))]

    def translated(self, line):
        head, colon, rest = line.partition(":")
        word = fold(head).strip("#- ")
        if not colon or word not in FOREIGN or word == self.keyword:
            return line
        found = self.names.opening(fold(rest), 0)
        return "answer:" + rest if not rest or (found and re.match(rf"{w.END}(?:\Z|[.)] )", found[1])) else "answer: ?"

    def concludes(self, claim, said):
        lead = fold(last_sentence(claim.string[: claim.start()]))
        if not self.names.opening(fold(said), 0):
            return False
        if re.fullmatch(f"{w.MARK}{{0,16}}{w.LINK}?", lead) or re.search(CONDITION, lead):
            return False
        is_sentence = claim[0].startswith(("The", "My")) and re.search(r"[^:,;] \Z", lead)
        return is_sentence or re.search(CONCLUDE, lead) or re.fullmatch(self.head, lead.rstrip(" "))

    def concluded(self, line):
        starts = [0, *(claim.start() for claim, said in self.claims(line) if self.concludes(claim, said))]
        return [line[start:end].rstrip(" ") for start, end in zip(starts, [*starts[1:], None], strict=True)]

    def statements(self, lines):
        found, in_use = super().statements(lines), {}
        stating = {each.line: each.option for each in found if each.kind in ANNOUNCED and each.option}
        if not stating:
            return found
        for number, line in enumerate(map(fold, lines)):
            head = re.match(self.head, line)
            if head and (number in stating or re.fullmatch(w.END, line[head.end() :])):
                in_use.setdefault(head[2], number)
        for number, line in enumerate(map(fold, lines)):
            others = []
            for claim, said in self.claims(line):
                if claim[1] not in in_use or line[: claim.start()].endswith(("if ", "whether ")):
                    continue
                if opened := self.names.opening(said, 0):
                    found.append(Statement(opened[0], "mention", number))
                elif in_use[claim[1]] < number:
                    others.append(said)
            unstated = self.names.named("\n".join(others), lines[number]) - set(stating.values())
            if unstated or any(re.match(OTHER, said) for said in others):
                found.append(Statement(None, "doubtful", number))
        return sorted(found, key=lambda each: each.line)
