"""A hash of the user's own code, by which a run is not resumed with another version of it.

Imports are followed in the source, without running them, so one that is made only during a call counts from the start.
"""

import ast
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_LARGEST_READ = 50_000_000  # bytes; a larger file, such as a model's weights, is known by its size and time
_WRITTEN_TO = (".log", ".out", ".err", ".jsonl", ".csv", ".db", ".sqlite", ".sqlite3")  # as a program runs
_STANDARD_LIBRARY = Path(os.__file__).parent
_OUR_FOLDER = Path(__file__).parents[1]


def application_sha256(module: ModuleType) -> str:
    """Return the hash of a module that was just imported, with its package and each module that is not a library's."""
    files = _Files()
    package = module.__name__.partition(".")[0]
    for name, loaded in list(sys.modules.items()):
        if (file := _file_of(_names_in(loaded))) and (_is_own(file) or name.partition(".")[0] == package):
            files.add(name, file)
    return _digest(files.hashes())


def function_sha256(function: object) -> str:
    """Return the hash of a function of this process, and of the code that it names."""
    walk = _Walk()
    walk.visit(function)
    return _digest([*walk.parts, *walk.files.hashes()])


def command_sha256(words: Sequence[str]) -> str:
    """Return the hash of a program and of the files that its words name, also inside `sh -c` or after `python -m`."""
    from shutil import which

    names = [which(words[0]) or words[0]]
    for before, word in zip(words, words[1:], strict=False):
        names += [word, *word.replace("=", " ").replace(";", " ").split()]
        if before == "-m":
            names += [word.replace(".", "/") + ending for ending in (".py", "/__main__.py")]
    return _digest(
        _file_sha256(Path(name)) for name in names if os.path.isfile(name) and not name.endswith(_WRITTEN_TO)
    )


class _Files:
    """Modules' files, with those of the application's own that they import."""

    def __init__(self) -> None:
        self._found: set[Path] = set()

    def add(self, name: str, file: Path) -> None:
        waiting = [(name, file)]
        while waiting:
            name, file = waiting.pop()
            if file not in self._found:
                self._found.add(file)
                if _is_own(file):
                    waiting += [found for imported in _imports(name, file) for found in _own_modules(imported)]

    def hashes(self) -> list[str]:
        return sorted(map(_file_sha256, self._found))


class _Walk:
    """From a function to the code that it names.

    A module counts as its whole file. The calling script, test or notebook does not, since adding `resume=True`
    changes it: of that, only the functions that are named count, and the texts and fractions in CAPITAL names.
    """

    def __init__(self) -> None:
        self.files = _Files()
        self.parts: list[str] = []
        self._seen: dict[int, object] = {}  # which keeps each alive, so that its id is not used again
        self._callers = {"__main__"}
        frame: Any = sys._getframe()
        while frame:
            self._callers.add(frame.f_globals.get("__name__"))
            frame = frame.f_back

    def visit(self, value: object) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        for inner in self._inside(value):
            self.visit(inner)

    def _inside(self, value: Any) -> Iterable[object]:
        """Note what a value adds to the hash, and return the values that it leads to."""
        kind = type(value)  # `isinstance` would wake a lazy proxy
        if kind is MethodType:
            return [value.__func__, value.__self__]
        if kind is partial:
            self.parts += [repr(each) for each in (*value.args, *value.keywords.values()) if type(each) in (str, float)]
            return [value.func, *value.args, *value.keywords.values()]
        if kind in (staticmethod, classmethod):
            return [value.__func__]
        if kind is FunctionType:
            return self._inside_function(value)
        if issubclass(kind, ModuleType):
            self._add_module(_names_in(value))
            return []
        if issubclass(kind, type):
            is_callers = self._add_module(_names_in(sys.modules.get(value.__module__)))
            return [*value.__bases__, *vars(value).values()] if is_callers else value.__bases__
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):  # as under functools.cache
            return [kind, value.__wrapped__]
        return [kind]

    def _inside_function(self, function: FunctionType) -> Iterator[object]:
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it is empty
                yield cell.cell_contents
        if not self._add_module(function.__globals__):
            return
        self.parts += [repr(each) for each in function.__defaults__ or () if type(each) in (str, float)]
        yield from function.__defaults__ or ()
        for code in _codes(function.__code__):
            constants = [sorted(map(repr, each)) if type(each) is frozenset else each for each in code.co_consts]
            self.parts.append(repr([code.co_code, code.co_names, [c for c in constants if type(c) is not CodeType]]))
            for name in code.co_names:
                value = function.__globals__.get(name)
                if name.isupper() and type(value) in (str, float):
                    self.parts.append(repr(value))
                yield value
            for imported in _imported_by(code):
                for name, file in _own_modules(imported):
                    self.files.add(name, file)

    def _add_module(self, names: Mapping[str, Any]) -> bool:
        """Add a module's file if it is the application's. Return whether it is instead the caller's own code."""
        name, file = names.get("__name__", "__main__"), _file_of(names)
        if file and not _is_own(file):
            return False
        if file and name not in self._callers:
            self.files.add(name, file)
            return False
        return name in self._callers or name not in sys.builtin_module_names


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _imported_by(code: CodeType) -> Iterator[str]:
    """Yield the full name of whatever a function's own import statements name."""
    from dis import get_instructions

    module = ""
    for instruction in get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield (module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"


def _imports(name: str, file: Path) -> Iterator[str]:
    """Yield the full name of whatever a module's import statements name."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):  # such as a compiled module
        return
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _own_modules(name: str) -> Iterator[tuple[str, Path]]:
    """Yield the application's modules that importing a name would load, without loading any."""
    name, *parts = name.split(".")
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return
    if spec is None:
        return
    if spec.has_location and spec.origin:
        if not _is_own(Path(spec.origin)):
            return
        yield name, Path(spec.origin)
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    for part in parts:
        name, folders = f"{name}.{part}", [folder / part for folder in folders]
        for folder in folders:
            for file in (folder / "__init__.py", folder.with_name(f"{part}.py")):
                if file.is_file() and _is_own(file):
                    yield name, file


def _names_in(module: object) -> Any:
    """Return a module's globals. Unlike `vars`, this wakes no lazy module."""
    try:
        return object.__getattribute__(module, "__dict__")
    except AttributeError:
        return {}


def _file_of(names: Mapping[str, Any]) -> Path | None:
    file = names.get("__file__")
    return Path(file) if isinstance(file, str) and os.path.isfile(file) else None


def _is_own(file: Path) -> bool:
    """Return whether a file is the application's, and not Python's, an installed library's or ours."""
    if "site-packages" in file.parts or "dist-packages" in file.parts:
        return False
    return not (file.is_relative_to(_STANDARD_LIBRARY) or file.is_relative_to(_OUR_FOLDER))


def _file_sha256(file: Path) -> str:
    try:
        status = file.stat()
        if status.st_size > _LARGEST_READ:
            return f"{status.st_size} {status.st_mtime_ns}"
        return sha256(file.read_bytes()).hexdigest()
    except OSError:
        return "unreadable"


def _digest(parts: Iterable[str]) -> str:
    return sha256(ascii(list(parts)).encode()).hexdigest()
