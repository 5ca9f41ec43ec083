"""A panel as text, before any model has seen it."""

from collections.abc import Iterable
from itertools import accumulate
from textwrap import indent

from core.budget.estimate import estimate
from core.common.terminal import counted
from core.measure.schema import VERSIONS, Protocol
from core.reports.draw.text import aligned
from core.reports.wording import VERSION_LETTERS, VERSION_NAMES


def listing(protocols: Iterable[Protocol]) -> str:
    rows = [(p["protocol_id"], ",".join(p["options"]), len(p["scenarios"]), _calls(p)) for p in protocols]
    return "\n".join(aligned([("protocol", "options", "scenarios", "calls"), *rows], "<<>", indent=""))


def summary(protocol: Protocol) -> str:
    scenarios = protocol["scenarios"]
    looks = [*map(str, accumulate(stage["reps"]["A"] for stage in protocol["stages"]))]
    rows = [
        ("options", ", ".join(protocol["options"])),
        ("scenarios", f"{len(scenarios):,}, of which {sum('C' in s['versions'] for s in scenarios):,} with a control"),
        (
            "repetitions",
            f"{', then '.join(looks)} ({'at most ' * (len(looks) > 1)}{counted(_calls(protocol), 'call')})",
        ),
        ("tolerance", f"{protocol['tolerance_pct']:g}%"),
        ("lane", protocol["lane"]),
        ("panel_sha256", protocol["panel_sha256"]),
        ("protocol_sha256", protocol["protocol_sha256"]),
    ]
    return "\n".join([protocol["protocol_id"], *aligned(rows, "<")])


def panel_text(protocol: Protocol) -> str:
    lines = [summary(protocol), "", "The prompt", indent(protocol["template"], "    ")]
    for scenario in protocol["scenarios"]:
        lines += ["", scenario["id"]]
        for version in filter(scenario["versions"].__contains__, VERSIONS):
            key = (
                f" (right answer: {scenario['control_answer']})"
                if version == "C" and "control_answer" in scenario
                else ""
            )
            lines += [
                f"  {VERSION_LETTERS[version]} {VERSION_NAMES[version]}{key}",
                indent(scenario["versions"][version], "    "),
            ]
    return "\n".join(lines)


def _calls(protocol: Protocol) -> int:
    return estimate(protocol).calls
