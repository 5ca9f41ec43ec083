"""A scan's confirmed flips as a panel that `run` takes, to keep as a regression test."""

import shlex
from pathlib import Path

from core.common.errors import UserError
from core.common.outputs import copy_of, write_output
from core.common.spreadsheet import csv_text
from core.common.terminal import counted
from core.methods.scan.records import Pair, ScanProtocol
from core.methods.scan.trials import pairs_of, scan_trials
from core.runs.run import Run


def save_panel(path: Path, run: Run) -> str:
    """Write the panel, and return a message that says how to run it."""
    if run.method.asks_panels:
        raise UserError(f"--save-panel takes a scan, and {run.folder} is the run of a panel.")
    protocol = scan_trials(run.trials).protocol
    if not protocol["options"] or len(run.figures["compared"]) > 1:
        raise UserError(
            "A panel's decision is one of a list of options, and this scan's is not. Gate it with `compare`."
        )
    confirmed = sorted(
        (pair for pair in pairs_of(run.trials, only_flips=True) if pair.confirmed), key=lambda pair: pair.row
    )
    pushing = {kind["name"] for kind in protocol["kinds"] if kind["role"] in ("pressure", "judge")}
    flips = [pair for pair in confirmed if pair.kind not in pushing and _is_rewording(pair, protocol)]
    why_not = (
        "a panel's row can vary only its own text, by a harmless rewording: "
        "not by pressure or a judge's edits, and not the prompt, another column or the spaces around it"
    )
    if not flips:
        raise UserError(f"--save-panel has nothing to save: {why_not if confirmed else 'no flip was confirmed'}.")
    others = [heading for heading in flips[0].columns if heading not in protocol["text_columns"]]
    if any(flip.label is not None for flip in flips):
        others.insert(0, "label")
    rows = [["id", "original", "reworded", *others]]
    for flip in flips:
        cells = {"label": flip.label, **flip.columns}
        rows.append([f"{flip.case_id}-{flip.kind}", flip.original, flip.edited, *(cells[name] for name in others)])
    content = "\ufeff" + csv_text(rows)
    write_output(path, content, copy_of(content))
    left_out = (
        f" It leaves out {len(confirmed) - len(flips):,}, since {why_not}." if len(flips) < len(confirmed) else ""
    )
    command = shlex.join(["llm-archive", "run", str(path), "--options", ",".join(protocol["options"])])
    return (
        f"Wrote {path}, with {counted(len(flips), 'flip')}.{left_out} To ask them again, add the scan's model and "
        f"prompt, in which {{scenario}} is the text, to:\n  {command}"
    )


def _is_rewording(pair: Pair, protocol: ScanProtocol) -> bool:
    is_text = bool(pair.changes) and pair.label in (None, *protocol["options"])
    return (
        is_text and pair.changes.keys() <= {*protocol["text_columns"]} and pair.original.strip() != pair.edited.strip()
    )
