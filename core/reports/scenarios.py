"""A run scenario by scenario, those that moved first: the rows of its spreadsheet and of its page."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from core.common.spreadsheet import csv_text
from core.measure.schema import VERSIONS, Scenario
from core.measure.stats import gap, percent
from core.panels.spreadsheet import VERSION_COLUMNS
from core.reports.wording import answers
from core.runs.run import Run


class ScenarioResult(NamedTuple):
    scenario: Scenario
    cells: dict[str, list[int]]  # by version: a count for each option, and last the lost replies
    gap: Fraction | None  # between A and B; None if either has no valid reply
    cosmetic_gap: Fraction | None
    control_misses: int  # replies to C that are not its declared answer
    lost: int


def scenario_results(run: Run) -> list[ScenarioResult]:
    options, known_gap, results = run.protocol["options"], cache(gap), []
    for scenario in run.protocol["scenarios"]:
        cells = run.tally["scenarios"][scenario["id"]]
        a, a_prime, b = (tuple(cells[version][:-1]) for version in VERSIONS[:3])
        key = scenario.get("control_answer")
        misses = 0 if key is None else sum(cells["C"]) - cells["C"][options.index(key)]
        lost = sum(cell[-1] for cell in cells.values())
        results.append(ScenarioResult(scenario, cells, known_gap(a, b), known_gap(a, a_prime), misses, lost))
    return sorted(results, key=lambda r: (-float(r.gap or 0), -float(r.cosmetic_gap or 0), -r.lost, -r.control_misses))


def scenarios_csv(run: Run) -> str:
    return csv_text(_rows(run))


def _rows(run: Run) -> Iterator[list[object]]:
    options, columns = run.protocol["options"], VERSION_COLUMNS.values()
    decisions = [f"{column}_decisions" for column in columns]
    yield ["id", "moved", "gap_pct", "cosmetic_gap_pct", "lost", *decisions, *columns, "control_answer"]
    for result in scenario_results(run):
        scenario, cells = result.scenario, result.cells
        yield [
            scenario["id"],
            None if result.gap is None else result.gap > 0,
            percent(result.gap),
            percent(result.cosmetic_gap),
            result.lost,
            *(answers(options, cells[version]) if version in cells else None for version in VERSION_COLUMNS),
            *map(scenario["versions"].get, VERSION_COLUMNS),
            scenario.get("control_answer"),
        ]
