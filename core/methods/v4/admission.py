"""What a protocol of method 4 must satisfy before it is asked (SPEC 13.2)."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from core.measure.invariants import MAX_OPTIONS, Fault, _is_text, _scenario_faults, _settings_faults
from core.measure.schema import Protocol
from core.measure.text import fold
from core.methods.hashes import hashes

from .reading import normalise, pattern_fault
from .template import OPTIONS, SCENARIO, Body, Template

_RESERVED = {SCENARIO, OPTIONS, "label"}
_OWN = ("template", "options")  # rules of SPEC section 11 that method 4 replaces


def faults(protocol: Mapping[str, Any], grammar_version: int = 4) -> list[Fault]:
    """Return every fault of a parsed JSON object."""
    found = [Fault("required", key, "is missing") for key in sorted(Protocol.__required_keys__ - protocol.keys())]
    is_ours = type(protocol.get("grammar_version")) is int and protocol["grammar_version"] == grammar_version
    settings = [fault for fault in _settings_faults({**protocol, "grammar_version": 3}) if fault.rule not in _OWN]
    settings += [] if is_ours else [Fault("closed_list", "grammar_version", f"must be {grammar_version}")]
    scenarios, options = protocol.get("scenarios"), protocol.get("options")
    headings = headings_of(scenarios)
    found += (fault for fault in (*settings, *prompt_faults(protocol, headings)) if fault.field in protocol)
    if not isinstance(scenarios, list):
        return found
    options, seen = options if isinstance(options, list) else [], Counter[str]()
    for position, scenario in enumerate(scenarios):
        problems = list(_scenario_faults(scenario, options, seen))
        if isinstance(scenario, dict) and isinstance(scenario.get("versions"), dict):
            problems += case_faults(scenario, options, headings)
        found += (fault._replace(scenario=position) for fault in problems)
    for key, expected in hashes(protocol).items():
        if protocol.get(key, expected) != expected:
            found.append(Fault("hash", key, f"should be {expected}, but is {protocol[key]}"))
    return found


def headings_of(cases: object) -> list[str]:
    """Return the headings of the first case's `columns`, which every case must share."""
    first = cases[0] if isinstance(cases, list) and cases else None
    columns = first.get("columns") if isinstance(first, dict) else None
    return list(columns) if isinstance(columns, dict) else []


def reading_faults(protocol: Mapping[str, Any]) -> Iterator[Fault]:
    """Yield the faults of `options` and `pattern`."""
    options, pattern = protocol.get("options"), protocol.get("pattern")
    if not (isinstance(options, list) and 2 <= len(options) <= MAX_OPTIONS and all(map(_is_text, options))):
        yield Fault("options", "options", f"must be 2 to {MAX_OPTIONS} texts, none of them blank")
    elif len(set(map(normalise, options)) - {""}) < len(options):
        yield Fault("options", "options", "must differ in more than letter case, spacing and formatting marks")
    if "pattern" in protocol and (problem := pattern_fault(pattern) if isinstance(pattern, str) else "must be text"):
        yield Fault("pattern", "pattern", problem)


def prompt_faults(protocol: Mapping[str, Any], headings: list[str], needs_scenario: bool = True) -> Iterator[Fault]:
    """Yield the faults of `options`, `pattern`, and of `template`, `system` and `request` where they are present."""
    yield from reading_faults(protocol)
    for key, kind in (("template", Template), ("system", Template), ("request", Body)):
        if key not in protocol:
            continue
        if not isinstance(protocol[key], str):
            yield Fault("template", key, "must be text")
            continue
        try:
            parsed: Template | Body = kind(protocol[key], headings)
        except ValueError as error:
            yield Fault("template", key, f"must be the JSON text of a request body, but {error}")
            continue
        if parsed.unknown:
            yield Fault("template", key, f"holds {parsed.unknown[0]}, which nothing fills; a \\ before it keeps it")
        elif needs_scenario and key != "system" and SCENARIO not in parsed.names:
            yield Fault("template", key, "must hold {scenario}")


def case_faults(case: Mapping[str, Any], options: list[Any], headings: list[str]) -> Iterator[Fault]:
    """Yield the faults of a case's `label` and `columns`."""
    if "label" in case and not (isinstance(case["label"], str) and case["label"] in options):
        yield Fault("label", "label", "must be one of the options")
    columns = case.get("columns", {})
    if not (
        isinstance(columns, dict)
        and columns.keys() == set(headings)
        and len(set(map(fold, columns)) - _RESERVED) == len(columns)
        and all(isinstance(cell, str) for cell in columns.values())
    ):
        yield Fault(
            "columns", "columns", "must be texts under the first one's headings, but no scenario, options or label"
        )
