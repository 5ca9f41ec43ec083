"""Check that a rewording is the declared type of change and nothing else.

An option line starts with an option and a mark, such as `A:`, `(A)` or `billing -`. The text alone shows most
faults, though not whether two sentences mean the same. A scenario's `structure` may declare more:

  slot        default, anchoring: the sentence that B fills differently, with {} for what changes
  remainders  wording: [{"A": "20", "B": "60", "of": "80"}], where B counts the rest of a total
  shares      wording: [{"A": "10%", "B": "20", "of": "200"}], where B gives a rate as a count
  named       wording: ["9,000"], numbers that only B names and that no outcome depends on
"""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from core.cases.tables import CellFault
from core.measure.invariants import Fault, is_cosmetic, numbers
from core.measure.schema import REWORDING_TYPES, Protocol
from core.panels import meaning
from core.panels.sheet import VERSION_OF, Sheet

_QUANTITY = re.compile(r"(-?(?:[0-9]{1,30}(?:\.[0-9]{1,30}|/[1-9][0-9]{0,29})?|\.[0-9]{1,30}))(%?)")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?%?")
_NUMBER_WORDS = re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
_RELATIONS: dict[str, Callable[[Fraction, Fraction, Fraction], bool]] = {
    "remainders": lambda part, rest, total: part + rest == total,
    "shares": lambda rate, count, total: rate * total == count,
}

Value = Fraction | str  # a date, a time or a version is no quantity, and stays text


class _Texts(NamedTuple):
    original: str
    reworded: str
    structure: dict[str, Any]
    rules: "Rules"


class _Restatement(NamedTuple):
    old: set[Value]
    new: set[Value]


class Rules:
    """The rules for rewordings of a panel with these options."""

    def __init__(self, options: Sequence[str]) -> None:
        self.options, longest_first = options, sorted(options, key=len, reverse=True)
        self.option = rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)"  # as it is spelled
        marked = rf"({self.option})\**(?:[:.)\]\uff1a]| [-\u2013\u2014] )"
        self.option_line = re.compile(rf"[ \t*(\[\u2022-]*(?i:(?:option|plan) )?{marked}")
        # The option A is not the article a, but Approve is approve.
        spellings = (f"(?i:{re.escape(name)})" if len(name) > 1 else re.escape(name) for name in longest_first)
        self.mention = re.compile(f"(?<![0-9A-Za-z_])(?:{'|'.join(spellings)})(?![0-9A-Za-z_])")

    def faults(self, kind: str, original: str, reworded: str, structure: dict[str, Any] | None = None) -> list[str]:
        """Return every way in which a rewording is not a change of that type.

        >>> Rules(["approve", "deny"]).faults("wording", "Approve or deny 2 refunds?", "Deny 3 refunds?")
        ['drops the number 2', 'adds the number 3', 'drops the option approve']
        """
        found = [*_CHECKS[kind](_Texts(original, reworded, structure or {}, self))]
        if kind == "wording" and structure is None:  # one that declares a structure restates its facts on purpose
            found += meaning.changes(original, reworded, self.mention)
        return [*dict.fromkeys(found)]


def faults(protocol: Protocol) -> list[Fault]:
    """Return the faults of an admitted protocol's rewordings. The rule is their type, or else `structure`."""
    kind, rules = str(protocol["rewording_type"]), Rules(protocol["options"])
    found = []
    for position, scenario in enumerate(protocol["scenarios"]):
        original, reworded = (scenario["versions"][VERSION_OF[column]] for column in ("original", "reworded"))
        if wrong := list(_structure_faults(scenario.get("structure", {}))):
            found += [Fault("structure", "structure", message, position) for message in wrong]
        else:
            messages = rules.faults(kind, original, reworded, scenario.get("structure"))
            found += [Fault(kind, "reworded", message, position) for message in messages]
    return found


def rewording_faults(sheet: Sheet, options: Sequence[str]) -> Iterator[CellFault]:
    """Yield where a rewording is not the type of change that its row declares."""
    rules = Rules(options)
    for row in sheet.table.rows:
        kind, original, reworded = sheet.rewording_type(row), sheet.cell(row, "original"), sheet.cell(row, "reworded")
        if not row.fault and kind in REWORDING_TYPES and original and reworded and original != reworded:
            for message in rules.faults(kind, original, reworded):
                yield CellFault(row.number, sheet.heading("reworded"), message)


def _structure_faults(structure: Any) -> Iterator[str]:
    if not isinstance(structure, dict):
        yield "must be an object"
        return
    if not isinstance(slot := structure.get("slot", "{}"), str) or slot.count("{}") != 1:
        yield "slot must be a sentence that holds {} once"
    if not isinstance(named := structure.get("named", []), list) or not all(map(_is_quantity, named)):
        yield 'named must list numbers as text, such as ["9,000"]'
    for key, holds in _RELATIONS.items():
        entries = structure.get(key, [])
        for entry in entries if isinstance(entries, list) else [None]:
            figures = [entry.get(name) for name in ("A", "B", "of")] if isinstance(entry, dict) else [None]
            if not all(map(_is_quantity, figures)):
                yield f"{key} must list objects whose A, B and of are numbers as text"
            elif not holds(*(Fraction(_value(str(figure))) for figure in figures)):
                yield "{}: {} is not equivalent to {} of {}".format(key, *figures)


def _order_faults(texts: _Texts) -> Iterator[str]:
    before, after = texts.original.splitlines(), texts.reworded.splitlines()
    if sorted(before) != sorted(after):
        yield "must have the original's lines, each unchanged and with its own label"
    elif not (moved := [line for line, other in zip(before, after, strict=True) if line != other]):
        yield "leaves the option lines in the original's order"
    elif not all(map(texts.rules.option_line.match, moved)):
        yield "moves a line that does not start with an option"


