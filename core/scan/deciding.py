"""What a scan takes for the decision: its options, the fields that count, and each case's right answer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from core.cases.calls import CUSTOM_CALLS, calls_in, name_and_arguments
from core.cases.options import checked_options, distinct_labels, option_key
from core.cases.prompt import PromptOptions, has_own_instruction, request_body, tool_names
from core.cases.tables import CellFault, Table
from core.common.errors import UserError
from core.common.terminal import excerpt
from core.measure.invariants import MAX_OPTIONS
from core.measure.text import fold
from core.methods.scan.answers import parsed
from core.methods.scan.decisions import Comparer, decision_of
from core.methods.scan.reading import _SAME_ANSWERS, NO_CALL, Decider, call_fields, comparing_of, joined_calls
from core.methods.scan.records import EDITION, Deciding, ScanProtocol
from core.methods.scan.values import general, leaves
from core.scan.labels import Label, is_number, labels_in
from core.scan.remarks import MEASURES, remarks_under
from core.scan.settings import ScanOptions, allowances

# What a service says of the call itself. It varies with the text, so it would look like a shift.
_BOOKKEEPING = ("usage", "token_usage", "latency_ms", "elapsed_ms")


def decisions_of(
    table: Table, label_place: int | None, given: ScanOptions, wording: PromptOptions
) -> tuple[dict[str, Any], list[str | None]]:
    """Return the keys of the protocol that say how replies are read, and each row's label as a decision."""
    only = [*given.decision_field]
    if not only and wording.decision_field:
        only = [wording.decision_field]
    body = {} if wording.request is None else request_body(wording.request)
    tools, within = tool_names(body), allowances(given)
    if given.choices:
        rivals = {"--free-answer": given.free_answer, "--options": wording.options is not None, "--swap": given.swap}
        for flag, is_given in rivals.items():
            if is_given:
                raise UserError(f"With --choices, the decision is the letter of one of a row's own. Leave out {flag}.")
    raw: list[Label | None] = [None] * len(table.rows)
    unsampled: list[Label | None] = []  # of a whole log, of which the table is only a sample
    if label_place is not None and not given.choices:
        raw = labels_in(table.column(label_place))
        unsampled = labels_in(sorted(table.all_cells.get(table.headings[label_place].casefold(), ())))
    options = [] if given.choices else _options([*raw, *unsampled], given, wording, only, tools)
    is_one_answer = len(only) == 1 or not has_own_instruction(wording)
    if within.get("") and is_one_answer and not all(map(is_number, options)):
        listed = excerpt(", ".join(options), 100)
        raise UserError(f"--within needs options that are all numbers, and these are not: {listed}")
    label_field = "label" if label_place is None else table.headings[label_place]
    # A remark that the labels speak of is a part of the decision.
    labelled = {general(path).rpartition(".")[2] for each in raw if isinstance(each, dict) for path, _ in leaves(each)}
    labelled.add(fold(label_field))
    measures, ordered = [*MEASURES], [*given.ordered]
    if wording.sends_text_alone and wording.request is not None:
        measures += _BOOKKEEPING
        # In OpenAI's Decisions API, an answer is known by its position, and a predicate's is its probability.
        if isinstance(questions := body.get("questions"), list):
            ordered.append("answers")
            if any(isinstance(each, dict) and each.get("type") == "predicate" for each in questions):
                measures.remove("probability")
    deciding = Deciding(
        edition=EDITION,
        form="free" if given.free_answer else "whole",
        grammar=given.grammar,
        is_closed=wording.options is not None or bool(given.choices),
        tools=tools,
        only=only,
        ignore=[*given.ignore],
        remarks=[name for name in remarks_under(body) if name not in labelled],
        measures=[name for name in measures if name not in labelled],
        ordered=ordered,
        within={path: most for path, most in within.items() if path},
        label_field=label_field,
    )
    field = only[0] if len(only) == 1 else "decision"
    keys = {"options": options, "decision_field": field, "deciding": deciding, "within": within.get("", 0)}
    return keys, _LabelReader(cast(ScanProtocol, keys)).decisions(table, raw)


