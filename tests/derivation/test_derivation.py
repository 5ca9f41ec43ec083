import ast
from pathlib import Path
from random import Random

import pytest

from core.instrument import vectors
from tests.derivation import fuzz, operations, write


def test_the_derivation_imports_nothing_from_core():
    for path in set(Path(__file__).parent.rglob("*.py")) - {Path(__file__)}:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [getattr(node, "module", alias.name) for alias in node.names]
                assert all(module.split(".")[0] != "core" for module in modules), path


def test_every_group_is_written_and_replayed():
    assert set(write.GROUPS) == set(vectors.GROUPS) == {path.stem for path in vectors.FOLDER.iterdir()}


@pytest.mark.parametrize(
    "group",
    [pytest.param(g, marks=[pytest.mark.slow] * (g in ("interval", "measurements"))) for g in vectors.GROUPS],
)
def test_stored_vectors_equal_the_derivation(group):
    assert (vectors.FOLDER / f"{group}.json").read_text("ascii") == write.file_text(group)


@pytest.mark.parametrize(("draw", "times"), [(fuzz.reply, 4000), (fuzz.tally, 30), (fuzz.mangled_protocol, 400)])
def test_the_core_agrees_on_random_inputs(draw, times):
    random = Random(1)
    for _ in range(times):
        op, given = draw(random)
        assert vectors.answer(op, given) == operations.answer(op, given), given
