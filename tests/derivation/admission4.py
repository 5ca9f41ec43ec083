"""SPEC section 13.2."""

import json

from tests.derivation import admission
from tests.derivation.grammar4 import is_pattern
from tests.derivation.names4 import name
from tests.derivation.prompts import listed, member, placeholders, strings
from tests.derivation.text import fold


def headings_of(protocol):
    columns = member([*listed(protocol.get("scenarios")), None][0], "columns")
    return list(columns) if isinstance(columns, dict) else []


def good_template(key, text, headings, needs_scenario):
    if not isinstance(text, str):
        return False
    try:
        if key == "request" and not isinstance(json.loads(text), dict):
            return False
        templates = strings(json.loads(text)) if key == "request" else [text]
    except (ValueError, RecursionError):
        return False
    names = {found for template in templates for found in placeholders(template, headings)}
    return None not in names and ("scenario" in names or key == "system" or not needs_scenario)


def prompt_faults(protocol):
    for key in ("template", "system", "request"):
        if key in protocol and not good_template(key, protocol[key], headings_of(protocol), True):
            yield "template", key
    if "pattern" in protocol and not (isinstance(protocol["pattern"], str) and is_pattern(protocol["pattern"])):
        yield "pattern", "pattern"


def are_strings(value):
    return isinstance(value, dict) and all(isinstance(cell, str) for cell in value.values())


def good_columns(columns, headings):
    return are_strings(columns) and set(columns) == set(headings)


def good_label(case, protocol):
    return "label" not in case or (isinstance(case["label"], str) and case["label"] in listed(protocol.get("options")))


def faults(protocol):
    found = [fault for fault in admission.faults(protocol, (4,), name) if fault[0] != "template"]
    found += [[rule, field, None] for rule, field in prompt_faults(protocol)]
    headings = headings_of(protocol)
    is_free = len(set(map(fold, headings)) - {"scenario", "options", "label"}) == len(headings)
    for position, scenario in enumerate(listed(protocol.get("scenarios"))):
        if isinstance(member(scenario, "versions"), dict):
            found += [["label", "label", position]] * (not good_label(scenario, protocol))
            is_sound = is_free and good_columns(scenario.get("columns", {}), headings)
            found += [["columns", "columns", position]] * (not is_sound)
    return found
