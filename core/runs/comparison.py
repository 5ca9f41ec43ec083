"""Runs side by side: the gate's judgement of two, or how each of several fares. Replies are never pooled."""

from collections.abc import Collection, Sequence
from itertools import combinations
from statistics import median
from typing import Any, NamedTuple

from core.cases.options import option_key
from core.collect.budget import Limits
from core.common.errors import UserError
from core.common.terminal import counted
from core.methods.messages import ABSENT, meta_of, reply_of
from core.methods.registry import unasked_trials
from core.methods.seam import Asked, Case, Method
from core.runs import conditions
from core.runs.gate import CHANGED, ERROR_RATE, Judgement, Question, judge
from core.runs.pairing import Side, paired
from core.runs.run import Run
from core.runs.several import MOST_RUNS


class Contender(NamedTuple):
    """A run, read on the terms of the comparison that it is in."""

    run: Run
    cases: Sequence[Case]
    options: Collection[str]
    unanswered: set[str]  # the ids of the cases that have an absent reply
    median_ms: float | None  # None if its replies were collected elsewhere

    @property
    def side(self) -> Side:
        protocol: dict[str, Any] = dict(self.run.protocol)
        columns = {case["id"]: case.get("columns", {}) for case in protocol["scenarios"]}
        return Side(self.cases, self.run.is_invalid, self.options, columns)

    @property
    def cost(self) -> float | None:
        prices = Limits(**self.run.receipts[-1]["limits"])
        return None if prices.price_in is None else prices.cost(self.run.input_tokens, self.run.output_tokens)


class Comparison(NamedTuple):
    earlier: Contender
    later: Contender
    judgement: Judgement
    label: str
    differences: list[str]
    caveats: list[str]


class Ranked(NamedTuple):
    """One run among several, on the cases that all have."""

    contender: Contender
    name: str
    figures: list[Question]  # its own are the `after_pct`
    worse_than: dict[tuple[str, str], list[int]]  # by topic and name: the places of the runs that are shown better


def comparison(earlier: Run, later: Run) -> Comparison:
    """Return the gate's judgement, or raise UserError where it would mislead."""
    old, new = _contenders([earlier, later])
    judgement = _judged(old, new)
    _refuse_few(judgement.cases, [old, new])
    caveats = list(conditions.caveats(earlier, later))
    if earlier.is_invalid:
        caveats.append("The earlier run is invalid, so fragility is not compared: it may only have seemed steady.")
    if dropped := _kinds(old) - _kinds(new):
        caveats.append(
            f"The later run did not ask these edits, so they are not compared: {', '.join(sorted(dropped))}."
        )
    return Comparison(old, new, judgement, *conditions.kind_of_pair(earlier, later), caveats)


def ranking(runs: list[Run]) -> list[Ranked]:
    """Return each run's figures, and where it is shown worse than another. All pairs share one error rate."""
    if len(runs) > MOST_RUNS:
        raise UserError(f"Not compared: {len(runs)} runs are more than the limit of {MOST_RUNS}.")
    whole = _contenders(runs)
    matches = [
        {pair.earlier.id: pair.later.id for pair in paired(whole[0].side, each.side, _are_edits_drawn(runs[0]))}
        for each in whole
    ]
    shared = [case_id for case_id in matches[0] if all(case_id in match for match in matches)]
    _refuse_few(len(shared), whole)
    ranked = []
    for each, match, name in zip(whole, matches, conditions.distinct_names(runs), strict=True):
        by_id = {case.id: case for case in each.cases}
        cases = [by_id[match[case_id]] for case_id in shared]
        own = judge(Side(cases), Side(cases), 100, within=_within(*runs)).questions
        ranked.append(Ranked(each._replace(cases=cases), name, [found for found in own if found.topic != CHANGED], {}))
    for (one, first), (other, second) in combinations(enumerate(ranked), 2):
        old, new = first.contender.side, second.contender.side
        sides = old._replace(is_invalid=old.is_invalid or new.is_invalid), new
        share = ERROR_RATE / (len(runs) * (len(runs) - 1))
        for question in judge(*sides, 100, _are_edits_drawn(runs[0]), _within(*runs), share).questions:
            if question.trend != "same":
                loser, winner = (second, one) if question.trend == "worse" else (first, other)
                loser.worse_than.setdefault((question.topic, question.name), []).append(winner)
    return ranked


