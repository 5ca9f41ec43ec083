"""SPEC section 14.3. A canonical value is None, or a pair of a sort and its content, which Python orders rightly."""

import json
import re
from dataclasses import dataclass
from fractions import Fraction

from tests.derivation.basics import exact
from tests.derivation.text import collapse, fold, without

NO_DECISION, UNKNOWN = None, ""
CALLS = "(calls)"
NUMBER, TEXT, LIST, OBJECT, AMOUNT = range(5)
NUMERAL = (
    r"[-+]?(?:(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,30}|0|[1-9][0-9]{0,99})(?:\.[0-9]{1,100})?|\.[0-9]{1,100})"
    r"(?:e[-+]?[0-9]{1,3})?"
)
SIGN, CJK = r"[!-@\[-`{-~]", "[\u3040-\u9fff]"
IDLE_SPACE = f"(?<=[a-z]) (?={SIGN})|(?<={SIGN}) (?=[a-z])|(?<={CJK}) | (?={CJK})"
PLAIN_SIGNS = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2212\u3002", "''\"\"---.")
PLAIN_SIGNS |= {point: point - 0xFEE0 for point in range(0xFF01, 0xFF5F)}
TRUTHS = {(TEXT, "true"): (NUMBER, 1), (TEXT, "false"): (NUMBER, 0)}


def member_path(path, key):
    return key if path in ("", CALLS) else f"{path}.{key}"


def general(path):
    first, *later = fold(path).split(".")
    return ".".join([first, *(step for step in later if not re.fullmatch("[0-9]+", step))])


def is_under(path, other):
    return path == other or path.startswith(other + ".")


def flattened(members):
    flat = {}
    for key, value in members.items():
        if isinstance(value, dict) and value:
            flat |= {f"{key}.{rest}": inner for rest, inner in flattened(value).items()}
        else:
            flat[key] = value
    return flat


def leaves(value, path=""):
    """Each with its general path."""
    if isinstance(value, dict):
        return [leaf for key, inner in value.items() for leaf in leaves(inner, member_path(path, key))]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, path)]
    return [(general(path), value)]


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)


def plain_text(string):
    return collapse(fold(without("\xad\u200b\u200e\u200f\u2060\ufe0f\ufeff", string).translate(PLAIN_SIGNS)))


def canonical_string(string, drops_articles=False):
    text = plain_text(string)
    if drops_articles:
        text = re.sub(r"\A(?:an?|the) (?=.)", "", text)
    text = re.sub(r" *[.,;]\Z", "", text) or text
    if re.fullmatch(NUMERAL, text) and not (text[0] == "+" and sum(map(str.isdigit, text)) >= 7):
        return NUMBER, Fraction(text.replace(",", ""))
    for sign in re.findall("[$%\xa2-\xa5\u20a0-\u20c0]", text)[:1]:
        left, _, right = text.partition(sign)
        numeral = left + right.removeprefix(" ") if right else left.removesuffix(" ")
        if (not right or left in ("", "-")) and "e" not in numeral and re.fullmatch(NUMERAL, numeral):
            return AMOUNT, (sign, Fraction(numeral.replace(",", "")))
    return (TEXT, re.sub(IDLE_SPACE, "", text)) if text else None


def is_sort(value, sort):
    return value is not None and value[0] == sort


@dataclass
class Terms:
    """The terms of comparison."""

    options: tuple = ()
    ordered: tuple = ()
    within: dict = ()
    is_free: bool = False
    field: str = "decision"
    label_field: str = "decision"

    def decision_of(self, members):
        fields = flattened(members)
        if list(fields) == [self.field]:
            value = fields[self.field]
            if isinstance(value, bool | int | float):
                return json.dumps(value)
            if isinstance(value, str) and canonical_string(value) and not value.startswith("{"):
                return value
        return json.dumps(fields, sort_keys=True, ensure_ascii=False, separators=(",", ":"))

    def fields(self, decision):
        if not decision:
            return {}
        if decision.startswith("{") and decision not in self.options:
            try:
                return json.loads(decision)
            except ValueError:
                pass
        return {self.field: decision}

    def canonical(self, value, path=""):
        if value is None:
            return None
        if isinstance(value, list):
            items = [found for item in value if (found := self.canonical(item, path))]
            if len(items) < 2:
                return items[0] if items else None
            return LIST, tuple(items if general(path) in map(general, self.ordered) else sorted(items))
        if isinstance(value, dict):
            members = [(key, self.canonical(value[key], member_path(path, key))) for key in sorted(value)]
            kept = tuple(member for member in members if member[1])
            return (OBJECT, kept) if kept else None
        return canonical_string(as_text(value))

    def of_field(self, value, name=""):
        return canonical_string(value, self.is_free) if isinstance(value, str) else self.canonical(value, name)

    def values(self, decision):
        return {name: self.of_field(value, name) for name, value in self.fields(decision).items()}

    def allowance(self, path):
        fitting = [each for each in self.within if each == "" or is_under(general(path), general(each))]
        return exact(self.within[max(fitting, key=len)]) if fitting else 0

    def are_near(self, x, y, path):
        if x is None or y is None or x[0] != y[0] or x[0] in (TEXT, AMOUNT):
            return x == y
        (sort, x), (_, y) = x, y
        if sort == NUMBER:
            return abs(x - y) <= self.allowance(path)
        if len(x) != len(y):
            return False
        if sort == LIST:
            return all(self.are_near(a, b, path) for a, b in zip(x, y, strict=True))
        return all(k == j and self.are_near(a, b, member_path(path, k)) for (k, a), (j, b) in zip(x, y, strict=True))

    def changed(self, one, other):
        if not (one and other) or one == other:
            return []
        if one in self.options and other in self.options and not any(dict(self.within).values()):
            return [self.field]
        x, y = self.values(one), self.values(other)
        names = [name for name in sorted(x | y) if not self.are_near(x.get(name), y.get(name), name)]
        return [name for name in names if name != CALLS] or names

    def differ(self, one, other):
        if UNKNOWN in (one, other) or one == other:
            return False
        return NO_DECISION in (one, other) or bool(self.changed(one, other))

    def marks(self, decision, label):
        if decision in self.options and label in self.options:
            return {self.field: decision == label}
        return {name: self.has(decision, name, wanted) for name, wanted in self.values(label).items()}

    def has(self, decision, name, wanted):
        if not decision:
            return False
        values = {fold(key): value for key, value in self.values(decision).items()}
        key = fold(self.label_field if name == self.field and fold(name) not in values else name)
        if wanted is None:
            return all(value is None for each, value in values.items() if is_under(each, key))
        accepted = [wanted]
        if self.is_free and is_sort(wanted, LIST):
            accepted += [canonical_string(item[1], True) if is_sort(item, TEXT) else item for item in wanted[1]]
        found = values.get(key)
        return found is not None and TRUTHS.get(found, found) in [TRUTHS.get(each, each) for each in accepted]

    def is_right(self, decision, label):
        return bool(decision and label) and (decision == label or all(self.marks(decision, label).values()))

    def held(self, decision, answers):
        if decision in answers:
            return decision
        found = [answer for answer in answers if self.of_field(answer) in self.values(decision).values()]
        return found[0] if len(found) == 1 else None


def terms_of(protocol):
    deciding = protocol["deciding"]
    return Terms(
        options=protocol["options"],
        ordered=deciding["ordered"],
        within={"": protocol["within"]} | deciding["within"],
        is_free=deciding["form"] == "free",
        field="tool" if deciding["tools"] and len(deciding["only"]) != 1 else protocol["decision_field"],
        label_field=deciding["label_field"],
    )
