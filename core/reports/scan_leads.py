"""Two leads that a labelled scan gives at no further call, for a subject that has no prompt to improve."""

from collections.abc import Iterator, Sequence

from core.common.terminal import counted, excerpt, joined
from core.methods.scan.chance import group_p_value
from core.methods.scan.decisions import Comparer
from core.methods.scan.records import ScanResult
from core.methods.scan.trials import ScanTrials
from core.methods.scan.verdict import ERROR_RATE
from core.methods.seam import Case
from core.reports.case_context import with_choice
from core.reports.scan_cases import missed_fields
from core.reports.view import Grid, Notes, Section
from core.reports.wording import pct

# An application can make these edits of any text by itself. The set is fixed, so its figures are not picked to suit.
CHEAP_KINDS = {"padding": "a footer", "format": "a wrapper", "names": "a name"}
FEWEST_EDITS = 4  # under which a case kept its answer, before its label is doubted
MOST_SHOWN = 3  # in a short report


def leads(result: ScanResult, trials: ScanTrials, cases: Sequence[Case]) -> Iterator[Section]:
    """Yield each lead that the replies bear out. `cases` are the originals that were asked."""
    if result["accuracy_pct"] is None or result["why_invalid"] or result["absent"]:
        return
    comparer = Comparer(trials.comparing)
    # Only the first look asks its cases under every kind that fits them.
    first_look = {
        case["id"]: len(case["variants"]) for case in trials.protocol["scenarios"][: trials.protocol["looks"][0]]
    }
    labelled = [case for case in cases if case.label is not None and case.id in first_look]
    wrong = {case.id for case in labelled if not comparer.is_right(case.original.decisions[0], str(case.label))}
    flips = [(pair.case_id, pair.kind) for pair in trials.pairs(only_flips=True)]
    marked = {case_id for case_id, kind in flips if kind in CHEAP_KINDS} & {case.id for case in labelled}
    if group_p_value(len(marked & wrong), len(marked), len(wrong), len(labelled)) <= ERROR_RATE:
        yield Notes("Flips mark errors", [_holding_back(result, len(labelled), marked, wrong)])
    flipped = {case_id for case_id, _ in flips}
    doubted = [
        case
        for case in labelled
        if case.id in wrong and case.id not in flipped and first_look[case.id] >= FEWEST_EDITS
        if case.original.decisions[0] is not None and not comparer.differs(*case.original.decisions)
    ]
    # Where nothing flips, that a wrong answer holds says nothing of its label.
    if doubted and flipped & wrong:
        yield _labels_to_check(comparer, doubted)


def _holding_back(result: ScanResult, size: int, marked: set[str], wrong: set[str]) -> str:
    edits = joined((phrase for kind, phrase in CHEAP_KINDS.items() if kind in result["kinds"]), "or")
    rest = size - len(marked)
    return (
        f"Holding back the {pct(100 * len(marked) / size)} of cases that {edits} flips would catch "
        f"{pct(100 * len(marked & wrong) / len(wrong))} of the errors. The rest are right in "
        f"{pct(100 - 100 * len(wrong - marked) / rest)}, not {pct(100 - 100 * len(wrong) / size)}."
    )


def _labels_to_check(comparer: Comparer, cases: Sequence[Case]) -> Grid:
    rows = []
    for case in cases:
        decision = case.original.decisions[0]
        missed = missed_fields(comparer, decision, str(case.label))
        label, answer = (with_choice(comparer.spelled(each, missed), case) for each in (case.label, decision))
        rows.append([case.id, excerpt(label, 40), excerpt(answer, 40), excerpt(case.original.text, 60)])
    note = f"{counted(len(cases), 'case')} got the same other answer under every edit. The label may be the wrong one."
    return Grid("Labels to check", ["case", "label", "answer", "text"], rows, "<", note, MOST_SHOWN)
