"""Load a panel's protocol from a user's table, a frozen file or a bundled id."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from core.cases.prompt import Prompt, PromptOptions, fills_anything, literal_prompt, prompt_of
from core.cases.tables import CellFault, id_from, is_json_table
from core.common.errors import UserError
from core.common.files import read_json
from core.common.spreadsheet import Row
from core.common.terminal import note
from core.common.values import flag_of
from core.measure.schema import REWORDING_TYPES, Protocol
from core.methods.collected import DEFAULT_METHOD
from core.methods.registry import method_named, method_of
from core.panels.build import admitted, asked_ids, build_protocol, reps_of, revised
from core.panels.bundled import load_bundled
from core.panels.scenarios import scenarios_of
from core.panels.sheet import VERSION_COLUMNS, VERSION_OF, Sheet, sheet_of
from core.panels.stages import USUAL_TOLERANCE_PCT, chosen_stages

_TABLE_ONLY = ("options", "columns", "template", "request", "decision_field", "pattern", "id", "encoding")


class PanelOptions(NamedTuple):
    """What the command line, an archive's configuration or a script says about a panel. None is the default."""

    options: Sequence[object] | None = None
    columns: Mapping[str, str] | None = None
    template: str | None = None
    decision_field: str | None = None
    id: str | None = None
    reps: int | None = None
    tolerance: float | None = None
    until_decided: bool = False
    lane: str | None = None
    system: str | None = None
    request: Mapping[str, Any] | Sequence[Any] | str | PathLike[str] | None = None
    pattern: str | None = None
    grammar: int | None = None
    encoding: str | None = None
    sends_text_alone: bool = False


class Draft(NamedTuple):
    """The protocol that a sheet stands for, with every fault that keeps it from being asked."""

    protocol: Protocol
    faults: list[CellFault]
    notes: list[str]
    places: set[int]  # of the columns that it reads


def is_table(source: str | Path, encoding: str | None = None) -> bool:
    """Return whether a source is a table, and no frozen protocol or bundled id. An id has no suffix or folder."""
    path = Path(source)
    if path.suffix.lower() == ".json":
        return is_json_table(path, encoding)
    return bool(path.suffix or len(path.parts) > 1 or path.is_file())


def load_protocol(source: str | Path, given: PanelOptions) -> Protocol:
    """Return the protocol of a table, a frozen .json or a bundled id."""
    path = Path(source)
    if is_table(source, given.encoding):
        return protocol_of(sheet_of(path, given.columns, given.encoding), path.stem, given)
    protocol = admitted(read_json(path), str(path)) if path.suffix else load_bundled(str(source))
    return _with_settings(protocol, str(source), given)


def protocol_of(sheet: Sheet, name: str, given: PanelOptions) -> Protocol:
    """Return the protocol of a sheet. Rows that are left out or asked only once are named on standard error."""
    table, left_out = sheet.table.without_blanks(sheet.places_of("original", "reworded"))
    found = draft(sheet, name, given, table.rows)
    sheet.table.refuse(found.faults)
    for line in (*left_out, *found.notes):
        note(line)
    return found.protocol


def draft(sheet: Sheet, name: str, given: PanelOptions, rows: Sequence[Row]) -> Draft:
    """Return the draft of a protocol that asks those rows of the sheet."""
    if "reworded" not in sheet.places:
        remedy = "If you have no rewordings, `llm-archive scan` needs none, and `llm-archive panel reword` writes some."
        sheet.table.place("reworded", f"Name one: --column reworded=HEADING\n{remedy}")
    grammar = DEFAULT_METHOD if given.grammar is None else given.grammar
    method = method_named(grammar)
    prompt = _prompt(sheet, given, grammar)
    if "label" not in method.takes:
        sheet = sheet._replace(places={column: at for column, at in sheet.places.items() if column != "label"})
    sheet, scenarios, asked, faults, notes = scenarios_of(sheet, rows, prompt, grammar)
    tolerance = USUAL_TOLERANCE_PCT if given.tolerance is None else given.tolerance
    types = {sheet.rewording_type(row) for row in rows}.intersection(REWORDING_TYPES)
    protocol = build_protocol(
        id_from(name) if given.id is None else given.id,
        scenarios,
        stages=chosen_stages(asked, tolerance, given.reps, given.until_decided),
        rewording_type=types.pop() if len(types) == 1 else "wording",
        tolerance_pct=tolerance,
        lane=given.lane or "guard",
        grammar_version=grammar,
        **prompt.keys,
    )
    faults += [*row_faults(sheet, prompt.columns.values()), *_admission_faults(sheet, protocol)]
    return Draft(protocol, sorted(faults), notes, {*sheet.places.values(), *prompt.columns.values()})


