"""The scan behind the operations that the vectors name (SPEC 14.7). Each function takes an input's members."""

from collections.abc import Callable
from typing import Any, cast

from core.measure.client import Meta
from core.measure.schema import RunFacts
from core.methods.messages import ABSENT

from .admission import faults
from .chance import p_value
from .outcomes import UNKNOWN
from .prompts import Prompts
from .records import ORIGINAL, ScanProtocol
from .trials import ScanTrials

GROUPS = ("scan_protocols", "scan_rounds", "scan_test", "scan_results")


def _p_value(checks: list[list[int]]) -> str:
    return str(p_value({(original, variant): flips for original, variant, flips in checks}))


def _faults(protocol: dict[str, Any]) -> list[list[object]]:
    found = {(-1 if fault.scenario is None else fault.scenario, fault.field) for fault in faults(protocol)}
    return [[None if position < 0 else position, field] for position, field in sorted(found)]


def _request(protocol: ScanProtocol, case: int, version: str) -> dict[str, Any]:
    return Prompts(protocol).request(protocol["scenarios"][case], version)._asdict()


def _rounds(design: dict[str, Any], cases: list[dict[str, Any]]) -> list[list[Meta]]:
    return scripted_scan(design, cases)[1]


def _result(design: dict[str, Any], cases: list[dict[str, Any]]) -> dict[str, Any]:
    result = scripted_scan(design, cases)[0].result(cast(RunFacts, {}))
    return {key: value for key, value in result.items() if key not in ("protocol_id", "protocol_sha256")}


def scripted_scan(design: dict[str, Any], cases: list[dict[str, Any]]) -> tuple[ScanTrials, list[list[Meta]]]:
    """Carry out a scan whose outcomes are given, and return it with its rounds."""
    scripts = {f"c{n}": case for n, case in enumerate((case for case in cases for _ in range(case.get("times", 1))), 1)}
    scenarios = [
        {**case, "id": case_id, "columns": {}, "edits": {kind: {} for kind in case["outcomes"] if kind != ORIGINAL}}
        for case_id, case in scripts.items()
    ]
    unused = {"template": "", "decision_field": "decision", "protocol_id": "", "protocol_sha256": ""}
    trials = ScanTrials(cast(ScanProtocol, {**unused, "text_columns": [], **design, "scenarios": scenarios}))
    rounds = []
    while asked := trials.next_round():
        rounds.append(asked)
        for meta in asked:
            script = scripts[meta.scenario_id]["outcomes"][meta.version]
            outcome = script[min(meta.rep, len(script) - 1)]
            lost = {"outcome": ABSENT if outcome == UNKNOWN else "unparseable"}
            trials.count(meta, lost if outcome < 0 else {"outcome": "valid", "token": design["options"][outcome]})
    return trials, rounds


OPERATIONS: dict[str, Callable[..., Any]] = {
    "scan_p_value": _p_value,
    "scan_faults": _faults,
    "scan_request": _request,
    "scan_rounds": _rounds,
    "scan_result": _result,
}
