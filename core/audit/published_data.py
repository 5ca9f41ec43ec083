"""Compare every rendered file of an archive with what its records give.

A release only ever adds columns at the end, so tables and trials are compared value by value, whichever release
wrote them. The other files may be drawn otherwise by another release, and are then UNCHECKED, never OK.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from core import __version__
from core.archive.contents import Archive
from core.audit.tables import Row, read_table
from core.common.errors import UserError
from core.common.files import json_lines
from core.common.terminal import counted, excerpt
from core.publish.feed import FEED
from core.publish.indexes import MANIFEST
from core.publish.render import drafted, first_difference
from core.publish.tables import CHANGES, COVERAGE, OUTCOME_COUNTS, STABILITY, TRIALS
from core.runs.recheck import differing


class TableForm(NamedTuple):
    keys: tuple[str, ...]  # the columns that tell its rows apart
    first_width: int  # how many columns it had in the first release


class FileDifference(NamedTuple):
    subject: str  # a run, or else the file
    problem: str


class CheckedFile(NamedTuple):
    path: str
    differences: Sequence[FileDifference] = ()
    unchecked: str = ""  # what could not be compared, and why


_FORMS = {
    STABILITY.path: TableForm(("run_id",), 70),
    OUTCOME_COUNTS.path: TableForm(("run_id", "version", "outcome"), 4),
    COVERAGE.path: TableForm(("job", "date"), 4),
}
_TRIAL_KEYS = ("run_id", "index")
_FIRST_TRIAL_KEYS = frozenset(field.name for field in TRIALS.fields[:16])  # those of the first release
_NOT_IN_FIRST_RELEASE = (CHANGES.path, FEED)
_OF_THE_SCHEMA = {"schema_version", "schema_sha256"}


def compare_files(root: Path, archive: Archive, release: str | None) -> Iterator[CheckedFile]:
    """Yield the comparison of each file but the manifest, which claims that `release` drew them."""
    damaged = {entry.run_id for entry in archive.left_out if entry.differences}  # nothing sound gives their rows
    with drafted(archive) as drafts:
        del drafts[MANIFEST.as_posix()]
        for name, draft in drafts.items():
            if (root / name).is_file():
                try:
                    yield _compared(name, root / name, draft, release, damaged)
                except UserError as error:
                    yield CheckedFile(name, [FileDifference(name, str(error))])
            elif release or name not in _NOT_IN_FIRST_RELEASE:
                yield CheckedFile(name, [FileDifference(name, "it is missing")])
            else:
                found = counted(len(archive.changes), "change")
                yield CheckedFile(name, (), f"the archive was rendered without it; the records give {found}")


def _compared(name: str, stored: Path, draft: Path, release: str | None, damaged: Collection[str]) -> CheckedFile:
    if not (difference := first_difference(stored, draft)):
        return CheckedFile(name)
    is_ours = release == __version__ or (not release and name in _NOT_IN_FIRST_RELEASE)
    if name in _FORMS:
        expected, found, unknown = _table(_FORMS[name], stored, draft, is_ours)
    elif stored.suffix == ".jsonl":
        expected, found, unknown = _trials(stored, draft, is_ours)
    elif is_ours:
        return CheckedFile(name, [FileDifference(name, difference)])
    else:
        other = f"release {excerpt(release, 20)}" if release else "an earlier release"
        why = f"it is not as this release draws it, and the manifest says that {other} drew it"
        return CheckedFile(name, (), f"{why}. Audit with that one, or read what `llm-archive render` draws")
    keys = _FORMS[name].keys if name in _FORMS else _TRIAL_KEYS
    differences, names = list(_rows(name, keys, expected, found, damaged)), excerpt(", ".join(unknown), 200)
    if unknown and (is_ours or not release):
        return CheckedFile(
            name, [*differences, FileDifference(name, f"the release that drew it does not write {names}")]
        )
    return CheckedFile(name, differences, names and f"against the records, but for {names}, unknown to this release")


def _table(form: TableForm, stored: Path, draft: Path, is_ours: bool) -> tuple[list[Row], list[Row], list[str]]:
    """Return the rows that are expected and found, and the columns that this release does not have."""
    with draft.open(encoding="utf-8") as file:
        columns = file.readline().strip().split(",")
    found = read_table(stored, columns if is_ours else columns[: form.first_width])
    present = list(found[0]) if found else columns
    shared = [name for name in columns if name in present and (present == columns or name not in _OF_THE_SCHEMA)]
    expected = [{name: row[name] for name in shared} for row in read_table(draft, ())]
    return expected, found, [name for name in present if name not in columns]


def _trials(stored: Path, draft: Path, is_ours: bool) -> tuple[list[Row], list[Row], list[str]]:
    """Return the lines that are expected and found, and the keys that the records do not give."""
    expected, found = ([row for _, row in json_lines(path)] for path in (draft, stored))
    present, known = _FIRST_TRIAL_KEYS.union(*found), _FIRST_TRIAL_KEYS.union(*expected)
    keys = known if is_ours else known & present
    expected, found = ([{key: row.get(key) for key in sorted(keys)} for row in rows] for rows in (expected, found))
    return expected, found, sorted(present - known)


def _rows(
    name: str, keys: Sequence[str], expected: list[Row], found: list[Row], damaged: Collection[str]
) -> Iterator[FileDifference]:
    def key_of(row: Row) -> tuple[str, str]:
        """Return the row's subject, and its place within that."""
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
            yield from (FileDifference(subject, problem) for problem in differing(place, stored, right))
        elif subject not in damaged:
            yield FileDifference(subject, f"{place}: this row is repeated, or the records do not give it")
    yield from (FileDifference(subject, f"{place}: this row is missing") for subject, place in waiting)
    if order != sorted(order):
        yield FileDifference(name, "its rows are out of order")
