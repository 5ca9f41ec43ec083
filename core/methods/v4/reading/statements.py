"""Find what the lines of a reply state, and weigh it (SPEC 13.1)."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from core.measure.grammar import CONFLICT, NO_DECISION, NOT_AN_OPTION, Reading

from . import wording
from .options import CLOSE, LETTER, MARK, ONLY_END, OPEN, Options, folded, is_number, normalise

_INTRODUCTION_LENGTH = 200
_LIST_ITEM = re.compile(r"[-+#>\u2022]+ |[0-9]+[.)] ")
_FIRST_WORD = re.compile(f"{OPEN}{{0,16}}[^ ]*")
_NUMBER_FOLLOWS = re.compile(f"{OPEN}{{0,16}}-?[0-9]")
_MARKER = re.compile(r"\[\[")


class _Kind(Enum):
    PLAIN = auto()  # an announced option, with nothing against it
    DOUBTFUL = auto()  # an announcement that is hedged, withdrawn or holds no option
    MENTION = auto()  # decides nothing, but contradicts another option
    BARE = auto()  # an option that nothing announces
    ASIDE = auto()  # an item of a list, or a keyword that is about something else


class _Statement(NamedTuple):
    kind: _Kind
    option: str | None
    line: int


class Statements:
    """Reads lines under one protocol's options and decision field."""

    def __init__(self, options: Options, field: str) -> None:
        self._options = options
        self._field = normalise(field) or "decision"
        keyword = f"(?:{re.escape(self._field).replace(re.escape(' '), '[ -]')}|{wording.KEYWORDS})"
        label = f"{wording.LINK}?(?:(?:my|the) )?(?:({wording.LAST_WORD}) |(?:{wording.ADJECTIVE}) )?({keyword})"
        close = f"{CLOSE}{{0,16}}"
        self.tag_names = re.compile(f"(?:final )?{keyword}")
        self._label = re.compile(rf"{MARK}{{0,16}}{label}{close}(:|\Z|=| is(?::| |\Z)| - |[\u2013\u2014])")
        self._next_label = re.compile(f" ?{label} ?:")
        self._cut = re.compile(rf"[.!?](?<!\A[0-9]\.){close}(?={label}(?: ?:| is[ :]))", re.IGNORECASE | re.ASCII)
        self._cue = re.compile(
            rf"\[\[|(?<!{LETTER})(?:(?:{keyword}|correction){close}(?::| is(?::| |\Z))|(?:{wording.PREFERENCE}) )"
        )

    def read(self, lines: list[str]) -> Reading:
        unfolded = [piece for line in lines for piece in self._sentences(line)]
        lines = folded("\n".join(unfolded)).split("\n")
        found = list(self._statements(lines, unfolded))
        announced = [each for each in found if each.kind in (_Kind.PLAIN, _Kind.DOUBTFUL)]
        bare = [each for each in found if each.kind is _Kind.BARE]
        listed = {each.option for each in found if each.kind in (_Kind.BARE, _Kind.ASIDE)} - {None}
        if announced and len(listed) > 1:  # headings, or a list of the options
            bare = [each for each in bare if each.line == len(lines) - 1 and _is_unlisted(lines[-1], self._options)]
        mentions = [each for each in found if each.kind is _Kind.MENTION]
        if len({each.option for each in announced + bare + mentions} - {None}) > 1:
            return CONFLICT
        if announced:
            last = announced[-1]
            is_plain = last.kind is _Kind.PLAIN and not self._runs_on(last, lines)
            return Reading("valid", last.option) if is_plain else NOT_AN_OPTION
        if bare and len(listed) == 1 and (self._opens(bare[0], lines, unfolded) or self._closes(bare[-1], lines)):
            return Reading("valid", bare[0].option)
        return NOT_AN_OPTION if any(each.option is None for each in found) else NO_DECISION

    def _sentences(self, line: str) -> Iterator[str]:
        """The line, cut where a label follows a finished sentence."""
        start = 0
        for cut in self._cut.finditer(line):
            yield line[start : cut.start() + 1]
            start = cut.end()
        yield line[start:]

    def _statements(self, lines: list[str], unfolded: list[str]) -> Iterator[_Statement]:
        binding = {"decision", self._field}  # the keywords under which anything but an option is a doubt
        off_scale: set[str] = set()  # the keywords that were given a number that is no option
        has_stated = False
        heading = None  # the keyword that the line before left open
        for number, line in enumerate(lines):
            option, is_clear = self._bare(line, unfolded[number])
            if option and is_clear and (heading or _MARKER.search(line)):
                binding.add(heading or "decision")
                has_stated = True
                yield _Statement(_Kind.PLAIN, option, number)
                continue
            heading = None
            if option:
                yield _Statement(_Kind.BARE if is_clear else _Kind.ASIDE, option, number)
                if is_clear:
                    continue
            label = self._label.match(line)
            stated, is_plain = self._announced(line, unfolded[number], label)
            if stated:
                has_stated = True
                keyword = label[2] if label else "decision"
                binding.add(keyword)
                is_plain &= keyword not in off_scale
                yield _Statement(_Kind.PLAIN if is_plain else _Kind.DOUBTFUL, stated, number)
                continue
            if label and not option:
                heading = label[2] if ONLY_END.fullmatch(line, label.end()) else None
                if label[3] in (":", ""):
                    is_binding = bool(label[1]) or label[2] in binding
                    has_stated |= is_binding
                    if _NUMBER_FOLLOWS.match(line, label.end()):
                        off_scale.add(label[2])
                    yield _Statement(_Kind.DOUBTFUL if is_binding else _Kind.ASIDE, None, number)
            if has_stated:
                for cue in self._cue.finditer(line):
                    if mentioned := self._options.opening(line, cue.end())[0]:
                        yield _Statement(_Kind.MENTION, mentioned, number)
                if re.search(wording.INSTEAD, line):
                    for named in self._options.named(line, unfolded[number]):
                        yield _Statement(_Kind.MENTION, named, number)
                if re.search(wording.RETRACTION, line):
                    yield _Statement(_Kind.DOUBTFUL, None, number)

    def _announced(self, line: str, unfolded: str, label: re.Match[str] | None) -> tuple[str | None, bool]:
        """The option after the line's label or in its first `[[ ]]`, and whether it is free of doubt."""
        option, end = None, 0
        if label:
            option, end = self._options.opening(line, (self._next_label.match(line, label.end()) or label).end())
        if not option and (marker := _MARKER.search(line)):
            before = _last_sentence(line[: marker.start()])
            if re.search(wording.INTRODUCTION, before) and not re.search(wording.SUPPOSITION, before):
                option, end = self._options.opening(line, marker.end())
        return option, option is not None and not self._is_doubted(option, line[end:], unfolded)

    def _bare(self, line: str, unfolded: str) -> tuple[str | None, bool]:
        """The option that a line is, or begins with before a remark, and whether it is free of doubt."""
        if option := self._options.alone(line):
            return option, True
        option, end = self._options.first(line)
        if option is None or _LIST_ITEM.match(line):
            return None, False
        remark = line[end:]
        if not (re.match(wording.BARE_REMARK, remark) or line.startswith(("yes, ", "no, "))):
            return None, False
        return option, not (re.search(wording.RESERVATION, remark) or self._is_doubted(option, remark, unfolded))

    def _is_doubted(self, option: str, remark: str, unfolded: str) -> bool:
        return not ONLY_END.fullmatch(remark) and bool(
            re.match(wording.HEDGE, remark)
            or re.search(wording.RETRACTION, remark)
            or (is_number(self._options.names[option]) and re.search(wording.ANOTHER_SCALE, remark))
            or self._options.extends(option, remark)
            or self._options.named(remark, unfolded) - {option}
        )

    def _runs_on(self, statement: _Statement, lines: list[str]) -> bool:
        """Whether the next line continues the option into a longer one."""
        word = _FIRST_WORD.match("".join(lines[statement.line + 1 : statement.line + 2]))
        return bool(statement.option and word and self._options.extends(statement.option, word[0]))

    def _opens(self, bare: _Statement, lines: list[str], unfolded: list[str]) -> bool:
        """Whether a bare option is the first line, and the rest says nothing against it."""
        return (
            bare.line == 0
            and not self._runs_on(bare, lines)
            and not any(re.search(wording.RETRACTION, line) for line in lines[1:])
            and self._options.named("\n".join(lines[1:]), "\n".join(unfolded[1:])) <= {bare.option}
        )

    def _closes(self, bare: _Statement, lines: list[str]) -> bool:
        """Whether a bare option is the last line, as the conclusion of the prose before it."""
        if not 0 < bare.line == len(lines) - 1 or not _is_unlisted(lines[-1], self._options):
            return False
        return not re.search(wording.SUPPOSITION, _last_sentence(lines[-2] + " "))


def _is_unlisted(line: str, options: Options) -> bool:
    return options.alone(line) is not None and not _LIST_ITEM.match(line)


def _last_sentence(text: str) -> str:
    return re.split("[.!?] ", text[-_INTRODUCTION_LENGTH:])[-1]
