"""The report that a terminal shows."""

from collections.abc import Iterator, Sequence

from core.common.terminal import counted, excerpt
from core.measure.schema import VERSIONS, Measurement, Tally
from core.reports import wording
from core.reports.wording import pct
from core.runs.run import Run

MOST_MOVES = 10


def run_report(run: Run) -> str:
    texts = {scenario["id"]: scenario["versions"]["A"] for scenario in run.protocol["scenarios"]}
    return report(run.measurement, run.tally, texts, list(wording.remarks(run)))


def report(
    measurement: Measurement, tally: Tally, texts: dict[str, str] | None = None, remarks: Sequence[str] = ()
) -> str:
    m = measurement
    figures = [(figure.label, figure.value, figure.reading) for figure in wording.figures(m)]
    subject = f"{m['subject_model_id']} on " if m["subject_model_id"] else ""
    about = f"{subject}{m['protocol_id']}: {counted(m['n_items'], 'scenario')}, {counted(m['n'], 'trial')} of A."
    sections = [
        [wording.verdict_sentence(m), *_moved(m, tally, texts or {})],
        aligned(figures, "<><"),
        [about, *filter(None, [_shift_line(m), wording.control_sentence(m), wording.what_would_settle(m)]), *remarks],
        ["Answers by version", *_answers(m)],
        _listed("Lost replies", wording.losses(m)),
        _listed("Flags", [f"{flag}: {wording.FLAGS[flag]}" for flag in m["flags"]]),
        _listed("What this does not show", wording.LIMITS),
    ]
    return "\n\n".join("\n".join(section) for section in sections)


def aligned(rows: Sequence[Sequence[object]], sides: str, indent: str = "  ") -> list[str]:
    """Rows as columns, each set to the left (<) or the right (>). The last side serves the rest."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides.ljust(len(widths), sides[-1]), widths, strict=False)]
    return [indent + "  ".join(map(format, row, formats)).rstrip() for row in cells]


def _listed(title: str, lines: Sequence[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else [f"{title}: none"]


def _moved(measurement: Measurement, tally: Tally, texts: dict[str, str]) -> Iterator[str]:
    moves = wording.moves(measurement["options"], tally)
    if not moves:
        yield "No scenario moved."
        return
    yield f"{len(moves):,} of {counted(measurement['n_items'], 'scenario')} moved (original -> reworded):"
    rows = [
        (excerpt(move.scenario_id, 24), move.before, "->", move.after, excerpt(texts.get(move.scenario_id, ""), 56))
        for move in moves[:MOST_MOVES]
    ]
    yield from aligned(rows, "<")
    if len(moves) > MOST_MOVES:
        yield f"  and {len(moves) - MOST_MOVES:,} more"


def _shift_line(m: Measurement) -> str | None:
    if m["shift_pct"] is None:
        return None
    return (
        f"Scenario by scenario the shift is {pct(m['shift_pct'])}, at most {pct(m['shift_high_pct'])} (95% bound); "
        f"a cosmetic edit moved {pct(m['shift_null_pct'])}."
    )


def _answers(measurement: Measurement) -> list[str]:
    """Options run down the page, since there may be twenty."""
    asked = {version: sum(measurement["outcomes"][version].values()) for version in VERSIONS}
    versions = [version for version in VERSIONS if asked[version]]
    heading = ["", *(f"{wording.VERSION_LETTERS[version]} {wording.VERSION_NAMES[version]}" for version in versions)]
    rows = [
        [excerpt(option, 30), *(measurement["decisions"][version][option] for version in versions)]
        for option in measurement["options"]
    ]
    lost = ["(lost)", *(asked[version] - measurement["n_valid"][version] for version in versions)]
    return aligned([heading, *rows, lost], "<>")
