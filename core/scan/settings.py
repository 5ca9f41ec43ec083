"""The settings of a scan, under the names of its flags."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from core.common import values
from core.common.errors import UserError
from core.methods.scan.reading import GRAMMARS


class ScanOptions(NamedTuple):
    """A list may be given as one text; for kinds, fields, `swap`, `choices` and `shuffle`, with commas."""

    text: Sequence[str] = ()
    label: str | None = None
    edits: Sequence[str] = ()
    skip: Sequence[str] = ()
    cases: int | None = None
    seed: int = 0
    sample: int = 0
    until_decided: bool = False
    tolerance: float = 5
    decision_field: Sequence[str] = ()
    ignore: Sequence[str] = ()
    ordered: Sequence[str] = ()
    within: float | str | Sequence[float | str] | Mapping[str, float] = ()
    free_answer: bool = False
    names_in: str | None = None
    swap: Sequence[str] = ()
    variant: Sequence[str] = ()
    variant_template: Sequence[str | Path] = ()
    variant_system: Sequence[str | Path] = ()
    variant_request: Sequence[str | Path] = ()
    encoding: str | None = None
    choices: Sequence[str] = ()
    shuffle: Sequence[str] = ()
    where: Sequence[str] = ()
    language: str | None = None
    grammar: int = max(GRAMMARS)


_NUMBERS: dict[str, Callable[[str], Any]] = {
    "cases": values.whole(1),
    "seed": values.whole(0),
    "sample": values.whole(0),
    "tolerance": values.percentage,
    "grammar": values.whole(min(GRAMMARS), max(GRAMMARS)),
}
_WITH_COMMAS = ("edits", "skip", "swap", "decision_field", "ignore", "ordered", "choices", "shuffle")
_REPEATED = ("text", "variant", "variant_template", "variant_system", "variant_request", "where")


def checked(given: ScanOptions) -> ScanOptions:
    """Return the settings with each list a list and each number in its range. None stands for the default.

    >>> checked(ScanOptions(edits=["typos,case", "names"], text="Body"))[:3]
    (['Body'], None, ['typos', 'case', 'names'])
    """
    found = {name: value for name, value in given._asdict().items() if value is not None}
    for name in _NUMBERS.keys() & found.keys():
        found[name] = _parsed(name, _NUMBERS[name], found[name])
    for name in _REPEATED:
        found[name] = _texts(found.get(name, ()))
    for name in _WITH_COMMAS:
        found[name] = [part for item in _texts(found.get(name, ())) for part in values.listed(item)]
    if len(found["swap"]) not in (0, 2):
        raise UserError("--swap takes the headings of two columns, as in --swap answer_a,answer_b.")
    return ScanOptions(**found)


def allowances(given: ScanOptions) -> dict[str, float]:
    """Return by path the move of a number that is no change. The path "" stands for every number.

    >>> allowances(ScanOptions(within=["1", "amount=0.5"])), allowances(ScanOptions(within={"score": 2}))
    ({'': 1, 'amount': 0.5}, {'score': 2})
    """
    within = given.within
    items = [f"{path}={most}" for path, most in within.items()] if isinstance(within, Mapping) else _texts(within)
    found: dict[str, float] = {}
    for item in items:
        path, _, most = item.rpartition("=")
        if path.strip() in found:
            raise UserError(f"--within is given twice for {path.strip() or 'every number'}.")
        found[path.strip()] = _parsed("within", values.number(0), most)
    return found


def _texts(given: Any) -> list[str]:
    return [*map(str, [given] if isinstance(given, str | Path | int | float) else given)]


def _parsed(name: str, parse: Callable[[str], Any], value: object) -> Any:
    try:
        return parse(str(value))
    except ValueError as error:
        raise UserError(f"--{name}: {error}") from None
