"""The rounds of a scan: each look asks new cases, and then checks their flips (SPEC 14.3)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from core.measure.client import Meta
from core.measure.schema import Measurement, RunFacts
from core.methods.messages import ABSENT, Reply, Request
from core.methods.seam import Asked, Case, Comparing, Counts, Planned, Trials
from core.methods.v4.reading import Reader
from core.methods.v4.template import reader_of, trial_record

from .outcomes import NO_DECISION, UNKNOWN
from .prompts import Prompts
from .records import ORIGINAL, Pair, ScanProtocol
from .replies import Replies
from .result import Figures
from .verdict import Evidence, share_of


class ScanTrials(Trials):
    def __init__(self, protocol: ScanProtocol) -> None:
        self.protocol, self._cases = protocol, protocol["scenarios"]
        self._prompts, self._replies = Prompts(protocol), Replies(protocol)
        self._places = {case["id"]: place for place, case in enumerate(self._cases)}
        self._numbers = {option: number for number, option in enumerate(protocol["options"])}
        self._swaps = {kind["name"] for kind in protocol["kinds"] if kind["role"] == "swap"}
        self._asked: set[int] = set()  # the places of the cases whose original is asked
        self._calls = self._absent = 0
        self.looks = len(protocol["looks"])
        self.comparing = Comparing(protocol["options"], within={"": protocol["within"]})
        self._rounds = self._each_round()

    @cached_property
    def _reader(self) -> Reader:
        return reader_of(self.protocol)

    def next_round(self) -> list[Meta]:
        return next(self._rounds, [])

    def planned(self) -> Iterator[Planned]:
        seen: set[int] = set()
        for look in range(len(self.protocol["looks"])):
            for place, kinds in self._new_cases(look, self._replies.fitting).items():
                versions = [ORIGINAL] * (place not in seen) + kinds
                seen.add(place)
                yield from (
                    Planned(look, Meta(self._cases[place]["id"], version, 0), 1 + (version == ORIGINAL))
                    for version in versions
                )

    def request(self, meta: Meta) -> Request:
        return self._prompts.request(self._cases[self._places[meta.scenario_id]], meta.version)

    def record(self, run_id: str, index: int, meta: Meta, request: Request, reply: Reply) -> Mapping[str, Any]:
        return trial_record(self._reader, run_id, index, meta, request, reply)

    def count(self, meta: Meta, trial: Mapping[str, Any]) -> None:
        if trial["outcome"] == "valid":
            outcome = self._numbers[trial["token"]]
            if outcome < 2 and meta.version in self._swaps:
                outcome = 1 - outcome
        else:
            outcome = UNKNOWN if trial["outcome"] == ABSENT else NO_DECISION
        self._replies.outcomes[meta.version][meta.rep][self._places[meta.scenario_id]] = outcome
        self._calls += 1
        self._absent += outcome == UNKNOWN

    def result(self, facts: RunFacts) -> Measurement:
        return {**Figures(self.protocol, self._replies).result(len(self._asked), self._calls, self._absent), **facts}

    def cases(self) -> Iterator[Case]:
        for place, kinds in self._asked_kinds():
            case = self._cases[place]
            edits = {kind: self._version(place, kind) for kind in kinds}
            yield Case(case["id"], self._version(place, ORIGINAL), edits, case.get("label"), columns=case["columns"])

    def pairs(self, only_flips: bool) -> Iterator[Pair]:
        """Yield each asked case under each kind that it was asked in, in the protocol's order."""
        roles = {kind["name"]: kind["role"] for kind in self.protocol["kinds"]}
        for place, kinds in self._asked_kinds():
            case = self._cases[place]
            for kind in kinds:
                if only_flips and not self._replies.is_flip(kind, place):
                    continue
                (found,) = self._replies.compared(kind, [place])
                yield Pair(
                    *(case["id"], case["row"], kind, *self._prompts.texts(case, kind), case.get("label")),
                    before=self._decision(found.before),
                    after=self._decision(found.after),
                    is_flip=found.is_flip,
                    confirmed=self._replies.is_confirmed(kind, found),
                    is_absent=found.is_absent,
                    group=case["group"] if roles[kind] == "names" else None,
                    columns=case["columns"],
                    changes=case["edits"][kind],
                )

    def _each_round(self) -> Iterator[list[Meta]]:
        protocol, replies = self.protocol, self._replies
        open_kinds, thrice = protocol["kinds"], set[int]()
        for look, size in enumerate(protocol["looks"]):
            self.look, names = look, [ORIGINAL, *(kind["name"] for kind in open_kinds)]
            new_cases = self._new_cases(look, names)
            replies.reached |= dict.fromkeys(names, size)
            yield [meta for place, kinds in new_cases.items() for meta in self._first_trials(place, kinds)]
            if checks := [meta for place, kinds in new_cases.items() for meta in self._checks(place, kinds, thrice)]:
                yield checks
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

    def _first_trials(self, place: int, kinds: list[str]) -> list[Meta]:
        """The second reply comes after the variants, so that the noise includes what a server's cache does."""
        case_id = self._cases[place]["id"]
        variants = [Meta(case_id, kind, 0) for kind in kinds]
        if place in self._asked:
            return variants
        self._asked.add(place)
        return [Meta(case_id, ORIGINAL, 0), *variants, Meta(case_id, ORIGINAL, 1)]

    def _checks(self, place: int, kinds: list[str], thrice: set[int]) -> list[Meta]:
        case_id, is_flip = self._cases[place]["id"], self._replies.is_flip
        variants = [Meta(case_id, kind, rep) for kind in kinds if is_flip(kind, place) for rep in (1, 2)]
        if not variants or place in thrice:
            return variants
        thrice.add(place)
        return [Meta(case_id, ORIGINAL, 2), *variants]

    def _asked_kinds(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the place of each asked case, with the kinds that it was asked in."""
        yield from _by_place({name: self._replies.asked(name) for name in self._replies.fitting}).items()

    def _version(self, place: int, version: str) -> Asked:
        """A check that was not asked is as unknown as one that is absent, and both are left out."""
        outcomes = [by_place[place] for by_place in self._replies.outcomes[version]]
        planned = 2 if version == ORIGINAL else 1
        decisions, checks = (
            tuple(self._decision(outcome) for outcome in part if outcome != UNKNOWN)
            for part in (outcomes[:planned], outcomes[planned:])
        )
        text = self._prompts.texts(self._cases[place], version)[1]
        return Asked(version, text, decisions, checks, absent=planned - len(decisions))

    def _decision(self, outcome: int) -> str | None:
        return self.protocol["options"][outcome] if outcome >= 0 else None


def _by_place(places: Mapping[str, list[int]]) -> dict[int, list[str]]:
    """Turn the places of each version into the kinds of each place, in order."""
    found: defaultdict[int, list[str]] = defaultdict(list)
    for name, listed in places.items():
        for place in listed:
            found[place] += [name] * (name != ORIGINAL)
    return dict(sorted(found.items()))


def pairs_of(trials: Counts, only_flips: bool = False) -> Iterator[Pair]:
    """Yield each case of a scan under each kind of edit that it was asked in."""
    if not isinstance(trials, ScanTrials):
        raise TypeError("these are not the trials of a scan")
    return trials.pairs(only_flips)
