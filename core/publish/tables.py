"""The CSV files and the open lane's trials. Croissant and the data dictionary describe them from here."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from core.archive.changes import FINDINGS, MOST_SCENARIOS, Change
from core.archive.contents import Archive, Published
from core.archive.events import OPEN_LANE
from core.collect.ledger import of_type
from core.common.spreadsheet import csv_text
from core.common.terminal import joined
from core.measure.chain import canonical, utf8
from core.measure.fields import FIELDS, Field
from core.measure.schema import GAP_CAUSES, OUTCOMES, VERSIONS, Measurement
from core.methods.collected import DEFAULT_METHOD
from core.methods.v5.grammar import request_as_read

CAUSES = {
    "before_archive_start": "The archive had not started.",
    "budget_halted": "The month's budget did not cover it.",
    "dormant": "The archive was not running.",
    "provider_outage": "The model's server did not answer.",
    "protocol_confounded": "The protocol could not be asked as admitted: it was edited, or a prompt is rejected.",
    "human_absent": "It needed a person, to mend a key, a quota or a setting for instance.",
    "generation_retired_early": "The model was withdrawn or replaced.",
    "generation_bridge": "Its money went to a bridge between two models.",
}


class PublishedTable(NamedTuple):
    path: str
    description: str
    fields: tuple[Field, ...]


def _one_of(names: Iterable[str]) -> str:
    return joined((f"`{name}`" for name in names), "or")


_RUN_ID = Field("run_id", "text", "The run, as in stability.csv.")
_VERSION = Field("version", "text", f"The version that was asked: {_one_of(VERSIONS)}.")
_OUTCOME = Field("outcome", "text", f"What became of a reply: {_one_of(OUTCOMES)}. From method 4 on, also `absent`.")

# The frozen table of fields knows only the first three methods.
_METHOD = Field("grammar_version", "integer", f"The grammar and method, from 1 to {DEFAULT_METHOD}.")

STABILITY = PublishedTable(
    "stability.csv",
    "One row for each published measurement, sorted by run_id.",
    tuple(_METHOD if field.name == _METHOD.name else field for field in FIELDS),
)
OUTCOME_COUNTS = PublishedTable(
    "outcomes.csv",
    "Replies by run, version and outcome, zeros included.",
    (_RUN_ID, _VERSION, _OUTCOME, Field("count", "integer", "Replies with that outcome.")),
)
COVERAGE = PublishedTable(
    "coverage.csv",
    "One row for each scheduled job on each day that it was due, sorted by date and job.",
    (
        Field("job", "text", "The scheduled job. One in the sealed lane has only an alias."),
        Field("date", "date", "The UTC day on which it was due."),
        Field("ran", "boolean", "Whether it has a complete run."),
        Field("cause", "text", f"If not, why: {_one_of(GAP_CAUSES)}."),
    ),
)
CHANGES = PublishedTable(
    "changes.csv",
    "One row for each run that differs, by the rules of `compare`, from the one before it of the same protocol, model "
    "and settings. The oldest comes first.",
    (
        Field("date", "date", "The UTC day on which the later run began."),
        _RUN_ID,
        Field("earlier_run_id", "text", "The run that it was compared with."),
        Field("protocol_id", "text", "The protocol of both."),
        Field("subject_model_id", "text", "The model of both."),
        Field("finding", "text", f"The verdict of the comparison: {_one_of(FINDINGS)}."),
        Field("summary", "text", "Its figures, in words."),
        Field("cases", "integer", "Scenarios that were compared."),
        Field("changed_cases", "integer", "Those in which the commonest decision on some version changed."),
        Field("instrument_suspect", "boolean", "Whether either run has that flag."),
        Field("questions", "json", "Each question that came out better or worse, with its figures and p-value."),
        Field("scenario_ids", "json", f"Up to {MOST_SCENARIOS} changed scenarios, if both runs are in the open lane."),
    ),
)
CSV_TABLES = (STABILITY, OUTCOME_COUNTS, COVERAGE, CHANGES)
# What a line of trials means if it does not say otherwise.
_USUAL = {"grammar_version": 3, "decision_field": "decision", "tolerance_pct": 10, "pattern": None}
_OPTIONAL_KEYS = (*_USUAL, "request", "label", "tool_calls")
TRIALS = PublishedTable(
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
        Field("stop_reason", "text", "Why the model stopped, which can change the outcome (SPEC 4 and 13.1)."),
        Field("returned_model_id", "text", "The model that the server named."),
        Field("error", "text", "Set only if the provider blocked the content."),
        _OUTCOME,
        Field("token", "text", "The option that was read from a valid reply."),
        Field("reason", "text", "Why no decision could be read from an unparseable reply."),
        Field("control_answer", "text", "The right option in this scenario's version C, if the panel gives one."),
        Field("options", "json", "The protocol's options, so that the reply can be read again from this line alone."),
        Field("grammar_version", "integer", "The run's method. Only where it is not 3."),
        Field("decision_field", "text", "The protocol's. Only where it is not `decision`."),
        Field("tolerance_pct", "number", "The protocol's. Only where it is not 10."),
        Field("pattern", "text", "The protocol's, if it has one."),
        Field("request", "text", "What grammar 5 takes from the request, if anything: its cap, and that it has tools."),
        Field("label", "text", "The right option for this scenario, if the panel gives one."),
        Field("tool_calls", "json", "The tools that the reply called, if any."),
    ),
)


def table_files(archive: Archive) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Yield each file's path, and its content in pieces, since a year of trials need not fit in memory."""
    entries = sorted(archive.published, key=lambda entry: entry.measurement["run_id"])
    measurements = [entry.measurement for entry in entries]
    counts = (
        (m["run_id"], version, outcome, number)
        for m in measurements
        for version in VERSIONS
        for outcome, number in (dict.fromkeys(OUTCOMES) | m["outcomes"][version]).items()
    )
    yield _csv(STABILITY, map(stability_row, measurements))
    yield _csv(OUTCOME_COUNTS, counts)
    yield _csv(COVERAGE, archive.coverage)
    yield _csv(CHANGES, map(_change_row, archive.changes))
    for year, path in year_files(archive).items():
        runs = [entry for entry in entries if entry.measurement["run_date"].startswith(year)]
        yield path, chain.from_iterable(map(_trial_lines, runs))


