"""The gate's questions of one label, one decision or one tag, whose loss the totals would hide.

Five cases cannot pass a test on cases that 77 labels share. Their replies can: if nothing changed, those to one
prompt could have been dealt to the two runs in any way. That shows only that the loss is no noise. Since an equally
good model also makes other mistakes, the loss must be most of what there was, or pass the test on cases as well.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import cache
from math import comb

from core.measure.distribution import hypergeometric, upper_tail
from core.measure.stats import percent
from core.methods.seam import Asked
from core.runs.aspects import Aspect
from core.runs.pairing import Pair, versions
from core.runs.questions import LABEL, VANISHED, Question, Score, Scores, Tested, sign_flip, sums
from core.runs.scores import is_relabelled, wrong

FEWEST_CASES = 5  # a label or a decision with fewer is not asked about
_MOST = Fraction(2, 3)

# A case: for each of its prompts, the original first, the replies of each run that were not the wanted one.
Misses = tuple[tuple[Score, Score], ...]
Marked = Iterator[tuple[Hashable, str, Misses]]  # for each case: what is wanted of it, in words too, and its misses


def single_losses(pairs: list[Pair], aspect: Aspect) -> Iterator[Tested]:
    """Test each label; where there is none, whether a decision has all but vanished; and so for each tag of a list."""
    labelled = [pair for pair in pairs if aspect.of_label(pair.label)]
    unlabelled = [pair for pair in pairs if not aspect.of_label(pair.label)]
    marks = [(_by_label(labelled, aspect), _by_decision(unlabelled, aspect))]
    if any(map(aspect.is_list, {decision for pair in pairs for decision in _given(pair)})):
        marks.append((_by_tag(labelled, aspect), _by_tag(unlabelled, aspect)))
    for of_labels, of_decisions in marks:
        for name, cases in _grouped(of_labels):
            yield _label_test(name, aspect.field, cases)
        for name, cases in _grouped(of_decisions):
            yield _vanishing_test(name, aspect.field, cases, len(unlabelled))


def _grouped(marked: Marked) -> list[tuple[str, Counter[Misses]]]:
    """Return the name and the cases of each thing that enough cases want."""
    groups: dict[Hashable, tuple[str, Counter[Misses]]] = {}
    for wanted, name, misses in marked:
        if wanted not in groups:
            groups[wanted] = name, Counter()
        groups[wanted][1][misses] += 1
    return [(name, cases) for name, cases in groups.values() if cases.total() >= FEWEST_CASES]


def _by_label(pairs: list[Pair], aspect: Aspect) -> Marked:
    for pair in pairs:
        if pair.label and (named := aspect.of_label(pair.label)) and not is_relabelled(pair, aspect):
            was, now = pair.earlier.label, pair.label
            misses = tuple((wrong(old, was, aspect), wrong(new, now, aspect)) for old, new in _asked(pair))
            yield named.value(pair.label), named.spelled(pair.label), misses


def _by_decision(pairs: list[Pair], aspect: Aspect) -> Marked:
    def others(asked: Asked, decision: str) -> Score:
        return sum(aspect.differs(decision, each) for each in asked.decisions), len(asked.decisions)

    for pair in pairs:
        for value, decision in {aspect.value(each): each for each in _given(pair)}.items():
            if value is not None and decision is not None:
                misses = tuple((others(old, decision), others(new, decision)) for old, new in _asked(pair))
                yield value, aspect.spelled(decision), misses


def _by_tag(pairs: list[Pair], aspect: Aspect) -> Marked:
    """Mark each item of a list alone, since the lists that have one tag may all differ in their others."""
    tags = cache(aspect.tags)

    def lacking(asked: Asked, tag: Hashable) -> Score:
        return sum(tag not in tags(each) for each in asked.decisions), len(asked.decisions)

    for pair in pairs:
        if named := aspect.of_label(pair.label):
            kept = named.tags(pair.own_label or pair.label)
            wanted = {tag: name for tag, name in named.tags(pair.label).items() if tag in kept}
        else:
            wanted = {tag: name for each in _given(pair) for tag, name in tags(each).items()}
        for tag, name in wanted.items():
            yield tag, f"{name} (a tag)", tuple((lacking(old, tag), lacking(new, tag)) for old, new in _asked(pair))


def _given(pair: Pair) -> list[str | None]:
    """Return both runs' decisions on the original. The earlier one's alone would pick those that chance favoured."""
    return [*pair.later.original.decisions, *pair.earlier.original.decisions]


def _label_test(name: str, field: str, cases: Counter[Misses]) -> Tested:
    size, (before, after) = cases.total(), _hits(cases)
    direction, on_cases = sign_flip(_of_originals(cases))
    on_replies, least = _dealt(cases, direction)
    p = on_replies if _is_collapse(max(before, after), min(before, after)) else max(on_replies, on_cases)
    question = Question(LABEL, name, size, percent(before / size), percent(after / size), field=field)
    return Tested(question, direction, p, least)


def _vanishing_test(name: str, field: str, cases: Counter[Misses], size: int) -> Tested:
    before, after = _hits(cases)
    p, least = _dealt(cases, "worse" if _is_collapse(before, after) else "same")
    question = Question(VANISHED, name, size, percent(before / size), percent(after / size), field=field)
    return Tested(question, "worse", p, least)


def _asked(pair: Pair) -> list[tuple[Asked, Asked]]:
    """Return the original in both runs. If it was asked once, its edits stand in for the repetitions."""
    if len(pair.later.original.decisions) > 1:
        return [(pair.earlier.original, pair.later.original)]
    return [(old, new) for _, old, new in versions(pair) if new is not pair.later.control]


def _of_originals(cases: Counter[Misses]) -> Scores:
    scores: Scores = Counter()
    for misses, times in cases.items():
        scores[misses[0]] += times
    return scores


def _hits(cases: Counter[Misses]) -> tuple[Fraction, Fraction]:
    """Return how many cases' worth of replies to the original were the wanted one, in each run."""
    before, after, _, _ = sums(_of_originals(cases))
    return cases.total() - before, cases.total() - after


def _is_collapse(before: Fraction, after: Fraction) -> bool:
    return before - after >= FEWEST_CASES and before - after >= _MOST * before


def _dealt(cases: Counter[Misses], direction: str) -> tuple[Fraction, Fraction]:
    """Return the chance that the worse run gets so many misses if replies are dealt at random, and its least value."""
    deals, observed, least = [], 0, Fraction(1)
    for misses in cases.elements():
        for (old, size), (new, _) in misses:
            total = old + new
            if 0 < total < 2 * size:
                deals.append(hypergeometric(total, size, size))
                observed += new if direction == "worse" else old
                if len(deals) <= 64:  # by then it is below any share
                    least *= Fraction(comb(size, min(total, 2 * size - total)), comb(2 * size, total))
    return Fraction(1) if direction == "same" else upper_tail(deals, observed), least
