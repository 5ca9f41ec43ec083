"""What qualifies a scan's finding: what was compared, and what else the replies show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from core.common.terminal import counted, excerpt, joined
from core.methods.scan.decisions import Comparer
from core.methods.scan.records import KindResult, ScanResult
from core.methods.scan.values import AMOUNT
from core.methods.seam import Case
from core.reports.scan_wording import TEXT_ROLES, at_fault, fields_under, has_fields, listed, ranked, why_invalid
from core.reports.wording import pct

MILDEST_KIND = "spacing"
NEARLY_ALL, FEWEST_ALIKE = 0.98, 10  # the share and the number of cases that show a model to have one answer
_ABOUT_FIELDS = {  # by the result's key that lists them
    "never_seen": "Beware: no reply had the field {}. Check its spelling.",
    "unordered": "Compared in any order: {}. If the order matters, name it in `--ordered`.",
    "not_mapped": "Not taken for a position, since it stays when the answers change places: {}.",
}


def remarks(result: ScanResult, comparer: Comparer, cases: Sequence[Case]) -> Iterator[str]:
    edits = {name: result["edits"][name] for name in ranked(result)}
    sole = one_answer(comparer, cases)
    yield from [*sole, *_what_counts(result), *_allowances(result, comparer, cases)]
    if result["verdict"] == "invalid":
        return
    if result["why_invalid"] and not (sole and result["why_invalid"] == "one_answer"):  # or it is said twice
        yield f"Beware: {why_invalid(result)}."
    if small := [name for name, kind in edits.items() if kind["verdict"] == "shifted" and not _is_large(kind)]:
        yield f"The effect of {joined(small)} is real, but more cases may show it to be within the tolerance."
    if slight := [name for name, kind in edits.items() if kind["verdict"] == "inconclusive" and kind["is_real"]]:
        yield f"The effect of {joined(slight)} is real, and so far within the tolerance."
    if _does_any_change_flip(result):
        yield (
            "Any change of the text does it: spacing flips about as many as the other edits, while the very same text "
            "never does. A cache may be hiding the model's noise, so turn it off and scan again."
        )
    for name, kind in edits.items():
        yield from _remarks_on(name, kind)
    if result["absent"]:
        yield f"{counted(result['absent'], 'request was', 'requests were')} never answered. None helps towards stable."


def one_answer(comparer: Comparer, cases: Sequence[Case]) -> list[str]:
    """Return a remark, if the model gave nearly every case the same answer."""
    answers = Counter(decision for case in cases for decision in case.original.decisions[:1] if decision is not None)
    for answer, times in answers.most_common(1):
        if times >= max(FEWEST_ALIKE, NEARLY_ALL * len(cases)):
            spelled = excerpt(comparer.spelled(answer))
            return [f'The model has one answer: it gave "{spelled}" to {times:,} of {counted(len(cases), "case")}.']
    return []


def _what_counts(result: ScanResult) -> Iterator[str]:
    """Yield what was compared and what was not, and how many originals were right."""
    if result["ignored"]:
        yield f"Compared: {listed(result['compared']) or 'nothing'}. Not compared: {listed(result['ignored'])}."
    elif has_fields(result):
        yield f"Compared: {listed(result['compared'])}."
    in_finding = fields_under(result, "lacking") if result["verdict"] == "inconclusive" else []
    for key, sentence in _ABOUT_FIELDS.items():
        if fields := [name for name in fields_under(result, key) if name not in in_finding]:
            yield sentence.format(listed(fields))
    if result["accuracy_pct"] is not None:
        is_of_one_field = has_fields(result) and result["chance_pct"] is not None
        judged = f", judged on {excerpt(str(result['label_field']), 40)}" if is_of_one_field else ""
        cases = counted(result["labelled"], "labelled case")
        yield f"Accuracy before edits: {pct(result['accuracy_pct'])} of {cases}{judged}."


def _allowances(result: ScanResult, comparer: Comparer, cases: Sequence[Case]) -> list[str]:
    """Return a remark on how far `--within` lets a number move, and on what it does not cover."""
    moves = [
        f"{most:g} or less in the field {excerpt(path, 40)}" if path else f"{most:g} or less"
        for path, most in comparer.comparing.within.items()
        if most
    ]
    if not moves:
        return []
    remark = f"A move of {joined(moves, 'or')} counts as no change."
    decisions = {decision for case in cases for decision in case.original.decisions if decision}
    if any(value and value.sort == AMOUNT for each in decisions for value in comparer.values(each).values()):
        remark += " That does not hold for an amount with a currency sign."
    if result["accuracy_pct"] is not None:
        remark += " Only the label's exact number counts as right."
    return [remark]


def _remarks_on(name: str, kind: KindResult) -> Iterator[str]:
    if position := kind["position"]:
        leans = f"{position['first']:,} cases leaned to the first position, and {position['second']:,} to the second"
        if len(position["leans"]) > 2:
            leans = f"the cases that leaned to each position in turn were {joined(map(str, position['leans']))}"
        who = "judge" if kind["role"] == "swap" else "model"
        if position["favoured"]:
            yield f"The {who} favours the {position['favoured']} position: {leans}."
        else:
            yield f"No position is shown to be favoured: {leans}."
    if not kind["over_tolerance"]:
        above = [excerpt(each["decision"], 40) for each in kind["decisions"] if each["over_tolerance"]]
        if above:
            yield f"Under {name}, the cases first decided as {listed(above)} changed more than the tolerance allows."
    if groups := [each["group"] for each in kind["groups"] if each["stands_out"] and not at_fault(kind)]:
        yield f"Under {name}, {joined([f'({group})' for group in groups])} changed more than the other groups."


def _does_any_change_flip(result: ScanResult) -> bool:
    rates = {name: kind["flip_pct"] for name, kind in result["edits"].items() if kind["role"] in TEXT_ROLES}
    mildest, others = rates.pop(MILDEST_KIND, None), [rate for rate in rates.values() if rate is not None]
    if result["noise"]["flips"] or not mildest or len(others) < 2 or not result["edits"][MILDEST_KIND]["is_real"]:
        return False
    return median(others) / 2 <= mildest <= median(others) * 2


def _is_large(kind: KindResult) -> bool:
    return (
        kind["over_tolerance"]
        or any(part["over_tolerance"] for part in kind["decisions"])
        or any(part["over_tolerance"] for part in kind["groups"])
    )
