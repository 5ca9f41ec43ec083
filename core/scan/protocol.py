"""From a table of real cases to the protocol of a scan, with every edit made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from core.cases.prompt import PromptOptions
from core.cases.reading import read_cases
from core.cases.tables import TableSource, id_from
from core.common.errors import UserError
from core.common.spreadsheet import Row
from core.common.terminal import counted
from core.measure.schema import Protocol
from core.measure.stats import exact
from core.methods.hashes import hashes
from core.methods.scan.records import FORMAT, ScanCase, ScanProtocol
from core.methods.scan.verdict import ERROR_RATE
from core.methods.v4.exact import upper_bound
from core.scan.columns import named_columns
from core.scan.edits.kind import Scene
from core.scan.kinds import Chosen, chosen_kinds
from core.scan.layout import Layout, ParametersFor
from core.scan.overlooked import advice, overlooked
from core.scan.rows import Labels, rows_to_ask
from core.scan.sent import drop_unsent
from core.scan.settings import ScanOptions, checked

__all__ = ["LOOKS", "BuiltScan", "ScanOptions", "build_scan"]

LOOKS = (100, 300, 1000)  # of --until-decided
MAX_CASES = 50_000
ROWS_UNTIL_DECIDED = 5_000  # that are read, so that a kind which fits few cases still has enough
MAX_CHARACTERS = 500_000_000  # of all the texts, as they are asked


class BuiltScan(NamedTuple):
    protocol: Protocol
    notes: list[str]  # what the user should know of their file
    layout: Layout  # which can put the cases to other prompts


def build_scan(
    source: TableSource, given: ScanOptions, wording: PromptOptions, parameters_for: ParametersFor | None = None
) -> BuiltScan:
    """Return the scan of a file or of a list of dicts. Raises UserError."""
    given = checked(given)
    most = given.cases or (ROWS_UNTIL_DECIDED if given.until_decided else None)
    table = read_cases(source, named_columns(given), given.encoding, given.where, most, given.sample)
    layout, notes = Layout(table, given, wording, parameters_for), [*table.notes]
    rows, labels = rows_to_ask(layout, given.sample, notes)
    rows = rows[: given.cases]
    if len(rows) > MAX_CASES and not given.until_decided:
        raise UserError(
            f"A scan asks at most {MAX_CASES:,} cases. Add --until-decided, or take a sample with --cases N."
        )
    texts = layout.texts()
    scene = Scene(
        given.seed, layout.columns, layout.keys, layout.shows_options, given.language, texts, layout.own_prompt
    )
    kinds, not_tried = chosen_kinds(given, scene, layout.own_kinds)
    looks = [*LOOKS] if given.until_decided else [len(rows)]
    cases = [*_cases(rows, labels, layout, kinds, looks[-1])]
    asked = {**layout.keys, "prompts": scene.prompts, "text_columns": layout.text_columns, "scenarios": cases}
    drop_unsent(cast(ScanProtocol, asked), wording.system)
    unfit = _unfit(kinds, cases)
    for kind, _, _ in unfit:
        if kind["is_named"]:
            notes.append(f"The edit `{kind['name']}` applies to no case, so it cannot be stable.")
    not_tried = {kind["name"]: f"No case fits it: it needs {needs}." for kind, _, needs in unfit} | not_tried
    missed = overlooked(layout)
    not_tried |= missed
    notes += [*missed.values(), *advice(layout)]
    if upper_bound(0, len(cases), ERROR_RATE) > exact(given.tolerance) / 100:
        few = f"With {counted(len(cases), 'case')} and a tolerance of {given.tolerance}%"
        notes.append(f"{few}, a scan can show a shift, but not even a flawless model can be `stable`.")
    protocol: dict[str, Any] = {
        "record_type": "protocol",
        "method": "scan",
        "scan_format": FORMAT,
        "protocol_id": id_from(Path(source).stem if isinstance(source, (str, Path)) else "cases")[:90] + "__scan",
        "status": "exploratory",
        "lane": "guard",
        **layout.keys,
        "prompts": scene.prompts,
        "tolerance_pct": given.tolerance,
        "least_shift_pct": given.tolerance,
        "doubts_parts": True,
        "seed": given.seed,
        "looks": looks,
        "text_columns": layout.text_columns,
        "kinds": [each.kind for each in kinds],
        "not_tried": not_tried,
        "scenarios": cases,
    }
    return BuiltScan(cast(Protocol, protocol | hashes(protocol)), notes, layout)


def _cases(rows: list[Row], labels: Labels, layout: Layout, kinds: Sequence[Chosen], most: int) -> Iterator[ScanCase]:
    """Yield the cases that can be asked: the first `most`, and the first `most` that each kind fits."""
    fitted, characters = Counter[str](), 0
    table, ids = layout.table, layout.named.id
    if ids is not None and len(set(table.column(ids)) - {""}) < len(table.rows):
        ids = None  # they do not tell every row from the others
    for position, row in enumerate(rows):
        case_id = f"row-{row.number}" if ids is None else row.cells[ids]
        case = cast(ScanCase, {"id": case_id, "row": row.number, **layout.parts_of(row), "variants": {}})
        if (label := labels[row.number]) is not None:
            case["label"] = label
        for kind, make, _ in kinds:
            if variant := make(case, row.cells):
                case["variants"][kind["name"]] = variant
        if position < most or case["variants"]:
            characters += sum(len(row.cells[place]) for place in layout.own_places) * (1 + len(case["variants"]))
            if characters > MAX_CHARACTERS:
                raise UserError(f"With their edits, the texts pass {MAX_CHARACTERS:,} characters. Add --cases N.")
            yield case
            fitted.update([*case["variants"]])
            kinds = [each for each in kinds if fitted[each.kind["name"]] < most]
        if not kinds:
            return


def _unfit(kinds: Sequence[Chosen], cases: Sequence[ScanCase]) -> list[Chosen]:
    """Return the kinds that fit no case. With no edit at all, there is no scan."""
    used = {name for case in cases for name in case["variants"]}
    if not used:
        reasons = "; ".join(f"{kind['name']} needs {needs}" for kind, _, needs in kinds)
        raise UserError(
            f"No edit applies to any of the {counted(len(cases), 'case')}: {reasons}. Choose others with --edits."
        )
    return [each for each in kinds if each.kind["name"] not in used]
