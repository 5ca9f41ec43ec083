"""Write a scan's edits for review, before any is asked."""

from collections.abc import Iterator
from pathlib import Path

from core.common.outputs import starting_with, write_output
from core.common.spreadsheet import csv_text
from core.methods.scan.prompts import Prompts
from core.methods.scan.records import ScanProtocol
from core.scan.prompt_difference import changed_parts

_HEADINGS = ("id", "row", "kind", "group", "label", "original", "edited")


def write_preview(path: Path, protocol: ScanProtocol, system: str | None) -> int:
    """Write a row for each case and kind, and return how many there are."""
    rows = [*_rows(protocol, system)]
    write_output(
        path, "\ufeff" + csv_text([_HEADINGS, *rows]), starting_with("preview", ",".join(_HEADINGS) + r"\r?\n")
    )
    return len(rows)


def _rows(protocol: ScanProtocol, system: str | None) -> Iterator[tuple[object, ...]]:
    prompts = Prompts(protocol)
    cases = sorted(protocol["scenarios"], key=lambda case: case["row"])
    for name in (kind["name"] for kind in protocol["kinds"]):
        for case in (case for case in cases if name in case["variants"]):
            variant, (original, edited) = case["variants"][name], prompts.texts(case, name)
            if parts := [*changed_parts(protocol, case, variant, system)]:
                original, edited = ("\n\n".join(part[side] for part in parts) for side in (1, 2))
            yield case["id"], case["row"], name, variant.get("group"), case.get("label"), original, edited
