"""Compare an archive's tables and trial files, value by value, with what its records give.

Values are compared and not bytes, and a release only ever adds columns at the end, so the files of an earlier or a
later release can be audited too.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from core.archive.contents import Archive
from core.audit.tables import Row, parse_table, read_table
from core.common.errors import UserError
from core.common.files import json_lines
from core.publish.tables import COVERAGE, OUTCOME_COUNTS, STABILITY, TRIALS, table_files
from core.runs.recheck import differing


class Layout(NamedTuple):
    keys: tuple[str, ...]  # the columns that tell its rows apart
    first_width: int  # how many columns it had in the first release


class Difference(NamedTuple):
    subject: str  # a run, or else the file
    problem: str


class Comparison(NamedTuple):
    path: str
    differences: list[Difference]
    unknown_columns: Sequence[str] = ()  # from a later release


_LAYOUTS = {
    STABILITY.path: Layout(("run_id",), 70),
    OUTCOME_COUNTS.path: Layout(("run_id", "version", "outcome"), 4),
    COVERAGE.path: Layout(("job", "date"), 4),
}
_TRIAL_KEYS = ("run_id", "index")
_FIRST_TRIAL_KEYS = frozenset(field.name for field in TRIALS.fields[:16])  # those of the first release
_OF_THE_SCHEMA = {"schema_version", "schema_sha256"}


def compare_data(root: Path, archive: Archive, damaged: Collection[str]) -> Iterator[Comparison]:
    """The rows of damaged runs are passed over: there is nothing sound to compare them with."""
    for name, content in table_files(archive):
        try:
            if not (root / name).is_file():
                yield Comparison(name, [Difference(name, "it is missing")])
            elif (root / name).read_bytes().replace(b"\r", b"") == content.replace(b"\r", b""):
                yield Comparison(name, [])
            else:
                yield (_table if name in _LAYOUTS else _trials)(root, name, content, damaged)
        except UserError as error:
            yield Comparison(name, [Difference(name, str(error))])


def _table(root: Path, name: str, content: bytes, damaged: Collection[str]) -> Comparison:
    layout, text = _LAYOUTS[name], content.decode()
    columns = text.partition("\n")[0].strip().split(",")
    expected, found = parse_table(text, name, ()), read_table(root / name, columns[: layout.first_width])
    stored = list(found[0]) if found else columns
    shared = [column for column in columns if column in stored and (stored == columns or column not in _OF_THE_SCHEMA)]
    expected = [{column: row[column] for column in shared} for row in expected]
    differences = list(_rows(name, layout.keys, expected, found, damaged))
    return Comparison(name, differences, [column for column in stored if column not in columns])


def _trials(root: Path, name: str, content: bytes, damaged: Collection[str]) -> Comparison:
    expected, found = [json.loads(line) for line in content.splitlines()], [row for _, row in json_lines(root / name)]
    stored = _FIRST_TRIAL_KEYS.union(*found)
    unknown = sorted(stored - expected[0].keys()) if expected else []
    expected = [{key: value for key, value in row.items() if key in stored} for row in expected]
    return Comparison(name, list(_rows(name, _TRIAL_KEYS, expected, found, damaged)), unknown)


def _rows(
    name: str, keys: Sequence[str], expected: list[Row], found: list[Row], damaged: Collection[str]
) -> Iterator[Difference]:
    def key_of(row: Row) -> tuple[str, str]:
        """The row's subject, and its place within that."""
        within = [f"{key} {row.get(key)}" for key in keys if key != "run_id"]
        return str(row.get("run_id")) if "run_id" in keys else name, ", ".join([name, *within])

    waiting = {key_of(row): (number, row) for number, row in enumerate(expected)}
    order = []
    for row in found:
        subject, place = key_of(row)
        if (subject, place) in waiting:
            number, right = waiting.pop((subject, place))
            order.append(number)
            stored = {column: row[column] for column in right if column in row}
            yield from (Difference(subject, problem) for problem in differing(place, stored, right))
        elif subject not in damaged:
            yield Difference(subject, f"{place}: this row is repeated, or the records do not give it")
    yield from (Difference(subject, f"{place}: this row is missing") for subject, place in waiting)
    if order != sorted(order):
        yield Difference(name, "its rows are out of order")
