"""Recognise a protocol's options, however they are typeset (SPEC 13.1)."""

import re
from collections.abc import Sequence
from decimal import Decimal

from core.measure.text import collapse, fold

INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"))
_PLAIN_FORMS = INVISIBLE | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3002: ". ", 0x3001: ", "}
_PLAIN_FORMS |= {0x2019: "'", 0x2010: "-", 0x2011: "-", 0x2212: "-"}
_LATEX_FONT = re.compile(r"\\(?:text|textbf|mathrm|mathbf)(?=\{)")

# Marks repeat a bounded number of times, so that no pattern built from them takes quadratic time.
_QUOTES_AND_TICKS = "\"'\u2018\u201c\u201d\u201e\xab\xbb\u300c\u300d\u2705\u2714\U0001f449"
OPEN = rf"(?:[ {_QUOTES_AND_TICKS}(\[{{$\\\u3010]|<(?! ?[0-9])|<(?=[0-9]+>))"
CLOSE = rf"[ {_QUOTES_AND_TICKS})\]}}>$\\\u3011]"
MARK = rf"(?:{OPEN}|[#\u2022]|>(?![0-9])|[-+](?![0-9])|[0-9]{{1,3}}[.)] )"
LETTER = "[0-9A-Za-z\xc0-\u024f\u0370-\u052f]"
_END = f"{CLOSE[:-1]}.!;\xb7]*"
ONLY_END = re.compile(_END)

_NOUN = "(?:option|plan|choice|response|assistant|output)"
_SET_OFF = re.compile(rf"{_END}(?:\Z|[(\[\u2013\u2014]|[,:](?![0-9])| -+ |[.!;)\]] | (?:because|since) )")
_GAP = r"(?: ?[,:;(\[] ?| ?[\u2013\u2014] ?| -+ |[ -])"  # one set of both kinds compiles slowly
_JOINING_HYPHEN = re.compile("(?<=[^ 0-9-])-(?=[^ -])|(?<=[0-9])-(?=[^ 0-9-])")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_WORD = re.compile(r"[^ -/:-@\[-`{-~\u2013\u2014]+")
_NOUN_FOLLOWS = " (?!(?:is|was|would|or|and|if|instead)(?![a-z]))[a-z]"
_LETTER_A = f"(?<!{LETTER})(?:A|a(?!{_NOUN_FOLLOWS}))(?!{LETTER})"
_DETERMINER = re.compile(f"no{_NOUN_FOLLOWS}")


def normalise(option: str) -> str:
    """The name under which an option, or a label, is matched.

    >>> normalise("Not-Spam."), normalise("NOT_SPAM"), normalise("3.0")
    ('not spam', 'not spam', '3')
    """
    text = folded(collapse(prepare(option)))
    name = _JOINING_HYPHEN.sub(" ", text.rstrip(".!?;\xb7 ") or text)
    return name.rstrip("0").rstrip(".") if "." in name and is_number(name) else name


def prepare(text: str) -> str:
    """Take out what only formats the text."""
    if not text.isascii():
        text = text.translate(_PLAIN_FORMS)
    return _LATEX_FONT.sub("", text).replace("*", "").replace("`", "").replace("_", " ")


def folded(text: str) -> str:
    """Fold letter case, and with it the Turkish dotted and dotless i."""
    return fold(text).replace("i\u0307", "i").replace("\u0131", "i")


def is_number(name: str) -> bool:
    return bool(_NUMBER.fullmatch(name))


class Options:
    """Finds options in text that is prepared, collapsed and folded."""

    def __init__(self, options: Sequence[str]) -> None:
        self.names = {option: normalise(option) for option in options}
        self._by_name = {name: option for option, name in self.names.items() if name}
        self._longest_first = sorted(self._by_name.values(), key=lambda option: -len(self.names[option]))
        self._top = max(filter(is_number, self._by_name), key=Decimal, default="")
        # An empty group ends each alternative, and its number tells which one matched.
        any_name = "|".join(f"{self._spellings(option)}()" for option in self._longest_first) or "(?!)"
        name = f"(?:{any_name})(?!{LETTER})"
        noun = f"(?:{_NOUN} {OPEN}{{0,16}}?)??"
        self._name = re.compile(name)
        self._after_quotes = re.compile(f"{OPEN}{{0,16}}?{noun}{name}")
        self._after_marks = re.compile(f"{MARK}{{0,16}}?{noun}{name}")
        self._anywhere = f"(?<!{LETTER})(?<!{LETTER}'){name}"  # seldom needed, so compiled on its first use
        words = {option: set(_WORD.findall(name)) for option, name in self.names.items()}
        self._extensions = {
            option: set().union(*(other for other in words.values() if own < other)) - own - {"not"}
            for option, own in words.items()
        }

    def called(self, text: str) -> str | None:
        """The option that has the same name as this unprepared text."""
        return self._by_name.get(normalise(text))

    def alone(self, line: str) -> str | None:
        """The option that a line holds, with nothing else but marks."""
        found = self._after_marks.match(line)
        return self._option(found) if found and ONLY_END.fullmatch(line, found.end()) else None

    def first(self, line: str) -> tuple[str | None, int]:
        """The option that stands at the very start of a line, and where it ends."""
        found = self._name.match(line)
        return (self._option(found), found.end()) if found else (None, 0)

    def opening(self, line: str, start: int = 0) -> tuple[str | None, int]:
        """The option that opens the line from `start`, if it is set off from what follows, and where it ends."""
        found = self._after_quotes.match(line, start)
        return (self._option(found), found.end()) if found and _SET_OFF.match(line, found.end()) else (None, 0)

    def named(self, text: str, unfolded: str) -> set[str]:
        """The options that the text names. The "a" of "a bet" and the "no" of "no harm" name none."""
        has_letter_a = re.search(_LETTER_A, unfolded)
        return {
            self._option(found)
            for found in re.finditer(self._anywhere, text)
            if (found[0] != "a" or has_letter_a) and not (found[0] == "no" and _DETERMINER.match(text, found.start()))
        }

    def extends(self, option: str, text: str) -> bool:
        """Whether the text has a word of a longer option that holds this one, as "changes" is to "approve"."""
        words = self._extensions[option]
        return bool(words) and any(found[0] in words for found in _WORD.finditer(text))

    def _option(self, found: re.Match[str]) -> str:
        return self._longest_first[(found.lastindex or 0) - 1]

    def _spellings(self, option: str) -> str:
        name = self.names[option]
        if is_number(name):
            zeros = "0*" if "." in name else r"(?:\.0+)?"
            return rf"{re.escape(name)}{zeros}(?:(?: ?/ ?| \(?out of ){re.escape(self._top)}(?:\.0+)?)?"
        return _GAP.join(map(re.escape, name.split(" "))) + (r"\??" if "?" in prepare(option) else "")
