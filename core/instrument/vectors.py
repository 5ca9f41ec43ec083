"""Load the golden vectors, and say where an implementation's answers differ from them (SPEC 12)."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from core.common.errors import UserError
from core.common.files import read_json
from core.methods.registry import folders, part_of

FOLDER = Path(__file__).parent.parent / "testdata" / "vectors"
GROUPS = tuple(group for folder in folders() for group in part_of(folder, "operations").GROUPS)
_OPERATIONS = {op: call for folder in folders() for op, call in part_of(folder, "operations").OPERATIONS.items()}
_ABSENT = object()
_SHOWN_CHARACTERS = 400


class Vector(NamedTuple):
    name: str
    op: str
    input: dict[str, Any]
    expected: Any
    working: str = ""


class Failure(NamedTuple):
    vector: Vector
    differences: list[str]


def failures() -> list[str]:
    """Return one line for each vector that a method gets wrong on this machine."""
    try:
        groups = load()
    except UserError as error:
        return [str(error)]
    return [
        f"{group}: {failure.vector.name}: {failure.differences[0]}"
        for group, vectors in groups.items()
        for failure in replay(vectors, ask_core)
    ]


def load() -> dict[str, list[Vector]]:
    groups = {}
    for group in GROUPS:
        path = FOLDER / f"{group}.json"
        try:
            groups[group] = [Vector(**case) for case in read_json(path)]
        except (OSError, TypeError):
            groups[group] = []
        if not groups[group]:
            raise UserError(f"{path} is missing or holds no vectors. Install llm-archive again.")
    return groups


def answer(op: str, given: dict[str, Any]) -> Any:
    """Return the methods' result for an operation, as it would come over a line."""
    return json.loads(json.dumps(_OPERATIONS[op](**given)))


def ask_core(vector: Vector) -> Any:
    try:
        return answer(vector.op, vector.input)
    except Exception as error:  # a core that crashes has failed this vector, and the others still count
        return f"raised {error!r}"


def replay(vectors: list[Vector], ask: Callable[[Vector], Any]) -> list[Failure]:
    results = (Failure(vector, list(differences(vector.expected, ask(vector)))) for vector in vectors)
    return [result for result in results if result.differences]


def differences(expected: Any, actual: Any, path: str = "") -> Iterator[str]:
    """Yield where two values differ. Numbers compare by value, and a boolean is no number.

    >>> list(differences({"n": 3, "ok": [True]}, {"n": 3.0, "ok": [1]}))
    ['.ok[0]: expected true, actual 1']
    """
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected | actual:
            yield from differences(expected.get(key, _ABSENT), actual.get(key, _ABSENT), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for position, pair in enumerate(zip(expected, actual, strict=True)):
            yield from differences(*pair, path=f"{path}[{position}]")
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        where = f"{path}: " if path else ""
        yield f"{where}expected {shown(expected)}, actual {shown(actual)}"


def shown(value: object) -> str:
    """Return a value as JSON in ASCII, so that characters that look alike or like nothing can be told apart."""
    text = "nothing" if value is _ABSENT else json.dumps(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
