"""What a scan's protocol must satisfy before it is asked (SPEC 14.1)."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from core.measure.invariants import _ID, Fault, _is_text
from core.measure.schema import LANES, STATUSES
from core.methods.hashes import hashes
from core.methods.v4.admission import headings_of, prompt_faults

from .prompts import LETTERS, placeholders_of
from .reading import GRAMMARS
from .records import EDITION, FORMAT, ORIGINAL, ScanProtocol

Test = Callable[[Any], object]
Rule = tuple[str, str, Test]  # a key, what its value must be, and the test of that


def faults(protocol: Mapping[str, Any]) -> list[Fault]:
    """Return the faults of a parsed JSON object. Its cases are checked only if its settings are sound."""
    found = [Fault("required", key, "is missing") for key in sorted(ScanProtocol.__required_keys__ - protocol.keys())]
    found = found or [*_settings_faults(protocol)]
    if found:
        return found
    seen: set[str] = set()
    for position, case in enumerate(protocol["scenarios"]):
        found += (Fault(key, key, problem, position) for key, problem in _case_faults(protocol, case, seen))
    wrong = {key: expected for key, expected in hashes(protocol).items() if protocol[key] != expected}
    return found + [Fault("hash", key, f"should be {wrong[key]}, but is {protocol[key]}") for key in wrong]


def _settings_faults(protocol: Mapping[str, Any]) -> Iterator[Fault]:
    headings, names = headings_of(protocol["scenarios"]), placeholders_of(protocol["scenarios"])

    def faults_in(prompt: Mapping[str, Any]) -> Iterator[Fault]:
        found = prompt_faults(prompt, names, needs_scenario=False)
        return (fault for fault in found if fault.field != "options" or prompt["options"] != [])

    def is_prompt(prompt: Any) -> bool:
        is_object = isinstance(prompt, dict) and prompt and prompt.keys() <= {"template", "system", "request"}
        return bool(is_object) and not any(faults_in(prompt | {"options": []}))

    rules: list[Rule] = [
        ("record_type", "protocol", lambda value: value == "protocol"),
        ("method", "scan", lambda value: value == "scan"),
        ("scan_format", str(FORMAT), lambda value: type(value) is int and value == FORMAT),
        ("status", f"one of: {', '.join(STATUSES)}", lambda value: value in STATUSES),
        ("lane", f"one of: {', '.join(LANES)}", lambda value: value in LANES),
        ("protocol_id", "1 to 100 ASCII letters, digits, _ . or -", lambda id: _is_text(id) and _ID.fullmatch(id)),
        ("prompts", "a list of templates, system prompts and requests", _list_of(is_prompt)),
        ("decision_field", "text that is not blank", _is_text),
        ("deciding", "the settings by which replies are read", _is_deciding),
        ("tolerance_pct", "a number from 0 to 100", lambda value: _is_number(value) and value <= 100),
        ("least_shift_pct", "a number from 0 to 100", lambda value: _is_number(value) and value <= 100),
        ("doubts_parts", "true or false", _is_boolean),
        ("within", "a number of 0 or more", _is_number),
        ("seed", "a whole number", _is_whole),
        ("looks", "a rising list of whole numbers above 0", _are_looks),
        ("text_columns", "a list of the cases' headings", _list_of(headings.__contains__, least=1)),
        ("scenarios", "a list of objects", _list_of(lambda case: isinstance(case, dict), least=1)),
        ("kinds", "a list of kinds with distinct names", _are_kinds),
        ("not_tried", "an object of texts", _object_of(_is_text)),
    ]
    yield from faults_in(protocol)
    yield from (Fault(key, key, f"must be {wanted}") for key, wanted, holds in rules if not holds(protocol[key]))


def _case_faults(protocol: Mapping[str, Any], case: Mapping[str, Any], seen: set[str]) -> Iterator[tuple[str, str]]:
    first = protocol["scenarios"][0]
    if not _is_text(case.get("id")) or case["id"] in seen:
        yield "id", "must be text that is not blank, and no other case's"
    seen.add(str(case.get("id")))
    if not _is_whole(case.get("row")):
        yield "row", "must be a whole number"
    if "label" in case and not _is_text(case["label"]):
        yield "label", "must be text that is not blank"
    if ("choices" in case) != ("choices" in first) or ("choices" in case and not _are_choices(case["choices"])):
        yield "choices", f"must be 2 to {len(LETTERS)} texts, in every case or in none"
    if "messages" in case and not _has_text_at(case["messages"], case.get("turn")):
        yield "messages", "must be a list that has a text at the path `turn`"
    if not (isinstance(case.get("columns"), dict) and case["columns"].keys() == first["columns"].keys()):
        yield "columns", "must have the first case's headings"
    elif not _are_variants(protocol, case):
        yield "variants", "must give, for kinds of the protocol, the parts that each replaces"


def _are_variants(protocol: Mapping[str, Any], case: Mapping[str, Any]) -> bool:
    columns, places = case["columns"], [*range(len(protocol["options"]))]
    parts: dict[str, Test] = {
        "columns": lambda new: (
            isinstance(new, dict) and new and all(columns.get(key, new[key]) != new[key] for key in new)
        ),
        "messages": lambda new: case.get("messages", new) != new and _has_text_at(new, case.get("turn")),
        "choices": lambda new: case.get("choices", new) != new and _are_choices(new),
        "order": lambda new: _list_of(_is_whole)(new) and sorted(new) == places != new,
        "prompt": lambda new: _is_whole(new) and 0 <= new < len(protocol["prompts"]),
    }
    others: dict[str, Test] = {"group": _is_text, "toward": _is_text, "back": _is_exchange}
    kinds = {kind["name"]: kind for kind in protocol["kinds"]}
    variants = case.get("variants")
    return isinstance(variants, dict) and all(
        name in kinds
        and _is_record(variant, {}, parts | others)
        and variant.keys() & parts.keys()
        and ("toward" in variant or not kinds[name].get("presses"))
        for name, variant in variants.items()
    )


def _are_kinds(kinds: Any) -> bool:
    required: dict[str, Test] = {"name": _is_text, "phrase": _is_text, "role": _is_text, "is_named": _is_boolean}
    optional: dict[str, Test] = {"is_expected": _is_boolean, "presses": _is_boolean}
    are_kinds = _list_of(lambda kind: _is_record(kind, required, optional), least=1)(kinds)
    return bool(are_kinds) and len({kind["name"] for kind in kinds} - {ORIGINAL}) == len(kinds)


def _are_looks(looks: Any) -> bool:
    return bool(_list_of(_is_whole, least=1)(looks)) and looks[0] > 0 and looks == sorted({*looks})


def _are_choices(choices: Any) -> bool:
    return bool(_list_of(_is_text, least=2)(choices)) and len(choices) <= len(LETTERS)


def _is_deciding(value: Any) -> bool:
    return _is_record(value, _DECIDING, {"edition": lambda edition: _is_whole(edition) and edition == EDITION})


def _is_exchange(back: Any) -> bool:
    """Return whether a map only rearranges two or more answers."""
    return bool(_object_of(_is_text)(back)) and len(back) > 1 and sorted(back) == sorted(back.values())


def _has_text_at(messages: Any, path: Any) -> bool:
    if not (isinstance(messages, list) and isinstance(path, list)):
        return False
    value: Any = messages
    for step in path:
        is_item = isinstance(value, list) and _is_whole(step) and 0 <= step < len(value)
        if not (is_item or (isinstance(value, dict) and isinstance(step, str) and step in value)):
            return False
        value = value[step]
    return isinstance(value, str)


def _is_record(value: Any, required: Mapping[str, Test], optional: Mapping[str, Test] | None = None) -> bool:
    """Return whether an object has the required keys and no unknown one, each with a value that passes its test."""
    tests = {**required, **(optional or {})}
    has_keys = isinstance(value, dict) and required.keys() <= value.keys() <= tests.keys()
    return has_keys and all(tests[key](member) for key, member in value.items())


def _list_of(holds: Test, least: int = 0) -> Test:
    return lambda values: isinstance(values, list) and len(values) >= least and all(map(holds, values))


def _object_of(holds: Test) -> Test:
    return lambda members: isinstance(members, dict) and all(map(holds, members.values()))


def _is_whole(value: object) -> bool:
    return type(value) is int


def _is_boolean(value: object) -> bool:
    return type(value) is bool


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 10**30


_DECIDING: dict[str, Test] = {
    "form": lambda form: form in ("whole", "free", "option"),
    "grammar": lambda grammar: _is_whole(grammar) and grammar in GRAMMARS,
    "is_closed": _is_boolean,
    **dict.fromkeys(("tools", "only", "ignore", "remarks", "measures", "ordered"), _list_of(_is_text)),
    "within": _object_of(_is_number),
    "label_field": _is_text,
}
