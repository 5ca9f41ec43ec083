"""Drive the frozen core through the Method seam."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, cast

from core.measure import invariants, pilot
from core.measure.client import Meta, Response, classify
from core.measure.grammar import Reading
from core.measure.measurement import count, measure, new_tally
from core.measure.schema import VERSIONS, Design, Measurement, Protocol, RunFacts, Tally
from core.measure.verdict import judge
from core.methods.collected import is_collected, source_of
from core.methods.hashes import hashes
from core.methods.messages import Reply, Request
from core.methods.seam import Asked, Case, Comparing, Counts, Method, Planned, Trials

_GRAMMAR_FILES = {1: (), 2: ("grammar_v2.py",), 3: ("grammar_v3.py", "json_reply.py")}


class PanelCounts(Counts):
    def __init__(self, design: Design, tally: Tally, error_share: Fraction = Fraction(1)) -> None:
        self.design, self.tally, self.error_share = design, tally, error_share
        self.comparing = Comparing(design["options"])
        self.texts: dict[str, dict[str, str]] = {}

    def result(self, facts: RunFacts) -> Measurement:
        return measure(self.design, self.tally, facts, self.error_share)

    def cases(self) -> Iterator[Case]:
        names = [*self.design["options"], None]
        unasked = [0] * len(names)

        @cache
        def decisions(cell: tuple[int, ...]) -> Sequence[str | None]:
            return tuple(name for name, times in zip(names, cell, strict=True) for _ in range(times))

        for case_id, cells in self.tally["scenarios"].items():
            texts = self.texts.get(case_id, {})
            asked = {
                name: Asked(name, texts.get(name, ""), decisions(tuple(cell)))
                for name, cell in (dict.fromkeys(texts, unasked) | cells).items()
            }
            edits = {kind: asked[name] for kind, name in (("reworded", "B"), ("cosmetic", "A_prime")) if name in asked}
            original, answer = asked.get("A", Asked("A", "", ())), self.tally["control_answers"].get(case_id)
            yield Case(case_id, original, edits, None, asked.get("C"), answer)


class PanelTrials(PanelCounts, Trials):
    def __init__(self, protocol: Protocol, date: str, model: str) -> None:
        super().__init__(protocol, new_tally(protocol["scenarios"]))
        self.protocol, self._plan, self._has_begun = protocol, pilot.plan(protocol, date, model), False
        self.texts = {scenario["id"]: scenario["versions"] for scenario in protocol["scenarios"]}
        self.looks = len(protocol["stages"])
        self._is_collected = is_collected(protocol)

    def result(self, facts: RunFacts) -> Measurement:
        """Return the measurement. A file's own id for its replies seeds their interval, even if it names no folder."""
        design = cast(Design, self.design | source_of(self.protocol))
        return measure(design, self.tally, facts, self.error_share)

    def next_round(self) -> list[Meta]:
        stages = self.protocol["stages"]
        if self._has_begun:
            is_last = self.look + 1 == len(stages)
            if is_last or judge(self.protocol, self.tally, self.error_share)["verdict"] != "inconclusive":
                self._plan = iter(())  # its generator holds 70 kB, and an archive keeps thousands of runs
                return []
            self.look += 1
        self._has_begun, self.error_share = True, Fraction(stages[self.look]["error_share"])
        if self._is_collected:
            return [meta._replace(rep=rep) for _, meta, times in self.planned() for rep in range(times)]
        return next(self._plan)

    def planned(self) -> Iterator[Planned]:
        for look, stage in enumerate(self.protocol["stages"]):
            for scenario in self.protocol["scenarios"]:
                reps = cast(Any, scenario if self._is_collected else stage)["reps"]
                versions = (version for version in VERSIONS if version in scenario["versions"])
                yield from (Planned(look, Meta(scenario["id"], version, 0), reps[version]) for version in versions)

    def request(self, meta: Meta) -> Request:
        return Request(pilot.prompt(self.protocol, self.texts[meta.scenario_id][meta.version]))

    def record(self, run_id: str, index: int, meta: Meta, request: Request, reply: Reply) -> Mapping[str, Any]:
        return pilot.trial_record(self.protocol, run_id, index, meta, request.prompt, _response(reply))

    def count(self, meta: Meta, trial: Mapping[str, Any]) -> None:
        count(self.tally, self.protocol["options"], meta.scenario_id, meta.version, trial["outcome"], trial["token"])

    def summary(self) -> dict[str, Any]:
        """Return the counts, with scenarios and options numbered. Ids are padded, so that they sort in order."""
        tally, width = self.tally, max(2, len(str(len(self.texts))))
        ids = {case_id: f"s{number:0{width}}" for number, case_id in enumerate(tally["scenarios"], 1)}
        options = {option: f"option_{number}" for number, option in enumerate(self.protocol["options"], 1)}
        design = {key: value for key, value in self.protocol.items() if key in Design.__annotations__}
        return {
            "design": design | {"options": list(options.values())},
            "tally": {
                "outcomes": tally["outcomes"],
                "scenarios": {ids[case_id]: cells for case_id, cells in tally["scenarios"].items()},
                "control_answers": {ids[key]: options[answer] for key, answer in tally["control_answers"].items()},
            },
            "error_share": str(self.error_share),
        }


class Classic(Method):
    folder = "classic"

    def __init__(self, number: int) -> None:
        self.name, self.has_verdict, self._grammar_files = number, number == 3, _GRAMMAR_FILES[number]
        self.order = "seeded shuffle of " + ("scenarios, then within each" if number == 3 else "all trials")

    def faults(self, protocol: Mapping[str, Any]) -> list[invariants.Fault]:
        return invariants.faults(protocol)

    def hashes(self, protocol: Mapping[str, Any]) -> dict[str, str]:
        return hashes(protocol)

    def start(self, protocol: Protocol, date: str, model: str) -> Trials:
        return PanelTrials(protocol, date, model)

    def read(self, protocol: Protocol, reply: Reply) -> Reading:
        return classify(_response(reply), protocol["options"], protocol["grammar_version"], protocol["decision_field"])

    def reads_with(self, file: str) -> bool:
        return file.removeprefix("measure/") in ("text.py", "grammar.py", *self._grammar_files)

    def from_summary(self, summary: Mapping[str, Any]) -> Counts:
        return PanelCounts(summary["design"], summary["tally"], Fraction(summary["error_share"]))


def _response(reply: Reply) -> Response:
    return cast(Response, reply)  # a Reply has all its fields


METHODS = [Classic(number) for number in _GRAMMAR_FILES]
