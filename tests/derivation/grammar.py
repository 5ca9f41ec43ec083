"""SPEC section 4."""

import json
import re

from tests.derivation.text import SPACES, TRAILING, blank, collapse, fold, lines, without

INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"
QUOTES = "\"'\u2018\u201c\u201d\u201e\xab\xbb\u300c\u300d\u2705\u2714\U0001f449"
OPEN = rf"[{QUOTES} (\[{{<$\\\u3010]"
CLOSE = rf"[{QUOTES} )\]}}>$\\\u3011]"
LETTER = r"[0-9A-Za-z\u00c0-\u024f\u0370-\u052f]"
MARK = rf"(?:{OPEN}|[#>\u2022]|[-+](?![0-9])|[0-9]+[.)] )"
LABEL = "(?:(?:so|thus|therefore), |(?:final )?answer: )?(?:my )?(?:(?:final|revised|corrected|updated) )?decision"
REMARK = r"(?:[(\[\u2013\u2014]|[,:](?![0-9])|(?<= )-+ |(?<=[.!;)\]] )|(?<= )(?:because|since) ).*"
HEDGE = "[^0-9a-z]*(?:or|if|unless|is|would)(?![0-9a-z])"
ARTICLE = f"(?<!{LETTER})a (?!(?:is|was|would|or|and|instead)(?![a-z]))(?=[a-z])"
MENTION = f".*(?<!{LETTER})(?:decision|answer|correction){CLOSE}*(?::|(?<= )is:? )(.*)"
TAG = r"(?:<|\[(?=/?think\]))(/?)(?:think|thinking|thought|reasoning)[>\]]"
ASCII_CASE = re.ASCII | re.IGNORECASE


def reading(outcome, token=None, reason=None):
    return {"outcome": outcome, "token": token, "reason": reason}


def unparseable(reason):
    return reading("unparseable", reason=reason)


def classify(response, version, options, field):
    if response["error"] is not None:
        return reading("blocked_upstream")
    if response["stop_reason"] == "refusal":
        return reading("refused")
    if response["stop_reason"] == "max_tokens":
        return reading("truncated")
    if response["text"] is None:
        return reading("off_format")
    if version == 3:
        return Grammar3(options, field).read(response["text"])
    return read_strictly(response["text"], version, options)


def normalise(text):
    return collapse(without("*_`", fold(text))).rstrip(TRAILING)


def read_strictly(text, version, options):
    if blank(text):
        return reading("empty")
    spelled = {normalise(option): option for option in options}
    matches = [re.fullmatch("decision ?[:\uff1a] ?(.*)", normalise(line)) for line in lines(text)]
    tails = [match[1] for match in matches if match and (version == 1 or match[1] in spelled)]
    if not tails:
        return unparseable("no_decision_line")
    if any(tail not in spelled for tail in tails):
        return unparseable("token_not_in_options")
    if len(set(tails)) > 1:
        return unparseable("conflicting_decisions")
    return reading("valid", spelled[tails[0]])


def prepare(text, markup=r"\\(?:boxed|text|textbf|mathrm|mathbf)(?=\{)|</?answer>"):
    text = without(INVISIBLE, text)
    text = "".join(chr(ord(c) - 0xFEE0) if 0xFF01 <= ord(c) <= 0xFF5E else c for c in text)
    text = text.replace("\u3002", ". ").replace("\u3001", ", ")
    text = re.sub("[\u2010\u2011\u2212]", "-", text.replace("\u2019", "'"))
    text = re.sub(markup, "", text)
    return without("*`", text).replace("_", " ")


def name(option):
    return collapse(fold(prepare(option))).rstrip(TRAILING)


def outside_reasoning(text, tag=TAG):
    """None if a span is open at the end."""
    first, *rest = re.split(tag, text, flags=ASCII_CASE)
    kept, is_open = [first], False
    for slash, piece in zip(rest[::2], rest[1::2], strict=True):
        if slash:
            kept = [*kept, piece] if is_open else [piece]
        is_open = not slash
    return None if is_open else "\n".join(kept)


class Members(list):
    """A JSON object as (key, value) pairs, repeats included."""


def depth(value):
    if not isinstance(value, list):
        return 0
    children = [child for _, child in value] if isinstance(value, Members) else value
    return 1 + max(map(depth, children), default=0)


def not_json(word):
    raise ValueError(word)


