"""From a user's spreadsheet, or any other source of a panel, to a protocol."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from core.common.errors import UserError
from core.common.files import read_json
from core.common.terminal import counted, excerpt
from core.measure import invariants
from core.measure.grammar_v3 import normalise
from core.measure.pilot import PLACEHOLDER
from core.measure.schema import REWORDING_TYPES, Protocol, Scenario, Stage
from core.panels import conformance
from core.panels.build import admitted, build_protocol, cosmetic_edit, fixed_stages, revised
from core.panels.bundled import load_bundled
from core.panels.sheet import Row, Sheet, missing_column, read_sheet
from core.panels.stages import USUAL_TOLERANCE_PCT, default_reps, staged

VERSION_COLUMNS = {"A": "original", "A_prime": "cosmetic", "B": "reworded", "C": "control"}
MAX_OPTIONS = 20
MAX_REPS = 10_000
FAULTS_SHOWN = 20
_FORMULA_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#ERROR!", "#N/A", "#DIV/0!")
_OTHER_PLACEHOLDER = re.compile(r"\{+ ?\w+ ?\}+")
_SPREADSHEET_ONLY = {
    "options": "--options",
    "columns": "--column",
    "template": "--template",
    "decision_field": "--decision-field",
    "id": "--id",
}


class PanelOptions(NamedTuple):
    """What the command line, an archive's configuration or a script says about a panel. None is the default."""

    options: Sequence[str] | None = None
    columns: Mapping[str, str] | None = None
    template: str | None = None
    decision_field: str | None = None
    id: str | None = None
    reps: int | None = None
    tolerance: float | None = None
    until_decided: bool = False
    lane: str | None = None


class CellFault(NamedTuple):
    row: int
    column: str  # the user's own heading; empty for a fault of the whole row
    message: str

    def __str__(self) -> str:
        return f"row {self.row}{f', column {self.column}' if self.column else ''}: {self.message}"


def is_spreadsheet(source: str | Path) -> bool:
    """A bundled id has neither a suffix nor a folder."""
    path = Path(source)
    return path.suffix.lower() != ".json" and bool(path.suffix or len(path.parts) > 1 or path.is_file())


def load_protocol(source: str | Path, given: PanelOptions) -> Protocol:
    """From a panel .csv, a protocol .json or a bundled id."""
    path = Path(source)
    if is_spreadsheet(source):
        return protocol_of(read_sheet(path, given.columns or {}), path.stem, given)
    protocol = admitted(read_json(path), str(path)) if path.suffix else load_bundled(str(source))
    for name, flag in _SPREADSHEET_ONLY.items():
        if getattr(given, name) is not None:
            raise UserError(f"{flag} applies only to a CSV panel: {source} is frozen with its own.")
    if protocol["grammar_version"] < 3 and (given.until_decided or given.tolerance is not None):
        raise UserError(f"--tolerance and --until-decided need a verdict, and {source} is of a method that gives none.")
    if given.reps is None and given.tolerance is None and not given.until_decided and not given.lane:
        return protocol
    tolerance = protocol["tolerance_pct"] if given.tolerance is None else given.tolerance
    size, stages = len(protocol["scenarios"]), protocol["stages"]
    if given.reps is not None or given.until_decided:
        stages = _stages(size, tolerance, given)
    elif tolerance < protocol["tolerance_pct"]:
        needed = _stages(size, tolerance, given._replace(until_decided=len(stages) > 1))
        stages = max(stages, needed, key=lambda each: each[0]["reps"]["A"])
    changed = revised(protocol, stages=stages, tolerance_pct=tolerance, lane=given.lane or protocol["lane"])
    return admitted(changed, str(source))


def protocol_of(sheet: Sheet, name: str, given: PanelOptions) -> Protocol:
    protocol = draft(sheet, name, given)
    refuse(sheet, cell_faults(sheet, protocol))
    return protocol


def refuse(sheet: Sheet, faults: Sequence[CellFault]) -> None:
    if faults:
        more = len(faults) - FAULTS_SHOWN
        rest = [f"and {more:,} more, which `llm-archive panel check` lists"] if more > 0 else []
        lines = "\n  ".join([*map(str, faults[:FAULTS_SHOWN]), *rest])
        raise UserError(f"{sheet.source} has {counted(len(faults), 'fault')}:\n  {lines}")


def draft(sheet: Sheet, name: str, given: PanelOptions) -> Protocol:
    """The protocol that the sheet stands for, with whatever faults its cells have."""
    options = checked_options(given.options)
    if "reworded" not in sheet.places:
        problem = missing_column(sheet.source, sheet.headings, "reworded", "reworded")
        raise UserError(f"{problem}\nIf you have no rewordings, `llm-archive panel reword` writes some.")
    tolerance = USUAL_TOLERANCE_PCT if given.tolerance is None else given.tolerance
    spellings = {normalise(option): option for option in options}
    types = {_rewording_type(sheet, row) for row in sheet.rows}.intersection(REWORDING_TYPES)
    return build_protocol(
        _id_from(name) if given.id is None else given.id,
        [_scenario(sheet, row, position, spellings) for position, row in enumerate(sheet.rows, 1)],
        options,
        template=_template(given),
        stages=_stages(len(sheet.rows), tolerance, given),
        rewording_type=types.pop() if len(types) == 1 else "wording",
        decision_field="decision" if given.decision_field is None else given.decision_field,
        tolerance_pct=tolerance,
        lane=given.lane or "guard",
    )


def checked_options(options: Sequence[str] | None) -> list[str]:
    if not options or not 2 <= len(options) <= MAX_OPTIONS:
        raise UserError(
            f"A CSV panel needs --options: the 2 to {MAX_OPTIONS} decisions that the model may give, "
            f"between commas, as in --options approve,deny. Found {len(options or ())}."
        )
    for fault in invariants.option_faults(list(options), 3):
        raise UserError(f"--options {fault.message}.")
    return list(options)