def known_answers(keys: Mapping[str, Any], labels: Iterable[str | None]) -> list[str]:
    """Return every value that an option or a label spells. `keys` are those of the protocol."""
    fields = Comparer(comparing_of(cast(ScanProtocol, keys))).fields
    spelt = {str(value) for label in set(labels) if label is not None for _, value in leaves(fields(label))}
    known = {*keys["options"], *spelt}
    # An agent's message that only talks is read as `none` if that is known, so not where its words are the answer.
    if keys["deciding"]["form"] == "free" or "pattern" in keys:
        return sorted(known - {NO_CALL})
    return sorted(known or {NO_CALL})


def _options(
    labels: Sequence[Label | None], given: ScanOptions, wording: PromptOptions, only: list[str], tools: list[str]
) -> list[str]:
    """Return the options that were given, or that the tools or the labels suggest. There may be none."""
    if given.free_answer:
        if wording.options is not None:
            raise UserError("--free-answer takes answers from no list, so leave out --options.")
        return []
    plain = [label for label in labels if isinstance(label, str)]
    if wording.options is not None:
        return checked_options(wording.options)
    if not (only or has_own_instruction(wording) or wording.template or wording.request):
        if not any(isinstance(label, dict | list) for label in labels):
            return checked_options(None, plain)  # our own instruction must list them
        if not wording.system:
            raise UserError("The labels have fields, so the model must be told of them. Give your prompt as --system.")
        return []
    found = distinct_labels(plain)
    calls = {option_key(label) for label in found} - {NO_CALL}
    if len(tools) > 1 and only in ([], ["tool"]) and calls <= {*map(option_key, tools)}:
        return [*tools, NO_CALL] if len(calls) < len(found) and NO_CALL not in tools else tools
    are_distinct = len({*map(option_key, found)}) == len(found)  # amounts may be spelt both 12.5 and 12.50
    if 2 <= len(found) <= MAX_OPTIONS and (are_distinct or not only):
        return checked_options(found)
    if wording.pattern is not None:
        raise UserError("--pattern needs the --options that its group may be, or else --free-answer.")
    return []


class _LabelReader:
    """Puts labels in the form of the decisions that they are compared with."""

    def __init__(self, protocol: ScanProtocol) -> None:
        self._options, self._deciding = protocol["options"], protocol["deciding"]
        self._by_key = {option_key(option): option for option in self._options}
        self._field, self._narrowed = comparing_of(protocol).field, Decider(protocol).narrowed

    def decisions(self, table: Table, labels: Sequence[Label | None]) -> list[str | None]:
        """Return the label of each row as a decision. Raises UserError with the rows whose label is none."""
        found, faults = [], []
        for row, label in zip(table.rows, labels, strict=True):
            try:
                found.append(None if label is None else self._decision(label))
            except ValueError as error:
                faults.append(CellFault(row.number, self._deciding["label_field"], str(error)))
        table.refuse(faults)
        return found

    def _decision(self, label: Label) -> str | None:
        """Return a label as a decision, or None if it has no field that is compared. Raises ValueError."""
        if isinstance(label, str):
            return self._plain(label)
        items = label if isinstance(label, list) else [label]
        if not items and self._deciding["tools"]:
            return NO_CALL
        if calls := calls_in(label, self._deciding["tools"]):
            objects = [*map(_call_fields, calls)]
        else:
            objects = [items[0] if len(items) == 1 and isinstance(items[0], dict) else {self._field: label}]
        kept = [fields for fields, _ in map(self._narrowed, objects) if fields]
        return decision_of(joined_calls(kept), self._field) if kept else None

    def _plain(self, label: str) -> str | None:
        key = option_key(label)
        if option := self._by_key.get(key) or self._by_key.get(_SAME_ANSWERS.get(key, "")):
            return label if label in self._options else option
        if self._deciding["tools"] and key == NO_CALL:
            return NO_CALL
        if self._deciding["is_closed"]:
            raise ValueError(f"{excerpt(label, 30)!r} is not one of: {excerpt(', '.join(self._options), 200)}")
        return decision_of({self._field: label}, self._field)


def _call_fields(call: dict[str, Any]) -> dict[str, Any]:
    name, arguments = name_and_arguments(call)
    if isinstance(arguments, str) and call.get("type") not in CUSTOM_CALLS:
        arguments = parsed(arguments)
    return call_fields(str(name), arguments)
