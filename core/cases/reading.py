"""Read the cases of a scan from whatever the user has: a table, a data set or a log."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from core.cases.logs import DATA_SETS, LOGS
from core.cases.logs.format import PROMPT_ID, Call, Format, PassedOver, Record
from core.cases.paths import parsed, value_at
from core.cases.streams import JSON_SUFFIXES, json_values, lines_of, pieces_of
from core.cases.tables import MAX_ROWS, Table, TableSource, as_cell, read_table, table_of_objects
from core.common.errors import UserError
from core.common.spreadsheet import stream_delimited
from core.common.terminal import abridged, counted, excerpt, joined
from core.subjects.chat_form import present

_FORMATS_HEADINGS = ("messages", "conversations", "input", "inputs", "__expected")  # they help to find a header
_INPUTS = ("input", "inputs", "vars")  # of a data set
_VALUES_SHOWN = 10
_VALUES_COUNTED = 1000


def read_cases(
    source: TableSource,
    expected: Iterable[str],
    encoding: str | None = None,
    where: Sequence[str] = (),
    most: int | None = None,
    sample: int = 0,
) -> Table:
    """Return the table of a file or of a list of dicts, with the rows that `where` picks. None is faulty.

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
            _sound_table(source, [*file.expected, *_FORMATS_HEADINGS], encoding)
        table = table_of_objects(file.name, file.rows(), MAX_ROWS)._replace(unpacked=_INPUTS)
    else:
        return _Where(where).rows_of(_sound_table(source, file.expected, encoding))
    return table._replace(notes=[file.summary(), *table.notes])


def _sound_table(source: TableSource, expected: list[str], encoding: str | None) -> Table:
    """Return a table, unless one of its rows may have been misread."""
    table = read_table(source, expected, encoding)
    table.refuse(table.faults(()))
    return table


class _Where:
    """`--where PATH=VALUE` picks a row if, at each path, it has one of that path's values, or a list that holds one.

    >>> where = _Where(["tags=Live", "n=1", "n=2"])
    >>> where.picks({"tags": ["live", "eu"], "n": 2}.get), where.picks({"tags": ["live"], "n": 3}.get)
    (True, False)
    """

    def __init__(self, conditions: Iterable[str]) -> None:
        self.wanted: dict[str, set[str]] = {}
        self._seen: dict[str, Counter[str]] = {}
        for condition in conditions:
            path, sign, value = (part.strip() for part in condition.partition("="))
            if not path or not sign:
                raise UserError(f"--where {excerpt(condition)}: write a column or a path, =, and its value.")
            self.wanted.setdefault(path, set()).add(value.casefold())
            self._seen[path] = Counter()

    def picks(self, value_at: Callable[[str], Any]) -> bool:
        """Return whether the row is picked whose values that function gives."""
        is_picked = True
        for path, wanted in self.wanted.items():
            value = parsed(value_at(path))
            cells = [*map(as_cell, value if isinstance(value, list) else [value])]
            if len(self._seen[path]) < _VALUES_COUNTED:
                self._seen[path].update(excerpt(cell, 40) for cell in cells if cell)
            if wanted.isdisjoint(cell.casefold() for cell in cells):
                is_picked = False
        return is_picked

    def rows_of(self, table: Table) -> Table:
        """Return the table with only the rows that are picked."""
        if not self.wanted:
            return table
        places = {path: table.place(path, "Give one of them to --where.") for path in self.wanted}
        rows = [row for row in table.rows if self.picks({path: row.cells[place] for path, place in places.items()}.get)]
        if not rows:
            raise self.none_picked(table.source)
        return table._replace(rows=rows, notes=[f"--where picks {len(rows):,} of {counted(len(table.rows), 'row')}."])

    def none_picked(self, source: str) -> UserError:
        """Return the error that shows what the rows hold instead."""
        lines = [f"--where picks no row of {source}."]
        for path, seen in self._seen.items():
            values = ", ".join(abridged([repr(value) for value, _ in seen.most_common()], _VALUES_SHOWN))
            lines.append(f"At {path} it has {values or 'nothing'}.")
        return UserError(" ".join(lines))


def _as_keys(row: Record) -> Record:
    """Return a row whose headings, such as `Trace ID`, are spelled as a format's keys are."""
    return {heading.lower().replace(" ", "_"): cell for heading, cell in row.items()}


