"""SPEC sections 14.2 to 14.6. An outcome is the position of an option, NO_DECISION or UNKNOWN."""

import re
from collections import Counter
from fractions import Fraction
from itertools import accumulate
from math import ceil, comb
from typing import NamedTuple

from tests.derivation import prompts
from tests.derivation.basics import exact, mean, percent, publish
from tests.derivation.distributions import lower_bound, upper_bound

NO_DECISION, UNKNOWN = -1, -2
NOISE = None  # in place of a kind's name
SIZES = (60, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000)


def request(protocol, case, version):
    case = protocol["scenarios"][case]
    kind = next((kind for kind in protocol["kinds"] if kind["name"] == version), {})
    columns, shown = case["columns"] | case["edits"].get(version, {}), protocol["text_columns"]
    text = columns[shown[0]] if len(shown) == 1 else "\n\n".join(f"{heading}: {columns[heading]}" for heading in shown)
    order = [protocol["options"][i] for i in case["order"]] if kind.get("role") == "order" else None
    return prompts.request(protocol | {k: kind[k] for k in ("template", "system") if k in kind}, text, columns, order)


def is_numeric(options):
    return all(re.fullmatch(r"[-+]?[0-9]{1,30}(\.[0-9]{1,30})?", option) for option in options)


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

    before: int
    after: int
    label: int | None
    group: str | None
    flips: bool
    check: tuple
    is_confirmed: bool

    @property
    def is_lost(self):
        return min(self.before, self.after) < 0


def flips(pairs):
    return [pair for pair in pairs if pair.flips]


def doubtful(pairs):
    return sum(pair.flips or pair.is_lost for pair in pairs)


def rate(pairs, level):
    n = len(pairs)
    return {
        "cases": n,
        "flips": len(flips(pairs)),
        "no_decision": sum(pair.is_lost for pair in pairs),
        "flip_pct": percent(mean(pair.flips for pair in pairs)),
        "low_pct": percent(lower_bound(len(flips(pairs)), n, level)) if n else None,
        "high_pct": percent(upper_bound(doubtful(pairs), n, level)) if n else None,
    }


def right_to_wrong(pairs):
    return sum(pair.before == pair.label for pair in flips(pairs))


def position(pairs):
    lean = {0: 1, 1: -1}
    leans = [lean.get(pair.before, 0) - lean.get(pair.after, 0) for pair in pairs if not pair.is_lost]
    counts = {"first": sum(each > 0 for each in leans), "second": sum(each < 0 for each in leans)}
    larger, tosses = max(counts, key=counts.get), sum(counts.values())
    chance = Fraction(sum(comb(tosses, heads) for heads in range(counts[larger], tosses + 1)), 2**tosses)
    return counts | {"favoured": larger if chance <= Fraction(1, 40) else None}


