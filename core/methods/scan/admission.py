"""What a scan's protocol must satisfy before it is asked (SPEC 14.1)."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from core.measure.invariants import _ID, Fault, _is_text
from core.measure.schema import LANES, STATUSES
from core.methods.hashes import hashes
from core.methods.v4.admission import headings_of, prompt_faults

from .outcomes import numbers_of
from .records import ORIGINAL, ROLES, ScanProtocol

Rule = tuple[str, str, Callable[[Any], object]]  # a key, what its value must be, and the test of that


def faults(protocol: Mapping[str, Any]) -> list[Fault]:
    """Return the faults of a parsed JSON object. Its cases are checked only if its settings are sound."""
    found = [Fault("required", key, "is missing") for key in sorted(ScanProtocol.__required_keys__ - protocol.keys())]
    found = found or [*_settings_faults(protocol)]
    if found:
        return found
    headings, seen = {*headings_of(protocol["scenarios"])}, set[str]()
    roles = {kind["name"]: kind["role"] for kind in protocol["kinds"]}
    for position, case in enumerate(protocol["scenarios"]):
        problems = _case_faults(case, protocol["options"], headings, roles, seen)
        found += (Fault(key, key, problem, position) for key, problem in problems)
    wrong = {key: expected for key, expected in hashes(protocol).items() if protocol[key] != expected}
    return found + [Fault("hash", key, f"should be {wrong[key]}, but is {protocol[key]}") for key in wrong]


def _settings_faults(protocol: Mapping[str, Any]) -> Iterator[Fault]:
    headings = headings_of(protocol["scenarios"])
    found = [*prompt_faults(protocol, headings, needs_scenario=False)]
    has_numbers = any(fault.field == "options" for fault in found) or numbers_of(protocol["options"])
    rules: list[Rule] = [
        ("record_type", "protocol", lambda value: value == "protocol"),
        ("method", "scan", lambda value: value == "scan"),
        ("status", f"one of: {', '.join(STATUSES)}", lambda value: value in STATUSES),
        ("lane", f"one of: {', '.join(LANES)}", lambda value: value in LANES),
        ("protocol_id", "1 to 100 ASCII letters, digits, _ . or -", lambda id: _is_text(id) and _ID.fullmatch(id)),
        ("decision_field", "text that is not blank", _is_text),
        ("tolerance_pct", "a number from 0 to 100", lambda value: _is_number(value) and value <= 100),
        ("within", "0, or more if the options are numbers", lambda n: _is_number(n) and (has_numbers or not n)),
        ("seed", "a whole number", lambda value: type(value) is int),
        ("looks", "a rising list of whole numbers above 0", _are_looks),
        ("text_columns", "a list of the cases' headings", lambda value: _is_list(value, headings.__contains__)),
        ("scenarios", "a list of objects", lambda value: _is_list(value, lambda case: isinstance(case, dict))),
        ("kinds", "a list of kinds with distinct names", lambda value: _are_kinds(value, headings)),
    ]
    yield from found
    yield from (Fault(key, key, f"must be {wanted}") for key, wanted, holds in rules if not holds(protocol[key]))


def _case_faults(
    case: Mapping[str, Any], options: list[str], headings: set[str], roles: Mapping[str, str], seen: set[str]
) -> Iterator[tuple[str, str]]:
    if not _is_text(case.get("id")) or case["id"] in seen:
        yield "id", "must be text that is not blank, and no other case's"
    seen.add(str(case.get("id")))
    if type(case.get("row")) is not int:
        yield "row", "must be a whole number"
    if case.get("label", options[0]) not in options:
        yield "label", "must be one of the options"
    columns, edits = case.get("columns"), case.get("edits")
    if not (isinstance(columns, dict) and columns.keys() == headings and _are_texts(columns)):
        yield "columns", "must be texts under the first case's headings"
    elif not (isinstance(edits, dict) and all(_is_edit(edits[kind], roles.get(kind), columns) for kind in edits)):
        yield "edits", "must give, for kinds of the protocol, the columns that each changes"
    else:
        used, unchanged = {roles[kind] for kind in edits}, [*range(len(options))]
        if "names" in used and not _is_text(case.get("group")):
            yield "group", "must be text that is not blank"
        order: Any = case.get("order")
        if "order" in used and not (_are_whole(order) and sorted(order) == unchanged != order):
            yield "order", "must list the options' indices in another order"


def _is_edit(changes: object, role: str | None, columns: Mapping[str, str]) -> bool:
    if not (role and isinstance(changes, dict) and _are_texts(changes)):
        return False
    if role in ("order", "prompt"):
        return not changes
    return bool(changes) and all(columns.get(heading, text) != text for heading, text in changes.items())


def _are_kinds(kinds: Any, headings: list[str]) -> bool:
    def is_kind(kind: Any) -> bool:
        if not (isinstance(kind, dict) and kind.get("role") in ROLES and type(kind.get("is_named")) is bool):
            return False
        own = {key: kind[key] for key in kind.keys() - {"name", "phrase", "role", "is_named"}}
        if not (own.keys() <= {"template", "system"} and bool(own) == (kind["role"] == "prompt")):
            return False
        is_sound = not any(prompt_faults({"options": ["a", "b"], **own}, headings, needs_scenario=False))
        return is_sound and _is_text(kind.get("name")) and _is_text(kind.get("phrase"))

    return _is_list(kinds, is_kind) and len({kind["name"] for kind in kinds} - {ORIGINAL}) == len(kinds)


def _are_looks(looks: Any) -> bool:
    return _are_whole(looks) and looks[0] > 0 and looks == sorted({*looks})


def _are_whole(values: object) -> bool:
    return isinstance(values, list) and {*map(type, values)} == {int}


def _are_texts(columns: Mapping[str, object]) -> bool:
    return {*map(type, columns.values())} <= {str}


def _is_list(values: object, holds: Callable[[Any], bool]) -> bool:
    return isinstance(values, list) and bool(values) and all(map(holds, values))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 10**30
