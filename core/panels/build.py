"""Make a protocol from scenarios, change one, and admit one that was read from a file."""

import re
from collections.abc import Sequence
from typing import Any, cast

from core.cases.prompt import default_template
from core.common.errors import UserError
from core.common.terminal import counted
from core.measure.invariants import Fault
from core.measure.schema import Protocol, Scenario, Stage
from core.methods.registry import method_of, unasked_trials
from core.panels.sheet import VERSION_COLUMNS, VERSION_OF

# Where one more space changes nothing, the most natural place first.
_PLACES_FOR_A_SPACE = (
    re.compile(r"(?<=[.!?\u061f\u0964])(?= \S)|(?<=[\u3002\uff01\uff1f])(?=\w)"),  # between sentences
    re.compile(r"(?<=[,;:\u060c])(?= \S)|(?<=[\u3001\uff0c])(?=[^\W\d])"),  # between clauses
    re.compile(r"(?<=[^\s\d])(?= \S)"),  # between words, but not inside 10 000
)


def build_protocol(protocol_id: str, scenarios: Sequence[Scenario], options: Sequence[str], **keys: object) -> Protocol:
    """Return a protocol that is not yet checked: see `admitted`. `keys` replace its usual ones, or add to them."""
    usual: Protocol = {
        "record_type": "protocol",
        "protocol_id": protocol_id,
        "grammar_version": 3,
        "rewording_type": "wording",
        "status": "candidate",
        "lane": "guard",
        "twin_id": None,
        "options": list(options),
        "template": default_template(options),
        "decision_field": "decision",
        "stages": fixed_stages(2),
        "n": 0,
        "theta_positive_pct": 15,
        "scenario_dominated_share_pct": 40,
        "tolerance_pct": 10,
        "panel_sha256": None,
        "protocol_sha256": None,
        "scenarios": list(scenarios),
    }
    return revised(usual, **keys)


def revised(protocol: Protocol, **changes: object) -> Protocol:
    """Return a copy with those keys changed, and with `n` and the hashes that follow."""
    draft: dict[str, Any] = {**protocol, **changes}
    for key, value in draft.items():
        if key.endswith("_pct") and isinstance(value, float) and value.is_integer():
            draft[key] = int(value)  # 10 and 10.0 must hash alike
    draft["n"] = len(draft["scenarios"]) * sum(map(reps_of, draft["stages"]))
    return cast(Protocol, draft | method_of(draft).hashes(draft))


def asked_ids(protocol: Protocol) -> set[str]:
    """Return the ids of the scenarios that the protocol's method asks."""
    return {planned.meta.scenario_id for planned in unasked_trials(protocol).planned()}


def stage(reps: int, control_reps: int, error_share: str) -> Stage:
    """Return a stage that asks originals and rewordings `reps` times, and the other versions `control_reps` times."""
    by_column = {"original": reps, "cosmetic": control_reps, "reworded": reps, "control": control_reps}
    return {"reps": {VERSION_OF[column]: times for column, times in by_column.items()}, "error_share": error_share}


def fixed_stages(reps: int) -> list[Stage]:
    return [stage(reps, reps, "1")]


def reps_of(stage: Stage) -> int:
    """Return how often a stage asks each original."""
    return stage["reps"][VERSION_OF["original"]]


def cosmetic_edit(text: str) -> str:
    """Return the text with one more space. Punctuation is left alone, since in a stranger's text it may carry meaning.

    >>> cosmetic_edit("It costs 1.5 million. Approve it?")
    'It costs 1.5 million.  Approve it?'
    """
    found = (place.search(text) for place in _PLACES_FOR_A_SPACE)
    position = next((match.start() for match in found if match), len(text))
    return f"{text[:position]} {text[position:]}"


def admitted(value: object, source: str) -> Protocol:
    """Return parsed JSON as a protocol, if it has no fault. `source` names it in the error."""
    if not isinstance(value, dict):
        raise UserError(f"{source} is not a protocol: it must be one JSON object, with options and scenarios.")
    if faults := protocol_faults(value):
        lines = [f"{source} has {counted(len(faults), 'fault')}:", *map(fault_line, faults)]
        if any(fault.rule == "hash" for fault in faults):
            lines.append("It was edited after it was frozen. Make the change in its CSV, and import that again.")
        raise UserError("\n".join(lines))
    return cast(Protocol, value)


def protocol_faults(value: dict[str, Any]) -> list[Fault]:
    """Return every reason not to ask a parsed JSON object as a protocol."""
    if "grammar_version" not in value and "method" not in value:
        return [Fault("required", "grammar_version", "is missing. A table in JSON is a list of objects, one a row.")]
    return method_of(value).faults(value)


def fault_line(fault: Fault) -> str:
    where = "" if fault.scenario is None else f"scenario {fault.scenario + 1}, "
    return f"  {where}{VERSION_COLUMNS.get(fault.field, fault.field)}: {fault.message}"
