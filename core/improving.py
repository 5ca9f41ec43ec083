"""Improve a prompt from a script, a test or a notebook. `core` exports these names."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from core.api import _JOB_SETTINGS, Ask, File, NoResult, Rows, Scan, _for_scripts, _Reported, _Script, _source
from core.common import values
from core.reports.files import ReportFiles
from core.reports.improve_view import improve_view
from core.runs.settings import read_keywords, read_value, record_from
from core.scan.improve.job import ImproveOptions, Improver
from core.scan.improve.proof import Outcome
from core.scan.protocol import ScanOptions

_ONLY_OF_SCANS = {
    "until_decided",
    "swap",
    "shuffle",
    "tolerance",
    "variant_template",
    "variant_system",
    "variant_request",
    "reuse",
}
_ONLY_OF_SCANS |= {"require_stable", "min_accuracy", "export_batch", "import_batch", "print_prompts", "read_answers"}


class Improvement(_Reported):
    """What `llm-archive improve` found. `prompt` is the better one if it was proved, and otherwise the present one."""

    def __init__(self, found: Outcome) -> None:
        self._view, record, proof = improve_view(found), found.record, found.proof
        self.verdict: str = found.verdict
        self.prompt: str = record["prompt"]
        self.p_value: float | None = record["p_value"]
        self.before = Scan(proof.before) if proof else None
        self.after = Scan(proof.after) if proof else None

    def __repr__(self) -> str:
        return f"<Improvement {self.verdict}>"


@_for_scripts()
def improve(
    cases: File | Rows, /, ask: Ask | None = None, options: Sequence[object] | None = None, **settings: Any
) -> Improvement:
    """Search for a better prompt for `ask`, or for a model, and prove it. The settings are `improve`'s flags."""
    known = [
        name for name in (*ImproveOptions._fields, *ScanOptions._fields, *_JOB_SETTINGS) if name not in _ONLY_OF_SCANS
    ]
    given = read_keywords("improve", settings | {"options": options}, known)
    script, files = _Script("improve", given, ask), record_from(ReportFiles, given)
    wanted = record_from(ImproveOptions, given)
    candidates = [wanted.candidate] if isinstance(wanted.candidate, str | PathLike) else wanted.candidate
    rewrites = read_value("rewrites", wanted.rewrites, values.whole(1, 24))
    wanted = wanted._replace(
        write=wanted.write and Path(wanted.write), candidate=[*map(str, candidates)], rewrites=rewrites
    )
    files.check("report", script.settings.run.out, wanted.write)
    improver = Improver(_source(cases), record_from(ScanOptions, given), wanted, script.settings)
    if script.settings.run.dry_run:
        raise NoResult(improver.dry_run())
    return Improvement(improver.run(script, lambda found: files.write(improve_view(found))))
