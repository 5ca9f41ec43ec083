"""From a table of real cases to the protocol of a scan, with every edit made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, cast

from core.cases.options import labels_of
from core.cases.prompt import PromptOptions
from core.cases.tables import Table, TableSource, id_from, named_rows, read_table
from core.common.errors import UserError
from core.common.spreadsheet import Row
from core.common.terminal import counted, excerpt
from core.measure.chain import canonical
from core.measure.schema import Protocol
from core.measure.stats import exact
from core.methods.hashes import hashes
from core.methods.scan.outcomes import numbers_of
from core.methods.scan.records import ScanCase
from core.methods.scan.verdict import ERROR_RATE
from core.methods.v4.exact import upper_bound
from core.scan.edits import Editor
from core.scan.kinds import Variant, chosen_variants
from core.scan.layout import USUAL_TEXT_HEADINGS, Layout
from core.scan.settings import ScanOptions, checked

__all__ = ["LOOKS", "BuiltScan", "ScanOptions", "build_scan"]

LOOKS = (100, 300, 1000)  # of --until-decided
MAX_CASES = 50_000
MAX_CHARACTERS = 500_000_000  # of all the texts, as they are asked


class BuiltScan(NamedTuple):
    protocol: Protocol
    notes: list[str]  # what the user should know of their file


class _Source(NamedTuple):
    row: Row
    label: str | None


def build_scan(source: TableSource, given: ScanOptions, wording: PromptOptions) -> BuiltScan:
    """Return the scan of a file or of a list of dicts. Raises UserError."""
    given = checked(given)
    expected = [*given.text, *given.swap, given.label or "label", *USUAL_TEXT_HEADINGS]
    table = read_table(source, expected, given.encoding)
    layout, notes = Layout(table, given, wording), list[str]()
    options = layout.prompt.keys["options"]
    _check_options(options, given, wording)
    sources = _in_order(_distinct(_labelled(table, layout, notes), layout, notes), layout, given.seed)[: given.cases]
    if len(sources) > MAX_CASES and not given.until_decided:
        raise UserError(
            f"A scan asks at most {MAX_CASES:,} cases. Add --until-decided, or take a sample with --cases N."
        )
    editor = Editor(given.seed, options)
    variants = chosen_variants(given, layout.columns, editor, layout.shows_options, layout.other_prompts)
    looks = [*LOOKS] if given.until_decided else [len(sources)]
    cases = [*_cases(sources, layout, variants, looks[-1], _id_place(table, layout))]
    notes += _unused_kinds(variants, cases)
    if upper_bound(0, len(cases), ERROR_RATE) > exact(given.tolerance) / 100:
        few = f"With {counted(len(cases), 'case')} and a tolerance of {given.tolerance}%"
        notes.append(f"{few}, a scan can show a shift, but not even a flawless model can be `stable`.")
    protocol: dict[str, Any] = {
        "record_type": "protocol",
        "method": "scan",
        "protocol_id": id_from(Path(source).stem if isinstance(source, (str, Path)) else "cases")[:90] + "__scan",
        "status": "exploratory",
        "lane": "guard",
        **layout.prompt.keys,
        "tolerance_pct": given.tolerance,
        "within": given.within,
        "seed": given.seed,
        "looks": looks,
        "text_columns": layout.text_columns,
        "kinds": [variant.kind for variant in variants],
        "scenarios": cases,
    }
    return BuiltScan(cast(Protocol, protocol | hashes(protocol)), notes)


def _check_options(options: list[str], given: ScanOptions, wording: PromptOptions) -> None:
    listed = excerpt(", ".join(options), 100)
    if given.within and not numbers_of(options):
        raise UserError(f"--within needs options that are all numbers, and these are not: {listed}")
    if given.swap and len(options) > 2 and wording.options is None:
        raise UserError(
            f"--swap must know which of these answers name the two positions: {listed}. "
            "Give --options with those two first, as in --options A,B,tie."
        )


def _labelled(table: Table, layout: Layout, notes: list[str]) -> list[_Source]:
    """Return the rows that have a text, each with its label. A file with a faulty row is refused."""
    labels, faults = labels_of(table, layout.label_place, layout.prompt.keys["options"])
    table.refuse(sorted([*table.faults([*layout.places.values(), *layout.columns.variants.values()]), *faults]))
    texts, found, blank = [layout.places[heading] for heading in layout.columns.text], [], []
    for row, label in zip(table.rows, labels, strict=True):
        if any(map(row.cells.__getitem__, texts)):
            found.append(_Source(row, label))
        else:
            blank.append(row.number)
    why = f"there is no text in {' or '.join(layout.columns.text)}"
    if not found:
        raise UserError(f"{table.source} has no row to ask: {why}.")
    notes += [f"Left out, since {why}: {named_rows(blank)}."] if blank else []
    return found


def _distinct(sources: list[_Source], layout: Layout, notes: list[str]) -> list[_Source]:
    """Return the first row of each prompt, with the label that its copies agree on."""
    places, firsts = layout.own_places, dict[tuple[str, ...], _Source]()
    copies: dict[tuple[str, ...], list[_Source]] = {}
    for source in sources:
        key = tuple(map(source.row.cells.__getitem__, places))
        if (first := firsts.setdefault(key, source)) is not source:
            copies.setdefault(key, [first]).append(source)
    repeated, disputed = [], []
    for key, same in copies.items():
        labels = {source.label for source in same} - {None}
        firsts[key] = _Source(same[0].row, next(iter(labels)) if len(labels) == 1 else None)
        repeated += [source.row.number for source in same[1:]]
        disputed += [source.row.number for source in same if len(labels) > 1]
    if repeated:
        notes.append(f"Counted once, since an earlier row has the same prompt: {named_rows(sorted(repeated))}.")
    if disputed:
        notes.append(f"Left out of accuracy, since the same prompt has different labels: {named_rows(disputed)}.")
    return [*firsts.values()]


def _in_order(sources: list[_Source], layout: Layout, seed: int) -> list[_Source]:
    """Sort by a hash of the seed and a case's own cells, so that no other row bears on its place."""
    places = [layout.places[heading] for heading in layout.columns.text]
    others = [place for _, place in sorted(layout.places.items()) if place not in places]

    def rank(source: _Source) -> bytes:
        return sha256(canonical([seed, *map(source.row.cells.__getitem__, places + others)])).digest()

    return sorted(sources, key=rank)


