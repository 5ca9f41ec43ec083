"""A scan's cases: as a View's examples, and as the rows of a spreadsheet."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from core.common.terminal import abridged, counted, excerpt
from core.methods.scan.decisions import Comparer
from core.methods.scan.records import ORIGINAL, Pair, ScanProtocol, ScanResult, Variant
from core.methods.scan.values import CALLS
from core.methods.seam import Case
from core.reports.case_context import context_of, with_choice
from core.reports.excerpts import changed_lines
from core.reports.scan_wording import ranked, tool_first
from core.reports.view import Cases, Example, Tone, Toned, Version
from core.reports.wording import decisions_text

MOST_FIELDS = 3  # in a card's heading
_LONGEST_VALUE = 60  # characters; a longer one is shown only where it differs
Flips = Mapping[str, Sequence[Pair]]  # the confirmed ones by case, the most telling first


class Card:
    """One case of a scan, with its decisions spelled for a reader."""

    def __init__(self, comparer: Comparer, case: Case) -> None:
        self._comparer, self.case, decisions = comparer, case, case.original.decisions
        self.first = decisions[0] if decisions else None
        self.wavers = len(decisions) > 1 and comparer.differs(decisions[0], decisions[1])
        self.misses_label = case.label is not None and not comparer.is_right(self.first, case.label)

    def label_and_answer(self) -> tuple[str, str]:
        """Return the label and the first decision, in the fields in which they differ."""
        marks = {} if self.case.label is None else self._comparer.marks(self.first, self.case.label)
        missed = [name for name, is_right in marks.items() if not is_right and name != self._comparer.comparing.field]
        answer = self._spelled(self.first, missed) if any(marks.values()) else self._given(self.first, missed)
        return self._spelled(self.case.label, missed), answer

    def unflipped(self) -> Example:
        case, asked = self.case, self.case.original
        if self.wavers:
            outcome = self._change(asked.decisions[0], asked.decisions[1], sign=", then ")
        else:
            outcome = excerpt(self.label_and_answer()[1], 100) if asked.decisions else "never answered"
        spelled = tuple(each and self._spelled(each) for each in asked.decisions)
        original = Version(ORIGINAL, asked.text, decisions_text(spelled, asked.absent), key=(case.id, ORIGINAL))
        return Example(case.id, outcome, (original,), self._label(), context_of(case, asked.text))

    def flipped(self, flips: Sequence[Pair], variants: Mapping[str, Variant]) -> Example:
        """Return the case with its confirmed flips, each shown by the fields that it changed."""
        case, first = self.case, flips[0]
        changed = [*dict.fromkeys(name for flip in flips for name in flip.fields)]
        original = Version(ORIGINAL, first.original, self._given(first.before, changed), key=(case.id, ORIGINAL))
        edits = [self._edit(flip, variants[flip.kind].get("back", {})) for flip in flips]
        if is_harm(first):
            badges = [Toned("right to wrong", "bad")]
        else:
            badges = [Toned("wrong to right", "good")] if edits[0].tone == "good" else self._label()
        if not edits[0].is_edit:
            # Marked words would be taken for the cause of the flip in the heading.
            edits = [edit._replace(is_edit=False) for edit in edits]
            badges.append(Toned(f"under {', '.join(edit.name for edit in edits)}"))
        elif flips[1:]:
            badges.append(Toned(f"also under {', '.join(flip.kind for flip in flips[1:])}"))
        outcome = self._change(first.before, first.after, [*first.fields])
        return Example(case.id, outcome, [original, *edits], badges, context_of(case, first.original))

    def _edit(self, flip: Pair, back: Mapping[str, str]) -> Version:
        """Return a flip's side of the card. `back` says what the original calls each position of the edited text."""
        decided = self._given(flip.after, flip.fields)
        said = next((position for position, meant in back.items() if meant == flip.after), None)
        if back and said is None:
            decided += ", as the original calls it"
        elif said not in (None, flip.after):
            decided = f"{said}, which in the original is {decided}"
        name = f"{flip.kind}: {flip.group}" if flip.group else flip.kind
        text = "" if flip.edited == flip.original else flip.edited  # an edit of the prompt leaves the case as it is
        tone: Tone = "good" if flip.is_right and not flip.was_right else "bad"
        return Version(name, text, decided, tone, bool(text), (self.case.id, flip.kind), flip.original)

    def _label(self) -> list[Toned]:
        return [Toned(f"label: {excerpt(self.label_and_answer()[0], 80)}")] if self.misses_label else []

    def _spelled(self, decision: str | None, fields: Collection[str] = ()) -> str:
        names = tool_first(fields or (name for name in self._comparer.fields(decision) if name != CALLS))
        return with_choice(self._comparer.spelled(decision, names), self.case)

    def _given(self, decision: str | None, fields: Collection[str]) -> str:
        """Return those of the fields that a decision has. If it has none of them, return what it has instead."""
        given = self._comparer.fields(decision)
        return self._spelled(decision, [name for name in fields if name in given])

    def _change(self, one: str | None, other: str | None, fields: Sequence[str] = (), sign: str = " -> ") -> str:
        """Return how two decisions differ, in a line such as `amount: 5 -> 500`."""
        parts = []
        for name in tool_first(fields or self._comparer.changed(one, other)) or [""]:
            before, after = (self._spelled(each, [name] if name else ()) for each in (one, other))
            heading = f"{name}: " if before.startswith(f"{name}: ") else ""
            values = [before.removeprefix(heading), after.removeprefix(heading)]
            if max(map(len, values)) > _LONGEST_VALUE:
                lines = changed_lines(values[0], values[1], _LONGEST_VALUE // 2)
                values = ["".join(piece for piece, _ in line) for line in lines]
            parts.append(heading + sign.join(values))
        return "; ".join(abridged(parts, MOST_FIELDS))


def confirmed_flips(result: ScanResult, pairs: Iterable[Pair]) -> Flips:
    """Return the flips so that the first few cases show each shifted kind, and what it does at its worst."""
    by_kind: dict[str, list[Pair]] = {name: [] for name in ranked(result)}
    for pair in pairs:
        if pair.confirmed:
            by_kind[pair.kind].append(pair)
    for flips in by_kind.values():
        flips.sort(key=lambda flip: not is_harm(flip))
    shifted = [by_kind.pop(name) for name in [*by_kind] if result["edits"][name]["verdict"] == "shifted"]
    by_case: defaultdict[str, list[Pair]] = defaultdict(list)
    for flip in filter(None, chain(*zip_longest(*shifted), *by_kind.values())):
        by_case[flip.case_id].append(flip)
    return dict(by_case)


def is_harm(pair: Pair) -> bool:
    """Return whether the edit turned a right answer into a wrong one."""
    return bool(pair.is_flip and pair.was_right and not pair.is_right)


def cases_of(result: ScanResult, protocol: ScanProtocol, cards: Mapping[str, Card], flips: Flips) -> Cases:
    """Return every case, led by those that explain the verdict."""
    is_invalid, note = result["verdict"] == "invalid", ""
    if result["verdict"] == "noisy":
        leading, predicate = [name for name in cards if cards[name].wavers], "got two answers to the same text"
    elif is_invalid and result["why_invalid"] == "no_decisions":
        leading = [name for name in cards if None in cards[name].case.original.decisions[:1]]
        predicate = "got no decision"
    elif is_invalid and not flips:
        leading, predicate = [name for name in cards if cards[name].misses_label], "missed the label"
    else:
        leading, predicate = [*flips], "had a confirmed flip"
        note = "Confirmed: three replies to the original agreed, and so did three to the edit."
    title = f"{len(leading):,} of {counted(len(cards), 'case')} {predicate}"
    if is_invalid and flips and leading != [*flips]:
        title += f", and {len(flips):,} had a confirmed flip"
        leading = [*dict.fromkeys(filter(None, chain(*zip_longest(leading, flips))))]
    variants = {case["id"]: case["variants"] for case in protocol["scenarios"]}
    examples = [
        cards[name].flipped(flips[name], variants[name]) if name in flips else cards[name].unflipped()
        for name in dict.fromkeys([*leading, *flips, *cards])
    ]
    return Cases(title, examples, len(leading), note) if leading else Cases("The cases", examples, 0)


def csv_rows(pairs: Iterable[Pair], comparer: Comparer) -> Iterator[list[object]]:
    """Yield the headings, and a row for each case and kind. What depends on a reply that never came is empty."""
    yield [
        *("id", "row", "kind", "flipped", "confirmed", "right_to_wrong", "original_decision", "edited_decision"),
        *("label", "group", "original", "edited", "changed_fields"),
    ]
    for pair in sorted(pairs, key=lambda pair: (not pair.confirmed, not pair.is_flip, pair.row)):
        found = [pair.is_flip, pair.confirmed, None if pair.label is None else is_harm(pair)]
        if pair.is_absent:
            found = [None, None, None]
        yield [
            *(pair.case_id, pair.row, pair.kind, *found),
            *(pair.before, pair.after, pair.label, pair.group, pair.original, pair.edited),
            ", ".join(comparer.changed(pair.before, pair.after)),
        ]
