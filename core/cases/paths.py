"""The lists and objects that cells spell, and paths into them, such as `question.stem` or `answers.0`."""

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from core.common.spreadsheet import plain_heading
from core.methods.scan.answers import whole_json

_LONGEST_LITERAL = 200_000


def parsed(value: Any) -> Any:
    """Return the list or object that a text spells in JSON. Any other value is returned as it is.

    >>> parsed('["a"]'), parsed("[sic]"), parsed("12")
    (['a'], '[sic]', '12')
    """
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def structure_in(cell: str) -> Any:
    """Return the object or list that a cell spells, as JSON or as Python prints it; or else the cell.

    >>> structure_in('["a", 1]'), structure_in("('a', 'b')"), structure_in("[sic]"), structure_in("12")
    (['a', 1], ['a', 'b'], '[sic]', '12')
    """
    value: Any = whole_json(cell)
    if value is None and cell.startswith(("[", "{", "(")) and len(cell) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            literal = ast.literal_eval(cell)
            value = whole_json(json.dumps(sorted(literal) if isinstance(literal, set) else literal))
    return value if isinstance(value, dict | list) else cell


def value_at(value: Any, path: str) -> Any:
    """Return what a path leads to, or None. It goes into JSON inside a text, and into each item of a list.

    >>> row = {"Choices": '[{"text": "a"}, {"text": "b"}]', "gen_ai.request": {"model": "m"}}
    >>> value_at(row, "choices.text"), value_at(row, "choices.1.text"), value_at(row, "gen_ai.request.model")
    (['a', 'b'], 'b', 'm')
    """
    if not path:
        return value
    value = parsed(value)
    if isinstance(value, list | tuple):
        step, _, rest = path.partition(".")
        if step.isdecimal() and len(step) < 10:
            return value_at(value[int(step)], rest) if int(step) < len(value) else None
        found = [value_at(item, path) for item in value]
        return found if any(item is not None for item in found) else None
    if isinstance(value, Mapping):
        for name, rest in splits(path):
            if name in value:
                return value_at(value[name], rest)
        keys = {plain_heading(str(key)): key for key in value}
        for name, rest in splits(path):
            if plain_heading(name) in keys:
                return value_at(value[keys[plain_heading(name)]], rest)
    return None


def splits(path: str) -> list[tuple[str, str]]:
    """Return each way to part a path into a name, which may hold dots itself, and the rest. The longest name is first.

    >>> splits("a.b")
    [('a.b', ''), ('a', 'b')]
    """
    steps = path.split(".")
    return [(".".join(steps[:count]), ".".join(steps[count:])) for count in range(len(steps), 0, -1)]