class Scan:
    """Carries out a scan on scripted outcomes. `added` has the positions of each kind's cases so far."""

    def __init__(self, design, cases):
        self.design, self.options, self.tolerance = design, design["options"], exact(design["tolerance_pct"]) / 100
        self.cases = [case for case in cases for _ in range(case.get("times", 1))]
        self.kinds = {kind["name"]: kind for kind in design["kinds"]}
        self.fits = {name: [i for i, c in enumerate(self.cases) if name in c["outcomes"]] for name in self.kinds}
        self.tested = max(1, sum(map(bool, self.fits.values())))
        self.fits[NOISE] = range(len(self.cases))
        self.added, self.rounds, self.asked = {name: [] for name in self.fits}, [], set()
        looks, still_open = design["looks"], list(self.kinds)
        for look, (start, end) in enumerate(zip([0, *looks], looks, strict=False), 1):
            if still_open:
                self.look({name: self.fits[name][start:end] for name in [*still_open, NOISE]})
                still_open = [
                    name for name in still_open if len(self.fits[name]) > end and not self.is_settled(name, look)
                ]

    def look(self, new):
        first, second = [], []
        for i in sorted(set().union(*new.values())):
            names = [name for name in new if name is not NOISE and i in new[name]]
            first += [(i, "original", 0), *((i, name, 0) for name in names), (i, "original", 1)]
            if flipped := [name for name in names if self.pair(i, name).flips]:
                second += [(i, "original", 2), *((i, name, rep) for name in flipped for rep in (1, 2))]
        for trials in filter(None, (first, second)):
            self.rounds.append([trial for trial in trials if trial not in self.asked])
            self.asked.update(trials)
        for name in new:
            self.added[name] += new[name]

    def outcome(self, i, version, rep):
        script = self.cases[i]["outcomes"][version]
        given = script[min(rep, len(script) - 1)]
        return 1 - given if given in (0, 1) and self.kinds.get(version, {}).get("role") == "swap" else given

    def move(self, before, after):
        return Fraction(self.options[after]) - Fraction(self.options[before])

    def alike(self, x, y):
        within = exact(self.design["within"])
        return x == y != UNKNOWN or (within > 0 and min(x, y) >= 0 and abs(self.move(x, y)) <= within)

    def pair(self, i, name):
        def age(fresh):
            return {(True, False): "old", (False, True): "new"}.get(
                (self.alike(fresh, before), self.alike(fresh, after))
            )

        before, *again = (self.outcome(i, "original", rep) for rep in range(3))
        after, *edited = again if name is NOISE else (self.outcome(i, name, rep) for rep in range(3))
        case, differ = self.cases[i], UNKNOWN not in (before, after) and not self.alike(before, after)
        label = self.options.index(case["label"]) if "label" in case else None
        check = sum(age(each) == "new" or each == UNKNOWN for each in again), list(map(age, edited)).count("new")
        is_confirmed = list(map(age, again + edited)) == ["old", "old", "new", "new"]
        return Pair(before, after, label, case.get("group"), differ, check, is_confirmed)

    def pairs(self, name):
        return [self.pair(i, name) for i in self.added[name]]

    def level(self, name):
        return Fraction(1, 20 * len({min(len(self.fits[name]), look) for look in self.design["looks"]}))

    def is_above(self, pairs, level):
        count = len(flips(pairs))
        return count > self.tolerance * len(pairs) and lower_bound(count, len(pairs), level) > self.tolerance

    def is_over(self, name):
        return self.is_above(self.pairs(name), self.level(name))

    def parts(self, name):
        """Under the position of an option or the name of a group: its cases, and whether they are above."""
        found = {}
        for pair in self.pairs(name):
            for key in [pair.before] * (pair.before >= 0) + [pair.group] * (self.kinds[name]["role"] == "names"):
                found.setdefault(key, []).append(pair)
        return {key: (p, self.is_above(p, self.level(name) / self.tested / len(found))) for key, p in found.items()}

    def has_part_above(self, name):
        return any(is_above for _, is_above in self.parts(name).values())

    def p_value(self, name, factor=1):
        checks = Counter(pair.check for pair in flips(self.pairs(name)))
        return p_value({check: int(count * factor) for check, count in checks.items()})

    def verdict(self, name):
        n, doubts, level = len(self.added[name]), doubtful(self.pairs(name)), self.level(name)
        if n and upper_bound(doubts, n, level) <= self.tolerance and not self.has_part_above(name):
            return "stable"
        if self.p_value(name) <= level / self.tested:
            return "shifted"
        if n and self.is_over(NOISE):
            return "noisy"
        is_small = n == 0 or upper_bound(0, n, level) > self.tolerance
        return (
            "too_few"
            if not self.kinds[name]["is_named"] and doubts <= self.tolerance * n and is_small
            else "inconclusive"
        )

    def is_settled(self, name, look):
        verdict = self.verdict(name)
        if verdict == "shifted":
            return self.is_over(name) or self.has_part_above(name)
        return verdict == "stable" or (verdict == "noisy" and look > 1 and self.is_over(name))

    def more_cases(self, name):
        n, doubts, level = len(self.added[name]), doubtful(self.pairs(name)), self.level(name)
        if n == 0 or self.verdict(name) not in ("inconclusive", "too_few"):
            return None
        may_clear = doubts < self.tolerance * n and not self.has_part_above(name)
        for size in (size for size in SIZES if size > n):
            if self.p_value(name, Fraction(size, n)) <= level / self.tested:
                return size - n
            if may_clear and upper_bound(ceil(Fraction(doubts * size, n)), size, level) <= self.tolerance:
                return size - n
        return None

    def set_figures(self, pairs, level):
        moves = [self.move(p.before, p.after) for p in pairs if not p.is_lost] if is_numeric(self.options) else []
        return rate(pairs, level) | {"right_to_wrong": right_to_wrong(pairs), "mean_move": publish(mean(moves))}

    def decision_figures(self, option, pairs, is_above):
        afters, named = Counter(pair.after for pair in flips(pairs)), [*self.options, None]
        to = sorted(afters, key=lambda after: (-afters[after], after % len(named)))
        counts = {"cases": len(pairs), "flips": len(flips(pairs)), "right_to_wrong": right_to_wrong(pairs)}
        targets = [{"decision": named[after], "flips": afters[after]} for after in to]
        return {"decision": named[option]} | counts | {"over_tolerance": is_above, "to": targets}

    def figures(self, name):
        kind, pairs, level, parts = self.kinds[name], self.pairs(name), self.level(name), self.parts(name)
        known = [pair for pair in pairs if UNKNOWN not in (pair.before, pair.after)]
        labelled = [pair for pair in known if pair.label is not None]
        decisions = [self.decision_figures(i, *parts[i]) for i in range(len(self.options)) if i in parts]
        return self.set_figures(pairs, level) | {
            "verdict": self.verdict(name),
            "p_value": publish(self.p_value(name)),
            "phrase": kind["phrase"],
            "role": kind["role"],
            "confirmed": sum(pair.is_confirmed for pair in flips(pairs)),
            "absent": len(pairs) - len(known),
            "over_tolerance": self.is_over(name),
            "accuracy_before_pct": percent(mean(pair.before == pair.label for pair in labelled)),
            "accuracy_pct": percent(mean(pair.after == pair.label for pair in labelled)),
            "wrong_to_right": sum(pair.after == pair.label for pair in flips(pairs)),
            "decisions": sorted((each for each in decisions if each["flips"]), key=lambda each: -each["flips"]),
            "groups": [
                {"group": group, "over_tolerance": parts[group][1]} | self.set_figures(parts[group][0], level)
                for group in sorted(key for key in parts if isinstance(key, str))
            ],
            "position": position(pairs) if kind["role"] == "swap" else None,
            "more_cases": self.more_cases(name),
        }

    def record(self):
        sample, edits = self.pairs(NOISE), {name: self.figures(name) for name in self.kinds}
        labelled = [pair for pair in sample if pair.label is not None]
        labels = {pair.label for pair in labelled}
        accuracy = mean(mean(pair.before == label for pair in labelled if pair.label == label) for label in labels)
        chance = Fraction(1, len(labels)) if len(labels) >= 2 else None
        faults = {
            "no_decisions": 2 * sum(pair.before < 0 for pair in sample) > len(sample),
            "near_chance": chance and accuracy - chance <= Fraction(15, 100),
            "one_answer": not chance and len({pair.before for pair in sample if pair.before == pair.after >= 0}) < 2,
        }
        why_invalid = next((why for why in faults if faults[why]), None)
        had = {each["verdict"] for each in edits.values()} | ({"invalid"} if why_invalid else set())
        verdict = next(
            (v for v in ("shifted", "invalid", "noisy", "inconclusive", "stable") if v in had), "inconclusive"
        )
        return {
            "record_type": "scan",
            "method": "scan",
            "tolerance_pct": self.design["tolerance_pct"],
            "within": self.design["within"],
            "verdict": verdict,
            "why_invalid": why_invalid,
            "kinds": list(edits),
            "covers": [name for name in edits if edits[name]["verdict"] == verdict],
            "cases": len({i for i, _, _ in self.asked}),
            "calls": len(self.asked),
            "absent": sum(self.outcome(*trial) == UNKNOWN for trial in self.asked),
            "labelled": len(labelled),
            "accuracy_pct": percent(mean(pair.before == pair.label for pair in labelled)),
            "label_accuracy_pct": percent(accuracy),
            "chance_pct": percent(chance),
            "noise": rate(sample, self.level(NOISE)),
            "edits": edits,
        }
