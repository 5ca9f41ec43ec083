"""A scan's record of figures (SPEC 14.7)."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from fractions import Fraction

from core.measure.stats import percent, published

from .chance import group_p_value
from .leanings import mean_move, position_of, push_of
from .records import (
    ORIGINAL,
    DecisionResult,
    FieldResult,
    GroupResult,
    KindResult,
    Rate,
    ScanProtocol,
    ScanResult,
    Variant,
)
from .replies import Compared, Outcome, Replies
from .values import CALLS, NUMBER, general, is_under, leaves, lists_in, scalar
from .verdict import Evidence, Share, share_of

LEAST_ABOVE_CHANCE = Fraction(15, 100)
LEAST_RIGHT = Fraction(3, 20)  # in the best of the labelled fields, where chance is not known
_PRECEDENCE = ("shifted", "noisy", "inconclusive", "stable")


class Figures:
    """Works out the result from a complete scan's replies."""

    def __init__(self, protocol: ScanProtocol, replies: Replies) -> None:
        self._protocol, self._replies, self._comparer = protocol, replies, replies.comparer
        self._cases = protocol["scenarios"]
        self._labels = {place: case["label"] for place, case in enumerate(self._cases) if "label" in case}
        self._ranks = {option: rank for rank, option in enumerate(protocol["options"])}
        self._decisions = {each for by_rep in replies.outcomes.values() for row in by_rep for each in row if each}
        names = {name for decision in self._decisions for name in self._comparer.values(decision)} - {CALLS}
        # An object that is empty in one reply is a field there, and its members are in another.
        self._compared = sorted(names - {name.rpartition(".")[0] for name in names})

    def result(self, cases: int, calls: int, absent: int, left_out: Collection[str]) -> ScanResult:
        protocol, noise = self._protocol, share_of(self._replies, ORIGINAL)
        evidence = [Evidence(protocol, self._replies, kind, noise) for kind in protocol["kinds"]]
        grouped_kinds = sum(len(each.groups) > 1 for each in evidence)
        edits = {each.name: self._kind(each, grouped_kinds) for each in evidence}
        labelled = self._labelled(noise.cases)
        label_accuracy, chance = self._against_chance(labelled)
        lead = None if label_accuracy is None or chance is None else label_accuracy - chance
        field_accuracy = self._field_accuracy(labelled)
        why_invalid = self._why_invalid(noise.cases, lead, field_accuracy.values() if label_accuracy is None else ())
        expected = [edits[kind["name"]]["verdict"] for kind in protocol["kinds"] if kind.get("is_expected")]
        is_narrow = 2 * expected.count("too_few") > len(expected)
        ignored = sorted({*left_out, *(self._replies.prose or ())})
        never_seen, deciding = self._never_seen(ignored), protocol["deciding"]
        lacking = [path for path in never_seen if path in (*deciding["only"], *deciding["ordered"])]
        verdict = _verdict({kind["verdict"] for kind in edits.values()}, why_invalid, is_narrow or bool(lacking))
        return {
            "record_type": "scan",
            "verdict": verdict,
            "cases": cases,
            "calls": calls,
            "accuracy_pct": self._accuracy((case.before, case.place) for case in labelled),
            "compared": self._compared,
            "ignored": ignored,
            "not_tried": protocol["not_tried"],
            "noise": {**_rate(noise), "fields": self._fields(noise)},
            "edits": edits,
            "kinds": [*edits],
            "covers": [name for name, kind in edits.items() if kind["verdict"] == verdict],
            "why_invalid": why_invalid,
            "is_narrow": is_narrow,
            "never_seen": never_seen,
            "lacking": lacking,
            "unordered": self._unordered(),
            "not_mapped": sorted(self._replies.not_mapped),
            "absent": absent,
            "labelled": len(labelled),
            "label_field": self._comparer.comparing.label_field if labelled else None,
            "field_accuracy_pct": {name: percent(share) for name, share in field_accuracy.items()},
            "label_accuracy_pct": percent(label_accuracy),
            "chance_pct": percent(chance),
            "tolerance_pct": protocol["tolerance_pct"],
            "within": protocol["within"],
            "method": "scan",
            "protocol_id": protocol["protocol_id"],
            "protocol_sha256": protocol["protocol_sha256"],
        }

    def _kind(self, evidence: Evidence, grouped_kinds: int) -> KindResult:
        share, variants = evidence.share, self._variants(evidence.name, evidence.share)
        known = [case for case in self._labelled(share.cases) if not case.is_absent]
        shown = sorted(evidence.shown_claims, key=lambda claim: -claim.checks.total())
        return {
            "verdict": evidence.verdict,
            **_rate(share),
            "confirmed": sum(self._replies.is_confirmed(evidence.name, flip) for flip in share.flips),
            "absent": sum(case.is_absent for case in share.cases),
            "p_value": published(evidence.p_value) or 0.0,
            "is_real": bool(shown),
            "over_tolerance": share.is_above(evidence.tolerance),
            "accuracy_before_pct": self._accuracy((case.before, case.place) for case in known),
            "accuracy_pct": self._accuracy((case.after, case.place) for case in known),
            "right_to_wrong": self._turned(share, was_right=True),
            "wrong_to_right": self._turned(share, was_right=False),
            "mean_move": self._mean_move(share),
            **push_of(self._comparer, variants),
            "more_cases": evidence.more_cases(),
            "phrase": evidence.kind["phrase"],
            "role": evidence.kind["role"],
            "fields": self._fields(share),
            "shown_fields": [claim.field for claim in shown if claim.field is not None],
            "decisions": self._decisions_that_flip(evidence),
            "groups": [self._group(evidence, group, grouped_kinds) for group in sorted(evidence.groups)],
            "position": position_of(self._comparer, variants),
        }

    def _fields(self, share: Share) -> dict[str, FieldResult]:
        flips = Counter(name for flip in share.flips for name in self._replies.changed(flip))
        return {
            name: {
                "flips": flips[name],
                "flip_pct": percent(Fraction(flips[name], len(share.cases))) if share.cases else None,
                "mean_move": mean_move(self._comparer, share.cases, name),
            }
            for name in sorted({*self._compared, *flips})
        }

    def _decisions_that_flip(self, evidence: Evidence) -> list[DecisionResult]:
        """Return each option that has a flip. Other values can be as many as the cases, so they need two."""
        found = [
            self._decision(field, part, evidence.tolerance)
            for (field, value), part in evidence.decisions.items()
            if len(part.flips) >= (1 if value in self._ranks else 2)
        ]
        return sorted(found, key=lambda each: (-each["flips"], *self._rank(each["decision"])))

    def _decision(self, field: str, part: Share, tolerance: Fraction) -> DecisionResult:
        comparer, counts = self._comparer, Counter[str | None]()
        for (before, after), flips in Counter((flip.before, flip.after) for flip in part.flips).items():
            counts[after and comparer.spelled(after, comparer.changed(before, after))] += flips
        commonest = sorted(counts, key=lambda after: (-counts[after], after is None, *self._rank(after or "")))
        return {
            "decision": self._comparer.spelled(min(part.cases).before, [field]),
            "cases": len(part.cases),
            "flips": len(part.flips),
            "right_to_wrong": self._turned(part, was_right=True),
            "over_tolerance": part.is_above(tolerance),
            "to": [{"decision": after, "flips": counts[after]} for after in commonest],
        }

    def _group(self, evidence: Evidence, group: str, grouped_kinds: int) -> GroupResult:
        part, whole = evidence.groups[group], evidence.share
        known = [case for case in self._labelled(part.cases) if not case.is_absent]
        # A reply that never came counts as a flip in the other groups, and as none in this one.
        doubted = sum(case.is_absent for case in whole.cases) - sum(case.is_absent for case in part.cases)
        chance = group_p_value(len(part.flips), len(part.cases), len(whole.flips) + doubted, len(whole.cases))
        return {
            "group": group,
            **_rate(Share(part.cases, whole.error)),
            "over_tolerance": part.is_above(evidence.tolerance),
            "stands_out": chance * len(evidence.groups) * max(1, grouped_kinds) <= whole.error,
            "accuracy_before_pct": self._accuracy((case.before, case.place) for case in known),
            "accuracy_pct": self._accuracy((case.after, case.place) for case in known),
            "right_to_wrong": self._turned(part, was_right=True),
            "mean_move": self._mean_move(part),
            **push_of(self._comparer, self._variants(evidence.name, part)),
        }

    def _against_chance(self, labelled: Sequence[Compared]) -> tuple[Fraction | None, Fraction | None]:
        """Return the mean accuracy over the labels, and what guessing among them gives. Only plain labels have them."""
        by_label: defaultdict[str, list[bool]] = defaultdict(list)
        for case in labelled:
            by_label[self._labels[case.place]].append(self._is_right(case.before, case.place))
        if not by_label or any(
            self._comparer.fields(label) != {self._comparer.comparing.field: label} for label in by_label
        ):
            return None, None
        accuracy = sum(Fraction(sum(marks), len(marks)) for marks in by_label.values()) / Fraction(len(by_label))
        return accuracy, Fraction(1, len(by_label)) if len(by_label) > 1 else None

    def _why_invalid(
        self, sample: Sequence[Compared], lead_over_chance: Fraction | None, of_fields: Collection[Fraction]
    ) -> str | None:
        if 2 * sum(not case.before for case in sample) > len(sample):
            return "no_decisions"
        if lead_over_chance is not None:
            return "near_chance" if lead_over_chance <= LEAST_ABOVE_CHANCE else None
        if of_fields and max(of_fields) <= LEAST_RIGHT:
            return "mostly_wrong"
        return "one_answer" if self._gives_one_answer(sample) else None

    def _gives_one_answer(self, sample: Sequence[Compared]) -> bool:
        given = Counter(case.before for case in sample if case.before)
        if given and self._protocol["deciding"]["form"] != "option":  # the first format had no such rule
            commonest = min(given, key=lambda each: (-given[each], each))
            if 2 * sum(given[each] for each in given if self._comparer.differs(commonest, each)) > given.total():
                return False
        steady: defaultdict[str, set[Hashable]] = defaultdict(set)  # each field's values that were given twice
        for before, after in {(case.before, case.after) for case in sample if case.before and case.after}:
            old, new = self._comparer.values(before), self._comparer.values(after)
            for name in self._compared:
                if old.get(name) == new.get(name):
                    steady[name].add(old.get(name))
        return not any(len(values) > 1 for values in steady.values())

    def _field_accuracy(self, labelled: Sequence[Compared]) -> dict[str, Fraction]:
        right, size = Counter[str](), Counter[str]()
        for case in labelled:
            for name, is_right in self._comparer.marks(case.before or None, self._labels[case.place]).items():
                right[name] += is_right
                size[name] += 1
        return {name: Fraction(right[name], size[name]) for name in sorted(size)}

    def _never_seen(self, ignored: Sequence[str]) -> list[str]:
        deciding, fields = self._protocol["deciding"], self._comparer.fields
        named = dict.fromkeys(
            [*deciding["only"], *deciding["ignore"], *deciding["ordered"], *sorted(deciding["within"])]
        )
        if not named:
            return []
        seen = {general(path) for decision in self._decisions for path, _ in leaves(fields(decision))}
        seen.update(map(general, self._compared), ignored)
        return [path for path in named if not any(is_under(each, general(path)) for each in seen)]

    def _unordered(self) -> list[str]:
        found: set[str] = set()
        for fields in map(self._comparer.fields, self._decisions):
            # The other fields of several calls only gather the calls' arguments, and calls have no order.
            found.update(lists_in({CALLS: fields[CALLS]} if CALLS in fields else fields))
        return sorted({*map(general, found)} - {CALLS, *map(general, self._protocol["deciding"]["ordered"])})

    def _variants(self, kind: str, share: Share) -> list[tuple[Compared, Variant]]:
        return [(case, self._cases[case.place]["variants"][kind]) for case in share.cases]

    def _labelled(self, cases: Iterable[Compared]) -> list[Compared]:
        return [case for case in cases if case.place in self._labels]

    def _is_right(self, outcome: Outcome, place: int) -> bool:
        return self._comparer.is_right(outcome or None, self._labels[place])

    def _accuracy(self, outcomes: Iterable[tuple[Outcome, int]]) -> float | None:
        marks = [self._is_right(outcome, place) for outcome, place in outcomes]
        return percent(Fraction(sum(marks), len(marks))) if marks else None

    def _turned(self, share: Share, was_right: bool) -> int:
        """Return how many flips went from right to wrong, or from wrong to right."""
        return sum(
            self._is_right(flip.before, flip.place) == was_right != self._is_right(flip.after, flip.place)
            for flip in self._labelled(share.flips)
        )

    def _mean_move(self, share: Share) -> float | None:
        values = map(scalar, self._ranks)
        if len(self._compared) != 1 or not all(value and value.sort == NUMBER for value in values):
            return None
        return mean_move(self._comparer, share.cases, self._compared[0])

    def _rank(self, decision: str) -> tuple[int, str]:
        """Return what sorts the options in their order, and then any other decision."""
        return self._ranks.get(decision, len(self._ranks)), decision


def _verdict(of_kinds: Collection[str], why_invalid: str | None, is_narrow: bool) -> str:
    verdict = next((each for each in _PRECEDENCE if each in of_kinds), "inconclusive")
    if why_invalid and verdict != "shifted":
        return "invalid"
    return "inconclusive" if is_narrow and verdict == "stable" else verdict


def _rate(share: Share) -> Rate:
    size = len(share.cases)
    return {
        "cases": size,
        "flips": len(share.flips),
        "no_decision": sum(case.is_lost for case in share.cases),
        "flip_pct": percent(Fraction(len(share.flips), size)) if size else None,
        "low_pct": percent(share.low) if size else None,
        "high_pct": percent(share.high) if size else None,
    }
