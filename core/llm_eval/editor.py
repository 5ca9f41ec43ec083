"""The benchmark editor of the local page.

The browser keeps a benchmark as text and sends what was typed. If it parsed the JSON, 3.0 would become 3,
and the fingerprint would change.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from itertools import count
from typing import Any, NamedTuple

from core.common.errors import UserError
from core.common.files import json_text, parse_json
from core.common.page import Html, markup, tag
from core.llm_eval.benchmark import FAMILIES, MAX_CASES
from core.llm_eval.json_value import Invalid, document
from core.llm_eval.wording import spelled


class Input(NamedTuple):
    key: str
    label: str
    kind: str  # line, text, family, number or json
    blank: str = "empty"  # what a blank box stands for: empty, null or absent


_DETAILS = (
    Input("benchmark_id", "Name", "line", "absent"),
    Input("description", "Description", "line", "absent"),
    Input("instructions", "Instructions to the model", "text"),
    Input(
        "response_contract", "Your own decisions and fields, as JSON (blank: the supplier contract)", "json", "absent"
    ),
)
_POLICY = (
    Input("minimum_pass_rate", "Lowest pass rate, 0 to 1", "number", "absent"),
    Input("minimum_distinct_cases", "Fewest cases", "number", "absent"),
    Input("maximum_p95_seconds", "Highest P95, in seconds", "number", "null"),
    Input("maximum_cost_per_accepted_eur", "Highest EUR per accepted", "number", "null"),
)
_CASE = (
    Input("case_id", "Id", "line"),
    Input("family", "Family", "family"),
    Input("input", "Input", "text"),
    Input("expected", "Expected answer, as JSON", "json", "absent"),
)


class _Part(NamedTuple):
    prefix: str
    holder: dict[str, Any]
    inputs: tuple[Input, ...]


def editable(text: str, source: str) -> dict[str, Any]:
    """A benchmark whose faults, if it has any, can all be put right in the form."""
    top = document(parse_json(text, source), source)
    for case in top["cases"].items(1, MAX_CASES):
        case.members()
    top["policy"].members()
    return top.members()


def apply(value: dict[str, Any], typed: Mapping[str, str], source: str) -> bool:
    """Put in what was typed, by path. Return whether anything changed."""
    changes = [
        (part, box, typed[part.prefix + box.key])
        for part in _parts(value)
        for box in part.inputs
        if part.prefix + box.key in typed and typed[part.prefix + box.key] != _shown(part.holder, box)
    ]
    for part, box, text in changes:
        if not text.strip() and box.blank == "absent":
            part.holder.pop(box.key, None)
        else:
            part.holder[box.key] = _read(text, box, source, part.prefix + box.key)
    return bool(changes)


def add_case(value: dict[str, Any]) -> None:
    """It starts with the last case's answer, which shows the shape, and an input still to be written."""
    cases = value["cases"]
    if len(cases) == MAX_CASES:
        raise UserError(f"A benchmark has at most {MAX_CASES} cases.")
    taken = [case.get("case_id") for case in cases]
    name = next(f"case-{number}" for number in count(len(cases) + 1) if f"case-{number}" not in taken)
    cases.append({"case_id": name, "family": FAMILIES[0], "input": "", "expected": deepcopy(cases[-1].get("expected"))})


def remove_case(value: dict[str, Any], index: int) -> None:
    if len(value["cases"]) == 1:
        raise UserError("A benchmark needs at least one case.")
    del value["cases"][index]


def thresholds(typed: Mapping[str, str], source: str) -> dict[str, Any]:
    """What a --policy file would hold. A blank box leaves the benchmark's own threshold."""
    return {box.key: _read(typed[box.key], box, source, box.key) for box in _POLICY if typed.get(box.key, "").strip()}


def threshold_boxes() -> Html:
    return _boxes(_Part("", {}, _POLICY))


def form(value: dict[str, Any]) -> Html:
    details, policy, *cases = _parts(value)
    return markup(
        tag("details", tag("summary", "Details"), _boxes(details)),
        tag("details", tag("summary", "Policy (a blank ceiling is none)"), _boxes(policy)),
        tag(
            "details",
            tag("summary", f"Cases ({len(cases)})"),
            (_case(index, part) for index, part in enumerate(cases)),
            tag("button", "Add a case", data_change="add"),
        ),
    )


def _parts(value: dict[str, Any]) -> Iterator[_Part]:
    yield _Part("", value, _DETAILS)
    yield _Part("policy.", value["policy"], _POLICY)
    for index, case in enumerate(value["cases"]):
        yield _Part(f"cases[{index}].", case, _CASE)


def _read(text: str, box: Input, source: str, path: str) -> Any:
    if box.kind not in ("number", "json"):
        return text
    try:
        return parse_json(text, "it") if text.strip() else None
    except UserError as error:
        problem = "must be a number such as 0.85" if box.kind == "number" else str(error).removeprefix("it ")
        raise Invalid(source, path, problem.rstrip(".")) from None


def _shown(holder: dict[str, Any], box: Input) -> str:
    if (value := holder.get(box.key)) is None:
        return ""
    if box.kind == "json":
        return json_text(value).strip()
    return value if isinstance(value, str) and box.kind != "number" else spelled(value)


def _case(index: int, part: _Part) -> Html:
    remove = tag("button", "Remove this case", data_change="remove", data_index=index)
    return tag("details", tag("summary", _shown(part.holder, _CASE[0])), _boxes(part), remove, class_="case")


def _boxes(part: _Part) -> Html:
    labels = (tag("label", tag("span", box.label), _box(part, box), class_=box.kind) for box in part.inputs)
    return tag("div", labels, class_="boxes")


def _box(part: _Part, box: Input) -> Html:
    shown, name = _shown(part.holder, box), part.prefix + box.key
    if box.kind == "family":
        choices = dict.fromkeys((*FAMILIES, shown))
        return tag("select", (tag("option", choice, selected=choice == shown) for choice in choices), name=name)
    if box.kind in ("text", "json"):
        rows = min(14, shown.count("\n") + 3)
        return tag("textarea", "\n" + shown, name=name, rows=rows, spellcheck="false")  # HTML drops a first line feed
    return tag("input", name=name, value=shown, autocomplete="off")
