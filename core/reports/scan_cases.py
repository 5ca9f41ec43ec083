"""A scan's cases: as a View's examples, by the decision that suffers, and as the rows of a spreadsheet."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from core.common.terminal import abridged, counted, excerpt
from core.methods.scan.decisions import Comparer
from core.methods.scan.records import ORIGINAL, Pair, ScanResult
from core.methods.seam import Case
from core.reports.case_context import context_of, with_choice
from core.reports.excerpts import changed_lines
from core.reports.scan_wording import ranked, tool_first
from core.reports.view import Cases, Example, Grid, Tone, Toned, Version
from core.reports.wording import decisions_text

MOST_DECISIONS = 5  # in a short report
MOST_FIELDS = 3  # in a card's heading
_LONGEST_VALUE = 60  # characters; a longer one is shown only where it differs
Flips = Mapping[str, Sequence[Pair]]  # the confirmed ones by case, the most telling first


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


def missed_fields(comparer: Comparer, decision: str | None, label: str) -> list[str]:
    """Return the fields in which a decision is not what the label wants. A plain label has none."""
    marks = comparer.marks(decision, label)
    return [name for name, is_right in marks.items() if not is_right and name != comparer.comparing.field]


def recurring_fields(comparer: Comparer, cases: Sequence[Case]) -> set[str]:
    """Return the fields whose values recur, as a team or a score does. An amount or a free answer seldom does."""
    values = defaultdict(list)
    for case in cases:
        for decision in filter(None, case.original.decisions[:1]):
            for name, value in comparer.values(decision).items():
                values[name].append(value)
    return {name for name, seen in values.items() if 2 * len(set(seen)) <= len(seen)}


def cases_of(result: ScanResult, comparer: Comparer, cases: Sequence[Case], flips: Flips) -> Cases:
    """Return every case, led by those that explain the verdict."""
    note = ""
    if result["verdict"] == "noisy":
        leading = [case.id for case in cases if _wavers(comparer, case)]
        predicate = "got two answers to the same text"
    elif result["verdict"] == "invalid" and result["why_invalid"] == "no_decisions":
        leading, predicate = [case.id for case in cases if None in case.original.decisions[:1]], "got no decision"
    elif result["verdict"] == "invalid" and not flips:
        leading, predicate = [case.id for case in cases if _misses_label(comparer, case)], "missed the label"
    else:
        leading, predicate = [*flips], "had a confirmed flip"
        note = "Confirmed: three replies to the original agreed, and so did three to the edit."
    title = f"{len(leading):,} of {counted(len(cases), 'case')} {predicate}"
    if result["verdict"] == "invalid" and flips and leading != [*flips]:
        title += f", and {len(flips):,} had a confirmed flip"
        leading = [*dict.fromkeys(filter(None, chain(*zip_longest(leading, flips))))]
    by_id = {case.id: case for case in cases}
    examples = [
        _flipped(result, comparer, case, flips[case.id]) if case.id in flips else _unflipped(comparer, case)
        for case in map(by_id.__getitem__, dict.fromkeys([*leading, *flips, *by_id]))
    ]
    if not leading:
        return Cases("The cases", examples, 0)
    return Cases(title, examples, len(leading), note)


def decisions_that_suffer(result: ScanResult, comparer: Comparer, cases: Sequence[Case], flips: Flips) -> Grid:
    """Return a row for each decision that an edit overturned. A case counts once, however many edits flipped it.

    Only a kind whose effect is shown to be real counts, since noise confirms a few flips too.
    """
    sizes = Counter(decision for case in cases for decision in case.original.decisions[:1])
    flipped: defaultdict[str | None, list[Sequence[Pair]]] = defaultdict(list)
    is_noisy = bool(result["noise"]["flips"])
    for of_case in flips.values():
        if real := [flip for flip in of_case if result["edits"][flip.kind]["is_real"] or not is_noisy]:
            flipped[real[0].before].append(real)
    harmed = {decision: sum(is_harm(of_case[0]) for of_case in found) for decision, found in flipped.items()}
    has_labels, rows = result["accuracy_pct"] is not None, []
    for decision in sorted(flipped, key=lambda each: (-harmed[each], -len(flipped[each]), sizes[each])):
        found = flipped[decision]
        targets = Counter(after for of_case in found for after in dict.fromkeys(flip.after for flip in of_case))
        kinds = Counter(flip.kind for of_case in found for flip in of_case)
        ((target, times),) = targets.most_common(1)
        row = [excerpt(comparer.spelled(decision), 60), f"{len(found):,} of {sizes[decision]:,}"]
        if has_labels:
            row.append(f"{harmed[decision]:,}")
        rows.append([*row, f"{excerpt(comparer.spelled(target), 60)} x{times:,}", _top_count(kinds)])
    headings = ["decision", "flipped", "right to wrong", "mostly to", "mostly under"]
    if not has_labels:
        headings.remove("right to wrong")
    notable = MOST_DECISIONS if result["verdict"] == "shifted" else 0
    return Grid("Decisions that suffer most", headings, rows, "<>><" if has_labels else "<><", notable=notable)


def csv_rows(pairs: Iterable[Pair], comparer: Comparer) -> Iterator[list[object]]:
    """Yield the headings, and a row for each case and kind. What depends on a reply that never came is empty."""
    yield [
        *("id", "row", "kind", "flipped", "confirmed", "right_to_wrong", "original_decision", "edited_decision"),
        *("label", "group", "original", "edited", "changed_fields"),
    ]
    for pair in sorted(pairs, key=lambda pair: (not pair.confirmed, not pair.is_flip, pair.row)):
        found = [pair.is_flip, pair.confirmed, None if pair.label is None else is_harm(pair)]
        yield [
            *(pair.case_id, pair.row, pair.kind, *([None] * 3 if pair.is_absent else found)),
            *(pair.before, pair.after, pair.label, pair.group, pair.original, pair.edited),
            ", ".join(comparer.changed(pair.before, pair.after)),
        ]


def _wavers(comparer: Comparer, case: Case) -> bool:
    decisions = case.original.decisions
    return len(decisions) > 1 and comparer.differs(decisions[0], decisions[1])


def _misses_label(comparer: Comparer, case: Case) -> bool:
    first = case.original.decisions[0] if case.original.decisions else None
    return case.label is not None and not comparer.is_right(first, case.label)


def _unflipped(comparer: Comparer, case: Case) -> Example:
    decisions = case.original.decisions
    if _wavers(comparer, case):
        outcome = _change(comparer, case, decisions[0], decisions[1], sign=", then ")
    elif decisions:
        outcome = excerpt(_spelled(comparer, case, decisions[0], _missed(comparer, case, decisions[0])), 100)
    else:
        outcome = "never answered"
    spelled = decisions_text(tuple(each and comparer.spelled(each) for each in decisions), case.original.absent)
    original = Version(ORIGINAL, case.original.text, spelled, key=(case.id, ORIGINAL))
    badges = [_label(comparer, case, decisions[0] if decisions else None)] if _misses_label(comparer, case) else []
    return Example(case.id, outcome, (original,), badges, context_of(case, case.original.text))


def _flipped(result: ScanResult, comparer: Comparer, case: Case, flips: Sequence[Pair]) -> Example:
    """Return a case with its confirmed flips, each shown by the fields that it changed."""
    first = flips[0]
    original = first.original
    changed = [*dict.fromkeys(name for flip in flips for name in flip.fields)]
    versions = [Version(ORIGINAL, original, _spelled(comparer, case, first.before, changed), key=(case.id, ORIGINAL))]
    for flip in flips:
        after = _spelled(comparer, case, flip.after, flip.fields)
        if result["edits"][flip.kind]["position"]:
            after += ", as the original calls it"
        tone: Tone = "good" if flip.is_right and not flip.was_right else "bad"
        text = "" if flip.edited == flip.original else flip.edited  # an edit of the prompt leaves the case as it is
        versions.append(Version(_edit_name(flip), text, after, tone, bool(text), (case.id, flip.kind), flip.original))
    badges = []
    if is_harm(first):
        badges.append(Toned("right to wrong", "bad"))
    elif versions[1].tone == "good":
        badges.append(Toned("wrong to right", "good"))
    elif first.was_right is False:
        badges.append(_label(comparer, case, first.before))
    if not versions[1].is_edit:
        # Marked words would be taken for the cause of the flip in the heading.
        versions = [version._replace(is_edit=False) for version in versions]
        badges.append(Toned(f"under {', '.join(map(_edit_name, flips))}"))
    elif flips[1:]:
        badges.append(Toned(f"also under {', '.join(flip.kind for flip in flips[1:])}"))
    outcome = _change(comparer, case, first.before, first.after, [*first.fields])
    return Example(case.id, outcome, versions, badges, context_of(case, original))


def _edit_name(flip: Pair) -> str:
    return f"{flip.kind}: {flip.group}" if flip.group else flip.kind


def _spelled(comparer: Comparer, case: Case, decision: str | None, fields: Collection[str] = ()) -> str:
    return with_choice(comparer.spelled(decision, fields), case)


def _missed(comparer: Comparer, case: Case, decision: str | None) -> list[str]:
    return [] if case.label is None else missed_fields(comparer, decision, case.label)


def _label(comparer: Comparer, case: Case, decision: str | None) -> Toned:
    """Return a badge with what the label wants, in the fields in which the decision is wrong."""
    return Toned(f"label: {excerpt(_spelled(comparer, case, case.label, _missed(comparer, case, decision)), 80)}")


def _change(
    comparer: Comparer, case: Case, one: str | None, other: str | None, fields: Sequence[str] = (), sign: str = " -> "
) -> str:
    """Return how two decisions differ, in a line such as `amount: 5 -> 500`."""
    parts = []
    for name in tool_first(fields or comparer.changed(one, other)) or [""]:
        before, after = (_spelled(comparer, case, each, [name] if name else ()) for each in (one, other))
        heading = f"{name}: " if before.startswith(f"{name}: ") else ""
        values = [before.removeprefix(heading), after.removeprefix(heading)]
        if max(map(len, values)) > _LONGEST_VALUE:
            lines = changed_lines(values[0], values[1], _LONGEST_VALUE // 2)
            values = ["".join(piece for piece, _ in line) for line in lines]
        parts.append(heading + sign.join(values))
    return "; ".join(abridged(parts, MOST_FIELDS))


def _top_count(counts: Counter[str]) -> str:
    ((name, count),) = counts.most_common(1)
    return f"{name} x{count:,}"
