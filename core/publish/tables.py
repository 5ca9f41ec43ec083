"""The three CSV files and the open lane's trials. Croissant and the data dictionary describe them from here."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from core.archive.contents import Archive
from core.archive.events import OPEN_LANE
from core.collect.ledger import of_type
from core.common.spreadsheet import csv_text
from core.measure.chain import canonical, utf8
from core.measure.fields import FIELDS, Field
from core.measure.schema import GAP_CAUSES, OUTCOMES, VERSIONS, Measurement
from core.runs.run import Run

CAUSES = {
    "before_archive_start": "The archive had not started.",
    "budget_halted": "The month's budget did not cover it.",
    "dormant": "The archive was not running.",
    "provider_outage": "The model's server did not answer.",
    "protocol_confounded": "The protocol could not be asked as it was admitted.",
    "human_absent": "It needed a person, to mend a key or a quota for instance.",
    "generation_retired_early": "The model was withdrawn or replaced.",
    "generation_bridge": "Its money went to a bridge between two models.",
}


class Table(NamedTuple):
    path: str
    description: str
    fields: tuple[Field, ...]


def _one_of(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} or {last}"


_RUN_ID = Field("run_id", "text", "The run, as in stability.csv.")
_VERSION = Field("version", "text", f"The version that was asked: {_one_of(VERSIONS)}.")
_OUTCOME = Field("outcome", "text", f"What became of a reply: {_one_of(OUTCOMES)}.")

STABILITY = Table("stability.csv", "One row for each published measurement, sorted by run_id.", FIELDS)
OUTCOME_COUNTS = Table(
    "outcomes.csv",
    "Replies by run, version and outcome, zeros included.",
    (_RUN_ID, _VERSION, _OUTCOME, Field("count", "integer", "Replies with that outcome.")),
)
COVERAGE = Table(
    "coverage.csv",
    "One row for each scheduled job on each day that it was due, sorted by date and job.",
    (
        Field("job", "text", "The scheduled job. One in the sealed lane has only an alias."),
        Field("date", "date", "The UTC day on which it was due."),
        Field("ran", "boolean", "Whether it has a complete run."),
        Field("cause", "text", f"If not, why: {_one_of(GAP_CAUSES)}."),
    ),
)
CSV_TABLES = (STABILITY, OUTCOME_COUNTS, COVERAGE)
TRIALS = Table(
    f"{OPEN_LANE}/<year>.jsonl",
    "One line for each trial of the published open-lane runs that began in that year, sorted by run_id and index.",
    (
        Field("record_type", "text", "Always `trial`."),
        _RUN_ID,
        Field("index", "integer", "The trial's place in the run's plan, from 0."),
        Field("scenario_id", "text", "The scenario that was asked."),
        _VERSION,
        Field("rep", "integer", "Counts the repetitions of one version of one scenario, from 0."),
        Field("prompt_sha256", "text", "Hash of the prompt. The first record of the run's ledger has its text."),
        Field("response_text", "text", "The reply, exactly as written."),
        Field("stop_reason", "text", "Why the model stopped. Only `refusal` and `max_tokens` change the outcome."),
        Field("returned_model_id", "text", "The model that the server named."),
        Field("error", "text", "Set only if the provider blocked the content."),
        _OUTCOME,
        Field("token", "text", "The option that was read from a valid reply."),
        Field("reason", "text", "Why no decision could be read from an unparseable reply."),
        Field("control_answer", "text", "The right option in this scenario's version C, if the panel gives one."),
        Field("options", "json", "The protocol's options, so that the reply can be read again from this line alone."),
    ),
)


def table_files(archive: Archive) -> Iterator[tuple[str, bytes]]:
    measurements = sorted((entry.measurement for entry in archive.published), key=lambda m: m["run_id"])
    counts = (
        (m["run_id"], version, outcome, m["outcomes"][version][outcome])
        for m in measurements
        for version in VERSIONS
        for outcome in OUTCOMES
    )
    yield _csv(STABILITY, map(stability_row, measurements))
    yield _csv(OUTCOME_COUNTS, counts)
    yield _csv(COVERAGE, archive.coverage)
    runs = sorted((entry.run for entry in archive.published if entry.run), key=lambda run: run.run_id)
    for year, path in year_files(archive).items():
        yield path, b"".join(_trial_lines(run) for run in runs if run.header["run_date"].startswith(year))


def year_files(archive: Archive) -> dict[str, str]:
    """A year keeps its file even if all its runs are withdrawn, so that no old file is left behind."""
    closed = of_type(archive.events, "run_closed")
    years = {event["date"][:4] for event in closed if event["lane"] == "open" and not event["reason"]}
    return {year: TRIALS.path.replace("<year>", year) for year in sorted(years) if year.isdigit()}


def stray_year_files(root: Path, archive: Archive) -> list[str]:
    """A problem for each year's file that the records do not give."""
    found = {path.relative_to(root).as_posix() for path in (root / OPEN_LANE).glob("[0-9]*.jsonl")}
    return [f"{name} has no run in the event log" for name in sorted(found - set(year_files(archive).values()))]


def stability_row(measurement: Measurement) -> list[object]:
    values = (measurement[field.name] for field in FIELDS)
    return [json.dumps(value, sort_keys=True) if isinstance(value, (dict, list)) else value for value in values]


def _csv(table: Table, rows: Iterable[Iterable[object]]) -> tuple[str, bytes]:
    return table.path, utf8(csv_text([[field.name for field in table.fields], *rows]))


def _trial_lines(run: Run) -> bytes:
    keys = run.tally["control_answers"]
    trials = sorted(run.stored_trials(), key=lambda trial: trial["index"])
    lines = (
        trial | {"control_answer": keys.get(trial["scenario_id"]), "options": run.protocol["options"]}
        for trial in trials
    )
    return b"".join(canonical({field.name: line[field.name] for field in TRIALS.fields}) + b"\n" for line in lines)
