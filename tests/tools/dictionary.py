"""guide/data-dictionary.md, from the tables of fields. Run this module in a checkout to write it anew."""

import json
from collections.abc import Iterator
from pathlib import Path

from core.archive.contents import REASONS
from core.common.files import write_file
from core.measure.fields import Field
from core.measure.schema import FLAGS, OUTCOMES
from core.publish.tables import CAUSES, CSV_TABLES, TRIALS
from core.reports import panel_wording, wording

GUIDE_PAGE = Path(__file__).parents[2] / "guide" / "data-dictionary.md"
_OPENING = """\
# Data dictionary

Every column that an archive publishes. [SPEC.md](../SPEC.md) defines the figures, and [formats.md](formats.md) the \
files around them. This page is generated: change the tables in the code, then run `python3 -m tests.tools.dictionary`.

In a CSV file an empty cell is null, a boolean is `True` or `False`, and a `json` cell holds JSON with sorted keys. \
A name that ends in `_pct` runs from 0 to 100. Figures are rounded half to even at 6 places. Text that a spreadsheet \
would run as a formula gets a leading apostrophe. In a guard run, scenarios \
are numbered `s01`, `s02`, … and options `option_1`, `option_2`, … in the protocol's order."""


def dictionary() -> str:
    return "\n\n".join(_blocks()) + "\n"


def _blocks() -> Iterator[str]:
    yield _OPENING
    for table in (*CSV_TABLES, TRIALS):
        rows = (f"| `{field.name}` | {field.type} | {_meaning(field)} |" for field in table.fields)
        yield from (f"## `{table.path}`", table.description)
        yield "\n".join(["| Field | Type | Meaning |", "|---|---|---|", *rows])
    lost = {outcome: f"Lost: {meaning}." for outcome, meaning in wording.LOSSES.items()}
    lists = {
        "Outcomes": {outcome: lost.get(outcome, "One decision was read.") for outcome in OUTCOMES},
        "Flags": {flag: panel_wording.FLAGS[flag] for flag in FLAGS},
        "Causes of a gap in coverage": CAUSES,
        "Why a run is left out": REASONS,
    }
    for title, meanings in lists.items():
        rows = (f"| `{name}` | {meaning} |" for name, meaning in meanings.items())
        yield from (f"## {title}", "\n".join(["| Value | Meaning |", "|---|---|", *rows]))


def _meaning(field: Field) -> str:
    default = "" if field.default is None else f" Where a record lacks it: `{json.dumps(field.default)}`."
    return field.meaning + default + (f" Superseded on {field.superseded}." if field.superseded else "")


if __name__ == "__main__":
    write_file(GUIDE_PAGE, dictionary())
