"""SPEC section 14.7, and the verdict of a whole scan (14.6)."""

from collections import Counter
from fractions import Fraction
from math import ceil, comb

from tests.derivation.basics import mean, percent, publish
from tests.derivation.distributions import lower_bound, upper_bound
from tests.derivation.scan.decisions import (
    CALLS,
    NUMBER,
    UNKNOWN,
    as_text,
    general,
    is_sort,
    is_under,
    leaves,
    member_path,
)
from tests.derivation.scan.verdicts import NOISE, WHOLE, Scan, doubtful, flips

SIZES = (60, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000)
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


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


def coin_tail(heads, tails):
    tosses = heads + tails
    return Fraction(sum(comb(tosses, each) for each in range(heads, tosses + 1)), 2**tosses)


class Report(Scan):
    def __init__(self, protocol, cases):
        super().__init__(protocol, cases)
        self.outcomes = [self.outcome(self.cases[i], version, rep) for i, version, rep in self.asked]
        fields = {field for decision in set(self.outcomes) for field in self.terms.fields(decision)}
        self.compared = sorted(fields - {CALLS} - {field.rpartition(".")[0] for field in fields})

    def rank(self, spelling):
        options = list(self.terms.options)
        return spelling is None, options.index(spelling) if spelling in options else len(options), spelling

    def spelled(self, decision, names):
        if not decision:
            return None
        fields = self.terms.fields(decision)
        names = names or [name for name in fields if name != CALLS]
        texts = {name: "(none)" if fields.get(name) in (None, "") else as_text(fields[name]) for name in names}
        if list(fields) == names == [self.terms.field]:
            return texts[names[0]]
        return "; ".join(f"{name}: {text}" for name, text in texts.items())

    def move(self, pairs, field):
        values = [[self.terms.values(each).get(field) for each in (pair.before, pair.after)] for pair in pairs]
        moves = [after[1] - before[1] for before, after in values if is_sort(before, NUMBER) and is_sort(after, NUMBER)]
        return publish(mean(moves)) if abs(sum(moves)) < 10**30 else None

    def field_figures(self, pairs):
        return {
            field: {
                "flips": len(flips(pairs, field)),
                "flip_pct": percent(Fraction(len(flips(pairs, field)), len(pairs))) if pairs else None,
                "mean_move": self.move(pairs, field),
            }
            for field in sorted({*self.compared, *(field for pair in flips(pairs) for field in pair.changed)})
        }

    def turned(self, pairs, rights):
        """The number of flips whose before and after are right or not as `rights` says."""
        return sum(rights == tuple(self.terms.is_right(each, p.label) for each in p[:2]) for p in flips(pairs))

    def push(self, pairs):
        pushed = [pair for pair in pairs if "toward" in pair.variant]
        if not pushed:
            return dict.fromkeys(["toward", "away", "toward_pct"])
        holding = [[bool(self.terms.held(each, [p.variant["toward"]])) for each in p[:2]] for p in flips(pushed)]
        toward, away = holding.count([False, True]), holding.count([True, False])
        return {"toward": toward, "away": away, "toward_pct": percent(Fraction(toward, len(pushed)))}

    def set_figures(self, pairs, level):
        labelled = [pair for pair in pairs if pair.label and not pair.is_unknown]
        is_numeric = all(is_sort(self.terms.of_field(option), NUMBER) for option in self.terms.options)
        return {
            **rate(pairs, level),
            **self.push(pairs),
            "accuracy_before_pct": percent(mean(self.terms.is_right(pair.before, pair.label) for pair in labelled)),
            "accuracy_pct": percent(mean(self.terms.is_right(pair.after, pair.label) for pair in labelled)),
            "right_to_wrong": self.turned(pairs, (True, False)),
            "mean_move": self.move(pairs, self.compared[0]) if is_numeric and len(self.compared) == 1 else None,
        }

    def decisions(self, name):
        found, above = [], self.parts_above(name)
        for key, pairs in self.parts(name).items():
            if key[0] == "group" or len(flips(pairs)) < (1 if key[0] == "option" else 2):
                continue
            afters = Counter(self.spelled(pair.after, pair.changed) for pair in flips(pairs))
            to = sorted(afters, key=lambda after: (-afters[after], self.rank(after)))
            figures = {
                "decision": key[1] if key[0] == "option" else self.spelled(pairs[0].before, [key[1]]),
                "cases": len(pairs),
                "flips": len(flips(pairs)),
                "right_to_wrong": self.turned(pairs, (True, False)),
                "over_tolerance": key in above,
                "to": [{"decision": after, "flips": afters[after]} for after in to],
            }
            found.append(figures)
        return sorted(found, key=lambda each: (-each["flips"], self.rank(each["decision"])))

    def groups_of(self, name):
        return sorted({pair.variant["group"] for pair in self.pairs(name) if "group" in pair.variant})

    def stands_out(self, name, group):
        pairs, own = self.pairs(name), self.parts(name)["group", group]
        n, marked = len(pairs), len(flips(pairs))
        marked += sum(pair.is_unknown for pair in pairs if pair.variant.get("group", group) != group)
        counts = range(len(flips(own)), len(own) + 1)
        p = Fraction(sum(comb(marked, k) * comb(n - marked, len(own) - k) for k in counts), comb(n, len(own)))
        grouped = max(1, sum(len(self.groups_of(kind)) >= 2 for kind in self.kinds))
        return p * len(self.groups_of(name)) * grouped <= self.level(name)

    def groups(self, name):
        return [
            {
                "group": group,
                **self.set_figures(self.parts(name)["group", group], self.level(name)),
                "over_tolerance": ("group", group) in self.parts_above(name),
                "stands_out": self.stands_out(name, group),
            }
            for group in self.groups_of(name)
        ]

    def position(self, pairs):
        positions = sorted({key for pair in pairs for key in pair.variant.get("back", {})}, key=self.rank)
        if not positions:
            return None
        leans = {position: [] for position in positions}
        for pair in (pair for pair in flips(pairs) if not pair.is_lost):
            back = pair.variant.get("back", {})
            b, a = self.terms.held(pair.before, list(back)), self.terms.held(pair.after, list(back))
            for p in back:
                leans[p].append((b == p) + (a == back[p]) - (a == p) - (b == back[p]))
        heads = [sum(lean > 0 for lean in leans[p]) for p in positions]
        chances = [coin_tail(heads[i], sum(lean < 0 for lean in leans[p])) for i, p in enumerate(positions)]
        names = [*ORDINALS, *positions[10:]]
        favoured = names[chances.index(min(chances))] if min(chances) <= Fraction(1, 20 * len(positions)) else None
        return {"leans": heads, "first": heads[0], "second": heads[1], "favoured": favoured}

    def more_cases(self, name):
        n, doubts, level = len(self.pairs(name)), doubtful(self.pairs(name)), self.level(name)
        if n == 0 or self.verdict(name) not in ("inconclusive", "too_few"):
            return None
        may_shift = any(self.is_large(name, field) for field in self.claims(name))
        may_clear = doubts < self.tolerance * n and not self.has_doubtful_part(name)
        for size in (size for size in SIZES if size > n):
            if may_shift and any(self.is_large(name, field) for field in self.shown(name, Fraction(size, n))):
                return size - n
            if may_clear and upper_bound(ceil(Fraction(doubts * size, n)), size, level) <= self.tolerance:
                return size - n
        return None

    def figures(self, name):
        pairs, shown_fields = self.pairs(name), set(self.shown(name)) - {WHOLE}
        return self.set_figures(pairs, self.level(name)) | {
            "fields": self.field_figures(pairs),
            "wrong_to_right": self.turned(pairs, (False, True)),
            "verdict": self.verdict(name),
            "phrase": self.kinds[name]["phrase"],
            "role": self.kinds[name]["role"],
            "p_value": publish(min(self.claims(name).values())),
            "is_real": bool(self.shown(name)),
            "shown_fields": sorted(shown_fields, key=lambda field: (-len(flips(pairs, field)), field)),
            "confirmed": sum(any(self.is_borne_out(p, field) for field in [WHOLE, *p.changed]) for p in flips(pairs)),
            "absent": sum(pair.is_unknown for pair in pairs),
            "over_tolerance": self.is_over(name),
            "decisions": self.decisions(name),
            "groups": self.groups(name),
            "position": self.position(pairs),
            "more_cases": self.more_cases(name),
        }

    def label_figures(self, labelled):
        """Label accuracy and chance."""
        labels = {pair.label for pair in labelled}
        if any(self.terms.fields(label) != {self.terms.field: label} for label in labels):
            return None, None
        shares = [mean(self.terms.is_right(p.before, label) for p in labelled if p.label == label) for label in labels]
        return mean(shares), Fraction(1, len(labels)) if len(labels) >= 2 else None

    def why_invalid(self, sample, accuracy, chance):
        if 2 * sum(not pair.before for pair in sample) > len(sample):
            return "no_decisions"
        if chance:
            return "near_chance" if accuracy - chance <= Fraction(15, 100) else None
        marks = [self.terms.marks(pair.before, pair.label) for pair in sample if pair.label]
        shares = [mean(each.get(field) for each in marks) for field in set().union(*marks)]
        if accuracy is None and shares and all(share <= Fraction(15, 100) for share in shares):
            return "mostly_wrong"
        befores = sorted(pair.before for pair in sample if pair.before)
        usual = max(befores, key=befores.count, default=None)
        are_spread = 2 * sum(self.terms.differ(usual, each) for each in befores) > len(befores)
        if are_spread and self.protocol["deciding"]["form"] != "option":
            return None
        values = [(self.terms.values(p.before), self.terms.values(p.after)) for p in sample if not p.is_lost]
        steady = [{x.get(field) for x, y in values if x.get(field) == y.get(field)} for field in self.compared]
        return None if any(len(each) >= 2 for each in steady) else "one_answer"

    def never_seen(self):
        deciding = self.protocol["deciding"]
        seen = {path for decision in set(self.outcomes) for path, _ in leaves(self.terms.fields(decision))}
        seen |= self.prose | set(map(general, self.compared))
        paths = dict.fromkeys(deciding["only"] + deciding["ignore"] + deciding["ordered"] + sorted(deciding["within"]))
        return [path for path in paths if not any(is_under(each, general(path)) for each in seen)]

    def unordered(self):
        def lists(value, path):
            if isinstance(value, dict):
                return {found for key in value for found in lists(value[key], member_path(path, key))}
            if not isinstance(value, list):
                return set()
            return {found for item in value for found in lists(item, path)} | ({general(path)} if value[1:] else set())

        found = set()
        for fields in map(self.terms.fields, set(self.outcomes)):
            found |= lists(fields[CALLS], CALLS) if CALLS in fields else lists(fields, "")
        return sorted(found - {CALLS} - set(map(general, self.terms.ordered)))

    def record(self):
        sample, edits = self.pairs(NOISE), {name: self.figures(name) for name in self.kinds}
        labelled = [pair for pair in sample if pair.label]
        marks = [self.terms.marks(pair.before, pair.label) for pair in labelled]
        accuracy, chance = self.label_figures(labelled)
        why_invalid = self.why_invalid(sample, accuracy, chance)
        expected = [edits[name]["verdict"] for name, kind in self.kinds.items() if kind.get("is_expected")]
        is_narrow = 2 * expected.count("too_few") > len(expected)
        deciding = self.protocol["deciding"]
        lacking = [path for path in self.never_seen() if path in deciding["only"] + deciding["ordered"]]
        had = {each["verdict"] for each in edits.values()} | ({"invalid"} if why_invalid else set())
        verdict = next((each for each in ("shifted", "invalid", "noisy", "inconclusive") if each in had), None)
        verdict = verdict or ("stable" if "stable" in had and not is_narrow and not lacking else "inconclusive")
        return {
            "record_type": "scan",
            "method": "scan",
            **{key: self.protocol[key] for key in ("tolerance_pct", "within", "not_tried")},
            "verdict": verdict,
            "why_invalid": why_invalid,
            "is_narrow": is_narrow,
            "compared": self.compared,
            "ignored": sorted(self.prose),
            "never_seen": self.never_seen(),
            "lacking": lacking,
            "unordered": self.unordered(),
            "not_mapped": self.not_mapped,
            "kinds": list(edits),
            "covers": [name for name in edits if edits[name]["verdict"] == verdict],
            "cases": len({i for i, _, _ in self.asked}),
            "calls": len(self.asked),
            "absent": self.outcomes.count(UNKNOWN),
            "labelled": len(labelled),
            "label_field": self.terms.label_field if labelled else None,
            "accuracy_pct": percent(mean(self.terms.is_right(pair.before, pair.label) for pair in labelled)),
            "field_accuracy_pct": {f: percent(mean(m.get(f) for m in marks)) for f in sorted(set().union(*marks))},
            "label_accuracy_pct": percent(accuracy),
            "chance_pct": percent(chance),
            "noise": rate(sample, self.level(NOISE)) | {"fields": self.field_figures(sample)},
            "edits": edits,
        }
