"""SPEC section 14.4: parsing, paths and short answers, which need no protocol."""

import json
import re
from decimal import Decimal

from tests.derivation import wording4 as w
from tests.derivation.grammar import ASCII_CASE
from tests.derivation.grammar4 import body_end
from tests.derivation.grammar5 import END_TOKEN
from tests.derivation.scan.decisions import is_under
from tests.derivation.text import collapse, fold, lines

BOXED = r"\\boxed\{(?:\\text\{([^{}\n]{1,200})\}|([^{}\n]{1,200}))\}"
TAGGED = r"(?im)<answer>([^<]{1,400})</answer>|^#### +([-+]?[0-9][0-9,.]*) *$"
PAIRS = ['""', "\u201c\u201d", "``", "$$"]


def refuse(_):
    raise ValueError("does not parse")


def members(pairs):
    found = {}
    for key, value in pairs:
        if found.get(key, value) != value:
            refuse(key)
        found[key] = value
    return found


def integer(spelled):
    return int(spelled) if len(spelled) <= 100 else spelled


def fraction(spelled):
    shortest = repr(float(spelled))
    if spelled == shortest or (len(spelled) <= 20 and "inf" not in shortest and Decimal(spelled) == Decimal(shortest)):
        return float(spelled)
    return spelled


def depth(value):
    if isinstance(value, dict | list):
        return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0


def parse(text):
    """Raises ValueError if the text does not parse."""
    hooks = {"object_pairs_hook": members, "parse_int": integer, "parse_float": fraction, "parse_constant": refuse}
    try:
        value = json.loads(text, strict=False, **hooks)
    except json.JSONDecodeError:
        value = json.loads(re.sub(rf"({w.STRING})|,(?=[ \t\r\n]*[\]}}])", r"\1", text), strict=False, **hooks)
    return value if depth(value) <= 64 else refuse(value)


def objects_in(text):
    found = []
    while start := re.search(w.BODY, text):
        end = body_end(text, start.start())
        try:
            found.append(parse(text[start.start() : end]))
        except ValueError:
            return []
        text = text[end:]
    return found


def values_at(value, path):
    if path == "":
        return [value]
    if isinstance(value, dict):
        keys = [key for key in value if is_under(path, fold(key))]
        return [found for key in keys for found in values_at(value[key], path[len(fold(key)) + 1 :])]
    if not isinstance(value, list):
        return []
    step, _, rest = path.partition(".")
    if re.fullmatch("[0-9]{1,9}", step):
        return values_at(value[int(step)], rest) if int(step) < len(value) else []
    return [found for item in value for found in values_at(item, path)]


def unwrapped(answer):
    for opening, closing in PAIRS:
        inside = re.fullmatch(rf"{re.escape(opening)}(.+){re.escape(closing)}\.?", answer)
        if inside and len(answer) <= 200:
            return inside[1]
    return answer


def under_a_heading(rest, is_edition_2):
    listed = []
    for line in rest if is_edition_2 else []:
        if not re.match("(?:[-*+\u2022]|[0-9]{1,3}[.)]) ", line):
            break
        listed.append(line)
    return " ".join(listed) if listed else [*rest, ""][0]


def short_answers(text, field, is_edition_2):
    text = re.sub(END_TOKEN, "\n", text, flags=ASCII_CASE)
    answers = [match[1] or match[2] for marks in (BOXED, TAGGED) for match in re.finditer(marks, text)]
    kept = [line for line in map(collapse, lines(text.replace("**", ""))) if line]
    words = f"(?:final )?(?:answer|decision|{re.escape(field)})"
    marker = rf"(?ai)(?:^[#> ]*|[.!?] ){words} ?[:\uff1a] ?|\bthe {words} is(?::| |$) ?"
    if not answers:
        for number, line in enumerate(kept):
            if re.search(marker, line):
                answers.append(re.split(marker, line)[-1] or under_a_heading(kept[number + 1 :], is_edition_2))
    if not answers and len(kept) == 1:
        answers = kept
    answers = [unwrapped(collapse(answer)) for answer in answers]
    return answers if all(1 <= len(answer) <= 200 and answer.count(" ") < 20 for answer in answers) else []
