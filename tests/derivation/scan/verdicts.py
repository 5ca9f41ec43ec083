"""SPEC sections 14.5 and 14.6: a scan's rounds and verdicts, on scripted outcomes."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import accumulate
from math import comb
from typing import NamedTuple

from tests.derivation.basics import exact
from tests.derivation.distributions import lower_bound, upper_bound
from tests.derivation.scan import settling
from tests.derivation.scan.decisions import CALLS, UNKNOWN, terms_of

NOISE = None  # in place of a kind's name
WHOLE = None  # in place of a field's name


def p_value(checks):
    """From the number of flips with each (x, y).

    Z is a coin if one of the four is marked, 1 + a coin if three are, and 0, 1 or 2 in 1, 4 and 1 of 6 ways if two are.
    """
    marked = [sum(flips for (x, y), flips in checks.items() if x + y == m) for m in range(5)]
    needed = sum(y * flips for (_, y), flips in checks.items()) - marked[3] - 2 * marked[4]
    coins, t = marked[1] + marked[3], marked[2]
    at_least = [*reversed([*accumulate(comb(coins, heads) for heads in range(coins + 1))]), 0]
    ways = [0, 1]  # a 0, then the coefficients of (1 + 4z + z^2)^t, by Miller's recurrence
    for i in range(1, 2 * t + 1):
        ways.append((4 * (t + 1 - i) * ways[-1] + (2 * t + 2 - i) * ways[-2]) // i)
    total = sum(w * at_least[min(max(needed - i, 0), coins + 1)] for i, w in enumerate(ways[1:]))
    return Fraction(total, 2**coins * 6**t)


class Pair(NamedTuple):
    """A case under a kind."""

    before: str | None
    after: str | None
    again: list  # the fresh outcomes of the original
    edited: list  # those of the kind
    label: str | None
    variant: dict
    counts: bool
    flips: bool
    changed: list

    @property
    def is_lost(self):
        return not (self.before and self.after)

    @property
    def is_unknown(self):
        return UNKNOWN in (self.before, self.after)


def flips(pairs, field=WHOLE):
    return [pair for pair in pairs if pair.flips and (field is WHOLE or field in pair.changed)]


def doubtful(pairs):
    return sum(pair.flips or pair.is_lost for pair in pairs)


class Scan:
    """Carries out a scan. `added` has the positions of the cases that were added for each kind."""

    def __init__(self, protocol, cases):
        self.protocol, self.terms, self.tolerance = protocol, terms_of(protocol), exact(protocol["tolerance_pct"]) / 100
        self.scripts, self.pair_of = cases, cache(self.pair_of)
        self.script_of = [place for place, case in enumerate(cases) for _ in range(case.get("times", 1))]
        self.cases = [cases[place] for place in self.script_of]
        self.kinds = {kind["name"]: kind for kind in protocol["kinds"]}
        self.fits = {name: [i for i, c in enumerate(self.cases) if name in c["outcomes"]] for name in self.kinds}
        self.tested = max(1, sum(map(bool, self.fits.values())))
        self.fits[NOISE] = range(len(self.cases))
        self.added, self.rounds, self.asked = {name: [] for name in self.fits}, [], set()
        looks, still_open = protocol["looks"], list(self.kinds)
        for look, (start, end) in enumerate(zip([0, *looks], looks, strict=False), 1):
            if still_open:
                self.look({name: self.fits[name][start:end] for name in [*still_open, NOISE]})
                still_open = [
                    name for name in still_open if len(self.fits[name]) > end and not self.is_settled(name, look)
                ]

    def look(self, new):
        first, second, positions = [], [], sorted(set().union(*new.values()))
        if not self.rounds:
            self.learn([self.cases[i] for i in positions])
            self.not_mapped = settling.not_mapped(self.terms, self.moved(new))
        for i in positions:
            names = [name for name in new if name is not NOISE and i in new[name]]
            first += [(i, "original", 0), *((i, name, 0) for name in names), (i, "original", 1)]
            if flipped := [name for name in names if self.pair_of(self.script_of[i], name).flips]:
                second += [(i, "original", 2), *((i, name, rep) for name in flipped for rep in (1, 2))]
        for trials in filter(None, (first, second)):
            self.rounds.append([trial for trial in trials if trial not in self.asked])
            self.asked.update(trials)
        for name in new:
            self.added[name] += new[name]

    def learn(self, cases):
        decisions = [case["outcomes"]["original"][0] for case in cases]
        answered = zip(decisions, [case.get("label") for case in cases], strict=True)
        self.terms.label_field = settling.label_field(self.terms, answered)
        labels = [case.get("label") for case in self.cases]
        self.prose = settling.prose_paths(self.terms, decisions, labels, self.protocol["deciding"]["only"])

    def moved(self, new):
        for name in set(new) - {NOISE}:
            for case in (self.cases[i] for i in new[name]):
                back = case.get("variants", {}).get(name, {}).get("back")
                firsts = (case["outcomes"][version][0] for version in ("original", name))
                before, after = (settling.without_prose(self.terms, each, self.prose) for each in firsts)
                if back and before and after:
                    yield before, after, back

    def outcome(self, case, version, rep):
        script, variant = case["outcomes"][version], case.get("variants", {}).get(version, {})
        decision = settling.without_prose(self.terms, script[min(rep, len(script) - 1)], self.prose)
        if decision and "back" in variant:
            return settling.mapped_back(self.terms, decision, variant["back"], self.not_mapped)
        if (
            decision
            and "columns" in variant
            and decision not in [*self.terms.options, self.outcome(case, "original", 0)]
        ):
            is_edition_2 = "edition" in self.protocol["deciding"]
            return settling.unquoted(self.terms, decision, case["columns"], variant["columns"], is_edition_2)
        return decision

    def pair_of(self, place, name):
        case = self.scripts[place]
        variant = case.get("variants", {}).get(name, {})
        before, *again = (self.outcome(case, "original", rep) for rep in range(3))
        after, *edited = again if name is NOISE else (self.outcome(case, name, rep) for rep in range(3))
        counts = not (self.kinds.get(name, {}).get("presses") and self.terms.held(before, [variant["toward"]]))
        is_flip, changed = counts and self.terms.differ(before, after), self.terms.changed(before, after)
        return Pair(before, after, again, edited, case.get("label"), variant, counts, is_flip, changed)

    def pairs(self, name):
        return [pair for i in self.added[name] if (pair := self.pair_of(self.script_of[i], name)).counts]

    def level(self, name):
        return Fraction(1, 20 * len({min(len(self.fits[name]), look) for look in self.protocol["looks"]}))

    def test_level(self, name):
        return self.level(name) / self.tested

    def is_above(self, pairs, level, field=WHOLE):
        count = len(flips(pairs, field))
        return count > self.tolerance * len(pairs) and lower_bound(count, len(pairs), level) > self.tolerance

    def is_over(self, name):
        return self.is_above(self.pairs(name), self.level(name))

    def parts(self, name):
        """Each under ("option", option), ("field", its name, a value) or ("group", group)."""
        found = {}
        for pair in self.pairs(name):
            values = self.terms.values(pair.before).items()
            keys = [("field", field, value) for field, value in values if value and field != CALLS]
            if pair.before in self.terms.options:
                keys = [("option", pair.before)]
            if "group" in pair.variant:
                keys.append(("group", pair.variant["group"]))
            for key in keys:
                found.setdefault(key, []).append(pair)
        return found

    def parts_above(self, name, field=WHOLE):
        parts = self.parts(name)
        return [key for key in parts if self.is_above(parts[key], self.test_level(name) / len(parts), field)]

    def has_doubtful_part(self, name):
        """Whether a part may be above."""
        parts = list(self.parts(name).values())
        if self.protocol["doubts_parts"]:
            parts = [[pair._replace(flips=pair.flips or pair.is_unknown) for pair in part] for part in parts]
        return any(self.is_above(part, self.test_level(name) / len(parts)) for part in parts)

    def sides(self, fresh, x, y, field):
        if field is WHOLE:
            return fresh != UNKNOWN and not self.terms.differ(fresh, x) and self.terms.differ(fresh, y)
        return field in self.terms.changed(fresh, y) and field not in self.terms.changed(fresh, x)

    def check(self, pair, field):
        x = sum(each == UNKNOWN or self.sides(each, pair.after, pair.before, field) for each in pair.again)
        return x, sum(self.sides(each, pair.after, pair.before, field) for each in pair.edited)

    def is_borne_out(self, pair, field):
        are_old = all(self.sides(each, pair.before, pair.after, field) for each in pair.again)
        return are_old and all(self.sides(each, pair.after, pair.before, field) for each in pair.edited)

    def claims(self, name, factor=1):
        """The p-value of each, by its field, with each check's number of flips multiplied by the factor."""
        flipped, found = flips(self.pairs(name)), {}
        seen = {field for pair in flipped for each in (pair.before, pair.after) for field in self.terms.fields(each)}
        fields = {field for pair in flipped for field in pair.changed} if len(seen) > 1 else set()
        for field in [WHOLE, *fields]:
            checks = Counter(self.check(pair, field) for pair in flips(flipped, field))
            found[field] = p_value({check: int(count * factor) for check, count in checks.items()})
            if fields:
                found[field] = min(1, found[field] * (2 if field is WHOLE else 2 * len(fields)))
        return found

    def shown(self, name, factor=1):
        return [field for field, p in self.claims(name, factor).items() if p <= self.test_level(name)]

    def is_large(self, name, field):
        pairs, least = self.pairs(name), exact(self.protocol["least_shift_pct"]) / 100
        return len(flips(pairs, field)) > least * len(pairs) or bool(self.parts_above(name, field))

    def verdict(self, name):
        n, doubts, level = len(self.pairs(name)), doubtful(self.pairs(name)), self.level(name)
        if n and upper_bound(doubts, n, level) <= self.tolerance and not self.has_doubtful_part(name):
            return "stable"
        if any(self.is_large(name, field) for field in self.shown(name)):
            return "shifted"
        if n and self.is_over(NOISE):
            return "noisy"
        is_small = n == 0 or upper_bound(0, n, level) > self.tolerance
        if not self.kinds[name]["is_named"] and doubts <= self.tolerance * n and is_small:
            return "too_few"
        return "inconclusive"

    def is_settled(self, name, look):
        verdict = self.verdict(name)
        if verdict == "shifted":
            return self.is_over(name) or bool(self.parts_above(name))
        return verdict == "stable" or (verdict == "noisy" and look > 1 and self.is_over(name))
