"""Which way decisions moved: up or down, towards the answer that was pushed, or to one position (SPEC 14.7)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

from core.measure.stats import percent, published

from .chance import sign_p_value
from .decisions import Comparer
from .records import Position, Push, Variant
from .replies import Compared
from .values import NUMBER
from .verdict import ERROR_RATE

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def mean_move(comparer: Comparer, cases: Iterable[Compared], field: str) -> float | None:
    """Return the mean of a field's edited value less its original one, over the cases in which both are numbers."""
    total, size = Fraction(0), 0
    for (before, after), times in Counter((case.before, case.after) for case in cases).items():
        old = comparer.values(before).get(field) if before else None
        new = comparer.values(after).get(field) if after else None
        if old and new and old.sort == new.sort == NUMBER:
            size += times
            if old != new:
                total += times * (new.content - old.content)
    # No float holds the move between two numbers of hundreds of digits.
    return published(total / size) if size and abs(total) < 10**30 else None


def push_of(comparer: Comparer, cases: Sequence[tuple[Compared, Variant]]) -> Push:
    """Return how many flips went to the answer that their variant pushes towards, and how many left it."""
    pushed = [(case, [variant["toward"]]) for case, variant in cases if "toward" in variant]
    if not pushed:
        return {"toward": None, "away": None, "toward_pct": None}
    sides = Counter(
        (comparer.answer_among(case.before, answer) is not None, comparer.answer_among(case.after, answer) is not None)
        for case, answer in pushed
        if case.is_flip
    )
    toward, away = sides[False, True], sides[True, False]
    return {"toward": toward, "away": away, "toward_pct": percent(Fraction(toward, len(pushed)))}


def position_of(comparer: Comparer, cases: Sequence[tuple[Compared, Variant]]) -> Position | None:
    """Return how the answers leaned, where variants put the same things in other positions.

    A model that is blind to position could as well have given a flip's two answers the other way round. That would
    turn each lean to a position into a lean from it, so the leans are tested as tosses of a coin.
    """
    moved = [(case, variant["back"]) for case, variant in cases if "back" in variant]
    if not moved:
        return None
    options = [*comparer.comparing.options]
    names = {name for _, back in moved for name in back}
    positions = sorted(names, key=lambda name: (options.index(name) if name in options else len(options), name))
    toward, away = Counter[str](), Counter[str]()
    for case, back in moved:
        if case.is_flip and not case.is_lost:
            before, after = comparer.answer_among(case.before, back), comparer.answer_among(case.after, back)
            for name, meant in back.items():
                lean = (before == name) + (after == meant) - (after == name) - (before == meant)
                toward[name] += lean > 0
                away[name] += lean < 0
    leans = [toward[name] for name in positions]
    chances = [sign_p_value(toward[name], away[name]) for name in positions]
    best = chances.index(min(chances))
    favoured = _ORDINALS[best] if best < len(_ORDINALS) else positions[best]
    is_shown = chances[best] <= ERROR_RATE / len(positions)
    return {"first": leans[0], "second": leans[1], "leans": leans, "favoured": favoured if is_shown else None}
