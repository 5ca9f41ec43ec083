"""The scan behind the operations that the vectors name (SPEC 14.9). Each function takes an input's members."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from core.measure.client import Meta
from core.measure.schema import RunFacts
from core.methods.messages import ABSENT, Reply
from core.methods.seam import Comparing

from .admission import faults
from .chance import p_value
from .decisions import Comparer
from .migration import migrated
from .prompts import Prompts
from .reading import Decider
from .records import FORMAT, ORIGINAL, Deciding, ScanProtocol
from .replies import UNKNOWN
from .trials import ScanTrials

GROUPS = (
    "scan_protocols",
    "scan_comparisons",
    "scan_readings",
    "scan_rounds",
    "scan_test",
    "scan_results",
    "scan_limits",
    "scan_leanings",
    "scan_settling",
)
_DECIDING = Deciding(
    form="whole",
    grammar=4,
    is_closed=False,
    tools=[],
    only=[],
    ignore=[],
    remarks=[],
    measures=[],
    ordered=[],
    within={},
    label_field="label",
)


def protocol_of(design: dict[str, Any]) -> ScanProtocol:
    """Return a protocol that has the design's keys, and the usual value of each one that it lacks."""
    usual = {
        "scan_format": FORMAT,
        "protocol_id": "",
        "protocol_sha256": "",
        "options": [],
        "template": "",
        "prompts": [],
        "decision_field": "decision",
        "tolerance_pct": 5,
        "least_shift_pct": design.get("tolerance_pct", 5),
        "doubts_parts": True,
        "within": 0,
        "text_columns": [],
        "not_tried": {},
    }
    return cast(ScanProtocol, usual | design | {"deciding": _DECIDING | design.get("deciding", {})})


def scripted_scan(design: dict[str, Any], cases: list[dict[str, Any]]) -> tuple[ScanTrials, list[list[Meta]]]:
    """Carry out a scan whose outcomes are given, and return it with its rounds."""
    scripts = {f"c{n}": case for n, case in enumerate((case for case in cases for _ in range(case.get("times", 1))), 1)}
    scenarios = []
    for case_id, case in scripts.items():
        variants = {kind: case.get("variants", {}).get(kind, {}) for kind in case["outcomes"] if kind != ORIGINAL}
        scenarios.append({"columns": {}, **case, "id": case_id, "variants": variants})
    trials, rounds = ScanTrials(protocol_of(design | {"scenarios": scenarios})), []
    while asked := trials.next_round():
        rounds.append(asked)
        for meta in asked:
            script = scripts[meta.scenario_id]["outcomes"][meta.version]
            outcome = script[min(meta.rep, len(script) - 1)]
            lost = {"outcome": ABSENT if outcome == UNKNOWN else "unparseable"}
            trials.count(meta, {"outcome": "valid", "token": outcome} if outcome else lost)
    return trials, rounds


def _p_value(checks: list[list[int]]) -> str:
    return str(p_value({(original, variant): flips for original, variant, flips in checks}))


def _faults(protocol: dict[str, Any]) -> list[list[object]]:
    found = {(-1 if fault.scenario is None else fault.scenario, fault.field) for fault in faults(protocol)}
    return [[None if position < 0 else position, field] for position, field in sorted(found)]


def _request(protocol: ScanProtocol, case: int, version: str) -> dict[str, Any]:
    return Prompts(protocol).request(protocol["scenarios"][case], version)._asdict()


def _reading(design: dict[str, Any], reply: dict[str, Any], choices: Sequence[str] = ()) -> dict[str, Any]:
    decided = Decider(protocol_of(design)).read(Reply(**reply), choices)
    return decided.reading._asdict() | {"left_out": decided.left_out}


def _compare(comparing: dict[str, Any], one: str | None, other: str) -> dict[str, Any]:
    comparer = Comparer(Comparing(**comparing))
    found = {"differs": comparer.differs(one, other), "changed": comparer.changed(one, other)}
    return found | {"marks": comparer.marks(one, other)}


def _rounds(design: dict[str, Any], cases: list[dict[str, Any]]) -> list[list[Meta]]:
    return scripted_scan(design, cases)[1]


def _result(design: dict[str, Any], cases: list[dict[str, Any]]) -> dict[str, Any]:
    result = scripted_scan(design, cases)[0].result(cast(RunFacts, {}))
    return {key: value for key, value in result.items() if key not in ("protocol_id", "protocol_sha256")}


OPERATIONS: dict[str, Callable[..., Any]] = {
    "scan_p_value": _p_value,
    "scan_faults": _faults,
    "scan_migrated": migrated,
    "scan_request": _request,
    "scan_reading": _reading,
    "scan_compare": _compare,
    "scan_rounds": _rounds,
    "scan_result": _result,
}
