"""SPEC section 13.1, "Names": how grammar 4 finds options in folded text."""

import re
from fractions import Fraction

from tests.derivation import grammar, text
from tests.derivation import wording4 as w
from tests.derivation.grammar import LETTER


def prepare(raw):
    return grammar.prepare(raw, r"\\(?:text|textbf|mathrm|mathbf)(?=\{)")


def fold(raw):
    return text.fold(raw).replace("i\u0307", "i").replace("\u0131", "i")


def tidy(raw):
    return fold(text.collapse(prepare(raw)))


def is_number(found):
    return re.fullmatch(w.NUMBER, found)


def name(raw):
    found = tidy(raw).rstrip(".!?;\xb7 ") or tidy(raw)
    found = re.sub("(?<=[^ 0-9-])-(?=[^ -])|(?<=[0-9])-(?=[^ 0-9-])", " ", found)
    return found.rstrip("0").rstrip(".") if is_number(found) and "." in found else found


def words(folded):
    return set(re.findall(w.WORD, folded))


class Names:
    """An option goes by its name here."""

    def __init__(self, options):
        self.spelled = {name(option): option for option in options if name(option)}
        self.order = sorted(self.spelled, key=len, reverse=True)
        self.pattern = f"(?:{'|'.join(f'({self.spelling(each)})' for each in self.order) or '(?!)'})(?!{LETTER})"

    def spelling(self, option):
        if not is_number(option):
            return w.GAP.join(map(re.escape, option.split(" "))) + r"\??" * ("?" in prepare(self.spelled[option]))
        top = re.escape(max(filter(is_number, self.spelled), key=Fraction))
        zeros = "0*" if "." in option else r"(?:\.0+)?"
        return rf"{re.escape(option)}{zeros}(?:(?: ?/ ?| \(?out of ){top}(?:\.0+)?)?"

    def at(self, before, line, place=0):
        """The option that NAME finds after the expression `before`, and the rest of the line."""
        match = re.compile(before + self.pattern).match(line, place)
        return (self.order[match.lastindex - 1], line[match.end() :]) if match else (None, "")

    def alone(self, line):
        option, rest = self.at(f"{w.MARK}{{0,16}}?{w.NOUN}", line)
        return option if re.fullmatch(w.END, rest) else None

    def opening(self, line, place):
        """The option and its remark, or None."""
        option, rest = self.at(f"{w.OPEN}{{0,16}}?{w.NOUN}", line, place)
        return (option, rest) if option and re.match(w.SETOFF, rest) else None

    def named(self, folded, unfolded):
        matches = re.finditer(f"(?<!{LETTER})(?<!{LETTER}'){self.pattern}", folded)
        return {
            self.order[match.lastindex - 1]
            for match in matches
            if not (match[0] == "no" and re.match(w.FOLLOWS, folded[match.end() :]))
            if match[0] != "a" or re.search(w.whole(f"A|a(?!{w.FOLLOWS})"), unfolded)
        }

    def extends(self, folded, option):
        own = words(option)
        return any((words(folded) & words(other)) - own - {"not"} for other in self.order if own <= words(other))

    def doubts(self, remark, option, unfolded):
        return not re.fullmatch(w.END, remark) and bool(
            re.match(w.HEDGE, remark)
            or re.search(w.RETRACT, remark)
            or (is_number(option) and re.search(w.SCALE, remark))
            or self.extends(remark, option)
            or self.named(remark, unfolded) - {option}
        )

    def bare(self, line, unfolded):
        """The line's bare option, and whether it is clear."""
        if option := self.alone(line):
            return option, True
        option, rest = self.at(f"(?!{w.ITEM})", line)
        if not (option and (re.match(w.APART, rest) or line.startswith(("yes, ", "no, ")))):
            return None, False
        return option, not (re.search(w.RESERVE, rest) or self.doubts(rest, option, unfolded))
