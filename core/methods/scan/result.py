"""A scan's record of figures (SPEC 14.6)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from core.measure.stats import percent, published

from .chance import sign_p_value
from .outcomes import NO_DECISION
from .records import ORIGINAL, DecisionResult, GroupResult, KindResult, Position, Rate, ScanProtocol, ScanResult
from .replies import Compared, Replies
from .verdict import ERROR_RATE, Evidence, Share, share_of

LEAST_ABOVE_CHANCE = Fraction(15, 100)
_PRECEDENCE = ("shifted", "noisy", "inconclusive", "stable")


class Figures:
    """Works out the result from a complete scan's replies."""

    def __init__(self, protocol: ScanProtocol, replies: Replies) -> None:
        self._protocol, self._replies, self._options = protocol, replies, protocol["options"]
        numbers = {option: number for number, option in enumerate(self._options)}
        self._labels = {
            place: numbers[case["label"]] for place, case in enumerate(protocol["scenarios"]) if "label" in case
        }

    def result(self, cases: int, calls: int, absent: int) -> ScanResult:
        protocol, noise = self._protocol, share_of(self._replies, ORIGINAL)
        edits = {kind["name"]: self._kind(Evidence(protocol, self._replies, kind, noise)) for kind in protocol["kinds"]}
        by_label: defaultdict[int, list[bool]] = defaultdict(list)
        for case in self._labelled(noise.cases):
            by_label[self._labels[case.place]].append(case.before == self._labels[case.place])
        label_accuracy = _mean(Fraction(sum(marks), len(marks)) for marks in by_label.values())
        chance = Fraction(1, len(by_label)) if len(by_label) > 1 else None
        lead = None if label_accuracy is None or chance is None else label_accuracy - chance
        why_invalid = _why_invalid(noise.cases, lead)
        found = {kind["verdict"] for kind in edits.values()}
        verdict = next((each for each in _PRECEDENCE if each in found), "inconclusive")
        verdict = "invalid" if why_invalid and verdict != "shifted" else verdict
        return {
            "record_type": "scan",
            "verdict": verdict,
            "cases": cases,
            "calls": calls,
            "accuracy_pct": percent(_mean(mark for marks in by_label.values() for mark in marks)),
            "noise": _rate(noise),
            "edits": edits,
            "kinds": [*edits],
            "covers": [name for name, kind in edits.items() if kind["verdict"] == verdict],
            "why_invalid": why_invalid,
            "absent": absent,
            "labelled": sum(map(len, by_label.values())),
            "label_accuracy_pct": percent(label_accuracy),
            "chance_pct": percent(chance),
            "tolerance_pct": protocol["tolerance_pct"],
            "within": protocol["within"],
            "method": "scan",
            "protocol_id": protocol["protocol_id"],
            "protocol_sha256": protocol["protocol_sha256"],
        }

    def _kind(self, evidence: Evidence) -> KindResult:
        share, labels, tolerance = evidence.share, self._labels, evidence.tolerance
        known = [case for case in self._labelled(share.cases) if not case.is_absent]
        decisions = sorted(evidence.decisions.items(), key=lambda item: (-len(item[1].flips), item[0]))
        return {
            "verdict": evidence.verdict,
            **_rate(share),
            "confirmed": sum(self._replies.is_confirmed(evidence.name, flip) for flip in share.flips),
            "absent": sum(case.is_absent for case in share.cases),
            "p_value": published(evidence.p_value) or 0.0,
            "over_tolerance": share.is_above(tolerance),
            "accuracy_before_pct": percent(_mean(case.before == labels[case.place] for case in known)),
            "accuracy_pct": percent(_mean(case.after == labels[case.place] for case in known)),
            "right_to_wrong": self._right_to_wrong(share),
            "wrong_to_right": sum(flip.after == labels.get(flip.place) for flip in share.flips),
            "mean_move": self._mean_move(share),
            "more_cases": evidence.more_cases(),
            "phrase": evidence.kind["phrase"],
            "role": evidence.kind["role"],
            "decisions": [self._decision(decision, part, tolerance) for decision, part in decisions if part.flips],
            "groups": [
                self._group(group, part, share.error, tolerance) for group, part in sorted(evidence.groups.items())
            ],
            "position": _position(share.cases) if evidence.kind["role"] == "swap" else None,
        }

    def _decision(self, decision: int, part: Share, tolerance: Fraction) -> DecisionResult:
        counts = Counter(flip.after for flip in part.flips)
        commonest = sorted(counts, key=lambda after: (-counts[after], after == NO_DECISION, after))
        return {
            "decision": self._options[decision],
            "cases": len(part.cases),
            "flips": len(part.flips),
            "right_to_wrong": self._right_to_wrong(part),
            "over_tolerance": part.is_above(tolerance),
            "to": [{"decision": self._options[to] if to >= 0 else None, "flips": counts[to]} for to in commonest],
        }

    def _group(self, group: str, part: Share, error: Fraction, tolerance: Fraction) -> GroupResult:
        return {
            "group": group,
            **_rate(Share(part.cases, error)),
            "over_tolerance": part.is_above(tolerance),
            "right_to_wrong": self._right_to_wrong(part),
            "mean_move": self._mean_move(part),
        }

    def _labelled(self, cases: Iterable[Compared]) -> list[Compared]:
        return [case for case in cases if case.place in self._labels]

    def _right_to_wrong(self, share: Share) -> int:
        return sum(flip.before == self._labels.get(flip.place) for flip in share.flips)

    def _mean_move(self, share: Share) -> float | None:
        if (values := self._replies.scale.values) is None:
            return None
        return published(_mean(values[case.after] - values[case.before] for case in share.cases if not case.is_lost))


def _why_invalid(originals: Sequence[Compared], lead_over_chance: Fraction | None) -> str | None:
    if 2 * sum(case.before < 0 for case in originals) > len(originals):
        return "no_decisions"
    if lead_over_chance is not None:
        return "near_chance" if lead_over_chance <= LEAST_ABOVE_CHANCE else None
    return "one_answer" if len({case.before for case in originals if case.before == case.after >= 0}) < 2 else None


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


def _position(cases: Iterable[Compared]) -> Position:
    # `after` is mapped back, so the first position is option 0 before the swap and option 1 after it.
    leans = [
        (case.before == 0) + (case.after == 1) - (case.before == 1) - (case.after == 0)
        for case in cases
        if not case.is_lost
    ]
    first, second = sum(lean > 0 for lean in leans), sum(lean < 0 for lean in leans)
    is_shown = sign_p_value(max(first, second), min(first, second)) <= ERROR_RATE / 2
    return {
        "first": first,
        "second": second,
        "favoured": ("first" if first > second else "second") if is_shown else None,
    }


def _mean(values: Iterable[Fraction | bool]) -> Fraction | None:
    listed = [*values]
    return Fraction(sum(listed), len(listed)) if listed else None
