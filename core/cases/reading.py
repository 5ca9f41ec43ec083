"""Read the cases of a scan from whatever the user has: a table, a data set or a log."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from core.cases.logs import DATA_SETS, LOGS
from core.cases.logs.format import PROMPT_ID, Call, DataSet, Entry, Log, PassedOver, Record
from core.cases.paths import value_at
from core.cases.streams import JSON_SUFFIXES, json_values, lines_of, pieces_of
from core.cases.tables import MAX_ROWS, Table, TableSource, read_table, table_of_objects
from core.cases.where import Where
from core.common.errors import UserError
from core.common.spreadsheet import stream_delimited
from core.common.terminal import counted, joined

_FORMATS: tuple[Log | DataSet, ...] = (*LOGS, *DATA_SETS)
_FORMATS_HEADINGS = ("messages", "conversations", "input", "inputs", "__expected")  # they help to find a header


def read_cases(
    source: TableSource,
    expected: Iterable[str],
    encoding: str | None = None,
    where: Sequence[str] = (),
    most: int | None = None,
    sample: int = 0,
) -> Table:
    """Return the table of a file or of a list of dicts, with the rows that `where` picks.

    `expected` has the columns and paths that will be asked for. Of a log, only the first `most` cases of that
    `sample` are kept, so that it may be of any size.
    """
    if not isinstance(source, str | Path):
        source = [*islice(source, MAX_ROWS + 1)]
    file = _File(source, [*expected], encoding, where)
    if file.log:
        from core.cases.logs.sampling import table_of_calls  # only a log pays for loading it

        table = table_of_calls(file.name, file.calls, file.prompt_ids, file.expected, most, sample)
    elif file.data_set:
        if file.is_delimited:  # it may be typed by hand, so it is checked as any table is
            typed = read_table(source, [*file.expected, *_FORMATS_HEADINGS], encoding)
            typed.refuse(typed.faults(()))
        table = table_of_objects(file.name, ((number, row) for number, row, _ in file.rows()), MAX_ROWS)
    else:
        return _picked(read_table(source, file.expected, encoding), Where(where))
    return table._replace(notes=[file.summary(), *table.notes])


def _picked(table: Table, where: Where) -> Table:
    if not where.wanted:
        return table
    places = {path: table.place(path, "Give one of them to --where.") for path in where.wanted}
    rows = []
    for row in table.rows:
        if row.fault or where.picks({path: row.cells[place] for path, place in places.items()}.get):
            rows.append(row)
    if not rows:
        raise where.none_picked(table.source)
    return table._replace(rows=rows, notes=[f"--where picks {len(rows):,} of {counted(len(table.rows), 'row')}."])


def _as_keys(row: Record) -> Record:
    """Return a row whose headings, such as `Trace ID`, are spelled as a format's keys are."""
    return {heading.lower().replace(" ", "_"): cell for heading, cell in row.items()}