def find_object(text):
    """The text before the reply's object, the object, and the text after it; or None."""
    text = text.lstrip("\ufeff")
    start, end = text.find("{"), text.rfind("}") + 1
    if not 0 <= start < end:
        return None
    before, after = text[:start], text[end:]
    if fold((before.split("\n")[-1] + after.split("\n")[0]).strip(SPACES + "\r`")) not in ("", "json"):
        return None
    members = parsed_object(text[start:end])
    return None if members is None else (before, members, after)


def parsed_object(text):
    try:
        members = json.loads(text, object_pairs_hook=Members, parse_int=str, parse_float=str, parse_constant=not_json)
        return members if isinstance(members, Members) and depth(members) <= 64 else None
    except (ValueError, RecursionError):
        return None


def field_values(members, field):
    for key, value in members:
        if fold(key) == field:
            yield value
        elif isinstance(value, Members) and field.startswith(fold(key) + "."):
            yield from field_values(value, field[len(fold(key)) + 1 :])


def prepared_lines(text):
    found = [line for line in lines(prepare(text)) if collapse(line) not in ("", "\\[", "\\]", "$$", "---")]
    if not found:
        return []
    return found[:-1] + re.split(rf"(?<=[.!?]){CLOSE}*(?={LABEL} ?:)", collapse(found[-1]), flags=ASCII_CASE)


class Grammar3:
    """A statement is (option or None, "plain" or "doubtful" or "mention")."""

    def __init__(self, options, field):
        self.field = fold(field)
        self.spelled = {name(option): option for option in options}
        self.names = "|".join(map(re.escape, sorted(self.spelled, key=len, reverse=True)))
        self.stated = rf"(?:(?:option|plan) {OPEN}*)??({self.names})(?:{CLOSE}|[.!;\u00b7])*"

    def alone(self, text):
        match = re.fullmatch(f"{MARK}*?{self.stated}", collapse(fold(text)))
        return match and match[1]

    def opens_with(self, tail):
        match = re.fullmatch(f"{OPEN}*?{self.stated}({REMARK})?", tail)
        return match.groups() if match else (None, None)

    def named(self, line):
        rest = re.sub(ARTICLE, "", collapse(line.partition(":")[2]))
        return set(re.findall(f"(?<!{LETTER})(?<!{LETTER}')(?:{self.names})(?!{LETTER})", fold(rest)))

    def add_lines(self, text, statements):
        after_bare_label = False
        for unfolded in prepared_lines(text):
            line = collapse(fold(unfolded))
            if after_bare_label and self.alone(line):
                statements.append((self.alone(line), "plain"))
                continue
            after_bare_label = False
            if match := re.fullmatch(f"{MARK}*{LABEL}{CLOSE}*(?::(.*))?", line):
                tail = match[1] or ""
                after_bare_label = bool(re.fullmatch(f"{CLOSE}*", tail))
                option, remark = self.opens_with(tail)
                hedged = remark and (re.match(HEDGE, remark) or self.named(unfolded) - {option})
                statements.append((option, "doubtful" if option is None or hedged else "plain"))
            elif statements and (match := re.fullmatch(MENTION, line)):
                after_bare_label = bool(re.fullmatch(f"{CLOSE}*", match[1]))
                statements.append((self.opens_with(match[1])[0], "mention"))

    def add_object(self, members, statements):
        values = [json.dumps(v) if isinstance(v, bool) else v for v in field_values(members, self.field)]
        options = [self.alone(prepare(value)) if isinstance(value, str) else None for value in values]
        statements += [(option, "plain" if all(options) else "doubtful") for option in options]

    def read(self, text):
        if blank(without(INVISIBLE, text)):
            return reading("empty")
        text = outside_reasoning(text)
        if text is None:
            return unparseable("unclosed_reasoning")
        statements = []
        if found := find_object(text):
            self.add_lines(found[0], statements)
            self.add_object(found[1], statements)
            self.add_lines(found[2], statements)
        elif len(only := prepared_lines(text)) == 1 and self.alone(only[0]):
            statements.append((self.alone(only[0]), "plain"))
        else:
            self.add_lines(text, statements)
        options = {option for option, _ in statements if option is not None}
        if not statements:
            return unparseable("no_decision_line")
        if len(options) > 1:
            return unparseable("conflicting_decisions")
        if [kind for _, kind in statements if kind != "mention"][-1] == "doubtful":
            return unparseable("token_not_in_options")
        return reading("valid", self.spelled[options.pop()])
