"""Runs side by side: the gate's judgement of two, or how each of several fares. Replies are never pooled."""

from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from statistics import fmean, median
from typing import NamedTuple

from core.cases.options import option_key
from core.common.errors import UserError
from core.common.terminal import counted
from core.methods.messages import meta_of, reply_of
from core.methods.registry import unasked_trials
from core.methods.scan.decisions import Comparer
from core.methods.scan.trials import scan_trials
from core.methods.seam import Asked, Case, Comparing, Method
from core.runs import conditions, coverage
from core.runs.aspects import fields_of
from core.runs.gate import Judgement, Terms, judge
from core.runs.pairing import Side, absent_as_lost, matched, paired, with_versions
from core.runs.questions import CHANGED, ERROR_RATE, VANISHED, Question
from core.runs.run import Run
from core.runs.settings import MOST_RUNS
from core.runs.spending import cost_of


class Contender(NamedTuple):
    """A run, read on the terms of the comparison that it is in."""

    run: Run
    cases: Sequence[Case]
    options: Collection[str]
    median_ms: float | None  # None if its replies were collected elsewhere, or all reused

    @property
    def side(self) -> Side:
        side = Side(self.cases, self.run.is_invalid, self.options)
        if not self.run.method.draws_edits:
            return side
        trials = scan_trials(self.run.trials)
        stored = {case["id"]: case for case in trials.protocol["scenarios"]}

        def with_text(case_id: str, asked: Asked) -> Asked:
            return asked._replace(text=trials.prompts.texts(stored[case_id], asked.version)[1])

        return side._replace(with_text=with_text)

    @property
    def as_baseline(self) -> Side:
        """Its side, with every absent reply marked. A scan's cases hide absent checks, and older methods know none."""
        unanswered = self.run.unanswered
        patchy = {case_id for case_id, _ in unanswered}

        def marked(case: Case) -> Case:
            return with_versions(
                case, lambda asked: asked._replace(absent=1) if (case.id, asked.version) in unanswered else asked
            )

        return self.side._replace(cases=[marked(case) if case.id in patchy else case for case in self.cases])

    @property
    def accuracy_pct(self) -> float | None:
        """Return the share of its originals' replies that are right, on all its cases and by its own labels."""
        is_right = Comparer(self.run.trials.comparing).is_right
        marks = [is_right(each, case.label) for case in self.cases if case.label for each in case.original.decisions]
        return 100 * fmean(marks) if marks else None

    @property
    def cost(self) -> float | None:
        return cost_of(self.run)


class Comparison(NamedTuple):
    earlier: Contender
    later: Contender
    judgement: Judgement
    label: str
    differences: list[str]
    caveats: list[str]
    terms: Terms
    new_kinds: list[str]  # of edit, which only the later run asked
    copies: int = 0  # the cases that are left out, since the runs share a reply to them


class Ranked(NamedTuple):
    """One run among several, on the cases that all have."""

    contender: Contender
    name: str
    figures: list[Question]  # its own are the `after_pct`
    worse_than: dict[tuple[str, str, str], list[int]]  # by a question's key: the places of the runs shown better
    terms: Terms
    copies: int = 0  # as in a Comparison


