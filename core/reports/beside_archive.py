"""The practice report's table: a user's result above the archive's results for the same type of rewording."""

from collections.abc import Mapping, Sequence
from typing import Any

from core.common.terminal import excerpt
from core.measure.schema import Measurement
from core.panels.digest import LatestResult
from core.reports.draw.text import aligned
from core.reports.wording import pct

_HEADING = ("model", "panel", "date", "verdict", "shift", "at most", "stability")
_TWO_FIGURES = "The shift counts each changed decision. Stability compares totals, in which opposite flips cancel."


def beside_archive(measurement: Measurement, published: Sequence[LatestResult]) -> str:
    kind = measurement["rewording_type"]
    alike = [_row(result) for result in published if result["rewording_type"] == kind]
    table = aligned([_HEADING, _row(measurement, " (yours)"), *alike], "<<<<>")
    remark = (
        "The panels differ, so this is context and no ranking. `llm-archive run PANEL` measures like for like."
        if alike
        else "The archive has published no result of this kind yet."
    )
    return "\n".join([f"Beside the archive's latest {kind} results", *table, f"  {_TWO_FIGURES}", f"  {remark}"])


def _row(result: Mapping[str, Any], mark: str = "") -> list[str]:
    figures = (pct(result[name]) for name in ("shift_pct", "shift_high_pct", "stability_pct"))
    model = excerpt(result["subject_model_id"], 40) + mark
    return [model, result["protocol_id"], result["run_date"], result["verdict"] or "n/a", *figures]
