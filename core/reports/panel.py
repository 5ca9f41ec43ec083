"""A panel as text, before any model has seen it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from textwrap import indent
from typing import Any

from core.collect.estimate import estimate
from core.common.terminal import counted
from core.measure.schema import Protocol
from core.methods.registry import method_of
from core.panels.build import reps_of
from core.panels.sheet import VERSION_OF
from core.reports.draw.text import aligned
from core.reports.panel_wording import VERSION_NAMES

_PROMPT_PARTS = {
    "system": "The system prompt",
    "template": "The prompt",
    "request": "The request",
    "pattern": "The pattern",
}
_ANSWER_KEYS = {VERSION_OF["original"]: "label", VERSION_OF["control"]: "control_answer"}


def listing(protocols: Iterable[Protocol]) -> str:
    """A table with a line for each protocol."""
    rows = [(p["protocol_id"], ",".join(p["options"]), len(p["scenarios"]), estimate(p).calls) for p in protocols]
    return "\n".join(aligned([("protocol", "options", "scenarios", "calls"), *rows], "<<>", indent=""))


def summary(protocol: Protocol) -> str:
    """A protocol's settings and hashes."""
    scenarios, calls = protocol["scenarios"], counted(estimate(protocol).calls, "call")
    looks = [*map(str, accumulate(map(reps_of, protocol["stages"])))]
    if len(looks) > 1:
        calls = f"at most {calls}"
    controls = sum(VERSION_OF["control"] in scenario["versions"] for scenario in scenarios)
    labels = sum("label" in scenario for scenario in scenarios)
    labelled = f" and {labels:,} with a label" if labels else ""
    rows = [
        ("options", ", ".join(protocol["options"])),
        ("scenarios", f"{len(scenarios):,}, of which {controls:,} with a control{labelled}"),
        ("repetitions", f"{', then '.join(looks)} ({calls})"),
        ("tolerance", f"{protocol['tolerance_pct']:g}%"),
        ("method", method_of(protocol).name),
        ("lane", protocol["lane"]),
        ("panel_sha256", protocol["panel_sha256"]),
        ("protocol_sha256", protocol["protocol_sha256"]),
    ]
    return "\n".join([protocol["protocol_id"], *aligned(rows, "<")])


def panel_text(protocol: Protocol) -> str:
    """The summary, the prompt and every scenario."""
    lines = [summary(protocol)]
    for key, title in _PROMPT_PARTS.items():
        if isinstance(text := protocol.get(key), str):
            lines += ["", title, indent(text, "    ")]
    for scenario in protocol["scenarios"]:
        lines += ["", scenario["id"]]
        for title, text in _texts(scenario):
            lines += [f"  {title}", indent(text, "    ")]
    return "\n".join(lines)


def _texts(scenario: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each text of a scenario, under its title."""
    for version, name in VERSION_NAMES.items():
        if (text := scenario["versions"].get(version)) is not None:
            answer = scenario.get(_ANSWER_KEYS.get(version, ""))
            yield name if answer is None else f"{name} (right answer: {answer})", text
    yield from ((f"{{{heading}}}", cell) for heading, cell in scenario.get("columns", {}).items())