def comparison(earlier: Run, later: Run) -> Comparison:
    """Return the gate's judgement, or raise UserError where it would mislead."""
    old, new = _contenders([earlier, later], needs_texts=False)
    terms = _terms([old, new])
    shared = matched(old.cases, new.cases, terms.are_edits_drawn)
    coverage.require_cases(old.cases, new.cases, later, shared)
    caveats = [*conditions.caveats(earlier, later), *coverage.dropped_kinds(shared, new.cases, later)]
    if earlier.is_invalid:
        caveats.append("The earlier run is invalid, so fragility is not compared: it may only have seemed steady.")
    comparer, sizes = Comparer(terms.comparing), (len(old.cases), len(new.cases))
    coverage.require_fields(later, new.cases, old.cases, comparer)
    terms = terms._replace(left_out=coverage.fields_unseen_by(earlier, old.cases, new.cases, comparer))
    caveats += coverage.own_verdicts(later, terms.left_out)
    fresh = coverage.without_copies([earlier, later], shared, sizes)
    copies = {old_case.id for old_case, _ in shared} - {old_case.id for old_case, _ in fresh}
    baseline = old.as_baseline
    baseline = baseline._replace(cases=[case for case in baseline.cases if case.id not in copies])
    if earlier.unanswered:
        coverage.require_replies(fresh, paired(baseline, new.side, terms.are_edits_drawn), comparer)
    judgement = judge(baseline, new.side, earlier.protocol["tolerance_pct"], terms)
    coverage.require_half(judgement.cases, sizes)
    matches = judgement.cases + len(copies)
    judgement = judgement._replace(left_out=(len(old.cases) - matches, len(new.cases) - matches))
    label, differences = conditions.kind_of_pair(earlier, later)
    new_kinds = sorted(coverage.kinds_of(new.cases) - coverage.kinds_of(old.cases))
    return Comparison(old, new, judgement, label, differences, caveats, terms, new_kinds, len(copies))


def ranking(runs: list[Run]) -> list[Ranked]:
    """Return each run's figures, and where it is shown worse than another. All pairs share one error rate."""
    if len(runs) > MOST_RUNS:
        raise UserError(f"Not compared: {len(runs)} runs are more than the limit of {MOST_RUNS}.")
    whole = _contenders(runs, needs_texts=True)
    terms = _terms(whole)._replace(error_rate=ERROR_RATE / (len(runs) * (len(runs) - 1)))
    matches = [
        {old.id: new for old, new in matched(whole[0].cases, each.cases, terms.are_edits_drawn)} for each in whole
    ]
    shared = [[match[key] for match in matches] for key in matches[0] if all(key in match for match in matches)]
    sizes, left_out = [len(each.cases) for each in whole], set[str]()
    coverage.require_half(len(shared), sizes)
    fresh, comparer = coverage.without_copies(runs, shared, sizes), Comparer(terms.comparing)
    for one, other in permutations(whole, 2):
        lacking = coverage.fields_not_in(other.run, other.cases, one.cases, comparer)
        left_out.update(coverage.unnamed_by_labels(lacking, other.cases, comparer))
    terms = terms._replace(left_out=sorted(left_out))
    ranked = []
    for place, (each, name) in enumerate(zip(whole, conditions.distinct_names(runs), strict=True)):
        cases = [alike[place] for alike in fresh]
        side = Side([with_versions(case, absent_as_lost) for case in cases] if each.run.unanswered else cases)
        own = [found for found in judge(side, side, 100, terms).questions if found.topic != CHANGED]
        ranked.append(Ranked(each._replace(cases=cases), name, own, {}, terms, len(shared) - len(fresh)))
    for places in permutations(range(len(ranked)), 2):
        _mark_worse(ranked, *places)
    return ranked


def _mark_worse(ranked: list[Ranked], one: int, other: int) -> None:
    """Note in the other run the questions on which it is shown worse, with the one as its baseline."""
    first, second = ranked[one], ranked[other]
    old, new = first.contender.as_baseline, second.contender.side
    old = old._replace(is_invalid=old.is_invalid or new.is_invalid)
    for question in judge(old, new, 100, first.terms).questions:
        if question.trend != "worse" or question.topic == VANISHED:  # without labels, neither run is the right one
            continue
        second.worse_than.setdefault(question.key, []).append(one)
        for run, figure in ((first, question.before_pct), (second, question.after_pct)):
            if all(known.key != question.key for known in run.figures):  # a single label has a row only if it shows
                run.figures.append(question._replace(after_pct=figure))


