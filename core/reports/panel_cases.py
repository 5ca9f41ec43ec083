"""A panel's scenarios, those that moved first: as a View's examples, and as the rows of a spreadsheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from core.common.terminal import counted
from core.measure.schema import Measurement
from core.measure.stats import gap, percent
from core.methods.seam import Asked, Case
from core.reports.panel_wording import is_mostly_lost
from core.reports.view import Cases, Example, Tone, Toned, Version
from core.reports.wording import EDIT_NAMES, decisions_text

_COLUMNS = ("original", "cosmetic", "reworded", "control")
_NOT_ASKED = Asked("", "", ())


class Scenario(NamedTuple):
    case: Case
    asked: dict[str, Asked]  # by column
    gap_pct: float | None  # between the original and the rewording; None if it is undefined
    cosmetic_gap_pct: float | None
    lost: int
    control_misses: int


def scenarios(measurement: Measurement, cases: Iterable[Case]) -> list[Scenario]:
    """Return the scenarios, those that moved most first."""
    gaps, found = measurement["scenario_gaps_pct"], []
    counts_lost = "to_no_decision_pct" in measurement  # as an outcome of its own
    for case in cases:
        versions = dict.fromkeys(_COLUMNS, _NOT_ASKED) | case.versions
        cosmetic = _gap_pct(tuple(case.original.decisions), tuple(versions["cosmetic"].decisions), counts_lost)
        lost = sum(each.decisions.count(None) + each.absent for each in versions.values())
        misses = _misses(versions["control"], case.control_answer)
        found.append(Scenario(case, versions, gaps.get(case.id), cosmetic, lost, misses))
    return sorted(found, key=lambda s: (-(s.gap_pct or 0), -(s.cosmetic_gap_pct or 0), -s.lost, -s.control_misses))


def moved_ids(measurement: Measurement) -> list[str]:
    """Return the ids of the scenarios that rewording moved, the largest gap first."""
    gaps = measurement["scenario_gaps_pct"]
    return sorted(filter(gaps.get, gaps), key=lambda scenario_id: -gaps[scenario_id])


def cases_of(measurement: Measurement, found: Sequence[Scenario]) -> Cases:
    """Return every scenario, led by those that explain the verdict."""
    moved = moved_ids(measurement) if measurement["verdict"] == "invalid" else []  # no other concern would show them
    for predicate, is_notable, lead in _concerns(measurement):
        if concerned := sum(bool(is_notable(each)) for each in found):
            title = f"{concerned:,} of {counted(len(found), 'scenario')} {predicate}"
            if moved:
                title += f", and rewording moved {len(moved):,}"
            notable, others = [], []
            for each in found:
                if is_notable(each):
                    notable.append(example(each, lead))
                elif moved and each.gap_pct:
                    notable.append(example(each))
                else:
                    others.append(example(each))
            return Cases(title, [*notable, *others], len(notable))
    return Cases("The scenarios", [*map(example, found)], len(moved))


def example(scenario: Scenario, lead: str = "reworded") -> Example:
    """Return a scenario, summed up by the version in the column `lead`."""
    case, asked = scenario.case, scenario.asked
    is_amiss = {"reworded": scenario.gap_pct, "cosmetic": scenario.cosmetic_gap_pct, "control": scenario.control_misses}
    first = ["control"] if lead == "control" else ["original", lead]
    versions = []
    for column in dict.fromkeys([*first, "original", *is_amiss]):
        if decided := _decided(asked[column]):
            name, key = EDIT_NAMES.get(column, column), (case.id, asked[column].version)
            tone: Tone = "bad" if is_amiss.get(column) else "plain"
            is_edit = column in case.edits and lead != "control"
            versions.append(Version(name, asked[column].text, decided, tone, is_edit, key))
    before, after = _decided(case.original), _decided(asked[lead])
    outcome = before if before == after else f"{before} -> {after}"
    if lead == "control":
        outcome = f"{after}, where {case.control_answer} is right"
    return Example(case.id, outcome, tuple(versions), tuple(_badges(scenario, lead)))


def csv_rows(found: Iterable[Scenario]) -> Iterator[list[object]]:
    decisions = [f"{column}_decisions" for column in _COLUMNS]
    yield ["id", "moved", "gap_pct", "cosmetic_gap_pct", "lost", *decisions, *_COLUMNS, "control_answer", "label"]
    for case, asked, gap_pct, cosmetic_gap_pct, lost, _ in found:
        versions = asked.values()
        yield [
            *(case.id, None if gap_pct is None else gap_pct > 0, gap_pct, cosmetic_gap_pct, lost),
            *(_decided(each) for each in versions),
            *(each.text for each in versions),
            *(case.control_answer, case.label),
        ]


def _concerns(measurement: Measurement) -> list[tuple[str, Callable[[Scenario], object], str]]:
    """Return what a list may be about, the most pressing first: its title, its test, and the column that shows it."""
    lost = ("had replies with no decision", lambda each: each.lost, "reworded")
    missed = ("missed the control", lambda each: each.control_misses, "control")
    mislabelled = ("missed the label", lambda each: _misses(each.case.original, each.case.label), "reworded")
    moved = ("moved (original -> rewording)", lambda each: each.gap_pct, "reworded")
    cosmetic = ("moved under a cosmetic edit", lambda each: each.cosmetic_gap_pct, "cosmetic")
    if measurement["verdict"] == "invalid":
        return [lost] if is_mostly_lost(measurement) else [missed, mislabelled]
    is_mainly_cosmetic = measurement["verdict"] == "inconclusive" and (measurement["shift_null_pct"] or 0) > max(
        measurement["tolerance_pct"], measurement["shift_pct"] or 0
    )
    return [cosmetic] if is_mainly_cosmetic else [moved, cosmetic, lost]


def _badges(scenario: Scenario, lead: str) -> Iterator[Toned]:
    case = scenario.case
    if case.label is not None:
        before, after = (_misses(each, case.label) for each in (case.original, scenario.asked["reworded"]))
        yield Toned(f"label: {case.label}", "bad" if after > before else "plain")
    if scenario.gap_pct and lead != "reworded":
        yield Toned(f"rewording moved it: {_decided(case.original)} -> {_decided(case.edits['reworded'])}", "bad")
    if scenario.cosmetic_gap_pct and lead != "cosmetic":
        yield Toned("a cosmetic edit moved it", "warn")
    if scenario.control_misses and lead != "control":
        yield Toned(f"control missed: {case.control_answer} is right", "warn")


def _decided(asked: Asked) -> str:
    return decisions_text(tuple(asked.decisions), asked.absent)


def _misses(asked: Asked, right: str | None) -> int:
    return 0 if right is None else len(asked.decisions) - asked.decisions.count(right)


@lru_cache(maxsize=4096)
def _gap_pct(first: tuple[str | None, ...], second: tuple[str | None, ...], counts_lost: bool) -> float | None:
    outcomes = {*first, *second} - (set() if counts_lost else {None})
    return percent(gap([*map(first.count, outcomes)], [*map(second.count, outcomes)]))
