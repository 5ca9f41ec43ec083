"""Two leads that a labelled scan gives at no further call, for a subject that has no prompt to improve."""

from collections.abc import Iterator, Mapping, Sequence

from core.common.terminal import counted, excerpt, joined
from core.methods.scan.chance import group_p_value
from core.methods.scan.records import ScanResult
from core.methods.scan.trials import ScanTrials
from core.methods.scan.verdict import ERROR_RATE
from core.reports.scan_cases import Card
from core.reports.view import Grid, Notes, Section
from core.reports.wording import pct

# An application can make these edits of any text by itself. The set is fixed, so its figures are not picked to suit.
CHEAP_KINDS = {"padding": "a footer", "format": "a wrapper", "names": "a name"}
FEWEST_EDITS = 4  # under which a case kept its answer, before its label is doubted
MOST_SHOWN = 3  # in a short report


def leads(result: ScanResult, trials: ScanTrials, cards: Mapping[str, Card]) -> Iterator[Section]:
    """Yield each lead that the replies bear out."""
    if result["accuracy_pct"] is None or result["why_invalid"] or result["absent"]:
        return
    # Only the first look asks its cases under every kind that fits them.
    first_look = trials.protocol["scenarios"][: trials.protocol["looks"][0]]
    edits = {case["id"]: len(case["variants"]) for case in first_look if "label" in case and case["id"] in cards}
    wrong = {name for name in edits if cards[name].misses_label}
    flips = [(pair.case_id, pair.kind) for pair in trials.pairs(only_flips=True)]
    marked = {name for name, kind in flips if kind in CHEAP_KINDS and name in edits}
    if group_p_value(len(marked & wrong), len(marked), len(wrong), len(edits)) <= ERROR_RATE:
        yield Notes("Flips mark errors", [_holding_back(result, len(edits), marked, wrong)])
    steadily_wrong = wrong - {name for name, _ in flips}
    if steadily_wrong != wrong:  # where nothing flips, that a wrong answer holds says nothing of its label
        held = [cards[name] for name in edits if name in steadily_wrong and edits[name] >= FEWEST_EDITS]
        yield _labels_to_check([card for card in held if card.first is not None and not card.wavers])


def _holding_back(result: ScanResult, size: int, marked: set[str], wrong: set[str]) -> str:
    edits = joined((phrase for kind, phrase in CHEAP_KINDS.items() if kind in result["kinds"]), "or")
    rest = size - len(marked)
    return (
        f"Holding back the {pct(100 * len(marked) / size)} of cases that {edits} flips would catch "
        f"{pct(100 * len(marked & wrong) / len(wrong))} of the errors. The rest are right in "
        f"{pct(100 - 100 * len(wrong - marked) / rest)}, not {pct(100 - 100 * len(wrong) / size)}."
    )


def _labels_to_check(cards: Sequence[Card]) -> Grid:
    rows = [
        [card.case.id, *(excerpt(each, 40) for each in card.label_and_answer()), excerpt(card.case.original.text, 60)]
        for card in cards
    ]
    note = f"{counted(len(cards), 'case')} got the same other answer under every edit. The label may be the wrong one."
    return Grid("Labels to check", ["case", "label", "answer", "text"], rows, "<", note, MOST_SHOWN)