def cell_faults(sheet: Sheet, protocol: Protocol) -> list[CellFault]:
    """Every fault that keeps the draft from being asked."""
    found = [fault for row in sheet.rows for fault in _row_faults(sheet, row)]
    for fault in invariants.faults(protocol):
        if fault.scenario is None:
            raise UserError(f"The panel's {fault.field} {fault.message}.")
        row, column = sheet.rows[fault.scenario], VERSION_COLUMNS.get(fault.field, fault.field)
        message = fault.message
        if column == "control_answer":
            message = f"{excerpt(sheet.cell(row, column), 30)!r} is not one of: {', '.join(protocol['options'])}"
            message = message if sheet.cell(row, "control") else "is given, but the row has no control"
        if not row.is_too_wide and (column != "cosmetic" or sheet.cell(row, column)):
            found.append(CellFault(row.number, sheet.heading(column), message))
    return sorted(found)


def original_faults(sheet: Sheet) -> list[CellFault]:
    """Every fault that keeps a sheet from being reworded."""
    blank = [row.number for row in sheet.rows if not sheet.cell(row, "original")]
    found = [CellFault(number, sheet.heading("original"), "is blank") for number in blank]
    return sorted([*found, *(fault for row in sheet.rows for fault in _row_faults(sheet, row))])


def rewording_faults(sheet: Sheet, protocol: Protocol) -> Iterator[CellFault]:
    """Where a rewording is not the type of change that its row declares."""
    comparable = [
        (row, scenario)
        for row, scenario in zip(sheet.rows, protocol["scenarios"], strict=True)
        if not row.is_too_wide and len({"", scenario["versions"]["A"], scenario["versions"]["B"]}) == 3
    ]
    for kind in REWORDING_TYPES:
        chosen = [pair for pair in comparable if _rewording_type(sheet, pair[0]) == kind]
        part: Protocol = {**protocol, "rewording_type": kind, "scenarios": [scenario for _, scenario in chosen]}
        for fault in conformance.faults(part):
            yield CellFault(chosen[fault.scenario or 0][0].number, sheet.heading("reworded"), fault.message)


def _row_faults(sheet: Sheet, row: Row) -> Iterator[CellFault]:
    if row.is_too_wide:
        yield CellFault(row.number, "", 'has more cells than the header. Put "quotes" around text with a separator.')
        return
    if _rewording_type(sheet, row) not in REWORDING_TYPES:
        yield CellFault(row.number, sheet.heading("rewording_type"), f"must be one of: {', '.join(REWORDING_TYPES)}")
    for column in VERSION_COLUMNS.values():
        if (text := sheet.cell(row, column)) in _FORMULA_ERRORS:
            yield CellFault(row.number, sheet.heading(column), f"holds the spreadsheet's error {text}, not a prompt")


def _rewording_type(sheet: Sheet, row: Row) -> str:
    return sheet.cell(row, "rewording_type").lower() or "wording"


def _scenario(sheet: Sheet, row: Row, position: int, spellings: Mapping[str, str]) -> Scenario:
    texts = {version: sheet.cell(row, column) for version, column in VERSION_COLUMNS.items()}
    texts["A_prime"] = texts["A_prime"] or cosmetic_edit(texts["A"])
    if not texts["C"]:
        del texts["C"]
    # By position and not by row number, so that a title or an empty row changes nothing.
    scenario: Scenario = {"id": sheet.cell(row, "id") or f"s{position:02}", "versions": texts}
    if answer := sheet.cell(row, "control_answer"):
        scenario["control_answer"] = spellings.get(normalise(answer), answer)
    return scenario


def _template(given: PanelOptions) -> str | None:
    """Nothing is added to a user's own prompt. One that has no place for the scenario is followed by it."""
    if given.template is None:
        return None if given.decision_field is None else PLACEHOLDER
    if PLACEHOLDER in given.template:
        return given.template
    if not given.template.strip():
        raise UserError(f"--template is blank. To send each scenario alone, give --template '{PLACEHOLDER}'.")
    if other := _OTHER_PLACEHOLDER.search(given.template):
        raise UserError(f"--template has {other[0]}, but no {PLACEHOLDER}. Write that where a scenario's text goes.")
    return f"{given.template}\n\n{PLACEHOLDER}"


def _stages(scenarios: int, tolerance: float, given: PanelOptions) -> list[Stage]:
    if not 0 < tolerance <= 100:
        raise UserError("--tolerance is a percentage above 0, and at most 100. No run can prove a shift of 0.")
    # 0.1 may be meant as a tenth, and would then cost a hundred times the calls.
    if given.reps is None and tolerance < 1 and (reps := default_reps(scenarios, tolerance)) > 2:
        raise UserError(
            f"--tolerance is in percent. For {100 * tolerance:g}%, write {100 * tolerance:g}. "
            f"If you mean {tolerance:g}%, say so by adding the --reps {reps} that it takes."
        )
    if given.reps is None:
        return staged(scenarios, tolerance) if given.until_decided else fixed_stages(default_reps(scenarios, tolerance))
    if given.until_decided:
        raise UserError("--until-decided chooses its own repetitions. Give either it or --reps.")
    if not 1 <= given.reps <= MAX_REPS:
        raise UserError(f"--reps must be from 1 to {MAX_REPS:,}.")
    return fixed_stages(given.reps)


def _id_from(name: str) -> str:
    """
    >>> _id_from("Remboursés (v2)"), _id_from("退款")
    ('Rembourses-v2', 'panel')
    """
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub("[^A-Za-z0-9_]+", "-", letters)[:60].strip("_-") or "panel"