def _judged(earlier: Contender, later: Contender) -> Judgement:
    # A baseline that lacks replies would look worse than it was, and so let a worse run pass.
    answered = [case for case in earlier.cases if case.id not in earlier.unanswered]
    old, new = earlier.side._replace(cases=answered), later.side
    runs = earlier.run, later.run
    found = judge(old, new, earlier.run.protocol["tolerance_pct"], _are_edits_drawn(later.run), _within(*runs))
    return found._replace(left_out=(len(earlier.cases) - found.cases, found.left_out[1]))


def _contenders(runs: list[Run]) -> list[Contender]:
    for run in runs:
        if not run.is_complete:
            cause = run.seal["reason"] if run.seal else "Repeat its command to resume it."
            missing = counted(len(run.missing), "trial")
            raise UserError(f"Not compared: incomplete evidence. {run.folder} lacks {missing}. {cause}")
    if len({run.measurement["record_type"] for run in runs}) > 1:
        raise UserError("Not compared: a scan and a run ask different things. Compare scans, or compare runs.")
    newest = max((run.method for run in runs), key=lambda method: method.name)
    spellings = {option_key(option): option for option in runs[-1].protocol["options"]}
    return [_respelled(_contender(run, newest), spellings) for run in runs]


def _respelled(contender: Contender, spellings: dict[str, str]) -> Contender:
    """Return the run with its options spelled as the last run spells them: `Billing` is `billing`."""
    names = {option: spellings.get(option_key(option), option) for option in contender.options}
    if all(old == new for old, new in names.items()) or len(set(names.values())) < len(names):
        return contender

    def named(decision: str | None) -> str | None:
        return decision and names[decision]

    def version(asked: Asked) -> Asked:
        return asked._replace(decisions=tuple(map(named, asked.decisions)), checks=tuple(map(named, asked.checks)))

    cases = [
        case._replace(
            original=version(case.original),
            edits={kind: version(asked) for kind, asked in case.edits.items()},
            label=named(case.label),
            control=case.control and version(case.control),
            control_answer=named(case.control_answer),
        )
        for case in contender.cases
    ]
    return contender._replace(cases=cases, options=names.values())


def _contender(run: Run, reader: Method) -> Contender:
    """Go through the ledger once. A run of an older method is counted afresh, as the newer one reads its replies."""
    trials = run.trials if reader is run.method else unasked_trials(run.protocol)
    unanswered, times = set(), []
    for trial in run.stored_trials():
        if trial["stop_reason"] == ABSENT:
            unanswered.add(trial["scenario_id"])
        if "latency_ms" in trial:
            times.append(trial["latency_ms"])
        if trials is not run.trials:
            token = reader.read(run.protocol, reply_of(trial)).token
            reading = {"outcome": "unparseable" if token is None else "valid", "token": token}
            trials.count(meta_of(trial), trial | reading)
    return Contender(run, list(trials.cases()), run.protocol["options"], unanswered, median(times) if times else None)


def _refuse_few(shared: int, contenders: list[Contender]) -> None:
    """Refuse runs that share under half their cases: a gate would pass whatever became of the rest."""
    fewest = min(len(each.cases) for each in contenders)
    if 2 * shared < fewest or not shared:
        raise UserError(
            f"Not compared: a different panel. Only {shared:,} of {counted(fewest, 'case')} are in every run, with the "
            "same texts. Run each model on one file, and with --cases or --until-decided, on one --seed."
        )


def _kinds(contender: Contender) -> set[str]:
    return {kind for case in contender.cases for kind in case.edits}


def _are_edits_drawn(run: Run) -> bool:
    return "seed" in run.protocol


def _within(*runs: Run) -> float:
    return min(float(dict(run.protocol).get("within") or 0) for run in runs)  # type: ignore[arg-type]
