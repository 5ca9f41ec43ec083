"""The rules of the layout: only the standard library, a pure core, and imports that point one way."""

import ast
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted([*ROOT.glob("core/**/*.py"), *ROOT.glob("guide/**/*.py")])
PURE = {"bisect", "collections", "decimal", "fractions", "functools", "hashlib", "itertools", "json", "math"}
PURE |= {"operator", "re", "struct", "typing", "unicodedata"}


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in SOURCES}


def imports(path):
    """Each module that the file imports, and whether only a type checker or a script's start needs it."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    guards = ("TYPE_CHECKING", "__name__ == '__main__'")
    unrun = [node for node in tree.body if isinstance(node, ast.If) and ast.unparse(node.test) in guards]
    skipped = {inner for node in unrun for inner in ast.walk(node)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node in skipped) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = ".".join(path.relative_to(ROOT).parts[: -node.level]) if node.level else ""
            base = ".".join(filter(None, [package, node.module]))
            names = (f"{base}.{alias.name}" for alias in node.names)
            yield from ((name if name in MODULES else base, node in skipped) for name in names)


GRAPH = {name: {module for module, is_unrun in imports(path) if not is_unrun} for name, path in MODULES.items()}


def test_the_source_imports_only_the_standard_library():
    run_by_users = [path for path in SOURCES if path.name != "build_sample_protocol.py"]  # that one needs a checkout
    used = {module.partition(".")[0] for path in run_by_users for module, _ in imports(path)}
    assert {"json", "core"} <= used
    assert used - sys.stdlib_module_names == {"core"}


def test_the_frozen_core_imports_nothing_else_of_the_project_and_nothing_that_does_io():
    paths = list(ROOT.glob("core/measure/*.py"))
    used = {module for path in paths for module, _ in imports(path)}
    assert {module.partition(".")[0] for module in used if not module.startswith("core.measure")} == PURE
    names = {node.id for path in paths for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Name)}
    assert not names & {"open", "print", "input", "__import__"}


def test_there_is_no_import_cycle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) >= len(MODULES)


LAYERS = ("measure", "common", "methods", "subjects", "collect", "cases", "panels", "runs", "scan", "reports")
LAYERS += ("instrument", "archive", "publish", "audit", "operate", "llm_eval", "plumbing", "api")
LAYERS += ("improving", "cli", "__main__")


def layer(module):
    return LAYERS.index(module.split(".")[1])


def test_each_package_imports_only_from_those_before_it():
    upwards = [
        (name, module)
        for name, used in GRAPH.items()
        for module in used
        if name.startswith("core.") and module.startswith("core.") and module != "core.__version__"
        if layer(module) > layer(name)
    ]
    assert upwards == []


@pytest.mark.parametrize("start", ["core.archive.coverage", "core.archive.calendar", "core.instrument.instrument"])
def test_the_schedule_and_the_instrument_cannot_reach_a_model(start):
    reached, waiting = set(), [start]
    while waiting:
        reached.add(module := waiting.pop())
        waiting += GRAPH.get(module, set()) - reached
    assert not reached & {"core.subjects.transport", "core.collect.collector", "socket", "http.client"}
