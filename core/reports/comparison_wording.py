"""The gate's questions and verdict, in words."""

from collections.abc import Iterator, Sequence

from core.common.terminal import counted, excerpt
from core.reports.wording import EDIT_NAMES, pct
from core.runs.gate import FAILING, Judgement
from core.runs.questions import ACCURACY, CHANGED, FRAGILITY, LABEL, NO_DECISION, RELABELLED, VANISHED, Question

NET_OF_NOISE = (
    "Flips are net of noise, as they were tested: one counts in full only if it happens every time. "
    "A run's own report may give more."
)
_KINDS = EDIT_NAMES | {"case": "letter case"}
_ACCURACIES = {"labels": "accuracy", "control": "accuracy on controls", RELABELLED: "accuracy by the changed labels"}
_NAMES = {
    FRAGILITY: "flips: {}",
    LABEL: "accuracy on the label {}",
    VANISHED: "the share of the decision {}",
    CHANGED: "changed decisions",
    NO_DECISION: "replies with no decision",
}
_MISSABLE = {
    ACCURACY: "a loss of up to {:.1f} points of accuracy",
    FRAGILITY: "up to {:.1f} points more flips under one edit",
    CHANGED: "a change in up to {:.1f}% of the decisions",
}
_HEADING_WIDTH = 24
_MOST_TOLD = 3


def finding(judgement: Judgement) -> str:
    """Return the verdict in a sentence, and for a pass, how large a loss it could have missed."""
    trend = "worse" if judgement.verdict in FAILING else "better"
    moved = [question for question in judgement.questions if question.trend == trend]
    # What a field shows need not be said again of the whole decision.
    of_fields = {(question.topic, question.name) for question in moved if question.field}
    moved = [question for question in moved if question.field or (question.topic, question.name) not in of_fields]
    told = "; ".join(map(change_told, moved[:_MOST_TOLD]))
    if len(moved) > _MOST_TOLD:
        told += f"; and {len(moved) - _MOST_TOLD} more"
    if judgement.verdict == "invalid":
        return "Invalid: the later run does not show that its model reads the question" + (told and f"; {told}") + "."
    if judgement.verdict in FAILING:
        return f"{judgement.verdict.capitalize()}: {told}."
    opening = f"Improved: {told}" if moved else f"Flat: no change was shown on {counted(judgement.cases, 'case')}"
    return f"{opening}. It could have missed {' or '.join(_missable(judgement.questions))} (95% bounds)."


def name_of(question: Question) -> str:
    if question.topic == ACCURACY:
        name = _ACCURACIES[question.name]
    else:
        name = _NAMES[question.topic].format(
            kind_name(question.name) if question.topic == FRAGILITY else excerpt(question.name, 60)
        )
    return name + _in_field(question)


def change_told(question: Question) -> str:
    """Return how the figure that was tested moved, as part of a sentence."""
    before, after = question.tested_pct
    if question.topic == CHANGED:
        changed = f"{pct(after)} of the decisions{_in_field(question)} are not what they were"
        return f"{changed}, where the model's own noise explains {pct(before)}"
    name = name_of(question).replace("flips: ", "flips under ", 1)
    told = f"{name} {'rose' if (after or 0) > (before or 0) else 'fell'} from {pct(before)} to {pct(after)}"
    return told if (before, after) == (question.before_pct, question.after_pct) else f"{told}, net of noise"


def kind_name(kind: str) -> str:
    return _KINDS.get(kind, kind)


def headings(names: Sequence[str]) -> list[str]:
    """Return the runs' names, numbered and short enough to head a column."""
    return [excerpt(f"{number}. {name}", _HEADING_WIDTH) for number, name in enumerate(names, 1)]


def _in_field(question: Question) -> str:
    return f" in {question.field}" if question.field else ""


def _missable(questions: list[Question]) -> Iterator[str]:
    for topic, phrase in _MISSABLE.items():
        asked = [question for question in questions if question.topic == topic and question.name != RELABELLED]
        if bounds := [question.missable_pct or 0 for question in asked or questions if question.topic == topic]:
            yield phrase.format(max(bounds))


def copies_left_out(cases: int) -> list[str]:
    """Return the remark on cases that have shared replies, if there are any."""
    if not cases:
        return []
    return [f"Left out, since the runs share replies to them, which are no evidence: {counted(cases, 'case')}."]
