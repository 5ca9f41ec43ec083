"""A comparison for a terminal, and its changed decisions for a spreadsheet."""

from core.common.spreadsheet import csv_text
from core.common.terminal import counted, excerpt
from core.measure.schema import Measurement
from core.panels.sheet import VERSION_COLUMNS
from core.reports.comparison import Comparison
from core.reports.draw.text import aligned
from core.reports.wording import p_value, pct

MOST_CHANGES = 30


def comparison_report(found: Comparison) -> str:
    earlier, later = map(_column, found.compared)
    rows = [("", "earlier", "later"), *((name, earlier[name], later[name]) for name in earlier)]
    sections = [
        [f"The pair: {found.label}.", *(f"  {difference}" for difference in found.differences)],
        [_trend_sentence(found), *aligned(rows, "<>"), *found.caveats],
        _changes(found),
        [_timing_sentence(found)],
    ]
    return "\n\n".join("\n".join(section) for section in sections)


def changes_csv(found: Comparison) -> str:
    rows = (change._replace(version=VERSION_COLUMNS[change.version]) for change in found.changed)
    return csv_text([("id", "version", "earlier", "later"), *rows])


def _trend_sentence(found: Comparison) -> str:
    if found.trend is None:
        return "Stability is not compared: a run is invalid, or too many of its replies were lost."
    if found.p_value is None:
        return f"Stability: {found.trend}."
    if [measurement["verdict"] for measurement in found.compared] == ["stable", "shifted"]:
        return "Stability: regressed. The verdict went from stable to shifted."
    reading = {
        "flat": "Any change in the gaps may be chance",
        "improved": "Rewording moves fewer decisions than before",
        "regressed": "Rewording moves more decisions than before",
    }
    return f"Stability: {found.trend}. {reading[found.trend]} ({p_value(found.p_value)})."


def _column(m: Measurement) -> dict[str, str]:
    asked = sum(sum(outcomes.values()) for outcomes in m["outcomes"].values())
    figures = {"pooled stability": pct(m["stability_pct"])}
    if m["verdict"]:
        figures = {
            "verdict": m["verdict"],
            "shift": pct(m["shift_pct"]),
            "its 95% bound": pct(m["shift_high_pct"]),
            "its floor": pct(m["shift_floor_pct"]),
            "control": "passed" if m["control_passed"] else "failed",
        }
    return figures | {"lost replies": f"{asked - sum(m['n_valid'].values()):,} of {asked:,}"}


def _changes(found: Comparison) -> list[str]:
    if not found.changed:
        return ["Decisions: no scenario's commonest decision changed."]
    scenarios, total = len({change.scenario_id for change in found.changed}), found.compared[0]["n_items"]
    rows = [
        (excerpt(change.scenario_id, 24), VERSION_COLUMNS[change.version], change.before, "->", change.after)
        for change in found.changed[:MOST_CHANGES]
    ]
    more = len(found.changed) - MOST_CHANGES
    return [
        f"Decisions: changed in {scenarios:,} of {counted(total, 'scenario')} (earlier -> later):",
        *aligned(rows, "<"),
        *([f"  and {more:,} more, which --csv lists"] if more > 0 else []),
    ]


def _timing_sentence(found: Comparison) -> str:
    before, after = found.latencies_ms
    if before is None or after is None:
        return "Timings: not comparable, since a run's replies were collected elsewhere."
    times = f"the median call took {before:,.0f} ms, and then {after:,.0f} ms."
    if found.timing_obstacles:
        return f"Timings: not comparable, since the runs differ in {' and '.join(found.timing_obstacles)}; {times}"
    return f"Timings: {times}"
