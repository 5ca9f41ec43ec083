"""Compare every rendered file of an archive with what its records give.

A release only ever adds columns at the end, so tables and trials are compared value by value, whichever release
wrote them. The other files may be drawn otherwise by another release, and are then UNCHECKED, never OK.
"""

from collections import defaultdict
from pathlib import Path

from core import __version__
from core.archive.contents import Archive
from core.audit.findings import Finding
from core.audit.tables import Row, read_table
from core.common.errors import UserError
from core.common.files import json_lines
from core.common.terminal import counted, excerpt
from core.publish.feed import FEED
from core.publish.indexes import MANIFEST
from core.publish.render import drafted, first_difference
from core.publish.tables import CHANGES, COVERAGE, OUTCOME_COUNTS, STABILITY, TRIALS
from core.runs.recheck import differing

# How many columns each table had in the first release.
_FIRST_WIDTHS = {STABILITY.path: 70, OUTCOME_COUNTS.path: 4, COVERAGE.path: 4}
# What tells the rows of one run apart. Those of coverage.csv belong to no run.
_KEYS = {STABILITY.path: (), OUTCOME_COUNTS.path: ("version", "outcome"), COVERAGE.path: ("job", "date")}
_FIRST_TRIAL_KEYS = frozenset(field.name for field in TRIALS.fields[:16])  # those of the first release
_NOT_IN_FIRST_RELEASE = (CHANGES.path, FEED)
_OF_THE_SCHEMA = {"schema_version", "schema_sha256"}


Problems = dict[str, list[str]]


def compare_files(root: Path, archive: Archive, release: str | None) -> tuple[list[Finding], Problems]:
    """Compare each file but the manifest, which claims that `release` drew them.

    A row that differs is a problem of its run, and the file's own finding only names that run.
    """
    findings: list[Finding] = []
    by_run: Problems = defaultdict(list)
    with drafted(archive) as drafts:
        del drafts[MANIFEST.as_posix()]
        for name, draft in drafts.items():
            try:
                problems, unchecked = _compared(archive, name, root / name, draft, release)
            except UserError as error:
                problems, unchecked = {name: [str(error)]}, ""
            own = problems.pop(name, [])
            for run_id in sorted(problems):
                by_run[run_id] += problems[run_id]
                own.append(f"it differs for {run_id}, as above")
            findings.append(Finding(name, unchecked or "against the records", own, "UNCHECKED" if unchecked else "OK"))
    return findings, by_run


def _compared(archive: Archive, name: str, stored: Path, draft: Path, release: str | None) -> tuple[Problems, str]:
    """Return a file's problems, by run or else under its own name; and what could not be compared, and why."""
    if not stored.is_file():
        if release or name not in _NOT_IN_FIRST_RELEASE:
            return {name: ["it is missing"]}, ""
        return {}, f"the archive was rendered without it; the records give {counted(len(archive.changes), 'change')}"
    if not (difference := first_difference(stored, draft)):
        return {}, ""
    is_ours = release == __version__ or (not release and name in _NOT_IN_FIRST_RELEASE)
    if name in _FIRST_WIDTHS:
        expected, found, unknown = _table(_FIRST_WIDTHS[name], stored, draft, is_ours)
    elif stored.suffix == ".jsonl":
        expected, found, unknown = _trials(stored, draft, is_ours)
    elif is_ours:
        return {name: [difference]}, ""
    else:
        other = f"release {excerpt(release, 20)}" if release else "an earlier release"
        why = f"it is not as this release draws it, and the manifest says that {other} drew it"
        return {}, f"{why}. Audit with that one, or read what `llm-archive render` draws"
    problems, names = _row_problems(archive, name, expected, found), excerpt(", ".join(unknown), 200)
    if unknown and (is_ours or not release):
        problems[name].append(f"the release that drew it does not write {names}")
    elif unknown:
        return problems, f"against the records, but for {names}, unknown to this release"
    return problems, ""


def _table(first_width: int, stored: Path, draft: Path, is_ours: bool) -> tuple[list[Row], list[Row], list[str]]:
    """Return the rows that are expected and found, and the columns that this release does not have."""
    with draft.open(encoding="utf-8") as file:
        columns = file.readline().strip().split(",")
    found = read_table(stored, columns if is_ours else columns[:first_width])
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


def _row_problems(archive: Archive, name: str, expected: list[Row], found: list[Row]) -> Problems:
    def key_of(row: Row) -> tuple[str, str]:
        """Return the row's subject, and its place within that."""
        within = [f"{key} {row.get(key)}" for key in _KEYS.get(name, ("index",))]
        return name if name == COVERAGE.path else str(row.get("run_id")), ", ".join([name, *within])

    damaged = {entry.run_id for entry in archive.left_out if entry.differences}  # nothing sound gives their rows
    waiting = {key_of(row): (number, row) for number, row in enumerate(expected)}
    problems: Problems = defaultdict(list)
    order = []
    for row in found:
        subject, place = key_of(row)
        if (subject, place) in waiting:
            number, right = waiting.pop((subject, place))
            order.append(number)
            for problem in differing(place, {column: row[column] for column in right if column in row}, right):
                problems[subject].append(problem)
        elif subject not in damaged:
            problems[subject].append(f"{place}: this row is repeated, or the records do not give it")
    for subject, place in waiting:
        problems[subject].append(f"{place}: this row is missing")
    if order != sorted(order):
        problems[name].append("its rows are out of order")
    return problems
