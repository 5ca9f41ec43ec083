"""The rounds of a scan: each look asks new cases, and then checks their flips (SPEC 14.5)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property, lru_cache
from typing import Any

from core.measure.client import Meta
from core.measure.schema import Measurement, RunFacts
from core.methods.messages import ABSENT, Reply, Request
from core.methods.seam import Asked, Case, Counts, Planned, Trials
from core.methods.v4.template import trial_record

from .prompts import CHOICES, Prompts, choices_of
from .reading import Decider
from .records import ORIGINAL, Pair, ScanProtocol
from .replies import UNKNOWN, Compared, Outcome, Replies, Trial
from .result import Figures
from .settling import ever_new_fields
from .verdict import Evidence, share_of

CASES_BEFORE_WARNING = 5


class ScanTrials(Trials):
    def __init__(self, protocol: ScanProtocol) -> None:
        self.protocol, self._cases = protocol, protocol["scenarios"]
        self.prompts, self._replies = Prompts(protocol), Replies(protocol)
        self.comparing, self.looks = self._replies.comparer.comparing, len(protocol["looks"])
        self._places = {case["id"]: place for place, case in enumerate(self._cases)}
        self._asked: set[int] = set()  # the places of the cases whose original is asked
        self._left_out: set[str] = set()
        self._known: dict[str, str] = {}  # each decision once, however many replies gave it
        self._calls = self._absent = self._early_originals = self._warn_at = 0
        self._rounds = self._each_round()

    @cached_property
    def _decider(self) -> Decider:
        return Decider(self.protocol)

    def next_round(self) -> list[Meta]:
        trials = next(self._rounds, [])
        return [Meta(self._cases[place]["id"], version, rep) for place, version, rep in trials]

    def planned(self) -> Iterator[Planned]:
        seen: set[int] = set()
        for look in range(self.looks):
            for place, kinds in self._new_cases(look, self._replies.fitting).items():
                case_id = self._cases[place]["id"]
                if place not in seen:
                    seen.add(place)
                    yield Planned(look, Meta(case_id, ORIGINAL, 0), 2)
                yield from (Planned(look, Meta(case_id, kind, 0), 1) for kind in kinds)

    def request(self, meta: Meta) -> Request:
        return self.prompts.request(self._cases[self._places[meta.scenario_id]], meta.version)

    def record(self, run_id: str, index: int, meta: Meta, request: Request, reply: Reply) -> Mapping[str, Any]:
        choices = choices_of(self._cases[self._places[meta.scenario_id]], meta.version)
        reading, left_out = self._decider.read(reply, choices)
        record = trial_record(reading, run_id, index, meta, request, reply)
        return record | {"left_out": left_out} if left_out else record

    def count(self, meta: Meta, trial: Mapping[str, Any]) -> None:
        place, outcome = self._places[meta.scenario_id], None
        if trial["outcome"] == "valid":
            outcome = self._known.setdefault(trial["token"], trial["token"])
        elif trial["outcome"] == ABSENT:
            outcome = UNKNOWN
            self._absent += 1
        self._replies.outcomes[meta.version][meta.rep][place] = outcome
        self._left_out.update(trial.get("left_out", ()))
        self._calls += 1
        if place < CASES_BEFORE_WARNING and meta.version == ORIGINAL:
            self._early_originals += 1
            if self._early_originals == 2 * CASES_BEFORE_WARNING:
                self._warn_at = self._calls

    def early_warning(self) -> str | None:
        if self._calls != self._warn_at:
            return None
        first, second, _ = self._replies.outcomes[ORIGINAL]
        originals = [*first[:CASES_BEFORE_WARNING], *second[:CASES_BEFORE_WARNING]]
        if not (fields := ",".join(ever_new_fields(self._replies.comparer, originals))):
            return None
        return (
            f"The field {fields} differed in each of the first {len(originals)} replies to originals, so every "
            f"case would count as changed. If it is no part of the decision, add --ignore {fields}; if it is a number "
            "that may waver, add --within."
        )

    def result(self, facts: RunFacts) -> Measurement:
        figures = Figures(self.protocol, self._replies)
        return {**figures.result(len(self._asked), self._calls, self._absent, self._left_out), **facts}

    def judged_at(self, tolerance_pct: float, least_shift_pct: float) -> "ScanTrials":
        """Return a complete scan's trials, with their result at another tolerance."""
        replies, judged = self._replies, copy(self)
        judged.protocol = self.protocol.copy()
        judged.protocol.update({"tolerance_pct": tolerance_pct, "least_shift_pct": least_shift_pct, "kinds": []})
        for kind in self.protocol["kinds"]:
            # One that stopped early had more cases to give, so it must not be set aside as having too few.
            has_more = len(replies.asked(kind["name"])) < replies.looks[kind["name"]][-1]
            judged.protocol["kinds"].append(kind | {"is_named": True} if has_more else kind)
        return judged

    def cases(self) -> Iterator[Case]:
        return (self._case(place, kinds) for place, kinds in self._asked_kinds())

    def originals(self) -> Iterator[Case]:
        """Yield each case that was asked, without its edits."""
        return (self._case(place, []) for place in sorted(self._asked))

    def pairs(self, only_flips: bool) -> Iterator[Pair]:
        """Yield each asked case under each kind that it counts for, in the protocol's order."""
        for place, kinds in self._asked_kinds():
            for kind in kinds:
                if not only_flips or self._replies.is_flip(kind, place):
                    yield from (self._pair(kind, found) for found in self._replies.compared(kind, [place]))

    def _case(self, place: int, kinds: list[str]) -> Case:
        case = self._cases[place]
        parts: Mapping[str, object] = case
        columns = case["columns"]
        if others := {name: parts[name] for name in ("messages", CHOICES) if name in case}:
            columns = columns | others
        edits = {kind: self._version(place, kind) for kind in kinds}
        return Case(case["id"], self._version(place, ORIGINAL), edits, case.get("label"), columns=columns)

    def _pair(self, kind: str, found: Compared) -> Pair:
        replies, comparer, case = self._replies, self._replies.comparer, self._cases[found.place]
        variant, label = case["variants"][kind], case.get("label")
        before, after = found.before or None, found.after or None
        names = replies.confirmed_fields(kind, found) or replies.changed(found)
        old_fields, new_fields = comparer.fields(before), comparer.fields(after)
        return Pair(
            *(case["id"], case["row"], kind, *self.prompts.texts(case, kind), label, before, after),
            is_flip=found.is_flip,
            confirmed=replies.is_confirmed(kind, found),
            is_absent=found.is_absent,
            group=variant.get("group"),
            columns=case["columns"],
            changes=variant.get("columns", {}),
            fields={name: (old_fields.get(name), new_fields.get(name)) for name in names},
            was_right=None if label is None else comparer.is_right(before, label),
            is_right=None if label is None else comparer.is_right(after, label),
        )

    def _each_round(self) -> Iterator[list[Trial]]:
        protocol, replies = self.protocol, self._replies
        open_kinds, thrice = protocol["kinds"], set[int]()
        for look, size in enumerate(protocol["looks"]):
            self.look, names = look, [ORIGINAL, *(kind["name"] for kind in open_kinds)]
            new_cases = self._new_cases(look, names)
            replies.reached |= dict.fromkeys(names, size)
            firsts = [trial for place, kinds in new_cases.items() for trial in self._first_trials(place, kinds)]
            yield firsts
            replies.settle(firsts)
            self.comparing = replies.comparer.comparing
            if checks := [trial for place, kinds in new_cases.items() for trial in self._checks(place, kinds, thrice)]:
                yield checks
                replies.settle(checks)
            noise = share_of(replies, ORIGINAL)
            open_kinds = [
                kind
                for kind in open_kinds
                if look + 1 < len(replies.looks[kind["name"]])
                and not Evidence(protocol, replies, kind, noise).is_settled(look)
            ]
            if not open_kinds:
                return

    def _new_cases(self, look: int, names: Iterable[str]) -> dict[int, list[str]]:
        """Return the places that a look adds for the original and those kinds, in order, each with its kinds."""
        start, end = [0, *self.protocol["looks"]][look : look + 2]
        return _by_place({name: self._replies.fitting[name][start:end] for name in names})

    def _first_trials(self, place: int, kinds: list[str]) -> list[Trial]:
        """Return a case's first trials. The second original comes last, so the noise includes what a cache does."""
        variants = [(place, kind, 0) for kind in kinds]
        if place in self._asked:
            return variants
        self._asked.add(place)
        return [(place, ORIGINAL, 0), *variants, (place, ORIGINAL, 1)]

    def _checks(self, place: int, kinds: list[str], thrice: set[int]) -> list[Trial]:
        variants = [(place, kind, rep) for kind in kinds if self._replies.is_flip(kind, place) for rep in (1, 2)]
        if not variants or place in thrice:
            return variants
        thrice.add(place)
        return [(place, ORIGINAL, 2), *variants]

    def _asked_kinds(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the place of each asked case, with the kinds that it was asked in."""
        yield from _by_place({name: self._replies.asked(name) for name in self._replies.fitting}).items()

    def _version(self, place: int, version: str) -> Asked:
        """Return one version of a case. A check that was not asked is left out, as one that is absent is."""
        first, second, third = self._replies.outcomes[version]
        planned = 2 if version == ORIGINAL else 1
        decisions, checks = _split((first[place], second[place], third[place]), planned)
        text = self.prompts.texts(self._cases[place], version)[1]
        return Asked(version, text, decisions, checks, absent=planned - len(decisions))


@lru_cache(maxsize=4096)  # so that cases with the same outcomes share them in memory
def _split(outcomes: tuple[Outcome, ...], planned: int) -> tuple[tuple[Outcome, ...], tuple[Outcome, ...]]:
    """Return the known outcomes of so many planned trials, and those of the checks after them."""
    decisions = tuple(outcome for outcome in outcomes[:planned] if outcome != UNKNOWN)
    checks = tuple(outcome for outcome in outcomes[planned:] if outcome != UNKNOWN)
    return decisions, checks


def _by_place(places: Mapping[str, list[int]]) -> dict[int, list[str]]:
    """Turn the places of each version into the kinds of each place, in order."""
    found: defaultdict[int, list[str]] = defaultdict(list)
    for name, listed in places.items():
        for place in listed:
            kinds = found[place]
            if name != ORIGINAL:
                kinds.append(name)
    return dict(sorted(found.items()))


def scan_trials(trials: Counts) -> ScanTrials:
    """Return a run's trials, which must be those of a scan."""
    if not isinstance(trials, ScanTrials):
        raise TypeError("these are not the trials of a scan")
    return trials


def pairs_of(trials: Counts, only_flips: bool = False) -> Iterator[Pair]:
    """Yield each case of a scan under each kind of edit that it was asked in."""
    return scan_trials(trials).pairs(only_flips)