def _terms(contenders: list[Contender]) -> Terms:
    """Return the terms on which all the runs' decisions are compared: as strict as those of any."""
    each = [contender.run.trials.comparing for contender in contenders]
    paths = {path for terms in each for path in terms.within}
    comparing = _naming(contenders)._replace(
        options=sorted({option for contender in contenders for option in contender.options}),
        ordered=sorted({path for terms in each for path in terms.ordered}),
        within={path: min(terms.within.get(path, terms.within.get("", 0)) for terms in each) for path in paths},
    )
    return Terms(comparing, contenders[0].run.method.draws_edits)


def _naming(contenders: list[Contender]) -> Comparing:
    """Return the terms that say which field a plain decision or label speaks of.

    They are the first labelled run's, of those with fields. Beside it, a plain run may have read one of its fields.
    """
    fields = [fields_of(each.cases, Comparer(each.run.trials.comparing)) for each in contenders]
    having = [place for place, names in enumerate(fields) if len(names) > 1]
    if not having:
        return contenders[0].run.trials.comparing
    place = next((place for place in having if any(case.label for case in contenders[place].cases)), having[0])
    terms = contenders[place].run.trials.comparing
    plain = [name for names in fields if len(names) == 1 for name in names]
    if not plain:
        return terms
    name = next((name for name in (*plain, terms.field) if name in fields[place]), terms.label_field)
    return terms._replace(field=name)


def _contenders(runs: list[Run], needs_texts: bool) -> list[Contender]:
    """Return the runs with their cases. The texts of drawn edits, most of a scan's size, are kept only if needed."""
    for run in runs:
        if not run.is_complete:
            cause = run.seal["reason"] if run.seal else "Repeat its command to resume it."
            missing = counted(len(run.missing), "trial")
            raise UserError(f"Not compared: incomplete evidence. {run.folder} lacks {missing}. {cause}")
    if len({run.method.asks_panels for run in runs}) > 1:
        raise UserError("Not compared: a scan and a run ask different things. Compare scans, or compare runs.")
    newest = max((run.method for run in runs), key=lambda method: method.name)
    spellings = {option_key(option): option for option in runs[-1].protocol["options"]}
    contenders = []
    for run in runs:
        cases = _cases_as_read_by(newest, run)
        if newest.draws_edits and not needs_texts:
            cases = _without_edited_texts(cases)
        median_ms = median(run.latencies_ms) if run.latencies_ms else None
        contenders.append(Contender(run, list(cases), run.protocol["options"], median_ms))
    return [_respelled(contender, spellings) for contender in contenders]


def _without_edited_texts(cases: Iterable[Case]) -> Iterable[Case]:
    """Yield the cases, whose edits that got equal replies are now one object."""
    known: dict[Asked, Asked] = {}
    for case in cases:
        for kind, edit in case.edits.items():
            bare = Asked(edit.version, "", edit.decisions, edit.checks, edit.absent)
            case.edits[kind] = known.setdefault(bare, bare)
        yield case


def _respelled(contender: Contender, spellings: dict[str, str]) -> Contender:
    """Return the run with its options spelled as the last run spells them: `Billing` is `billing`."""
    names = {option: spellings.get(option_key(option), option) for option in contender.options}
    if all(old == new for old, new in names.items()) or len(set(names.values())) < len(names):
        return contender

    def named(decision: str | None) -> str | None:
        return decision and names.get(decision, decision)

    def version(asked: Asked) -> Asked:
        return asked._replace(decisions=tuple(map(named, asked.decisions)), checks=tuple(map(named, asked.checks)))

    cases = [
        with_versions(case, version)._replace(label=named(case.label), control_answer=named(case.control_answer))
        for case in contender.cases
    ]
    return contender._replace(cases=cases, options=names.values())


def _cases_as_read_by(reader: Method, run: Run) -> Iterable[Case]:
    """Return a run's cases. One of an older method is counted afresh, as the newer one reads its replies."""
    if reader is run.method:
        return run.trials.cases()
    trials = unasked_trials(run.protocol)
    for trial in run.stored_trials():
        token = reader.read(run.protocol, reply_of(trial)).token
        trials.count(meta_of(trial), trial | {"outcome": "unparseable" if token is None else "valid", "token": token})
    return trials.cases()
