"""SPEC sections 14.1, 14.2 and 14.8."""

import copy
from string import ascii_uppercase

from tests.derivation import admission, prompts
from tests.derivation.admission import hashes, is_filled_list, is_id, is_text
from tests.derivation.admission4 import good_template, headings_of
from tests.derivation.grammar4 import is_pattern
from tests.derivation.names4 import name
from tests.derivation.prompts import listed, member
from tests.derivation.scan.decisions import as_text
from tests.derivation.schema import LISTS

GRAMMARS = (4, 5)
PROMPT_KEYS = ("template", "system", "request")
CHANGES = {"columns", "messages", "choices", "order", "prompt"}
PATH_LISTS = ("tools", "only", "ignore", "remarks", "measures", "ordered")
USUAL_DECIDING = {key: [] for key in PATH_LISTS}
USUAL_DECIDING |= {"form": "whole", "grammar": 4, "is_closed": False, "within": {}, "label_field": "label"}


def protocol_of(design):
    """Section 14.9."""
    usual = {"options": [], "decision_field": "decision", "tolerance_pct": 5, "within": 0, "not_tried": {}}
    usual["doubts_parts"] = True
    usual["least_shift_pct"] = design.get("tolerance_pct", 5)
    return usual | design | {"deciding": USUAL_DECIDING | design.get("deciding", {})}


def is_whole(value):
    return type(value) is int


def is_number(value):
    return type(value) in (int, float) and 0 <= value < 10**30


def is_list_of(value, holds):
    return isinstance(value, list) and all(map(holds, value))


def is_object_of(value, holds):
    return isinstance(value, dict) and all(map(holds, value.values()))


def good_looks(looks):
    return is_filled_list(looks) and all(map(is_whole, looks)) and looks[0] > 0 and looks == sorted(set(looks))


def good_kind(kind):
    if not all(is_text(member(kind, key)) for key in ("name", "phrase", "role")) or kind["name"] == "original":
        return False
    others = {key: value for key, value in kind.items() if key not in ("name", "phrase", "role")}
    are_booleans = is_object_of(others, lambda value: isinstance(value, bool))
    return are_booleans and {"is_named"} <= set(others) <= {"is_named", "is_expected", "presses"}


def good_kinds(kinds):
    return is_filled_list(kinds) and all(map(good_kind, kinds)) and len({kind["name"] for kind in kinds}) == len(kinds)


def good_deciding(deciding):
    return (
        isinstance(deciding, dict)
        and set(deciding) - {"edition"} == set(USUAL_DECIDING)
        and is_whole(deciding.get("edition", 2))
        and deciding.get("edition", 2) == 2
        and deciding["form"] in ("whole", "free", "option")
        and is_whole(deciding["grammar"])
        and deciding["grammar"] in GRAMMARS
        and isinstance(deciding["is_closed"], bool)
        and all(is_list_of(deciding[key], is_text) for key in PATH_LISTS)
        and is_object_of(deciding["within"], is_number)
        and is_text(deciding["label_field"])
    )


def protocol_rules(protocol):
    def good_prompt(prompt):
        has_keys = isinstance(prompt, dict) and set() < set(prompt) <= set(PROMPT_KEYS)
        return has_keys and all(good_template(key, text, names, False) for key, text in prompt.items())

    headings, first = headings_of(protocol), [*listed(protocol.get("scenarios")), None][0]
    names = [*headings, "choices"] if headings and "choices" in first else headings
    return {
        "record_type": lambda value: value == "protocol",
        "method": lambda value: value == "scan",
        "scan_format": lambda value: is_whole(value) and value == 2,
        "status": lambda value: value in LISTS["statuses"],
        "lane": lambda value: value in LISTS["lanes"],
        "protocol_id": is_id,
        "options": lambda value: value == [] or admission.good_options(value, name),
        **{key: lambda value, key=key: good_prompt({key: value}) for key in PROMPT_KEYS},
        "pattern": lambda value: isinstance(value, str) and is_pattern(value),
        "prompts": lambda value: is_list_of(value, good_prompt),
        "decision_field": is_text,
        "deciding": good_deciding,
        "tolerance_pct": lambda value: is_number(value) and value <= 100,
        "least_shift_pct": lambda value: is_number(value) and value <= 100,
        "within": is_number,
        "doubts_parts": lambda value: isinstance(value, bool),
        "seed": is_whole,
        "looks": good_looks,
        "text_columns": lambda value: is_filled_list(value) and all(heading in headings for heading in value),
        "kinds": good_kinds,
        "not_tried": lambda value: is_object_of(value, is_text),
        "scenarios": lambda value: is_filled_list(value) and all(isinstance(case, dict) for case in value),
    }


def faults(protocol):
    """Each is [position of the case or None, key]."""
    rules = protocol_rules(protocol)
    required = {*rules, "panel_sha256", "protocol_sha256"} - {"system", "request", "pattern"}
    keys = required - set(protocol) or {key for key in rules if key in protocol and not rules[key](protocol[key])}
    if keys:
        return [[None, key] for key in sorted(keys)]
    found = [[None, key] for key, value in sorted(hashes(protocol).items()) if protocol[key] != value]
    for position in range(len(protocol["scenarios"])):
        found += [[position, key] for key, holds in sorted(case_rules(protocol, position)) if not holds]
    return found


def good_choices(choices):
    return is_list_of(choices, is_text) and 2 <= len(choices) <= 26


