"""From a sheet's rows to a protocol's scenarios, with their answers, and with copies found."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from core.cases.options import agreed_label, labels_of
from core.cases.prompt import Prompt
from core.cases.tables import CellFault, named_rows
from core.common.spreadsheet import Row
from core.measure.schema import Protocol, Scenario
from core.panels.build import asked_ids, cosmetic_edit, fixed_stages
from core.panels.sheet import VERSION_OF, Sheet


class Scenarios(NamedTuple):
    sheet: Sheet  # with one row for each of `scenarios`
    scenarios: list[Scenario]
    asked: int  # how many of them the method asks
    faults: list[CellFault]
    notes: list[str]


def scenarios_of(sheet: Sheet, rows: Sequence[Row], prompt: Prompt, grammar: int) -> Scenarios:
    """Return the scenarios for those rows of a sheet."""
    # By position and not by row number, so that a title or an empty row changes no id.
    ids = {row.number: sheet.cell(row, "id") or f"s{place:02}" for place, row in enumerate(sheet.table.rows, 1)}
    rows, dropped = _without_copied_ids(sheet, rows)
    sheet = sheet._replace(table=sheet.table._replace(rows=rows))
    scenarios = [_scenario(sheet, row, ids[row.number], prompt) for row in rows]
    faults = _add_answers(sheet, scenarios, prompt.keys["options"])
    copies = _copies(rows, scenarios, prompt, grammar)
    named = sorted(dropped + copies)
    notes = [f"Counted once, with the earlier row that has the same texts: {named_rows(named)}."] if named else []
    return Scenarios(sheet, scenarios, len(rows) - len(copies), faults, notes + _drop_disputed_labels(rows, scenarios))


def _scenario(sheet: Sheet, row: Row, scenario_id: str, prompt: Prompt) -> Scenario:
    texts = {column: sheet.cell(row, column) for column in VERSION_OF}
    texts["cosmetic"] = texts["cosmetic"] or cosmetic_edit(texts["original"])
    versions = {VERSION_OF[column]: text for column, text in texts.items() if text or column != "control"}
    columns = {"columns": prompt.fields(row)} if prompt.columns else {}
    return cast(Scenario, {"id": scenario_id, "versions": versions, **columns})


def _add_answers(sheet: Sheet, scenarios: Sequence[Any], options: Sequence[str]) -> list[CellFault]:
    """Give each scenario its label and its control's answer, and return the faults of those cells."""
    found = []
    for column in ("control_answer", "label"):
        answers, faults = labels_of(sheet.table, sheet.places.get(column), options)
        found += faults
        for row, scenario, answer in zip(sheet.table.rows, scenarios, answers, strict=True):
            if answer is not None and (column == "label" or sheet.cell(row, "control")):
                scenario[column] = answer
            elif answer is not None and not row.fault:
                found.append(CellFault(row.number, sheet.heading(column), "is given, but the row has no control"))
    return found


def _without_copied_ids(sheet: Sheet, rows: Sequence[Row]) -> tuple[list[Row], list[int]]:
    """Return the rows without those that repeat another, id and all; and the numbers of those."""
    firsts: dict[object, Row] = {}
    for row in rows:
        firsts.setdefault(tuple(row.cells) if sheet.cell(row, "id") and not row.fault else row.number, row)
    kept = {row.number for row in firsts.values()}
    return [*firsts.values()], [row.number for row in rows if row.number not in kept]


def _copies(rows: Sequence[Row], scenarios: list[Scenario], prompt: Prompt, grammar: int) -> list[int]:
    """Return the numbers of the rows that the method would not ask, since an earlier one has their texts."""
    outline = {"protocol_id": "", "grammar_version": grammar, "stages": fixed_stages(1), "scenarios": scenarios}
    asked = asked_ids(cast(Protocol, outline | prompt.keys))
    return [row.number for row, scenario in zip(rows, scenarios, strict=True) if scenario["id"] not in asked]


def _drop_disputed_labels(rows: Sequence[Row], scenarios: Sequence[Any]) -> list[str]:
    """Give copies one label between them, or none where theirs differ; and return the note that names those."""
    groups: dict[tuple[str, ...], list[tuple[int, Any]]] = {}
    for row, scenario in zip(rows, scenarios, strict=True):
        texts = (scenario["versions"][VERSION_OF[column]] for column in ("original", "reworded"))
        groups.setdefault((*texts, *scenario.get("columns", {}).values()), []).append((row.number, scenario))
    disputed = []
    for group in groups.values():
        label, differing = agreed_label({number: scenario.pop("label", None) for number, scenario in group})
        disputed += differing
        if label is not None:
            _, first = group[0]
            first["label"] = label
    return [f"Left out of accuracy, since their labels differ: {named_rows(sorted(disputed))}."] if disputed else []