class _File:
    """A source whose format is told by its first record. It can be read more than once."""

    def __init__(self, source: TableSource, expected: list[str], encoding: str | None, where: Sequence[str]) -> None:
        self._source, self.expected, self._encoding = source, expected, encoding
        self.name = str(source) if isinstance(source, str | Path) else "The table"
        self.is_delimited = isinstance(source, str | Path) and Path(source).suffix.lower() not in JSON_SUFFIXES
        self._where, self._passed_over, self._picked = Where(where), Counter[str](), 0
        self.prompt_ids = self._where.wanted.pop(PROMPT_ID, set())
        self._has_typed_headings = False
        first = self._first_record()
        if self.is_delimited and not any(each.fits(first) for each in _FORMATS):
            self._has_typed_headings, first = True, _as_keys(first)
        self.log: Log | None = next((each for each in LOGS if each.fits(first)), None)
        self.data_set: DataSet | None = None
        if not self.log:
            self.data_set = next((each for each in DATA_SETS if each.fits(first)), None)
        if self.data_set:  # whose inputs may be conversations
            first_row = next((row for _, row, _ in self._entries(Where(())) if isinstance(row, Mapping)), {})
            self.log = next((each for each in LOGS if each.fits(first_row)), None)
        if self.prompt_ids and not self.log:
            self._where = Where(where)

    def calls(self) -> Iterator[tuple[int, Call, Record]]:
        """Yield each call that is picked, with its number and the record that paths lead into."""
        seen: set[int] = set()
        for number, call, record in self._entries(self._where, self.log):
            if self.log and self.log.repeats_calls and call.id:
                if (key := hash((call.id, str(call.turns)))) in seen:
                    self._picked -= 1
                    continue
                seen.add(key)
            yield number, call, record

    def rows(self) -> Iterator[tuple[int, Record, Record]]:
        """Yield each row of a data set that is picked, with a column for each expected path into its record."""
        for number, row, record in self._entries(self._where):
            asked = {path: value_at(record, path) for path in self.expected if value_at(row, path) is None}
            yield number, {**row, **{path: value for path, value in asked.items() if value is not None}}, record

    def summary(self) -> str:
        """Return what was read, and what was not."""
        form = self.data_set or self.log
        found = f"Read {self.name} as {form and form.name}: {counted(self._picked, 'case')}."
        reasons = [f"{count:,} {reason}" for reason, count in sorted(self._passed_over.items())]
        return f"{found} Passed over: {joined(reasons)}." if reasons else found

    def _entries(self, where: Where, log: Log | None = None) -> Iterator[tuple[int, Any, Record]]:
        self._passed_over, self._picked, number = Counter(), 0, 0
        for place, record in self._records():
            for entry in self._read(place, record, log):
                if isinstance(entry, PassedOver):
                    self._passed_over[entry.reason] += 1
                    continue
                number = max(place, number + 1)  # a record may hold several
                found = {**record, **(entry.fields if isinstance(entry, Call) else entry)}
                if where.picks(partial(value_at, found)):
                    self._picked += 1
                    yield number, entry, found
                else:
                    self._passed_over["that --where does not pick"] += 1
        if not self._picked:
            if number:
                raise where.none_picked(self.name)
            raise UserError(f"There is nothing to ask. {self.summary()}")

    def _read(self, place: int, record: Any, log: Log | None) -> list[Entry]:
        """Return what one record holds. One that breaks its format is named."""
        try:
            if not isinstance(record, Mapping):
                raise ValueError("it is not an object")
            entries: list[Any] = [*self.data_set.rows(record)] if self.data_set else [record]
            if log:
                entries = [call for row in entries for call in (log.calls(row) if isinstance(row, Mapping) else [row])]
            return entries
        except (ValueError, UserError) as error:
            why = str(error).rstrip(".")
        except KeyError as error:
            why = f"it has no {error}"
        except (TypeError, AttributeError, IndexError, RecursionError):
            why = "a member has another form than that format gives it"
        form = self.data_set or log
        unit = "line" if self.name.lower().endswith((".jsonl", ".ndjson")) else "row"
        raise UserError(f"{self.name}, {unit} {place} cannot be read as {form and form.name}: {why}.")

    def _first_record(self) -> Record:
        """Return the first record, or else an empty one: the reader of tables then says what is wrong."""
        if isinstance(self._source, str | Path) and not Path(self._source).is_file():  # a pipe is read only once
            return {}
        try:
            _, record = next(self._records(), (0, {}))
        except UserError:
            if self.is_delimited:
                return {}
            raise
        return record if isinstance(record, Mapping) else {}

    def _records(self) -> Iterator[tuple[int, Any]]:
        if not isinstance(self._source, str | Path):
            return enumerate(self._source, 1)
        pieces = pieces_of(Path(self._source), self._encoding)
        if self.is_delimited:
            rows = stream_delimited(lines_of(pieces, self.name), [*self.expected, *_FORMATS_HEADINGS], self.name)
            return ((number, _as_keys(row)) for number, row in rows) if self._has_typed_headings else rows
        return json_values(pieces, self.name)
