"""The forms of the local page: the benchmark's editor, and the other thresholds.

The browser keeps a benchmark as text, and sends it with all the edits made since. If it parsed the JSON, 3.0 would
become 3, and the fingerprint would change.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count, islice
from typing import Any, NamedTuple, TypedDict

from core.common.errors import UserError
from core.common.files import json_text, parse_json
from core.common.page import Html, markup, tag
from core.common.terminal import excerpt
from core.llm_eval.benchmark import FAMILIES, MAX_CASES, Benchmark, benchmark_from, other_policy
from core.llm_eval.json_value import Fault, Invalid, document, typed_number
from core.llm_eval.wording import BOUNDARY_RULE, THRESHOLDS, as_json


class Box(NamedTuple):
    key: str
    label: str
    kind: str  # line, text, family, number or json
    blank: str = "empty"  # what a blank box stands for: empty, null or absent


class Complaint(TypedDict):
    box: str | None  # the name of the box at fault, if one is
    place: str
    problem: str
    is_unread: bool  # what was typed there is not in the file


_DETAILS = (
    Box("benchmark_id", "Name", "line", "absent"),
    Box("description", "Description", "line", "absent"),
    Box("instructions", "Instructions to the model", "text"),
    Box("response_contract", "Your own decisions and fields (optional JSON)", "json", "absent"),
)
_POLICY = tuple(
    Box(key, label, "number", "null" if key.startswith("maximum") else "absent") for key, label in THRESHOLDS.items()
)
_CASE = (
    Box("case_id", "Id", "line"),
    Box("family", "Family", "family"),
    Box("input", "Input", "text"),
    Box("expected", "Expected answer (JSON)", "json", "absent"),
)


class _Part(NamedTuple):
    """An object in the file, and the boxes that edit it. A box's name is the prefix and its key."""

    prefix: str
    holder: dict[str, Any]
    boxes: tuple[Box, ...]


def draft(text: str, source: str, added_cases: int) -> dict[str, Any]:
    """Parse a benchmark for the form, and append new cases. Raises Invalid if the form cannot hold it."""
    top = document(value := parse_json(text, source), source, "benchmark")
    cases = [case.members() for case in top["cases"].items(1, MAX_CASES)]
    top["policy"].members()
    if top.faults.by_path:
        benchmark_from(value, source)  # to name the other faults too
    taken = {str(case.get("case_id")) for case in cases}
    names = (name for number in count(len(cases) + 1) if (name := f"case-{number}") not in taken)
    new = {"family": FAMILIES[0], "input": "", "expected": cases[-1].get("expected")}  # that answer shows the shape
    return top.members() | {"cases": cases + [{"case_id": name, **new} for name in islice(names, added_cases)]}


def apply_edits(value: dict[str, Any], typed: Mapping[str, str], removed: Collection[int]) -> list[Complaint]:
    """Change the draft as typed, take out the removed cases, and return what is wrong with the result."""
    details, policy, *cases = _parts(value)
    kept = [part for index, part in enumerate(cases) if index not in removed]
    value["cases"] = [part.holder for part in kept]
    parts = {"": details, "policy.": policy} | {f"cases[{index}].": part for index, part in enumerate(kept)}
    return _fill_and_check(parts, typed, lambda: benchmark_from(value, ""))


def read_thresholds(typed: Mapping[str, str], benchmark: Benchmark) -> tuple[dict[str, Any], list[Complaint]]:
    """Return the thresholds whose boxes are not blank, and what is wrong with them."""
    part = _Part("", {}, _POLICY)
    filled = {name: text for name, text in typed.items() if text.strip()}
    return part.holder, _fill_and_check({"": part}, filled, lambda: other_policy(part.holder, "", benchmark))


def threshold_boxes() -> Html:
    return _policy_boxes(_Part("", {}, _POLICY))


