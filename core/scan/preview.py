"""Write a scan's edits for review, before any is asked."""

from collections.abc import Iterator
from pathlib import Path

from core.common.outputs import starting_with, write_output
from core.common.spreadsheet import csv_text
from core.methods.scan.prompts import Prompts
from core.methods.scan.records import ScanProtocol
from core.methods.v4.template import listed

_HEADINGS = ("id", "row", "kind", "group", "label", "original", "edited")


def write_preview(path: Path, protocol: ScanProtocol) -> int:
    """Write a row for each case and kind, and return how many there are."""
    rows = [*_rows(protocol)]
    write_output(
        path, "\ufeff" + csv_text([_HEADINGS, *rows]), starting_with("preview", ",".join(_HEADINGS) + r"\r?\n")
    )
    return len(rows)


def _rows(protocol: ScanProtocol) -> Iterator[tuple[object, ...]]:
    prompts, options = Prompts(protocol), protocol["options"]
    cases = sorted(protocol["scenarios"], key=lambda case: case["row"])
    for name in (kind["name"] for kind in protocol["kinds"]):
        for case in (case for case in cases if name in case["variants"]):
            variant, (original, edited) = case["variants"][name], prompts.texts(case, name)
            if "order" in variant:
                original, edited = listed(options), listed([options[number] for number in variant["order"]])
            elif "prompt" in variant or "messages" in variant:
                request = prompts.request(case, name)
                edited = "\n\n".join(filter(None, [request.system, request.prompt]))
            yield case["id"], case["row"], name, variant.get("group"), case.get("label"), original, edited
