"""The gate's questions of all cases together. Each gives every case a score in both runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache

from core.measure.stats import percent
from core.methods.seam import Asked, Case
from core.methods.v4.exact import binomial_tail, lower_bound, upper_bound
from core.runs.aspects import Aspect
from core.runs.pairing import Pair, drawn_from, versions
from core.runs.questions import (
    ACCURACY,
    CHANGED,
    ERROR_RATE,
    FRAGILITY,
    NO_DECISION,
    RELABELLED,
    Question,
    Score,
    Scores,
    Tested,
    sign_flip_test,
)

Decisions = Sequence[str | None]


def wrong(asked: Asked, answer: str | None, aspect: Aspect) -> Score:
    """Return how many of a version's replies are not the answer, of how many."""
    return sum(not aspect.is_right(decision, answer) for decision in asked.decisions), len(asked.decisions)


def is_relabelled(pair: Pair, aspect: Aspect) -> bool:
    """Return whether the earlier run is judged by another label than the one that it was run with."""
    named = aspect.of_label(pair.earlier.label)
    return named is not None and pair.own_label is not None and named.differs(pair.own_label, pair.earlier.label)


def accuracy(pairs: list[Pair], aspect: Aspect) -> list[Tested]:
    """Test accuracy. The cases whose label changed are kept apart, so that the rest show what the baseline scored."""
    kept: Scores = Counter()
    relabelled: Scores = Counter()
    controls: Scores = Counter()
    for pair in pairs:
        old, new = pair.earlier, pair.later
        if aspect.of_label(new.label):
            scores = relabelled if is_relabelled(pair, aspect) else kept
            scores[wrong(old.original, old.label, aspect), wrong(new.original, new.label, aspect)] += 1
        elif old.control and new.control and new.control_answer:
            controls[
                wrong(old.control, old.control_answer, aspect), wrong(new.control, new.control_answer, aspect)
            ] += 1
    tests = sign_flip_test(ACCURACY, "labels", aspect.field, kept)
    for test in sign_flip_test(ACCURACY, RELABELLED, aspect.field, relabelled):
        # A run that follows its own new labels has not improved on one that never had them.
        tests.append(test._replace(direction="same") if test.direction == "better" else test)
    return tests or sign_flip_test(ACCURACY, "control", aspect.field, controls)


def no_decisions(pairs: list[Pair]) -> list[Tested]:
    scores: Scores = Counter()
    for pair in pairs:
        old = new = size = 0
        for _, earlier, later in versions(pair):
            old += earlier.decisions.count(None)
            new += later.decisions.count(None)
            size += len(later.decisions)
        scores[(old, size), (new, size)] += 1
    return sign_flip_test(NO_DECISION, NO_DECISION, "", scores)


def fragility(pairs: list[Pair], aspect: Aspect) -> Iterator[Tested]:
    """Test, for each kind of edit, the share of decisions that it moves."""
    value = cache(aspect.value)

    @cache
    def gap(original: Decisions, edited: Decisions) -> Score:
        """Return the share of the edit's replies that cannot be matched with one to the original."""
        if len(edited) == 1:
            return aspect.differs(original[0], edited[0]), 1
        unmatched = Counter(list(original) * len(edited))
        for decision, times in Counter(list(edited) * len(original)).items():
            for other in sorted(unmatched, key=lambda other: value(other) != value(decision)):
                taken = 0 if aspect.differs(other, decision) else min(times, unmatched[other])
                unmatched[other], times = unmatched[other] - taken, times - taken
        return unmatched.total(), len(original) * len(edited)

    def raw(case: Case, kind: str) -> Score:
        return gap(tuple(case.original.decisions), tuple(case.edits[kind].decisions))

    def net(case: Case, kind: str) -> Score:
        """Return the gap net of noise: a flip's checks count too, and squaring it quiets a lone stray reply."""
        original, edit = case.original, case.edits[kind]
        moved, size = raw(case, kind)
        if moved and edit.checks:  # a scan also checks where only another field flipped
            moved, size = gap((*original.decisions, *original.checks), (*edit.decisions, *edit.checks))
        return moved**2, size**2

    for kind in dict.fromkeys(kind for pair in pairs for kind in pair.later.edits):
        having = [pair for pair in pairs if kind in pair.later.edits]
        tested = Counter((net(pair.earlier, kind), net(pair.later, kind)) for pair in having)
        seen = Counter((raw(pair.earlier, kind), raw(pair.later, kind)) for pair in having)
        yield from sign_flip_test(FRAGILITY, kind, aspect.field, tested, seen)


def changed_decisions(pairs: list[Pair], aspect: Aspect, tolerance: Fraction, error_rate: Fraction) -> list[Tested]:
    """Test whether more decisions than the tolerance changed, beyond what the model's own noise explains.

    Of a case's two replies in each run, a change splits the four by run. Noise splits them in each other way as often.
    What a case's label names is left to the tests of accuracy.
    """
    size = by_run = otherwise = 0
    other_ways = 1
    for pair in pairs:
        four = [*_two_replies(pair.earlier, f"{pair.salt}0"), *_two_replies(pair.later, f"{pair.salt}1")]
        unlabelled = aspect.beyond(pair.label, four)
        if len(four) < 4 or unlabelled is None:
            continue
        a, b, c, d = four
        size += 1
        by_run += _is_split(unlabelled, (a, b), (c, d))
        otherwise += _is_split(unlabelled, (a, d), (c, b))
        if len(pair.later.original.decisions) > 1:  # an edit that stands in may itself split the four this way
            otherwise += _is_split(unlabelled, (a, c), (b, d))
            other_ways = 2
    if not size:
        return []
    chance, noise = Fraction(1, other_ways + 1), Fraction(otherwise, other_ways * size)
    is_beyond = lower_bound(by_run, size, error_rate) - noise > tolerance
    p = binomial_tail(by_run, by_run + otherwise, chance)
    question = Question(CHANGED, CHANGED, size, percent(noise), percent(Fraction(by_run, size)), field=aspect.field)
    question = question._replace(missable_pct=percent(upper_bound(by_run, size, ERROR_RATE)))
    # With so few split cases that even all of them could not pass the tolerance, the question takes no share.
    could_be = lower_bound(min(size, by_run + otherwise), size, error_rate) > tolerance
    least = chance ** min(by_run + otherwise, 64) if could_be else Fraction(1)
    return [Tested(question, "worse", p if is_beyond else Fraction(1), least)]


def _is_split(aspect: Aspect, ones: Decisions, others: Decisions) -> bool:
    """Return whether two replies agree, and so do two others, which differ from them."""
    if aspect.differs(*ones) or aspect.differs(*others):
        return False
    return all(map(aspect.differs, ones, others))


def _two_replies(case: Case, salt: str) -> Decisions:
    """Return two replies to the original. If it was asked once, its slightest edit stands in for the second."""
    if len(case.original.decisions) > 1:
        return drawn_from(case.original.decisions, 2, salt)
    stand_in = case.edits.get("cosmetic") or next(iter(case.edits.values()), None)
    return [*case.original.decisions, *(drawn_from(stand_in.decisions, 1, salt) if stand_in else ())]
