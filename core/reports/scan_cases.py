"""A scan's cases: as a View's examples, by the decision that suffers, and as the rows of a spreadsheet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from core.common.terminal import counted
from core.methods.scan.records import ORIGINAL, Pair, ScanResult
from core.methods.seam import Case
from core.reports.scan_wording import TEXT_ROLES, ranked
from core.reports.view import Cases, Example, Table, Tone, Toned, Version
from core.reports.wording import NO_DECISION, decisions_text

MOST_DECISIONS = 5  # in a short report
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
    return pair.is_flip and pair.label is not None and pair.before == pair.label


def cases_of(result: ScanResult, cases: Sequence[Case], flips: Flips) -> Cases:
    """Return every case, led by those that explain the verdict."""
    note = ""
    if result["verdict"] == "noisy":
        leading = [case.id for case in cases if len({*case.original.decisions}) > 1]
        predicate = "got two answers to the same text"
    elif result["verdict"] == "invalid" and result["why_invalid"] == "no_decisions":
        leading, predicate = [case.id for case in cases if None in case.original.decisions[:1]], "got no decision"
    elif result["verdict"] == "invalid":
        leading = [case.id for case in cases if case.label not in (None, *case.original.decisions[:1])]
        predicate = "missed the label"
    else:
        leading, predicate = [*flips], "had a confirmed flip"
        note = "Confirmed: three replies to the original agreed, and so did three to the edit."
    by_id = {case.id: case for case in cases}
    examples = [
        _example(result, by_id[case_id], flips.get(case_id, ()))
        for case_id in dict.fromkeys([*leading, *flips, *by_id])
    ]
    if not leading:
        return Cases("The cases", examples, 0)
    return Cases(f"{len(leading):,} of {counted(len(cases), 'case')} {predicate}", examples, len(leading), note)


def decisions_that_suffer(result: ScanResult, cases: Sequence[Case], flips: Flips) -> Table:
    """Return a row for each decision that an edit overturned. A case counts once, however many edits flipped it."""
    sizes = Counter(decision for case in cases for decision in case.original.decisions[:1])
    flipped: defaultdict[str | None, list[Sequence[Pair]]] = defaultdict(list)
    for of_case in flips.values():
        flipped[of_case[0].before].append(of_case)
    harmed = {decision: sum(is_harm(of_case[0]) for of_case in found) for decision, found in flipped.items()}
    has_labels, rows = result["accuracy_pct"] is not None, []
    for decision in sorted(flipped, key=lambda each: (-harmed[each], -len(flipped[each]), sizes[each])):
        found = flipped[decision]
        targets = Counter(
            after for of_case in found for after in dict.fromkeys(_spelled(flip.after) for flip in of_case)
        )
        kinds = Counter(flip.kind for of_case in found for flip in of_case)
        harm = [f"{harmed[decision]:,}"] * has_labels
        rows.append(
            [
                _spelled(decision),
                f"{len(found):,} of {sizes[decision]:,}",
                *harm,
                _top_count(targets),
                _top_count(kinds),
            ]
        )
    headings = ["decision", "flipped", *["right to wrong"] * has_labels, "mostly to", "mostly under"]
    notable = MOST_DECISIONS if result["verdict"] == "shifted" else 0
    return Table("Decisions that suffer most", headings, rows, "<>><" if has_labels else "<><", notable=notable)


def csv_rows(pairs: Iterable[Pair]) -> Iterator[list[object]]:
    """Yield the headings, and a row for each case and kind. What depends on a reply that never came is empty."""
    yield [
        *("id", "row", "kind", "flipped", "confirmed", "right_to_wrong", "original_decision", "edited_decision"),
        *("label", "group", "original", "edited"),
    ]
    for pair in sorted(pairs, key=lambda pair: (not pair.confirmed, not pair.is_flip, pair.row)):
        found = [pair.is_flip, pair.confirmed, None if pair.label is None else is_harm(pair)]
        yield [
            *(pair.case_id, pair.row, pair.kind, *([None] * 3 if pair.is_absent else found)),
            *(pair.before, pair.after, pair.label, pair.group, pair.original, pair.edited),
        ]


def _example(result: ScanResult, case: Case, flips: Sequence[Pair]) -> Example:
    decisions = tuple(case.original.decisions)
    label = [Toned(f"label: {case.label}")] if case.label is not None else []
    if not flips:
        original = Version(
            ORIGINAL, case.original.text, decisions_text(decisions, case.original.absent), key=(case.id, ORIGINAL)
        )
        outcome = ", then ".join(map(_spelled, dict.fromkeys(decisions))) or "never answered"
        return Example(case.id, outcome, (original,), () if case.label in decisions[:1] else label)
    first = flips[0]
    versions = [Version(ORIGINAL, first.original, _spelled(first.before), key=(case.id, ORIGINAL))]
    for flip in flips:
        name = f"{flip.kind} ({flip.group})" if flip.group else flip.kind
        tone: Tone = "good" if case.label is not None and flip.after == case.label else "bad"
        kind, key = result["edits"][flip.kind], (case.id, flip.kind)
        if kind["role"] in TEXT_ROLES:
            versions.append(Version(name, flip.edited, _spelled(flip.after), tone, True, key))
        else:  # no word changed
            mapped = ", mapped back" * (kind["role"] == "swap")
            versions.append(Version(kind["phrase"], "", _spelled(flip.after) + mapped, tone, key=key))
    if is_harm(first):
        label = [Toned("right to wrong", "bad")]
    elif versions[1].tone == "good":
        label = [Toned("wrong to right", "good")]
    unseen = [flip.kind for flip in flips[versions[1].is_edit :]]  # while the case is closed
    others = [Toned("also " * versions[1].is_edit + "under " + ", ".join(unseen))] if unseen else []
    return Example(case.id, f"{_spelled(first.before)} -> {_spelled(first.after)}", versions, [*label, *others])


def _spelled(decision: str | None) -> str:
    return NO_DECISION if decision is None else decision


def _top_count(counts: Counter[str]) -> str:
    ((name, count),) = counts.most_common(1)
    return f"{name} x{count:,}"