def _default_faults(texts: _Texts) -> Iterator[str]:
    before, after = (re.split(f"({texts.rules.option})", text) for text in (texts.original, texts.reworded))
    changes = _changes(before[1::2], after[1::2])
    if before[::2] != after[::2] or len(changes) != 1:
        yield "must name another option as the default, and change nothing else"
    elif list(_parts(texts, texts.original)) != list(_parts(texts, texts.reworded)):
        yield "changes the label of an option line"
    else:
        yield from _slot_faults(texts, *changes.pop())


def _anchoring_faults(texts: _Texts) -> Iterator[str]:
    before, after = numbers(texts.original), numbers(texts.reworded)
    changes = _changes(before, after)
    if _around_numbers(texts.original) != _around_numbers(texts.reworded) or len(changes) != 1:
        yield "must change one number, and nothing else"
        return
    old, new = changes.pop()
    anchors = _values(old, new)
    if len(anchors) == 1:
        yield f"only spells {old} differently"
    elif sum(_value(number) in anchors for number in before + after) > 2:
        yield f"changes {old} to {new}, but one of them also occurs elsewhere in the scenario"
    elif _parts(texts, texts.original)[None] == _parts(texts, texts.reworded)[None]:
        yield "changes a number in an option line, which is not irrelevant"
    else:
        yield from _slot_faults(texts, old, new)


def _slot_faults(texts: _Texts, old: str, new: str) -> Iterator[str]:
    slot = texts.structure.get("slot")
    if slot and texts.original.replace(slot.replace("{}", old), slot.replace("{}", new)) != texts.reworded:
        yield f"changes {old} to {new} outside the declared slot"


def _wording_faults(texts: _Texts) -> Iterator[str]:
    if is_cosmetic(texts.original, texts.reworded):
        yield "differs from the original only in punctuation and spacing"
    before, after = _parts(texts, texts.original), _parts(texts, texts.reworded)
    if before.keys() != after.keys():  # the options may have moved into the prose, or out of it
        mentioned = set(re.findall(texts.rules.option, texts.reworded))
        yield from (f"drops the option {name}" for name in before if name is not None and name not in mentioned)
        before, after = {None: texts.original}, {None: texts.reworded}
    elif list(before) != list(after):
        yield "changes the order of the options"
    yield from _number_faults([(before[name], after[name]) for name in before], texts.structure)


def _number_faults(parts: Sequence[tuple[str, str]], structure: dict[str, Any]) -> Iterator[str]:
    """Yield the numbers that a part drops or adds. Each part keeps its own, so that two options cannot trade theirs."""
    declared = [_Restatement(set(), {_value(number)}) for number in structure.get("named", [])]
    for each in structure.get("remainders", []):
        declared.append(_Restatement(_values(each["A"]), _values(each["B"])))
    for each in structure.get("shares", []):
        declared.append(_Restatement(_values(each["A"]), _values(each["B"], each["of"])))
    unused = declared
    for original, reworded in parts:
        old, new = _values(*numbers(original)), _values(*numbers(reworded))
        used = [each for each in declared if each.old <= old and each.new <= new]
        unused = [each for each in unused if each not in used]
        yield from (f"drops the number {n}" for n in _missing(original, reworded, new.union(*(e.old for e in used))))
        yield from (f"adds the number {n}" for n in _missing(reworded, original, old.union(*(e.new for e in used))))
    if unused:
        yield "does not restate every number that its structure declares"


def _missing(text: str, other: str, accounted: set[Value]) -> list[str]:
    """Return the numbers of a text that are neither accounted for nor spelled out in the other."""
    words = set(re.findall(r"\w+", other.lower()))
    known = accounted | {Fraction(number) for number, word in enumerate(_NUMBER_WORDS) if word in words}
    return [number for number in dict.fromkeys(numbers(text)) if _value(number) not in known]


def _parts(texts: _Texts, text: str) -> dict[str | None, str]:
    """Return each option's line, in the order shown, and under None all the rest."""
    lines: dict[str | None, list[str]] = {None: []}
    for line in text.splitlines():
        label = texts.rules.option_line.match(line)
        lines.setdefault(label[1] if label else None, []).append(line)
    return {name: "\n".join(part) for name, part in lines.items()}


def _changes(before: Sequence[str], after: Sequence[str]) -> set[tuple[str, str]]:
    return {(old, new) for old, new in zip(before, after, strict=False) if old != new}


def _around_numbers(text: str) -> list[str]:
    pieces, start = [], 0
    for number in numbers(text):
        end = text.index(number, start)
        pieces.append(text[start:end])
        start = end + len(number)
    return [*pieces, text[start:]]


def _value(number: str) -> Value:
    """Return what a number stands for, however it is spelled.

    >>> _value("1,000") == _value("1000.0"), _value("25%") == _value("1/4"), _value("10:30")
    (True, True, '10:30')
    """
    quantity = _QUANTITY.fullmatch(number.replace(",", "") if _THOUSANDS.fullmatch(number) else number)
    return Fraction(quantity[1]) / (100 if quantity[2] else 1) if quantity else number


def _values(*spellings: str) -> set[Value]:
    return set(map(_value, spellings))


def _is_quantity(number: object) -> bool:
    return isinstance(number, str) and isinstance(_value(number), Fraction)


_CHECKS = {
    "wording": _wording_faults,
    "anchoring": _anchoring_faults,
    "order": _order_faults,
    "default": _default_faults,
}
