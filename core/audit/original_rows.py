"""Recompute one row of the original LLM-Archive (methods 1 and 2) from the counts that it publishes."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, cast

from core.audit.tables import Row
from core.measure.fields import FIELDS
from core.measure.measurement import pooled
from core.measure.rng import seed
from core.measure.schema import LANES, OUTCOMES, REWORDING_TYPES, SERIES, VERSIONS, Design
from core.measure.stats import exact
from core.runs.names import RunName, folder_safe
from core.runs.recheck import differing

NEEDED = ("run_id", "run_date", "protocol_id", "subject_model_id", "grammar_version", "n", "decisions")
MAX_N = 2000  # these methods take 30,000 random draws for each trial of A; the original's largest n is 120
_DEFAULTS = {field.name: field.default for field in FIELDS if field.default is not None}
_ARCHIVE_FLAGS = ("instrument_suspect", "exploratory")  # no count gives them
_CLOSED_LISTS: dict[str, tuple[object, ...]] = {
    "record_type": ("measurement",),
    "schema_version": (1, 2, 3),
    "rewording_type": (*REWORDING_TYPES, None),
    "series": (*SERIES, None),
    "lane": LANES,
}


def shape_problem(row: Row) -> str | None:
    """Return why nothing can be recomputed from the row. The other functions here take only rows that pass."""
    n, decisions, gaps = row.get("n"), row.get("decisions"), scenario_gaps(row)
    if row.get("grammar_version") not in (1, 2):
        return "grammar_version is not 1 or 2. A row of method 3 is audited with its archive's open-lane folder."
    if not all(isinstance(row.get(name), str) for name in ("run_date", "protocol_id", "subject_model_id")):
        return "run_date, protocol_id and subject_model_id must be text"
    if type(n) is not int or not 0 < n <= MAX_N:
        return f"n must be a whole number from 1 to {MAX_N:,}"
    if not (_are_counts(decisions) and 2 <= len(options(row)) <= 255):
        return "decisions must count the same 2 to 255 options for each of the four versions"
    if any(sum(counts.values()) > n for counts in row["decisions"].values()):
        return f"decisions counts more than n = {n} replies to one version"
    if "outcomes" in row and not (_are_counts(row["outcomes"]) and row["outcomes"]["A"].keys() == set(OUTCOMES)):
        return "outcomes must count each outcome for each of the four versions"
    if not gaps or n % len(gaps) or not all(map(_is_gap, gaps.values())):
        return f"scenario_gaps_pct must give each scenario a percentage or null, and their number must divide n = {n}"
    if not isinstance(row.get("flags", []), list):
        return "flags must be a list"
    return None


def options(row: Row) -> list[str]:
    return sorted(row["decisions"]["A"])


def scenario_gaps(row: Row) -> dict[str, Any]:
    """Return the gaps by scenario. Extracts of the table may list the gaps without their ids."""
    gaps = row.get("scenario_gaps_pct")
    if isinstance(gaps, list):
        return {f"s{number:02}": gap for number, gap in enumerate(gaps, 1)}
    return gaps if isinstance(gaps, dict) else {}


def row_problems(source: str, row: Row) -> Iterator[str]:
    yield from _unlisted_values(source, row)
    published = scenario_gaps(row)
    reps = row["n"] // len(published)
    # A gap is published rounded. Its denominator divides the product of two counts of valid replies.
    gaps = {
        name: None if gap is None else (exact(gap) / 100).limit_denominator(reps * reps)
        for name, gap in published.items()
    }
    design = _DEFAULTS | {"grammar_version": row["grammar_version"], "options": options(row)}
    decisions = {version: [row["decisions"][version][option] for option in options(row)] for version in VERSIONS}
    stream_seed = seed(row["protocol_id"], row["run_date"], row["subject_model_id"])
    expected = pooled(cast(Design, design), decisions, dict.fromkeys(VERSIONS, int(row["n"])), gaps, stream_seed, {})
    _add_archive_fields(expected, row)
    found = {column: row[column] for column in expected if column in row} | {"scenario_gaps_pct": published}
    yield from differing(source, found, {column: expected[column] for column in found})
    for version, counts in row.get("outcomes", {}).items():
        totals = {"valid": counts["valid"], "sum": sum(counts.values())}
        right = {"valid": sum(decisions[version]), "sum": row["n"]}
        yield from differing(source, totals, right, f"outcomes.{version}.")
    if not _gaps_fit_totals(list(gaps.values()), decisions["A"], decisions["B"], reps):
        yield f"{source}: no replies give both these scenario_gaps_pct and the totals in decisions"


def _unlisted_values(source: str, row: Row) -> Iterator[str]:
    for column, allowed in _CLOSED_LISTS.items():
        if column in row and row[column] not in allowed:
            listed = ", ".join(map(str, filter(None, allowed)))
            yield f"{source}: {column} is {row[column]!r}, which is none of {listed}"
    named = [part for part in row["protocol_id"].split("__")[1:-1] if part in REWORDING_TYPES]
    if named and row.get("rewording_type", named[0]) not in named:
        yield f"{source}: rewording_type is {row['rewording_type']!r}, but protocol_id says {named[0]}"


def _add_archive_fields(expected: Row, row: Row) -> None:
    """Add what is known of the fields that also depend on things which the original does not publish."""
    expected["flags"] += [flag for flag in _ARCHIVE_FLAGS if flag in row.get("flags", ())]
    if expected["flags"] or row.get("lane") == "sealed":
        expected["on_curve"] = False
    gates = expected["gates"]
    has_failed = not all(all(gates[pair].values()) for pair in ("A-B", "A-A_prime", "A-C"))
    if not has_failed and isinstance(row.get("gates"), dict):
        gates["all_passed"] = row["gates"].get("all_passed")
    model = row["subject_model_id"]
    if "replicate_index" in row and folder_safe(model) == model:
        expected["run_id"] = str(RunName(row["run_date"], row["protocol_id"], model, row["replicate_index"]))


def _gaps_fit_totals(gaps: list[Fraction | None], a: list[int], b: list[int], reps: int) -> bool:
    lost = 2 * reps * len(gaps) - sum(a) - sum(b)
    moved = [reps * gap for gap in gaps if gap is not None]
    # The totals differ by no more than the scenarios do, plus the lost replies. A null gap is a wholly lost cell.
    if sum(abs(x - y) for x, y in zip(a, b, strict=True)) > 2 * sum(moved) + lost or reps * gaps.count(None) > lost:
        return False
    if lost:
        return True
    if any(replies.denominator > 1 for replies in moved):
        return False
    if len(a) > 2:
        return True
    # With two options, each scenario's moved replies go one way or the other, and must net to the difference.
    nets = {0}
    for replies in map(int, moved):
        nets = {net + step for net in nets for step in (replies, -replies)}
    return a[0] - b[0] in nets


def _are_counts(table: Any) -> bool:
    return (
        isinstance(table, dict)
        and table.keys() == set(VERSIONS)
        and all(isinstance(counts, dict) for counts in table.values())
        and all(counts.keys() == table["A"].keys() for counts in table.values())
        and all(type(count) is int and count >= 0 for counts in table.values() for count in counts.values())
    )


def _is_gap(value: Any) -> bool:
    return value is None or (type(value) in (int, float) and 0 <= value <= 100)
