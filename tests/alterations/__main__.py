"""Alter each rule, and print those that no vector notices."""

import sys
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from typing import NamedTuple

from core.instrument import vectors
from core.methods.registry import HOME, folders

compiled = cache(compile)


class Alteration(NamedTuple):
    file: str  # under core/methods
    old: str
    new: str

    @property
    def folder(self):
        return self.file.partition("/")[0]

    def source(self):
        return (HOME / self.file).read_text("utf-8")


class AlteringLoader(SourceFileLoader):
    alteration: Alteration

    def get_code(self, name):
        source = Path(self.path).read_text("utf-8")
        if Path(self.path) == HOME / self.alteration.file:
            source = source.replace(self.alteration.old, self.alteration.new)
        return compiled(source, self.path, "exec")

    @classmethod
    def find_spec(cls, name, path, target=None):
        if not name.startswith(f"core.methods.{cls.alteration.folder}."):
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = cls(name, spec.origin)
        return spec


def listed():
    file = ""
    for line in Path(__file__).with_name("rules.txt").read_text("utf-8").splitlines():
        if line.startswith("== "):
            file = line[3:]
        elif line and not line.startswith("#"):
            old, new = line.split(" =>")
            yield Alteration(file, old, new.removeprefix(" "))


def forget(folder):
    for name in [name for name in sys.modules if f"{name}.".startswith(f"core.methods.{folder}.")]:
        del sys.modules[name]


def is_wrong(vector):
    """A crash does not count, or an alteration that was only mistyped would pass for one that is noticed."""
    answer = vectors.ask_core(vector)
    return not str(answer).startswith("raised ") and any(vectors.differences(vector.expected, answer))


def first_failure(alteration, groups):
    """Return the name of a vector that the altered code gets wrong, or None."""
    AlteringLoader.alteration = alteration
    forget(alteration.folder)
    sys.meta_path.insert(0, AlteringLoader)
    try:
        for folder in folders():
            vectors._OPERATIONS |= import_module(f"core.methods.{folder}.operations").OPERATIONS
        names = [name for name in groups if name.startswith("scan")] if alteration.folder == "scan" else ["looks"]
        tried = (vector for name in names for vector in groups[name])
        return next((vector.name for vector in tried if is_wrong(vector)), None)
    finally:
        sys.meta_path.remove(AlteringLoader)
        forget(alteration.folder)


def main(word=""):
    chosen, groups, caught = [each for each in listed() if word in " ".join(each)], vectors.load(), 0
    for file in {each.folder: each.file for each in chosen}.values():
        if name := first_failure(Alteration(file, "", ""), groups):
            sys.exit(f"The vector {name!r} fails with nothing altered.")
    for each in chosen:
        if each.source().count(each.old) != 1:
            print(f"{each.file}: not just one place has: {each.old}")
        elif first_failure(each, groups):
            caught += 1
        else:
            print(f"{each.file}: no vector fails: {each.old} => {each.new}")
    print(f"{caught} of {len(chosen)} alterations fail a vector.")
    sys.exit(caught < len(chosen))


if __name__ == "__main__":
    main(*sys.argv[1:])
