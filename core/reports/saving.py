"""Save a report over an earlier report, but never over a panel or a ledger that was named by mistake."""

from pathlib import Path

from core.common.errors import UserError
from core.common.files import write_file

_SAME_START = 15  # characters; enough for a page's doctype, or a spreadsheet's first headings


def save_report(path: Path, text: str) -> None:
    if path.suffix.lower() not in (".html", ".htm") and path.is_file():
        with path.open("rb") as file:
            start = file.read(100).decode("utf-8-sig", "replace")
        if start.strip() and start[:_SAME_START] != text[:_SAME_START]:
            raise UserError(f"{path} exists, and is not an earlier report. Delete it, or choose another name.")
    write_file(path, text)
