"""Add to what setuptools builds: the examples, and the checkout's commit, so that receipts can name it."""

import sys
from pathlib import Path

from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

EXAMPLES = [str(path) for path in Path("guide/example").iterdir() if path.suffix != ".png"]


def stamp(root):
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from core.collect.source import BUILT_FROM, PACKAGE, revision

    commit, has_changes = revision()
    path = Path(root, BUILT_FROM.relative_to(PACKAGE.parent))
    if commit and path.exists():
        path.unlink()  # it may be a hard link to the checkout's own file
        path.write_text(commit + " changed" * bool(has_changes) + "\n")


class BuildPy(build_py):
    def run(self):
        super().run()
        stamp(self.build_lib)
        self.mkpath(folder := str(Path(self.build_lib, "core/example")))
        for path in EXAMPLES:
            self.copy_file(path, folder)


class Sdist(sdist):
    def make_release_tree(self, base_dir, files):
        super().make_release_tree(
            base_dir, [*files, *EXAMPLES, "tests/__init__.py", "tests/tools/__init__.py", "tests/tools/build.py"]
        )
        stamp(base_dir)