def _id_place(table: Table, layout: Layout) -> int | None:
    """Return the place of the id column, if it tells every row from the others."""
    place = layout.id_place
    is_sound = place is not None and len({row.cells[place] for row in table.rows} - {""}) == len(table.rows)
    return place if is_sound else None


def _cases(
    sources: list[_Source], layout: Layout, variants: Sequence[Variant], most: int, id_place: int | None
) -> Iterator[ScanCase]:
    """Yield the cases that can be asked: the first `most`, and the first `most` that each kind fits."""
    fitted, characters = Counter[str](), 0
    for position, (row, label) in enumerate(sources):
        case: ScanCase = {
            "id": f"row-{row.number}" if id_place is None else row.cells[id_place],
            "row": row.number,
            "columns": {heading: row.cells[place] for heading, place in layout.places.items()},
            "edits": {},
        }
        for kind, changes in variants:
            if (changed := changes(case, row.cells)) is not None:
                case["edits"][kind["name"]] = changed
        if position < most or case["edits"]:
            characters += sum(map(len, case["columns"].values())) * (1 + len(case["edits"]))
            if characters > MAX_CHARACTERS:
                raise UserError(f"With their edits, the texts pass {MAX_CHARACTERS:,} characters. Add --cases N.")
            yield case if label is None else {**case, "label": label}
            fitted.update([*case["edits"]])
            variants = [variant for variant in variants if fitted[variant.kind["name"]] < most]
        if not variants:
            return


def _unused_kinds(variants: Sequence[Variant], cases: Sequence[ScanCase]) -> list[str]:
    """Return a note on the kinds that were asked for and fit no case. With no edit at all, there is no scan."""
    used = {name for case in cases for name in case["edits"]}
    unused = [kind for kind, _ in variants if kind["name"] not in used]
    if not used:
        names, tried = ", ".join(kind["name"] for kind in unused), counted(len(cases), "case")
        raise UserError(f"No edit applies to any of the {tried}: {names}. Choose others with --edits.")
    return [
        f"The edit `{kind['name']}` applies to no case, so it cannot be stable." for kind in unused if kind["is_named"]
    ]
