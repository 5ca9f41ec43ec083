"""Open a protocol of the scan's first format as one of today's, with the rules that it was made under (SPEC 14.8)."""

from collections.abc import Mapping
from typing import Any, cast

from .records import FORMAT, Deciding, ScanProtocol, Variant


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
        ordered=[],
        within={},
        label_field=protocol["decision_field"],
    )
    added = {
        "scan_format": FORMAT,
        "deciding": deciding,
        "least_shift_pct": 0,
        "not_tried": {},
        "prompts": [_only(kind, "template", "system") for kind in with_prompt],
        "kinds": [_only(kind, "name", "phrase", "role", "is_named") for kind in protocol["kinds"]],
        "scenarios": cases,
    }
    return cast(ScanProtocol, {**protocol, **added})


def _only(record: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: record[key] for key in keys if key in record}