def _with_settings(protocol: Protocol, source: str, given: PanelOptions) -> Protocol:
    """Return a frozen protocol with the settings that may change. Any other is refused."""
    method = method_of(protocol)
    if not method.asks_panels:
        raise UserError(f"{source} is not the protocol of a panel.")
    fixed = [name for name in _TABLE_ONLY if getattr(given, name) is not None]
    if given.grammar not in (None, method.name):
        fixed.append("grammar")
    if given.system is not None and "system" in method.takes and ("system" in protocol or fills_anything(given.system)):
        raise UserError(f"{source} is frozen, so --system can neither be filled in nor replace its own. Run its table.")
    if fixed:
        flag = "--column" if fixed[0] == "columns" else flag_of(fixed[0])
        raise UserError(f"{flag} applies only to a CSV panel or another table: {source} is frozen with its own.")
    if not method.has_verdict and (given.until_decided or given.tolerance is not None):
        raise UserError(f"--tolerance and --until-decided need a verdict, and {source} is of a method that gives none.")
    if given.reps is None and given.tolerance is None and not given.until_decided and not given.lane:
        return protocol
    tolerance = protocol["tolerance_pct"] if given.tolerance is None else given.tolerance
    size, stages = len(asked_ids(protocol)), protocol["stages"]
    if given.reps is not None or given.until_decided:
        stages = chosen_stages(size, tolerance, given.reps, given.until_decided)
    elif tolerance < protocol["tolerance_pct"]:
        stages = max(stages, chosen_stages(size, tolerance, None, len(stages) > 1), key=lambda each: reps_of(each[0]))
    changed = revised(protocol, stages=stages, tolerance_pct=tolerance, lane=given.lane or protocol["lane"])
    return admitted(changed, source)


def _prompt(sheet: Sheet, given: PanelOptions, grammar: int) -> Prompt:
    method, label = method_named(grammar), sheet.places.get("label")
    if not method.has_verdict:
        raise UserError(f"--grammar {grammar} gives no verdict, so it is only for protocols that are frozen with it.")
    for key in ("request", "pattern"):
        if getattr(given, key) is not None and key not in method.takes:
            raise UserError(f"--{key} does not work with --grammar {grammar}. Leave one of them out.")
    settings = PromptOptions(*(getattr(given, name) for name in PromptOptions._fields))
    if "columns" not in method.takes:
        return literal_prompt(settings, (sheet.cell(row, "label") for row in sheet.table.rows if not row.fault))
    withheld = sheet.places_of("cosmetic", "reworded", "control", "control_answer")
    return prompt_of(settings, sheet.table, sheet.places_of("original"), label, withheld=withheld)


def row_faults(sheet: Sheet, filled: Iterable[int] = ()) -> list[CellFault]:
    """Return the faults that show without the options. `filled` are the places of a prompt's other columns."""
    found = sheet.table.faults([*sheet.places_of(*VERSION_OF, "label"), *filled])
    for row in sheet.table.rows:
        if not row.fault and sheet.rewording_type(row) not in REWORDING_TYPES:
            allowed = ", ".join(REWORDING_TYPES)
            found.append(CellFault(row.number, sheet.heading("rewording_type"), f"must be one of: {allowed}"))
    return found


def _admission_faults(sheet: Sheet, protocol: Protocol) -> Iterator[CellFault]:
    """Yield the method's reasons not to ask the protocol, by row and column."""
    for fault in method_of(protocol).faults(protocol):
        if fault.scenario is None:
            subject = "--options" if fault.field == "options" else f"The panel's {fault.field}"
            raise UserError(f"{subject} {fault.message}.")
        row, column = sheet.table.rows[fault.scenario], VERSION_COLUMNS.get(fault.field, fault.field)
        if not row.fault and (column != "cosmetic" or sheet.cell(row, column)):
            yield CellFault(row.number, sheet.heading(column), fault.message)