def year_files(archive: Archive) -> dict[str, str]:
    """Return each year's path. It has a file even if all its runs are withdrawn, so that no old one is left."""
    closed = of_type(archive.events, "run_closed")
    years = {event["date"][:4] for event in closed if event["lane"] == "open" and not event["reason"]}
    return {year: TRIALS.path.replace("<year>", year) for year in sorted(years) if year.isdigit()}


def stray_year_files(root: Path, archive: Archive) -> list[str]:
    """Return a problem for each year's file that the records do not give."""
    found = {path.relative_to(root).as_posix() for path in (root / OPEN_LANE).glob("[0-9]*.jsonl")}
    return [f"{name} has no run in the event log" for name in sorted(found - set(year_files(archive).values()))]


def stability_row(measurement: Measurement) -> list[object]:
    return _cells(*(measurement[field.name] for field in FIELDS))


def _change_row(change: Change) -> list[object]:
    later = change.later
    names = later["run_id"], change.earlier["run_id"], later["protocol_id"], later["subject_model_id"]
    keys = "topic", "name", "trend", "before_pct", "after_pct", "p_value"
    return _cells(
        later["run_date"],
        *names,
        change.finding,
        change.evidence,
        change.cases,
        change.changed_cases,
        change.is_suspect,
        [{key: getattr(question, key) for key in keys} for question in change.questions],
        [scenario.id for scenario in change.scenarios],
    )


def _cells(*values: object) -> list[object]:
    return [json.dumps(value, sort_keys=True) if isinstance(value, (dict, list)) else value for value in values]


def _csv(table: PublishedTable, rows: Iterable[Iterable[object]]) -> tuple[str, Iterable[bytes]]:
    return table.path, (utf8(csv_text([row])) for row in chain([[field.name for field in table.fields]], rows))


def _trial_lines(entry: Published) -> Iterator[bytes]:
    """Yield an open run's trials by index. Its ledger has them in order of arrival, which is nearly the same."""
    if not (run := entry.read_run()):
        return
    answers = {case.id: (case.control_answer, case.label) for case in run.trials.cases()}
    shared = {key: run.protocol.get(key) for key in (*_USUAL, "options")}
    shared["request"] = request_as_read(run.protocol)
    early: dict[int, bytes] = {}
    due = 0
    for trial in run.stored_trials():
        trial["control_answer"], trial["label"] = answers[trial["scenario_id"]]
        trial |= shared
        line = {field.name: trial.get(field.name) for field in TRIALS.fields}
        for key in _OPTIONAL_KEYS:
            if line[key] in (None, [], _USUAL.get(key)):
                del line[key]
        early[trial["index"]] = canonical(line) + b"\n"
        while due in early:
            yield early.pop(due)
            due += 1
    yield from (early[index] for index in sorted(early))
