import ast
import json
from pathlib import Path
from random import Random
from unicodedata import ucd_3_2_0

import pytest

from core.instrument import vectors
from tests.derivation import fuzz, fuzz4, fuzz_scan, operations, text, unicode, write


def test_the_derivation_imports_nothing_from_core():
    for path in set(Path(__file__).parent.rglob("*.py")) - {Path(__file__)}:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [getattr(node, "module", alias.name) for alias in node.names]
                assert all(module.split(".")[0] != "core" for module in modules), path


def test_every_group_is_written_and_replayed():
    assert set(write.GROUPS) == set(vectors.GROUPS) == {path.stem for path in vectors.FOLDER.iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize("group", vectors.GROUPS)
def test_stored_vectors_equal_the_derivation(group):
    assert (vectors.FOLDER / f"{group}.json").read_text("ascii") == write.file_text(group)


def test_the_unicode_tables_are_those_of_this_python():
    assert unicode.FILE.read_text("ascii") == unicode.file_text()


@pytest.mark.parametrize(("table", "category"), unicode.CATEGORIES.items())
def test_each_unicode_range_ends_where_its_category_does(table, category):
    def holds(point):
        return 0 <= point <= 0x10FFFF and ucd_3_2_0.category(chr(point)).startswith(category)

    for first, last in json.loads(unicode.FILE.read_bytes())[table]:
        assert list(map(holds, (first - 1, first, last, last + 1))) == [False, True, True, False]


def test_the_core_folds_as_the_table_does():
    every_letter = " ".join(map(chr, [*range(0x2200), *text.CASE_FOLDING]))
    assert vectors.answer("fold", {"text": every_letter}) == text.fold(every_letter)


DRAWS = {
    fuzz.reply: 4000,
    fuzz.tally: 30,
    fuzz.mangled_protocol: 400,
    fuzz4.reply: 1500,
    fuzz4.reply_5: 600,
    fuzz4.tally: 40,
    fuzz4.patchy_tally: 30,
    fuzz4.whole_run: 1,
    fuzz4.request: 500,
    fuzz4.mangled_protocol: 200,
    **fuzz_scan.DRAWS,
}


@pytest.mark.parametrize(("draw", "times"), DRAWS.items())
def test_the_core_agrees_on_random_inputs(draw, times):
    random = Random(1)
    for _ in range(times):
        op, given = draw(random)
        assert vectors.answer(op, given) == operations.answer(op, given), given
