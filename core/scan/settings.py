"""The settings of a scan, under the names of its flags."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from core.common import values
from core.common.errors import UserError


class ScanOptions(NamedTuple):
    """A list may be given as one text; for `edits`, `skip` and `swap`, with commas."""

    text: Sequence[str] = ()
    label: str | None = None
    edits: Sequence[str] = ()
    skip: Sequence[str] = ()
    cases: int | None = None
    seed: int = 0
    until_decided: bool = False
    tolerance: float = 5
    within: float = 0
    names_in: str | None = None
    swap: Sequence[str] = ()
    variant: Sequence[str] = ()
    variant_template: Sequence[str | Path] = ()
    variant_system: Sequence[str | Path] = ()
    encoding: str | None = None


_NUMBERS: dict[str, Callable[[str], Any]] = {
    "cases": values.whole(1),
    "seed": values.whole(0),
    "tolerance": values.percentage,
    "within": values.number(0),
}
_WITH_COMMAS = ("edits", "skip", "swap")
_REPEATED = ("text", "variant", "variant_template", "variant_system")


def checked(given: ScanOptions) -> ScanOptions:
    """Return the settings with each list a list and each number in its range. None stands for the default.

    >>> checked(ScanOptions(edits=["typos,case", "names"], text="Body", tolerance=2.0))[:8]
    (['Body'], None, ['typos', 'case', 'names'], [], None, 0, False, 2)
    """
    found = {name: value for name, value in given._asdict().items() if value is not None}
    for name in _NUMBERS.keys() & found.keys():
        try:
            found[name] = _NUMBERS[name](str(found[name]))
        except ValueError as error:
            raise UserError(f"--{name}: {error}") from None
    for name in (*_WITH_COMMAS, *_REPEATED):
        items = found.get(name, ())
        items = [*map(str, [items] if isinstance(items, (str, Path)) else items)]
        found[name] = [part for item in items for part in values.listed(item)] if name in _WITH_COMMAS else items
    if len(found["swap"]) not in (0, 2):
        raise UserError("--swap takes the headings of two columns, as in --swap answer_a,answer_b.")
    return ScanOptions(**found)
