"""Write core/testdata/vectors from the named cases: `python3 -m tests.derivation.write`."""

import json
from importlib import import_module
from pathlib import Path

from tests.derivation.operations import answer

FOLDER = Path(__file__).parents[2] / "core" / "testdata" / "vectors"
MODULES = [
    import_module(f"tests.derivation.cases.{path.stem}") for path in Path(__file__).parent.glob("cases/[!_]*.py")
]
GROUPS = {group: cases for module in MODULES for group, cases in module.GROUPS.items()}


def agrees(stated, derived):
    """A case may state a part of the result. `...` stands for any value."""
    if isinstance(stated, dict):
        return isinstance(derived, dict) and all(agrees(value, derived[key]) for key, value in stated.items())
    return stated is ... or stated == derived


def vector(case):
    expected = answer(case.op, json.loads(json.dumps(case.input)))  # as `verify --against` would put it
    assert agrees(case.stated, expected), f"{case.name}: the case states {case.stated}, the derivation {expected}"
    working = {"working": case.working} if case.working else {}
    return {"name": case.name, "op": case.op, "input": case.input, "expected": expected} | working


def file_text(group):
    lines = [json.dumps(vector(case), separators=(",", ":")) for case in GROUPS[group]]
    return "[\n" + ",\n".join(lines) + "\n]\n"


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for group in GROUPS:
        (FOLDER / f"{group}.json").write_bytes(file_text(group).encode())
