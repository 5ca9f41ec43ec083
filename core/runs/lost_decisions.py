"""The gate's questions of one label, one decision or one tag, whose loss the totals would hide.

Five cases cannot pass a test on cases that 77 labels share. Their replies can: if nothing changed, those to one
prompt could have been dealt to the two runs in any way. That shows only that the loss is no noise. Since an equally
good model also makes other mistakes, the loss must be most of what there was, or pass the test on cases as well.
"""

from collections import Counter, defaultdict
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


def by_label(pairs: list[Pair], aspect: Aspect) -> Iterator[Tested]:
    """Test the accuracy on the cases of each label."""
    groups: defaultdict[Hashable, Counter[Misses]] = defaultdict(Counter)
    names: dict[Hashable, str] = {}
    for pair in pairs:
        named = aspect.of_label(pair.label)
        if pair.label is None or named is None or is_relabelled(pair, aspect):
            continue
        misses = ((wrong(old, pair.earlier.label, aspect), wrong(new, pair.label, aspect)) for old, new in _asked(pair))
        groups[named.value(pair.label)][tuple(misses)] += 1
        names.setdefault(named.value(pair.label), named.spelled(pair.label))
    for value, cases in groups.items():
        if cases.total() >= FEWEST_CASES:
            yield _label_test(names[value], aspect.field, cases)


def by_decision(pairs: list[Pair], aspect: Aspect) -> Iterator[Tested]:
    """Test, on cases that have no label, whether each decision has all but vanished."""

    def others(asked: Asked, decision: str) -> Score:
        return sum(aspect.differs(decision, each) for each in asked.decisions), len(asked.decisions)

    groups: defaultdict[Hashable, Counter[Misses]] = defaultdict(Counter)
    names: dict[Hashable, str] = {}
    for pair in pairs:
        # Either run's reply brings a case in: the earlier one's alone would pick those that chance had favoured.
        given = {
            aspect.value(each): each for each in (*pair.later.original.decisions, *pair.earlier.original.decisions)
        }
        for value, decision in given.items():
            if value is not None and decision is not None:
                groups[value][tuple((others(old, decision), others(new, decision)) for old, new in _asked(pair))] += 1
                names.setdefault(value, decision)
    for value, cases in groups.items():
        if cases.total() >= FEWEST_CASES:
            yield _vanishing_test(aspect.spelled(names[value]), aspect.field, cases, len(pairs))


def by_tag(pairs: list[Pair], aspect: Aspect) -> Iterator[Tested]:
    """Test each item of a list alone, since the lists that have one tag may all differ in their others."""
    given = {each for pair in pairs for case in (pair.earlier, pair.later) for each in case.original.decisions}
    if not any(map(aspect.is_list, given)):
        return
    tags, unlabelled = cache(aspect.tags), 0

    def lacking(asked: Asked, tag: Hashable) -> Score:
        return sum(tag not in tags(each) for each in asked.decisions), len(asked.decisions)

    groups: defaultdict[tuple[bool, Hashable], Counter[Misses]] = defaultdict(Counter)
    names: dict[Hashable, str] = {}
    for pair in pairs:
        if named := aspect.of_label(pair.label):
            kept = named.tags(pair.own_label or pair.label)
            wanted = {tag: name for tag, name in named.tags(pair.label).items() if tag in kept}
        else:
            unlabelled += 1
            decisions = (*pair.later.original.decisions, *pair.earlier.original.decisions)
            wanted = {tag: name for each in decisions for tag, name in tags(each).items()}
        for tag, name in wanted.items():
            misses = tuple((lacking(old, tag), lacking(new, tag)) for old, new in _asked(pair))
            groups[named is not None, tag][misses] += 1
            names.setdefault(tag, f"{name} (a tag)")
    for (is_labelled, tag), cases in groups.items():
        if cases.total() < FEWEST_CASES:
            continue
        if is_labelled:
            yield _label_test(names[tag], aspect.field, cases)
        else:
            yield _vanishing_test(names[tag], aspect.field, cases, unlabelled)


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
