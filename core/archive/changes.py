"""What changed between a run and the one before it of the same protocol, model and settings, as `compare` judges it."""

from collections.abc import Iterable, Iterator
from statistics import mode
from typing import NamedTuple

from core.common.terminal import counted
from core.measure.schema import Measurement
from core.methods.seam import Asked, Case
from core.reports.comparison_wording import change_told
from core.runs.changed_cases import ChangedCase
from core.runs.gate import CHANGED, Question, judge
from core.runs.pairing import Side, versions

MOST_SCENARIOS = 10
FINDINGS = {
    "regressed": "It is less accurate, gives no decision more often, or is moved more by an edit.",
    "changed": "More decisions than the tolerance changed, or one vanished, beyond the model's own noise.",
    "invalid": "The run is invalid, and the one before it was not.",
    "improved": "It is better in one of those respects, and worse in none.",
}


class ChangedScenario(NamedTuple):
    """The first version of a scenario whose commonest decision changed."""

    id: str
    kind: str  # original, control, or the kind of edit
    text: str
    before: str | None  # None is no decision
    after: str | None
    effect: str  # right to wrong, wrong to right, or changed


class Change(NamedTuple):
    earlier: Measurement
    later: Measurement
    finding: str  # a key of FINDINGS
    questions: list[Question]  # those whose answer is better or worse
    cases: int
    changed_cases: int
    scenarios: list[ChangedScenario]  # the gravest few, and none unless both runs are in the open lane

    @property
    def is_suspect(self) -> bool:
        return "instrument_suspect" in (*self.earlier["flags"], *self.later["flags"])

    @property
    def verb(self) -> str:
        return "became invalid" if self.finding == "invalid" else self.finding

    @property
    def headline(self) -> str:
        return f"{self.later['subject_model_id']} {self.verb} on {self.later['protocol_id']}"

    @property
    def evidence(self) -> str:
        """The figures behind the finding, in sentences that hold no private text."""
        changed = f"{self.changed_cases:,} of {counted(self.cases, 'scenario')}"
        sentences = [f"Since {self.earlier['run_date']}, a decision changed in {changed}."]
        for question in self.questions:
            if question.topic != CHANGED:
                told = change_told(question)
                sentences.append(f"{told[0].upper()}{told[1:]}.")
        if self.is_suspect:
            sentences.append("The instrument was suspect during one of the two runs.")
        return " ".join(sentences)


def change_between(
    earlier: Measurement, later: Measurement, before: list[Case], after: list[Case], shown: Iterable[Case] = ()
) -> Change | None:
    """Return the finding, if there is one. `shown` is the later run's cases with their text, if it is public."""
    was_invalid = earlier["verdict"] == "invalid"
    # One invalid run after another is no news in itself, though their decisions may still differ.
    became_invalid = later["verdict"] == "invalid" and not was_invalid
    found = judge(Side(before, was_invalid), Side(after, became_invalid), earlier["tolerance_pct"] or 0)
    if found.verdict == "flat":
        return None
    gravest = {case.pair.later.id: case for case in found.changed[:MOST_SCENARIOS]}
    written = {case.id: case for case in shown if case.id in gravest}
    scenarios = [_scenario(case, written[case_id]) for case_id, case in gravest.items() if written]
    questions = [question for question in found.questions if question.trend != "same"]
    return Change(earlier, later, found.verdict, questions, found.cases, len(found.changed), scenarios)


def without_text(cases: Iterable[Case]) -> Iterator[Case]:
    """Yield the cases with their decisions alone. Runs of one protocol pair by id, and text is most of their size."""
    shared: dict[Asked, Asked] = {}

    def bare(asked: Asked) -> Asked:
        asked = asked._replace(text="")
        return shared.setdefault(asked, asked)

    for case in cases:
        edits = {kind: bare(asked) for kind, asked in case.edits.items()}
        yield case._replace(
            original=bare(case.original), edits=edits, control=bare(case.control) if case.control else None
        )


def _scenario(changed: ChangedCase, written: Case) -> ChangedScenario:
    # Only the control has a right answer unless the case is labelled, so it is what the effect speaks of.
    is_of_control = changed.effect != "changed" and changed.pair.label is None
    kind = "control" if is_of_control else changed.kinds[0]
    before, after = next(both for name, *both in versions(changed.pair) if name == kind)
    asked = written.versions.get(kind, written.original)
    return ChangedScenario(written.id, kind, asked.text, mode(before.decisions), mode(after.decisions), changed.effect)