def _format_of(record: Record, formats: Sequence[Format]) -> Format | None:
    return next((each for each in formats if each.fits(record)), None)


class _File:
    """A source whose format is told by its first record. It can be read more than once."""

    def __init__(self, source: TableSource, expected: list[str], encoding: str | None, where: Sequence[str]) -> None:
        self._source, self.expected, self._encoding = source, expected, encoding
        self.name = str(source) if isinstance(source, str | Path) else "The table"
        self.is_delimited = isinstance(source, str | Path) and Path(source).suffix.lower() not in JSON_SUFFIXES
        self._where, self._passed_over, self._picked = _Where(where), Counter[str](), 0
        self._has_typed_headings = False
        first = self._first_record()
        if self.is_delimited and not _format_of(first, (*LOGS, *DATA_SETS)):
            self._has_typed_headings, first = True, _as_keys(first)
        self.log = _format_of(first, LOGS)
        self.data_set = None if self.log else _format_of(first, DATA_SETS)
        if self.data_set:  # whose inputs may be conversations
            _, first_row, _ = next(self._entries(_Where(())))
            self.log = _format_of(first_row, LOGS)
        self.prompt_ids = self._where.wanted.pop(PROMPT_ID, set()) if self.log else set()

    def calls(self) -> Iterator[tuple[int, Call, Record]]:
        """Yield each call that is picked, with its number and the record that paths lead into."""
        seen: set[int] = set()
        for number, call, record in self._entries(self._where):
            if self.log and self.log.repeats_calls and call.id:
                if (key := hash((call.id, str(call.turns)))) in seen:
                    self._picked -= 1
                    continue
                seen.add(key)
            yield number, call, record

    def rows(self) -> Iterator[tuple[int, Record]]:
        """Yield each row of a data set that is picked, with a column for each expected path into its record."""
        # The inputs are columns already. Whole, they would be taken for the text, and then none of them is edited.
        paths = [path for path in self.expected if path != "input"]
        for number, row, record in self._entries(self._where):
            asked = {path: value_at(record, path) for path in paths if value_at(row, path) is None}
            yield number, {**row, **present(asked)}

    def summary(self) -> str:
        """Return what was read, and what was not."""
        form = self.data_set or self.log
        found = f"Read {self.name} as {form and form.name}: {counted(self._picked, 'case')}."
        reasons = [f"{count:,} {reason}" for reason, count in sorted(self._passed_over.items())]
        return f"{found} Passed over: {joined(reasons)}." if reasons else found

    def _entries(self, where: _Where) -> Iterator[tuple[int, Any, Record]]:
        """Yield the number of each call or row that is picked, itself, and all that paths lead into."""
        self._passed_over, self._picked, number = Counter(), 0, 0
        for place, record in self._records():
            for entry, members in self._read(place, record):
                number = max(place, number + 1)  # a record may hold several
                found = {**record, **members}
                if where.picks(partial(value_at, found)):
                    self._picked += 1
                    yield number, entry, found
                else:
                    self._passed_over["that --where does not pick"] += 1
        if not self._picked:
            if number:
                raise where.none_picked(self.name)
            raise UserError(f"There is nothing to ask. {self.summary()}")

    def _read(self, place: int, record: Any) -> list[tuple[Any, Record]]:
        """Return each call or row of a record, with its members. A record that breaks its format is named."""
        form = self.data_set or self.log
        assert form
        try:
            if not isinstance(record, Mapping):
                raise ValueError("it is not an object")
            return [entry for item in form.items(record) if (entry := self._entry(item))]
        except (ValueError, UserError) as error:
            why = str(error).rstrip(".")
        except KeyError as error:
            why = f"it has no {error}"
        except (TypeError, AttributeError, IndexError, RecursionError):
            why = "a member has another form than that format gives it"
        unit = "line" if self.name.lower().endswith((".jsonl", ".ndjson")) else "row"
        raise UserError(f"{self.name}, {unit} {place} cannot be read as {form.name}: {why}.")

    def _entry(self, item: Any) -> tuple[Any, Record] | None:
        try:
            row = self.data_set.read(item) if self.data_set else item
            if not self.log:
                return row, {**item, **row}
            call = self.log.read(row)
        except PassedOver as reason:
            self._passed_over[str(reason)] += 1
            return None
        return call, {**present({"model": call.settings.get("model")}), **call.fields}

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