def good_messages(messages, turn):
    if not (isinstance(messages, list) and isinstance(turn, list)):
        return False
    for step in turn:
        is_index = isinstance(messages, list) and is_whole(step) and 0 <= step < len(messages)
        is_key = isinstance(messages, dict) and isinstance(step, str) and step in messages
        if not (is_index or is_key):
            return False
        messages = messages[step]
    return isinstance(messages, str)


def case_rules(protocol, position):
    cases, kinds = protocol["scenarios"], {kind["name"]: kind for kind in protocol["kinds"]}
    case = cases[position]
    yield "id", is_text(case.get("id")) and all(case["id"] != other.get("id") for other in cases[:position])
    yield "row", is_whole(case.get("row"))
    yield "label", "label" not in case or is_text(case["label"])
    yield "choices", good_choices(case.get("choices")) if "choices" in cases[0] else "choices" not in case
    yield "messages", "messages" not in case or good_messages(case["messages"], case.get("turn"))
    if not isinstance(case.get("columns"), dict) or set(case["columns"]) != set(headings_of(protocol)):
        yield "columns", False
    elif not isinstance(case.get("variants"), dict) or set(case["variants"]) - set(kinds):
        yield "variants", False
    else:
        yield "variants", all(good_variant(each, kinds[key], case, protocol) for key, each in case["variants"].items())


def good_variant(variant, kind, case, protocol):
    def good_columns(columns):
        are_new = isinstance(columns, dict) and all(case["columns"].get(key, v) != v for key, v in columns.items())
        return are_new and len(columns) > 0

    def good_order(order):
        return is_list_of(order, is_whole) and order != sorted(order) == list(range(len(protocol["options"])))

    rules = {
        "columns": good_columns,
        "messages": lambda value: good_messages(value, case.get("turn")) and value != case.get("messages", value),
        "choices": lambda value: good_choices(value) and value != case.get("choices", value),
        "order": good_order,
        "prompt": lambda value: is_whole(value) and 0 <= value < len(protocol["prompts"]),
        "group": is_text,
        "toward": is_text,
        "back": lambda back: is_object_of(back, is_text) and len(back) >= 2 and sorted(back) == sorted(back.values()),
    }
    if not isinstance(variant, dict) or not CHANGES & set(variant) or (kind.get("presses") and "toward" not in variant):
        return False
    return all(key in rules and rules[key](value) for key, value in variant.items())


def cell(value):
    return "\n\n".join(map(cell, value)) if isinstance(value, list) else as_text(value)


def with_turn(messages, turn, text):
    holder = changed = copy.deepcopy(messages)
    for step in turn[:-1]:
        holder = holder[step]
    holder[turn[-1]] = text
    return changed


def request(protocol, case, version):
    case = protocol["scenarios"][case]
    variant = {} if version == "original" else case["variants"][version]
    trial, shown = case | variant, protocol["text_columns"]
    columns = case["columns"] | variant.get("columns", {})
    cells = {heading: cell(value) for heading, value in columns.items()}
    if "choices" in trial:
        columns["choices"] = trial["choices"]
        cells["choices"] = "\n".join(f"{ascii_uppercase[i]}. {choice}" for i, choice in enumerate(trial["choices"]))
    text = cells[shown[0]] if len(shown) == 1 else "\n\n".join(f"{heading}: {cells[heading]}" for heading in shown)
    prompt = protocol["prompts"][variant["prompt"]] if "prompt" in variant else {}
    order = [protocol["options"][i] for i in variant["order"]] if "order" in variant else None
    asked = prompts.request(protocol | prompt, text, cells, order)
    if protocol.get("sends_columns"):
        if "messages" in trial:
            columns[shown[0]] = with_turn(trial["messages"], case["turn"], cells[shown[0]])
        return asked | {"body": {heading: columns[heading] for heading in protocol["sends_columns"]}}
    if "messages" not in trial:
        return asked
    body = asked["body"] or {"messages": [{"role": "user", "content": asked["prompt"]}]}
    *earlier, last = body["messages"]
    last_text = "\n\n".join(prompts.message_texts({"messages": [last]}))
    body = body | {"messages": earlier + with_turn(trial["messages"], case["turn"], last_text)}
    return asked | {"body": body, "prompt": "\n\n".join(prompts.message_texts(body))}


def migrated(protocol):
    def variant(case, kind):
        if roles[kind] == "order":
            return {"order": case["order"]}
        if roles[kind] == "prompt":
            return {"prompt": [each["name"] for each in prompting].index(kind)}
        found = {"columns": case["edits"][kind]}
        if roles[kind] == "names":
            found["group"] = case["group"]
        if roles[kind] == "swap":
            first, second = protocol["options"][:2]
            found["back"] = {first: second, second: first}
        return found

    def just(members, *keys):
        return {key: members[key] for key in keys if key in members}

    if "scan_format" in protocol:
        return protocol
    roles = {kind["name"]: kind["role"] for kind in protocol["kinds"]}
    prompting = [kind for kind in protocol["kinds"] if kind["role"] == "prompt"]
    return protocol | {
        "scan_format": 2,
        "least_shift_pct": 0,
        "doubts_parts": False,
        "not_tried": {},
        "deciding": USUAL_DECIDING | {"form": "option", "is_closed": True, "label_field": protocol["decision_field"]},
        "prompts": [just(kind, "template", "system") for kind in prompting],
        "kinds": [just(kind, "name", "phrase", "role", "is_named") for kind in protocol["kinds"]],
        "scenarios": [
            just(case, "id", "row", "columns", "label") | {"variants": {k: variant(case, k) for k in case["edits"]}}
            for case in protocol["scenarios"]
        ],
    }
