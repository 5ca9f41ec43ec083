"""Rewrite a reply's lines into forms that grammar 4 weighs rightly, and find what contradicts them (SPEC 15.1)."""

import re
from collections.abc import Iterator

from core.measure.grammar import Reading
from core.methods.v4.reading import statements as grammar_4
from core.methods.v4.reading.options import LETTER, MARK, ONLY_END, folded
from core.methods.v4.reading.statements import _INTRODUCTION_LENGTH, _Kind, _last_sentence, _Statement
from core.methods.v4.reading.wording import ADJECTIVE, KEYWORDS, LAST_WORD, LINK

from . import wording
from .options import Options

_ANY_CASE = re.IGNORECASE | re.ASCII
_LETTERED_SENTENCE = re.compile(r"([a-z])[.)] .*[.:?]")
_ROMAN_NUMERAL = re.compile(r"([IVX]{1,4})[.)] ")
_LABEL_CAN_FOLLOW = f"{MARK}{{0,16}}{LINK}?"
_IN_EVERY_CLAIM = re.compile(" [Ii][Ss][ :]")  # far quicker to look for
_ANNOUNCED = (_Kind.PLAIN, _Kind.DOUBTFUL)


class Statements(grammar_4.Statements):
    """Reads lines under one protocol's options and decision field. A claim is the words "the answer is"."""

    def __init__(self, options: Options, field: str) -> None:
        super().__init__(options, field)
        keyword = "[ -]".join(map(re.escape, self._field.split(" "))) + f"|{KEYWORDS}"
        claim = f"(?=[tm])(?<!{LETTER})(?:the|my) (?:(?:{LAST_WORD}|{ADJECTIVE}) )?({keyword}) is[ :]"
        self._claim = re.compile(claim, _ANY_CASE)
        # Seldom needed, so compiled on their first use.
        self._offer = rf"(?<!{LETTER})({keyword}) \([^()]{{1,40}} or [^()]{{1,40}}\)(?= is[ :]|:)"
        self._gloss = rf"(?<!{LETTER})(tie|better|(?:{keyword}) of)(?= \[\[)"

    def read(self, lines: list[str]) -> Reading:
        numerals = {found[1] for found in map(_ROMAN_NUMERAL.match, lines) if found}
        has_roman_list = {"I", "II"} <= numerals
        return super().read([f"- {line}" if self._is_step(line, has_roman_list) else line for line in lines])

    def _is_step(self, line: str, has_roman_list: bool) -> bool:
        """Return whether the letter that begins a line numbers a step, as in "a) Find the mass." with the option A."""
        if has_roman_list and _ROMAN_NUMERAL.match(line):
            return True
        lettered = _LETTERED_SENTENCE.match(line)
        return lettered is not None and lettered[1].upper() in self._options.names

    def _sentences(self, line: str) -> Iterator[str]:
        if ") " in line or "):" in line:  # "the answer (Yes or No) is"
            line = re.sub(self._offer, r"\1", line, flags=_ANY_CASE)
        if " [[" in line:  # "a rating of [[9]]"
            line = re.sub(self._gloss, r"\1:", line, flags=_ANY_CASE)
        for sentence in super()._sentences(line):
            yield from self._cut_at_conclusions(self._with_english_label(sentence))

    def _with_english_label(self, line: str) -> str:
        """Return "Antwort: C" as "answer: C". Hedges are known only in English, so a longer sentence is a doubt."""
        label, colon, rest = line.partition(":")
        word = folded(label).strip("#- ") if colon else ""
        if word not in wording.ANSWER_IN_OTHER_LANGUAGES or word == self._field:
            return line
        said = folded(rest)
        option, end = self._options.opening(said)
        if not rest or (option and re.match(wording.SENTENCE_ENDS, said[end:])):
            return f"answer:{rest}"
        return "answer: ?"

    def _cut_at_conclusions(self, line: str) -> Iterator[str]:
        """Yield the line, cut before each claim that concludes a sentence with an option."""
        start = 0
        for claim, said in self._claims(line):
            if claim.start() and self._concludes(claim) and self._options.opening(folded(said))[0]:
                yield line[start : claim.start()].rstrip(" ")
                start = claim.start()
        yield line[start:]

    def _claims(self, line: str) -> Iterator[tuple[re.Match[str], str]]:
        """Yield each claim, with what it says: the text up to the next one."""
        claims = list(self._claim.finditer(line)) if _IN_EVERY_CLAIM.search(line) else []
        for place, claim in enumerate(claims, 1):
            end = claims[place].start() if place < len(claims) else len(line)
            yield claim, line[claim.end() : end]

    def _concludes(self, claim: re.Match[str]) -> bool:
        before = claim.string[max(0, claim.start() - _INTRODUCTION_LENGTH) : claim.start()]
        lead = folded(_last_sentence(before))
        if re.fullmatch(_LABEL_CAN_FOLLOW, lead) or re.search(wording.CONDITION, lead):
            return False
        begins_sentence = claim[0].startswith(("The", "My")) and re.search(r"[^:,;] \Z", lead)
        return bool(begins_sentence or re.search(wording.CONCLUDING, lead) or self._label.fullmatch(lead.rstrip(" ")))

    def _statements(self, lines: list[str], unfolded: list[str]) -> Iterator[_Statement]:
        found = list(super()._statements(lines, unfolded))
        stated = {each.line: each.option for each in found if each.option and each.kind in _ANNOUNCED}
        if stated and any(map(_IN_EVERY_CLAIM.search, lines)):
            found += self._contradictions(lines, unfolded, stated)
        return iter(sorted(found, key=lambda each: each.line))

    def _contradictions(self, lines: list[str], unfolded: list[str], stated: dict[int, str]) -> Iterator[_Statement]:
        """Yield what else the reply claims under a keyword that it announces with. `stated` is by line."""
        first_use: dict[str, int] = {}
        for number, line in enumerate(lines):
            label = self._label.match(line)
            if label and (number in stated or ONLY_END.fullmatch(line, label.end())):
                first_use.setdefault(label[2], number)
        options = set(stated.values())
        for number, line in enumerate(lines):
            later = []  # named together, since that searches the whole unfolded line
            for claim, said in self._claims(line):
                if claim[1] not in first_use or line.endswith(("if ", "whether "), 0, claim.start()):
                    continue
                if option := self._options.opening(said)[0]:
                    yield _Statement(_Kind.MENTION, option, number)
                elif number > first_use[claim[1]]:
                    later.append(said)
            if later and (
                any(re.match(wording.NO_OPTION, said) for said in later)
                or self._options.named("\n".join(later), unfolded[number]) - options
            ):
                yield _Statement(_Kind.DOUBTFUL, None, number)

    def _is_doubted(self, option: str, remark: str, unfolded: str) -> bool:
        if self._options.names[option] in wording.REFUSALS:
            remark = re.sub(wording.GROUND, r"\1", remark)
        return super()._is_doubted(option, remark, unfolded)
