"""Grammar 3: read every reply that plainly states one decision, and never guess (SPEC 4.3)."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from . import json_reply
from .grammar import CONFLICT, EMPTY, NO_DECISION, NOT_AN_OPTION, Reading
from .text import SPACES, collapse, fold, is_blank

UNCLOSED_REASONING = Reading("unparseable", reason="unclosed_reasoning")

# SPEC 4.3 explains these patterns, and the vectors show what each accepts.
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"))
_PLAIN_FORMS = _INVISIBLE | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3002: ". ", 0x3001: ", "}
_PLAIN_FORMS |= {0x2019: "'", 0x2010: "-", 0x2011: "-", 0x2212: "-"}
_REASONING_TAG = re.compile(
    r"(?:<|\[(?=/?think\]))(/?)(?:think|thinking|thought|reasoning)[>\]]", re.IGNORECASE | re.ASCII
)
_WRAPPERS = re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)(?=\{)|</?answer>")

_QUOTES_AND_TICKS = "\"'\u2018\u201c\u201d\u201e\xab\xbb\u300c\u300d\u2705\u2714\U0001f449"
_OPEN = rf"[ {_QUOTES_AND_TICKS}(\[{{<$\\\u3010]"
_CLOSE = rf"[ {_QUOTES_AND_TICKS})\]}}>$\\\u3011]"
_LEAD = rf"(?:{_OPEN}|[#>\u2022]|[-+](?![0-9])|[0-9]+[.)] )*"
_LABEL = "(?:(?:so|thus|therefore), |(?:final )?answer: )?(?:my )?(?:(?:final|revised|corrected|updated) )?decision"
_LETTER = "[0-9A-Za-z\xc0-\u024f\u0370-\u052f]"

_DECISION_LINE = re.compile(f"{_LEAD}{_LABEL}{_CLOSE}*(?::(.*))?")
_LAST_MENTION = re.compile(f".*(?<!{_LETTER})(?:decision|answer|correction){_CLOSE}*(?::|(?<= )is:? )(.*)")
_ONLY_MARKS = re.compile(f"{_CLOSE}*")
_AFTER_SENTENCE = re.compile(f"(?<=[.!?]){_CLOSE}*(?={_LABEL} ?:)", re.IGNORECASE | re.ASCII)
_REMARK = "(?:[(\\[\u2013\u2014]|[,:](?![0-9])|(?<= )-+ |(?<=[.!;)\\]] )|(?<= )(?:because|since) ).*"
_ARTICLE = re.compile(f"(?<!{_LETTER})a (?!(?:is|was|would|or|and|instead)(?![a-z]))(?=[a-z])")
_LAYOUT_LINES = ("", "\\[", "\\]", "$$", "---")
_HEDGE = re.compile("[^0-9a-z]*(?:or|if|unless|is|would)(?![0-9a-z])")


class _Statement(NamedTuple):
    option: str | None  # the option that it opens with
    is_plain: bool | None  # whether it says that option and nothing against it; None for a mere mention


class _Options:
    """Recognises a protocol's options in prepared text."""

    def __init__(self, options: tuple[str, ...]) -> None:
        self._spelling = {normalise(option): option for option in options}
        any_option = "|".join(map(re.escape, sorted(self._spelling, key=len, reverse=True)))
        stated = f"(?:(?:option|plan) {_OPEN}*)??({any_option})(?:{_CLOSE}|[.!;\xb7])*"
        self._alone = re.compile(f"{_LEAD}?{stated}")
        self._tail = re.compile(f"{_OPEN}*?{stated}({_REMARK})?")
        self._named = re.compile(f"(?<!{_LETTER})(?<!{_LETTER}')(?:{any_option})(?!{_LETTER})")

    def alone(self, line: str) -> str | None:
        found = self._alone.fullmatch(collapse(fold(line)))
        return self._spelling[found[1]] if found else None

    def opening(self, tail: str) -> tuple[str | None, str | None]:
        """The option that a tail opens with, and the remark that is set off after it."""
        found = self._tail.fullmatch(tail)
        return (self._spelling[found[1]], found[2]) if found else (None, None)

    def named(self, text: str) -> set[str]:
        # The "a" of "(a safer bet)" is an article. Only its letter case tells it from option A.
        return {self._spelling[name] for name in self._named.findall(fold(_ARTICLE.sub("", collapse(text))))}


