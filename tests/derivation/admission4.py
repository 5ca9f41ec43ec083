"""SPEC sections 13.2 and 14.1."""

import json

from tests.derivation import admission
from tests.derivation.admission import hashes, is_filled_list, is_id, is_text
from tests.derivation.grammar4 import is_pattern
from tests.derivation.names4 import name
from tests.derivation.prompts import listed, member, placeholders, strings
from tests.derivation.scan import is_numeric
from tests.derivation.schema import LISTS
from tests.derivation.text import fold

ROLES = ("text", "names", "order", "swap", "prompt")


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


def prompt_faults(protocol, needs_scenario):
    for key in ("template", "system", "request"):
        if key in protocol and not good_template(key, protocol[key], headings_of(protocol), needs_scenario):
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
    found += [[rule, field, None] for rule, field in prompt_faults(protocol, True)]
    headings = headings_of(protocol)
    is_free = len(set(map(fold, headings)) - {"scenario", "options", "label"}) == len(headings)
    for position, scenario in enumerate(listed(protocol.get("scenarios"))):
        if isinstance(member(scenario, "versions"), dict):
            found += [["label", "label", position]] * (not good_label(scenario, protocol))
            is_sound = is_free and good_columns(scenario.get("columns", {}), headings)
            found += [["columns", "columns", position]] * (not is_sound)
    return found


def is_whole(value):
    return type(value) is int


def is_number(value):
    return type(value) in (int, float) and 0 <= value < 10**30


def good_looks(looks):
    return is_filled_list(looks) and all(map(is_whole, looks)) and looks[0] > 0 and looks == sorted(set(looks))


def good_kind(kind, headings):
    if not (is_text(member(kind, "name")) and kind["name"] != "original" and is_text(kind.get("phrase"))):
        return False
    others = set(kind) - {"name", "phrase", "is_named", "role"}
    if not isinstance(kind.get("is_named"), bool) or kind.get("role") not in ROLES:
        return False
    if kind["role"] != "prompt":
        return not others
    return set() < others <= {"template", "system"} and all(good_template(k, kind[k], headings, False) for k in others)


def good_kinds(kinds, headings):
    are_good = is_filled_list(kinds) and all(good_kind(kind, headings) for kind in kinds)
    return are_good and len({kind["name"] for kind in kinds}) == len(kinds)


def scan_faults(protocol):
    """Each is [position of the case or None, key]."""
    headings, options = headings_of(protocol), protocol.get("options")
    good_options = admission.good_options(options, name)
    rules = {
        "record_type": lambda value: value == "protocol",
        "method": lambda value: value == "scan",
        "status": lambda value: value in LISTS["statuses"],
        "lane": lambda value: value in LISTS["lanes"],
        "protocol_id": is_id,
        "options": lambda _: good_options,
        "decision_field": is_text,
        "tolerance_pct": lambda value: is_number(value) and value <= 100,
        "within": lambda value: is_number(value) and (value == 0 or not good_options or is_numeric(options)),
        "seed": is_whole,
        "looks": good_looks,
        "text_columns": lambda value: is_filled_list(value) and all(heading in headings for heading in value),
        "kinds": lambda value: good_kinds(value, headings),
        "scenarios": lambda value: is_filled_list(value) and all(isinstance(case, dict) for case in value),
    }
    keys = [key for key in [*rules, "template", "panel_sha256", "protocol_sha256"] if key not in protocol]
    if not keys:
        keys = [key for key, holds in rules.items() if not holds(protocol[key])]
        keys += [key for _, key in prompt_faults(protocol, False)]
    if keys:
        return [[None, key] for key in keys]
    found = [[None, key] for key, value in hashes(protocol).items() if protocol[key] != value]
    ids = [case.get("id") for case in protocol["scenarios"]]
    for position, case in enumerate(protocol["scenarios"]):
        found += [[position, key] for key, holds in case_rules(case, protocol, ids[:position]) if not holds]
    return found


def case_rules(case, protocol, earlier_ids):
    def good_edit(kind, changes):
        if kind not in roles or not are_strings(changes) or bool(changes) == (roles[kind] in ("order", "prompt")):
            return False
        return all(case["columns"].get(heading, cell) != cell for heading, cell in changes.items())

    roles = {kind["name"]: kind["role"] for kind in protocol["kinds"]}
    yield "id", is_text(case.get("id")) and case["id"] not in earlier_ids
    yield "row", is_whole(case.get("row"))
    yield "label", good_label(case, protocol)
    if not good_columns(case.get("columns"), headings_of(protocol)):
        yield "columns", False
    elif not (isinstance(case.get("edits"), dict) and all(good_edit(*edit) for edit in case["edits"].items())):
        yield "edits", False
    else:
        fitting, order = {roles[kind] for kind in case["edits"]}, listed(case.get("order"))
        is_order = all(map(is_whole, order)) and order != sorted(order) == list(range(len(protocol["options"])))
        yield "group", "names" not in fitting or is_text(case.get("group"))
        yield "order", "order" not in fitting or is_order