def form(value: dict[str, Any]) -> Html:
    details, policy, *cases = _parts(value)
    hint = "Leave a highest value blank for no limit. To judge an existing run by other thresholds, use step 2."
    return markup(
        tag("details", tag("summary", "Instructions and details"), _boxes(details)),
        tag("details", tag("summary", "Thresholds"), tag("p", hint, class_="muted"), _policy_boxes(policy)),
        tag("details", tag("summary", "Cases"), map(_case, cases), tag("button", "Add a case", id="add-case")),
    )


def _parts(value: dict[str, Any]) -> Iterator[_Part]:
    yield _Part("", value, _DETAILS)
    yield _Part("policy.", value["policy"], _POLICY)
    for index, case in enumerate(value["cases"]):
        yield _Part(f"cases[{index}].", case, _CASE)


def _fill(part: _Part, typed: Mapping[str, str], path: str) -> Iterator[Fault]:
    """Put what was typed into the part, and yield a fault for each box that cannot be read."""
    for box in part.boxes:
        text = typed.get(part.prefix + box.key)
        if text is None or text == _shown(part.holder, box):
            continue
        if not text.strip() and box.blank == "absent":
            part.holder.pop(box.key, None)
        elif box.kind not in ("number", "json"):
            part.holder[box.key] = text
        else:
            try:
                read = typed_number if box.kind == "number" else parse_json
                part.holder[box.key] = read(text, "it") if text.strip() else None
            except UserError as error:
                problem = "must be a number such as 0.85" if box.kind == "number" else str(error).removeprefix("it ")
                yield Fault(path + box.key, problem.rstrip("."))


def _fill_and_check(parts: dict[str, _Part], typed: Mapping[str, str], check: Callable[[], object]) -> list[Complaint]:
    """Fill the parts, which are keyed by their path in the file. Name each fault by its case's id and box's label."""
    unread = {fault.path: fault for path, part in parts.items() for fault in _fill(part, typed, path)}
    faults = list(unread.values())
    try:
        check()
    except Invalid as invalid:
        faults += (fault for fault in invalid.faults if fault.path not in unread)
    boxes = {path + box.key: (part, box) for path, part in parts.items() for box in part.boxes}
    complaints: list[Complaint] = []
    for fault in faults:
        steps = fault.path.split(".")
        depth = 1 if steps[0] in boxes else 2
        name, place = None, "The list of cases"
        if found := boxes.get(".".join(steps[:depth])):
            part, box = found
            name, place = part.prefix + box.key, box.label.partition(" (")[0]
            if part.boxes is _CASE:
                place = f"Case “{excerpt(_case_id(part))}”, {place.lower()}"
        problem = f"{excerpt('.'.join(steps[depth:])) or 'It'} {fault.problem}."
        complaints.append({"box": name, "place": place, "problem": problem, "is_unread": fault.path in unread})
    return complaints


def _shown(holder: dict[str, Any], box: Box) -> str:
    if (value := holder.get(box.key)) is None:
        return ""
    if box.kind == "json":
        return json_text(value).strip()
    return value if isinstance(value, str) and box.kind != "number" else as_json(value)


def _case_id(part: _Part) -> str:
    return _shown(part.holder, _CASE[0])


def _case(part: _Part) -> Html:
    remove = tag("button", "Remove this case", class_="remove")
    return tag("details", tag("summary", _case_id(part)), _boxes(part), remove, class_="case")


def _policy_boxes(part: _Part) -> Html:
    return markup(_boxes(part), tag("p", BOUNDARY_RULE, class_="muted"))


def _boxes(part: _Part) -> Html:
    labels = (tag("label", tag("span", box.label), _box(part, box), class_=box.kind) for box in part.boxes)
    return tag("div", labels, class_="boxes")


def _box(part: _Part, box: Box) -> Html:
    shown, name = _shown(part.holder, box), part.prefix + box.key
    if box.kind == "family":
        choices = dict.fromkeys((*FAMILIES, shown))
        return tag("select", (tag("option", choice, selected=choice == shown) for choice in choices), name=name)
    if box.kind in ("text", "json"):
        rows = min(14, shown.count("\n") + 3)
        return tag("textarea", "\n" + shown, name=name, rows=rows, spellcheck="false")  # HTML drops a first line feed
    return tag("input", name=name, value=shown, autocomplete="off")
