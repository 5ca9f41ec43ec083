"""The winner against the present prompt, in two ordinary scans of the same held-out cases, and one exact test."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, cast

from core.common.errors import UserError
from core.measure.schema import Protocol
from core.methods.hashes import hashes
from core.methods.scan.answers import objects_in
from core.methods.scan.decisions import Comparer
from core.methods.scan.reading import NO_CALL
from core.methods.scan.records import ScanCase, ScanProtocol
from core.methods.seam import Case
from core.runs.comparison import comparison
from core.runs.gate import FAILING, Judgement
from core.runs.questions import ACCURACY, Question, Score, Scores, sign_flip_test
from core.runs.run import Run
from core.scan.improve.candidates import Candidate
from core.scan.improve.search import Standing
from core.scan.improve.split import Split, not_shown_in, without_near_copies
from core.scan.improve.target import Target
from core.subjects.subject import is_same_model

ERROR_RATE = Fraction(1, 40)  # one side of the usual 5%


class Proof(NamedTuple):
    before: Run
    after: Run
    score: Question  # on originals and edits together; its `missable_pct` is the gain that the cases rule out
    is_better: bool
    gate: Judgement | str  # or why the runs could not be compared


class Outcome(NamedTuple):
    target: Target
    subject: str
    is_synthetic: bool
    standings: list[Standing]  # the winner first
    calls: int  # of the search
    proof: Proof | None = None  # None if the present prompt won the race
    cases_shown: int = 0  # whose texts the winner holds
    earlier_proofs: int = 0  # on some of the same held-out cases
    spent: float | None = None  # by this command, if it was given prices

    @property
    def verdict(self) -> str:
        if self.proof is None:
            return "none_better"
        if isinstance(self.proof.gate, str) or self.proof.gate.verdict == "invalid":
            return "invalid"
        if self.proof.gate.verdict in FAILING:
            return "regressed"
        return "improved" if self.proof.is_better else "not_proved"

    @property
    def record(self) -> dict[str, Any]:
        """The result as plain data. Its prompt is the present one, unless a better one was proved."""
        proof, verdict = self.proof, self.verdict
        figures = ("cases", "before_pct", "after_pct", "p_value", "missable_pct")
        return {
            "verdict": verdict,
            "prompt": self.standings[0].candidate.text if verdict == "improved" else self.target.text,
            **{name: getattr(proof.score, name) if proof else None for name in figures},
            "runs": [str(proof.before.folder), str(proof.after.folder)] if proof else [],
            "earlier_proofs": self.earlier_proofs,
            "spent": self.spent,
        }


def unseen_by(winner: Candidate, cases: Split, protocol: ScanProtocol) -> tuple[int, list[ScanCase]]:
    """Return how many cases the winner shows, and the held-out ones that it does not give away."""
    unshown = not_shown_in(winner.text, cases.surveyed, protocol)
    shown = [case for case in cases.surveyed if case not in unshown]
    held_out = not_shown_in(winner.text, without_near_copies(cases.held_out, shown, protocol), protocol)
    if not held_out:
        raise UserError(f"The winner, {winner.name}, holds a near copy of every held-out case. Add other cases.")
    return len(shown), held_out


def held_out_scan(protocol: ScanProtocol, cases: Sequence[ScanCase]) -> Protocol:
    """Return the scan of those cases. No kind may be set aside for having few, or the rest might pass for `stable`."""
    scan: dict[str, Any] = {**protocol, "prompts": [], "scenarios": [*cases], "looks": [len(cases)]}
    scan["protocol_id"] = protocol["protocol_id"].removesuffix("__scan") + "__held-out"
    scan["kinds"] = [kind | {"is_named": True} for kind in protocol["kinds"]]
    return cast(Protocol, scan | hashes(scan))


def proof_of(before: Run, after: Run) -> Proof:
    """Test whether the later prompt is right more often. An absent reply counts for the earlier one."""
    old = [_wrong(case, Comparer(before.trials.comparing), False) for case in before.trials.cases()]
    new = [_wrong(case, Comparer(after.trials.comparing), True) for case in after.trials.cases()]
    scores: Scores = Counter(zip(old, new, strict=True))
    (test,) = sign_flip_test(ACCURACY, "held out", "", scores)
    (reverse,) = sign_flip_test(ACCURACY, "held out", "", Counter(zip(new, old, strict=True)))
    is_ahead = test.direction == "better"
    score = test.question._replace(
        p_value=float(test.p_value) if is_ahead else None, missable_pct=reverse.question.missable_pct
    )
    gate: Judgement | str
    try:
        gate = _why_unlike(before, after) or comparison(before, after).judgement
    except UserError as error:
        gate = str(error)
    return Proof(before, after, score, is_ahead and test.p_value <= ERROR_RATE, gate)


def _why_unlike(before: Run, after: Run) -> str | None:
    """Return why more than the decisions differs between the scans, so that a gain would prove nothing."""
    servers = (run.receipts[-1]["server"] for run in (before, after))
    if before.returned_model_id != after.returned_model_id or not is_same_model(*servers):
        return "The model changed between the two scans. Repeat the search."
    if lost := _usual_members(before) - _usual_members(after):
        return f"Its replies are in another form, which your code may not read. Most lack {', '.join(sorted(lost))}."
    return None


def _usual_members(run: Run) -> set[str]:
    """Return what most of a run's readable replies have: the members of a JSON object, or plain text."""
    seen = Counter[str]()
    for trial in run.stored_trials():
        if trial["outcome"] != "valid":
            continue
        if objects := objects_in(trial["response_text"] or ""):
            seen.update(f"the member {name}" for name in objects[0])
        elif not trial.get("tool_calls") and trial["token"] != NO_CALL:
            seen["plain text"] += 1
    return {name for name, count in seen.items() if 2 * count > run.decisions}


def _wrong(case: Case, comparer: Comparer, is_absent_wrong: bool) -> Score:
    """Return the wrong share of a case's replies. Its one edited reply weighs as much as its two originals."""
    wrong = size = 0
    for asked, weight in [(case.original, 1), *((edit, 2) for edit in case.edits.values())]:
        wrong += weight * sum(not comparer.is_right(each, case.label or "") for each in asked.decisions)
        wrong += weight * asked.absent if is_absent_wrong else 0
        size += weight * (len(asked.decisions) + asked.absent)
    return wrong, size
