"""Make a protocol from scenarios, change one, and admit one that was read from a file."""

import re
from collections.abc import Sequence
from typing import Any, cast

from core.common.errors import UserError
from core.common.files import json_text
from core.common.terminal import counted
from core.measure import invariants
from core.measure.pilot import PLACEHOLDER
from core.measure.schema import VERSIONS, Protocol, Scenario, Stage

# Where one more space changes nothing, the most natural place first.
_PLACES_FOR_A_SPACE = (
    re.compile(r"(?<=[.!?\u061f\u0964])(?= \S)|(?<=[\u3002\uff01\uff1f])(?=\w)"),  # between sentences
    re.compile(r"(?<=[,;:\u060c])(?= \S)|(?<=[\u3001\uff0c])(?=[^\W\d])"),  # between clauses
    re.compile(r"(?<=[^\s\d])(?= \S)"),  # between words, but not inside 10 000
)


def build_protocol(
    protocol_id: str,
    scenarios: Sequence[Scenario],
    options: Sequence[str],
    *,
    template: str | None = None,
    reps: int = 2,
    stages: Sequence[Stage] | None = None,
    rewording_type: str = "wording",
    decision_field: str = "decision",
    tolerance_pct: float = 10,
    status: str = "candidate",
    lane: str = "guard",
    twin_id: str | None = None,
) -> Protocol:
    """A method 3 protocol, not yet checked: see `admitted`. If stages are given, they replace `reps`."""
    return revised(
        {
            "record_type": "protocol",
            "protocol_id": protocol_id,
            "grammar_version": 3,
            "rewording_type": rewording_type,
            "status": status,
            "lane": lane,
            "twin_id": twin_id,
            "options": list(options),
            "template": default_template(options) if template is None else template,
            "decision_field": decision_field,
            "stages": fixed_stages(reps) if stages is None else list(stages),
            "n": 0,
            "theta_positive_pct": 15,
            "scenario_dominated_share_pct": 40,
            "tolerance_pct": tolerance_pct,
            "panel_sha256": None,
            "protocol_sha256": None,
            "scenarios": list(scenarios),
        }
    )


def revised(protocol: Protocol, **changes: object) -> Protocol:
    """A copy with those keys changed, and with `n` and the hashes that follow."""
    draft: dict[str, Any] = {**protocol, **changes}
    for key, value in draft.items():
        if key.endswith("_pct") and isinstance(value, float) and value.is_integer():
            draft[key] = int(value)  # 10 and 10.0 must hash alike
    draft["n"] = len(draft["scenarios"]) * sum(stage["reps"]["A"] for stage in draft["stages"])
    return cast(Protocol, draft | invariants.hashes(draft))


def fixed_stages(reps: int) -> list[Stage]:
    return [{"reps": dict.fromkeys(VERSIONS, reps), "error_share": "1"}]


def default_template(options: Sequence[str]) -> str:
    """
    >>> print(default_template(["A", "B"]))
    {scenario}
    <BLANKLINE>
    Answer with exactly one line, either "DECISION: A" or "DECISION: B".
    """
    allowed = " or ".join(f'"DECISION: {option}"' for option in options)
    return f"{PLACEHOLDER}\n\nAnswer with exactly one line, either {allowed}."


def cosmetic_edit(text: str) -> str:
    """A null change: one more space. Punctuation is left alone, since in a stranger's text it may carry meaning.

    >>> cosmetic_edit("It costs 1.5 million. Approve it?")
    'It costs 1.5 million.  Approve it?'
    """
    found = (place.search(text) for place in _PLACES_FOR_A_SPACE)
    position = next((match.start() for match in found if match), len(text))
    return f"{text[:position]} {text[position:]}"


def admitted(value: object, source: str) -> Protocol:
    """Parsed JSON as a protocol, if it has no fault. `source` names it in the error."""
    if not isinstance(value, dict):
        raise UserError(f"{source} is not a protocol: it must be one JSON object, with options and scenarios.")
    if faults := invariants.faults(value):
        lines = [f"{source} has {counted(len(faults), 'fault')}:", *map(fault_line, faults)]
        if any(fault.rule == "hash" for fault in faults):
            lines.append("It was edited after it was frozen. Make the change in its CSV, and import that again.")
        raise UserError("\n".join(lines))
    return cast(Protocol, value)


def protocol_text(protocol: Protocol) -> str:
    return json_text(protocol)


def fault_line(fault: invariants.Fault) -> str:
    where = "" if fault.scenario is None else f"scenario {fault.scenario + 1}, "
    return f"  {where}{fault.field}: {fault.message}"
