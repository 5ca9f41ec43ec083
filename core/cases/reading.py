"""Read the cases of a scan from whatever the user has: a table, a data set or a log."""

from collections.abc import Iterable, Sequence

from core.cases.tables import Table, TableSource, read_table


def read_cases(
    source: TableSource,
    expected: Iterable[str],
    encoding: str | None = None,
    where: Sequence[str] = (),
    most: int | None = None,
    sample: int = 0,
) -> Table:
    """The table of a file or of a list of dicts."""
    return read_table(source, expected, encoding)