_options = lru_cache(maxsize=16)(_Options)


def read(text: str, options: Sequence[str], field: str = "decision") -> Reading:
    """
    >>> read('<think>DECISION: A</think>"Final decision: (B), a safer bet."', ["A", "B"]).token
    'B'
    """
    if is_blank(text if text.isascii() else text.translate(_INVISIBLE)):
        return EMPTY
    answer = _without_reasoning(text)
    if answer is None:
        return UNCLOSED_REASONING
    statements = _statements(answer, _options(tuple(options)), field)
    if not statements:
        return NO_DECISION
    if len({statement.option for statement in statements} - {None}) > 1:
        return CONFLICT
    last = next(statement for statement in reversed(statements) if statement.is_plain is not None)
    return Reading("valid", last.option) if last.is_plain else NOT_AN_OPTION


def normalise(option: str) -> str:
    return collapse(fold(_prepare(option))).rstrip(".!;\xb7 ")


def _prepare(text: str) -> str:
    """Take out what only formats the text."""
    if not text.isascii():
        text = text.translate(_PLAIN_FORMS)
    return _WRAPPERS.sub("", text).replace("*", "").replace("`", "").replace("_", " ")


def _without_reasoning(text: str) -> str | None:
    """The text outside reasoning spans; None if a span is never closed."""
    first, *rest = _REASONING_TAG.split(text)
    kept, inside = [first], False
    for closes, following in zip(rest[::2], rest[1::2], strict=True):
        if closes:
            if not inside:  # the server's template opened this span
                kept.clear()
            kept.append(following)
        inside = not closes
    return None if inside else "\n".join(kept)


def _statements(answer: str, options: _Options, field: str) -> list[_Statement]:
    if parts := json_reply.split(answer.lstrip("\ufeff"), field):
        before, values, after = parts
        held = [options.alone(_prepare(value or "")) for value in values]
        # The values of a repeated key have no order of precedence, so each must be an option.
        in_object = [_Statement(option, None not in held) for option in held]
        earlier = [*_stated_in(_lines(before), options, False), *in_object]
        return [*earlier, *_stated_in(_lines(after), options, bool(earlier))]
    lines = _lines(answer)
    if len(lines) == 1 and (option := options.alone(lines[0])):
        return [_Statement(option, True)]
    return list(_stated_in(lines, options, False))


def _lines(text: str) -> list[str]:
    """The non-blank lines. A decision after a finished sentence on the last one gets a line of its own."""
    lines = [line for line in _prepare(text).splitlines() if line.strip(SPACES) not in _LAYOUT_LINES]
    if lines:
        lines[-1:] = _AFTER_SENTENCE.split(collapse(lines[-1]))
    return lines


def _stated_in(lines: list[str], options: _Options, has_stated: bool) -> Iterator[_Statement]:
    is_under_label = False
    for line in lines:
        if is_under_label and (option := options.alone(line)):
            yield _Statement(option, True)
            continue
        is_under_label = False
        folded = fold(line)
        if not has_stated and "decision" not in folded:
            continue
        folded = collapse(folded)
        if labelled := _DECISION_LINE.fullmatch(folded):
            tail = labelled[1] or ""
            has_stated, is_under_label = True, bool(_ONLY_MARKS.fullmatch(tail))
            option, remark = options.opening(tail)
            is_doubted = remark and (_HEDGE.match(remark) or options.named(line.partition(":")[2]) - {option})
            yield _Statement(option, option is not None and not is_doubted)
        elif has_stated and (mention := _LAST_MENTION.fullmatch(folded)):
            # "Revised decision: B" is no decision line, but it does contradict an earlier A.
            is_under_label = bool(_ONLY_MARKS.fullmatch(mention[1]))
            yield _Statement(options.opening(mention[1])[0], None)
