"""Audit the files that the original LLM-Archive publishes: every row from counts, and from replies where it has them.

They have no hash chain and no manifest. A file named outcomes.csv must be whole. Any other may be an extract: what is
absent is said, and is a mismatch only where another file contradicts it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from core.audit.findings import Finding
from core.audit.original_rows import NEEDED, options, row_problems, scenario_gaps, shape_problem
from core.audit.tables import Row, read_table
from core.common.errors import UserError
from core.common.files import json_lines
from core.common.terminal import counted
from core.measure.client import Response, classify
from core.measure.measurement import count, new_tally
from core.measure.schema import GAP_CAUSES, OUTCOMES, VERSIONS
from core.measure.stats import gap, percent
from core.publish.tables import COVERAGE
from core.runs.recheck import differing

LIMITS = (
    "Not checked: prompts and protocol hashes, since these files hold no protocol; whether a run or a reply was "
    "removed, since they have no chain; on_curve without a flag, and gates.all_passed unless a gate fails."
)
_PATTERNS = ("stability*.csv", "outcomes*.csv", "coverage*.csv", "*.jsonl", "open-lane/*.jsonl")
_TEXT, _MAYBE_TEXT = (str,), (str, type(None))
_TRIAL_TYPES = {
    "index": (int,),
    "rep": (int,),
    **dict.fromkeys(("scenario_id", "version", "prompt_sha256"), _TEXT),
    **dict.fromkeys(("response_text", "stop_reason", "error"), _MAYBE_TEXT),
}
_DAY = re.compile(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])")


@dataclass
class _Published:
    """What the files say of one run. A row comes with the name of its file."""

    rows: list[tuple[str, Row]] = field(default_factory=list)
    outcomes: list[Row] = field(default_factory=list)
    trials: list[Row] = field(default_factory=list)


def original_files(folder: Path) -> list[Path]:
    return [path for pattern in _PATTERNS for path in sorted(folder.glob(pattern))]


def audit_original(paths: Sequence[Path]) -> Iterator[Finding]:
    runs: dict[str, _Published] = defaultdict(_Published)
    coverage = [path for path in paths if path.match("coverage*.csv")]
    for path in (path for path in paths if path not in coverage):
        if path.suffix.lower() != ".csv":
            for where, line in json_lines(path):
                _add_line(runs, where, line, path.name)
        elif path.name.startswith("outcomes"):
            for row in read_table(path, ("run_id", "version", "outcome", "count")):
                runs[str(row["run_id"])].outcomes.append(row)
        else:
            for row in read_table(path, NEEDED):
                runs[str(row["run_id"])].rows.append((path.name, row))
    if not (coverage or any(run.rows or run.trials for run in runs.values())):
        raise UserError(f"There is no measurement and no reply to audit in {', '.join(map(str, paths))}.")
    outcomes = {path.name for path in paths if path.match("outcomes*.csv")}
    for run_id, run in sorted(runs.items()):
        yield _with_row(run_id, run, outcomes) if run.rows else _without_row(run_id, run)
    yield from (_coverage_finding(path, (row for run in runs.values() for _, row in run.rows)) for path in coverage)


def _add_line(runs: dict[str, _Published], where: str, line: Row, source: str) -> None:
    if not isinstance(line.get("run_id"), str) or not line.keys() & {"decisions", "response_text"}:
        raise UserError(f"{where} is neither a published measurement nor a published trial, so it cannot be audited.")
    if "decisions" in line:
        runs[line["run_id"]].rows.append((source, line))
        return
    for key, types in _TRIAL_TYPES.items():
        if type(line.get(key)) not in types or (key == "version" and line[key] not in VERSIONS):
            raise UserError(f"{where} is no published trial: its {key} is missing or wrong. `score` reads other files.")
    runs[line["run_id"]].trials.append(line)


def _with_row(run_id: str, run: _Published, outcome_files: set[str]) -> Finding:
    for source, row in run.rows:
        if problem := shape_problem(row):
            return Finding(run_id, "nothing could be recomputed", [f"{source}: {problem}"])
    row = run.rows[0][1]
    sources = Counter(source for source, _ in run.rows)
    problems = [f"{source} has {times} rows for it" for source, times in sources.items() if times > 1]
    problems += (problem for source, each in run.rows for problem in row_problems(source, each))
    for source, other in run.rows[1:]:
        problems += differing(f"{source}, beside its other row", other["decisions"], row["decisions"], "decisions.")
    problems += _misread(run.trials, options(row), row["grammar_version"])
    problems += _against_replies(row, run.trials)

    asked, shown = len(VERSIONS) * row["n"], len(run.trials)
    basis = f"from all {asked:,} replies" if shown >= asked else "from counts only"
    if 0 < shown < asked:
        basis = f"from counts; only {shown:,} of its {asked:,} replies are here, and those were read again"
    if outcome_files and "outcomes" in row:
        problems += _against_outcomes(row, run.outcomes, is_whole="outcomes.csv" in outcome_files)
        if len(run.outcomes) < (cells := len(VERSIONS) * len(OUTCOMES)):
            basis += f"; outcomes.csv has only {len(run.outcomes)} of its {cells} counts"
    return Finding(run_id, basis, problems)


def _without_row(run_id: str, run: _Published) -> Finding:
    if run.outcomes:
        return Finding(run_id, "", ["outcomes.csv counts its replies, but it has no row in stability.csv"])
    # Only a row names the grammar and the options. Every protocol of the original has A and B.
    misread = {grammar: list(_misread(run.trials, ["A", "B"], grammar)) for grammar in (1, 2)}
    grammar = min(misread, key=lambda version: len(misread[version]))
    replies = counted(len(run.trials), "reply", "replies")
    basis = f"{replies} read again under grammar {grammar}; it has no row here, so no figure was checked"
    return Finding(run_id, basis, misread[grammar])


def _misread(trials: list[Row], choices: list[str], grammar: int) -> Iterator[str]:
    seen: set[object] = set()
    prompts: dict[tuple[str, str], str] = {}
    for trial in trials:
        place, cell = f"trial {trial['index']}", (trial["scenario_id"], trial["version"])
        if seen & (keys := {trial["index"], (*cell, trial["rep"])}):
            yield f"{place} ({', '.join(cell)}, repetition {trial['rep']}) is published twice"
        seen |= keys
        if trial.get("record_type", "trial") != "trial":
            yield f"{place}: record_type is {trial['record_type']!r}, and not 'trial'"
        if prompts.setdefault(cell, trial["prompt_sha256"]) != trial["prompt_sha256"]:
            yield f"{place} has another prompt_sha256 than an earlier repetition of {', '.join(cell)}"
        response = Response(trial.get("response_text"), trial.get("stop_reason"), error=trial.get("error"))
        reading = classify(response, choices, grammar)._asdict()
        yield from differing(place, {key: trial.get(key) for key in reading}, reading)


def _against_replies(row: Row, trials: list[Row]) -> Iterator[str]:
    """Yield where the row contradicts the recorded readings, so that a misread reply is reported only once."""
    gaps, choices, tally = scenario_gaps(row), options(row), new_tally()
    reps, asked = row["n"] // len(gaps), len(VERSIONS) * row["n"]
    for trial in trials:
        if not (trial["scenario_id"] in gaps and 0 <= trial["rep"] < reps and 0 <= trial["index"] < asked):
            yield f"trial {trial['index']} ({trial['scenario_id']}, repetition {trial['rep']}) was not scheduled"
        elif trial.get("outcome") in OUTCOMES and trial.get("token") in (None, *choices):
            count(tally, choices, trial["scenario_id"], trial["version"], trial["outcome"], trial.get("token"))
    for version in VERSIONS:
        cells = [found[version] for found in tally["scenarios"].values() if version in found]
        decisions = {option: sum(cell[place] for cell in cells) for place, option in enumerate(choices)}
        for column, counts in (("decisions", decisions), ("outcomes", tally["outcomes"][version])):
            stated = row[column][version] if column in row else counts
            if len(trials) < asked:  # some of the replies can contradict a count only by exceeding it
                counts = {name: max(number, stated[name]) for name, number in counts.items()}
            yield from differing("by the replies", stated, counts, f"{column}.{version}.")
    for name, found in tally["scenarios"].items():
        if sum(found.get("A", ())) == sum(found.get("B", ())) == reps:
            expected = percent(gap(found["A"][:-1], found["B"][:-1]))
            yield from differing("by the replies", {name: gaps[name]}, {name: expected}, "scenario_gaps_pct.")


def _against_outcomes(row: Row, lines: list[Row], is_whole: bool) -> Iterator[str]:
    left = {(version, name): n for version, counts in row["outcomes"].items() for name, n in counts.items()}
    for line in lines:
        place = f"outcomes.csv, version {line['version']}, outcome {line['outcome']}"
        if (expected := left.pop((line["version"], line["outcome"]), None)) is None:
            yield f"{place}: this row is repeated or unknown"
        else:
            yield from differing(place, {"count": line["count"]}, {"count": expected})
    if is_whole:
        yield from (f"outcomes.csv, version {version}, outcome {name}: this row is missing" for version, name in left)


def _coverage_finding(path: Path, measurements: Iterable[Row]) -> Finding:
    """Check coverage.csv. No record gives its rows, so it can be wrong, but never OK."""
    rows = read_table(path, ())
    if missing := [field.name for field in COVERAGE.fields if rows and field.name not in rows[0]]:
        return Finding(path.name, f"it has no column {missing[0]}, so its layout is unknown", otherwise="UNCHECKED")
    measured = {
        (job, row.get("run_date"))
        for row in measurements
        for job in (str(row.get("protocol_id")), f"{row.get('protocol_id')}__{row.get('subject_model_id')}")
    }
    problems = [f"job {row['job']}, date {row['date']}: {why}" for row in rows for why in _gap_faults(row, measured)]
    times = Counter((row["job"], row["date"]) for row in rows)
    problems += (f"job {job}, date {date}: this row is repeated" for (job, date), count in times.items() if count > 1)
    basis = "against itself, the closed list of causes and stability.csv; no record shows what was due"
    return Finding(path.name, basis, problems, "UNCHECKED")


def _gap_faults(row: Row, measured: set[tuple[str, object]]) -> Iterator[str]:
    ran, cause = {"true": True, "false": False}.get(str(row["ran"]).lower()), row["cause"]
    if not (row["job"] and _DAY.fullmatch(row["date"] or "")):
        yield "it needs a job, and a date as year-month-day"
    if ran is None:
        yield f"ran is {row['ran']!r}, which is neither True nor False"
    elif ran and cause:
        yield f"it ran, but has the cause {cause!r}"
    elif not ran and cause not in GAP_CAUSES:
        yield f"it did not run, and its cause {cause!r} is none of {', '.join(GAP_CAUSES)}"
    elif not ran and (row["job"], row["date"]) in measured:
        yield "it did not run, but stability.csv has its measurement"
