"""Open a protocol of the scan's first format as one of today's, with the rules that it was made under (SPEC 14.8)."""

from collections.abc import Mapping
from typing import Any, cast

from .records import EDITION, FORMAT, Deciding, ScanProtocol, Variant

_SETTINGS = (
    *("options", "template", "system", "request", "pattern", "decision_field", "text_columns", "sends_columns"),
    *("tolerance_pct", "within", "seed", "looks"),
)


def migrated(protocol: Mapping[str, Any]) -> ScanProtocol:
    """Return the protocol in today's format. It keeps its stored hashes, which are of the format that was stored."""
    if "scan_format" in protocol:
        return cast(ScanProtocol, protocol)
    with_prompt = [kind for kind in protocol["kinds"] if kind["role"] == "prompt"]
    prompt_places = {kind["name"]: place for place, kind in enumerate(with_prompt)}
    roles = {kind["name"]: kind["role"] for kind in protocol["kinds"]}
    first, second = protocol["options"][:2]

    def variant(case: Mapping[str, Any], name: str) -> Variant:
        if roles[name] == "order":
            return {"order": case["order"]}
        if roles[name] == "prompt":
            return {"prompt": prompt_places[name]}
        if roles[name] == "names":
            return {"columns": case["edits"][name], "group": case["group"]}
        if roles[name] == "swap":
            return {"columns": case["edits"][name], "back": {first: second, second: first}}
        return {"columns": case["edits"][name]}

    cases = [
        _only(case, "id", "row", "label", "columns")
        | {"variants": {name: variant(case, name) for name in case["edits"]}}
        for case in protocol["scenarios"]
    ]
    deciding = Deciding(
        form="option",
        grammar=4,
        is_closed=True,
        tools=[],
        only=[],
        ignore=[],
        remarks=[],
        measures=[],
        ordered=[],
        within={},
        label_field=protocol["decision_field"],
    )
    added = {
        "scan_format": FORMAT,
        "deciding": deciding,
        "least_shift_pct": 0,
        "doubts_parts": False,
        "not_tried": {},
        "prompts": [_only(kind, "template", "system") for kind in with_prompt],
        "kinds": [_only(kind, "name", "phrase", "role", "is_named") for kind in protocol["kinds"]],
        "scenarios": cases,
    }
    return cast(ScanProtocol, {**protocol, **added})


def is_first_format_of(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """Return whether a protocol of the first format has the cases, prompts and settings of one of today's.

    Its edits are those of its own release, and today's default may have more kinds.
    """
    if stored.get("method") != "scan" or "scan_format" in stored:
        return False
    old, deciding = migrated(stored), wanted["deciding"]
    is_widened = deciding["form"] != "whole" or deciding["ignore"] or deciding["ordered"] or deciding["within"]
    kinds = {kind["name"]: kind["is_named"] for kind in wanted["kinds"]}
    old_kinds = {kind["name"]: kind["is_named"] for kind in old["kinds"]}
    return (
        not (is_widened or len(deciding["only"]) > 1)
        and _only(old, *_SETTINGS) == _only(wanted, *_SETTINGS)
        and old_kinds.items() <= kinds.items()
        and not any(kinds[name] for name in kinds.keys() - old_kinds.keys())
        and all(prompt in wanted["prompts"] for prompt in old["prompts"])
        and _first_cases(old) == _first_cases(wanted)
    )


def is_first_edition_of(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """Return whether a protocol is one of today's in all but the edition of its rules."""
    if "deciding" not in stored or "edition" in stored["deciding"]:
        return False
    renewed = {"deciding": {**stored["deciding"], "edition": EDITION}, "protocol_sha256": wanted["protocol_sha256"]}
    return {**stored, **renewed} == wanted


def _first_cases(protocol: Mapping[str, Any]) -> dict[str, object]:
    """Return the cases of the first look. Those of later ones depend on which edits fit."""
    return {case["id"]: _only(case, "columns", "label") for case in protocol["scenarios"][: protocol["looks"][0]]}


def _only(record: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: record[key] for key in keys if key in record}
