"""Method 4 behind the Method seam."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

from core.measure import pilot
from core.measure.client import Meta
from core.measure.grammar import Reading
from core.measure.invariants import Fault
from core.measure.schema import OUTCOMES, VERSIONS, Design, Measurement, Protocol, RunFacts
from core.methods.hashes import hashes
from core.methods.messages import ABSENT, Reply, Request
from core.methods.seam import Asked, Case, Comparing, Counts, Method, Planned, Trials

from . import admission, template
from .cells import Cell, Counted
from .measurement import Outcomes, measure
from .reading import Reader
from .verdict import judge

_ANSWER_KEYS = ("label", "control_answer")


class PanelCounts(Counts):
    def __init__(self, design: Mapping[str, Any]) -> None:
        self.design = cast(Design, design)
        self.comparing = Comparing(design["options"])
        self.scenarios: dict[str, Counted] = {}
        self.outcomes: Outcomes = {version: dict.fromkeys((*OUTCOMES, ABSENT), 0) for version in VERSIONS}
        self.merged: dict[str, list[str]] = {}  # the ids of a scenario's copies, which are not asked
        self.error_share = Fraction(1)
        self._written: dict[str, Mapping[str, Any]] = {}  # the protocol's scenarios, by id

    def result(self, facts: RunFacts) -> Measurement:
        return measure(self.design, self.scenarios, self.outcomes, facts, self.error_share) | {"merged": self.merged}

    def cases(self) -> Iterator[Case]:
        options = self.design["options"]
        names = [*options, None]
        for case_id, (cells, *answers) in self.scenarios.items():
            written = self._written.get(case_id, {})
            texts, asked = written.get("versions", {}), {}
            for version, cell in {"A": Cell(), **dict.fromkeys(texts, Cell()), **cells}.items():
                given = [names[answer] for answer in sorted(cell) if answer < len(names) for _ in range(cell[answer])]
                asked[version] = Asked(version, texts.get(version, ""), tuple(given), absent=cell.get(len(names), 0))
            edits = {kind: asked[name] for kind, name in (("reworded", "B"), ("cosmetic", "A_prime")) if name in asked}
            label, control_answer = (None if answer is None else options[answer] for answer in answers)
            yield Case(case_id, asked["A"], edits, label, asked.get("C"), control_answer, written.get("columns", {}))


class PanelTrials(PanelCounts, Trials):
    def __init__(self, protocol: Mapping[str, Any], date: str, model: str) -> None:
        super().__init__(protocol)
        self._protocol, self._has_begun = protocol, False
        self.looks = len(protocol["stages"])
        self._is_collected = protocol.get("record_type") == "collected"
        self._places = {option: place for place, option in enumerate(protocol["options"])}
        firsts: dict[object, str] = {}
        for scenario in protocol["scenarios"]:
            case_id, texts = scenario["id"], scenario["versions"]
            same = texts.get("A"), texts.get("B"), *sorted(scenario.get("columns", {}).items())
            if all(same) and (first := firsts.setdefault(same, case_id)) != case_id:
                self.merged.setdefault(first, []).append(case_id)
                continue
            self._written[case_id] = scenario
            self.scenarios[case_id] = Counted({}, *(self._places.get(scenario.get(key)) for key in _ANSWER_KEYS))
        self._plan = pilot.plan(cast(Protocol, {**protocol, "scenarios": [*self._written.values()]}), date, model)

    @cached_property
    def _prompter(self) -> template.Prompter:
        return template.Prompter(self._protocol, admission.headings_of(self._protocol["scenarios"]))

    @cached_property
    def _reader(self) -> Reader:
        return template.reader_of(self._protocol)

    def next_round(self) -> list[Meta]:
        stages = self._protocol["stages"]
        if self._has_begun:
            if self.look + 1 == len(stages) or self._verdict() != "inconclusive":
                self._plan = iter(())  # its generator holds 70 kB, and an archive keeps thousands of runs
                return []
            self.look += 1
        self._has_begun, self.error_share = True, Fraction(stages[self.look]["error_share"])
        if self._is_collected:
            return [meta._replace(rep=rep) for _, meta, times in self.planned() for rep in range(times)]
        return next(self._plan)

    def planned(self) -> Iterator[Planned]:
        for look, stage in enumerate(self._protocol["stages"]):
            for case_id, scenario in self._written.items():
                reps = {version: stage["reps"][version] for version in scenario["versions"]}
                reps = _intended(scenario) if self._is_collected else reps
                yield from (Planned(look, Meta(case_id, each, 0), reps[each]) for each in VERSIONS if each in reps)

    def request(self, meta: Meta) -> Request:
        scenario = self._written[meta.scenario_id]
        return self._prompter.request(scenario["versions"].get(meta.version, ""), scenario.get("columns"))

    def record(self, run_id: str, index: int, meta: Meta, request: Request, reply: Reply) -> Mapping[str, Any]:
        return template.trial_record(template.reading_of(self._reader, reply), run_id, index, meta, request, reply)

    def count(self, meta: Meta, trial: Mapping[str, Any]) -> None:
        outcome = trial["outcome"]
        answer = self._places[trial["token"]] if outcome == "valid" else len(self._places) + (outcome == ABSENT)
        self.outcomes[meta.version][outcome] += 1
        cell = self.scenarios[meta.scenario_id].cells.setdefault(meta.version, {})
        cell[answer] = cell.get(answer, 0) + 1

    def summary(self) -> dict[str, Any]:
        """Scenarios and options are numbered. Ids are padded, so that they keep their order when keys are sorted."""
        written = self._protocol["scenarios"]
        width = max(2, len(str(len(written))))
        ids = {scenario["id"]: f"s{number:0{width}}" for number, scenario in enumerate(written, 1)}
        design = {key: value for key, value in self._protocol.items() if key in Design.__annotations__}
        return {
            "design": design | {"options": [f"option_{place + 1}" for place in self._places.values()]},
            "outcomes": self.outcomes,
            "scenarios": {
                ids[case_id]: [{version: sorted(map(list, cell.items())) for version, cell in cells.items()}, *answers]
                for case_id, (cells, *answers) in self.scenarios.items()
            },
            "merged": {ids[first]: [ids[copy] for copy in copies] for first, copies in self.merged.items()},
            "error_share": str(self.error_share),
        }

    def _verdict(self) -> str:
        return str(judge(self.design, list(self.scenarios.values()), self.error_share)["verdict"])


class Method4(Method):
    name, folder, order = 4, "v4", "seeded shuffle of scenarios, then within each"
    takes = frozenset({"pattern", "system", "request", "label", "columns"})

    def faults(self, protocol: Mapping[str, Any]) -> list[Fault]:
        return admission.faults(protocol)

    def hashes(self, protocol: Mapping[str, Any]) -> dict[str, str]:
        return hashes(protocol)

    def start(self, protocol: Protocol, date: str, model: str) -> Trials:
        return PanelTrials(protocol, date, model)

    def read(self, protocol: Protocol, reply: Reply) -> Reading:
        return template.reading_of(template.reader_of(protocol), reply)

    def reads_with(self, file: str) -> bool:
        return template.reads_with(file)

    def from_summary(self, summary: Mapping[str, Any]) -> Counts:
        counts = PanelCounts(summary["design"])
        counts.outcomes, counts.merged = summary["outcomes"], summary["merged"]
        counts.error_share = Fraction(summary["error_share"])
        for case_id, (cells, *answers) in summary["scenarios"].items():
            counts.scenarios[case_id] = Counted({version: dict(cell) for version, cell in cells.items()}, *answers)
        return counts


def _intended(scenario: Mapping[str, Any]) -> dict[str, int]:
    """Return the trials behind replies that were collected elsewhere: as many of B as of A, and each keyed control."""
    found: dict[str, int] = scenario["reps"]
    control = {"C": 1} if "control_answer" in scenario else {}
    return control | found | dict.fromkeys(("A", "B"), max(1, found.get("A", 0), found.get("B", 0)))


METHODS = [Method4()]
