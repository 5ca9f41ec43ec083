"""Find the guide's example files, in a checkout or an installed package."""

from pathlib import Path

FOLDER = Path("guide/example")
_PACKAGE = Path(__file__).parents[1]
RECIPES = _PACKAGE.parent / "guide/recipes.md"  # only a checkout has it


def example_files() -> list[Path]:
    built = _PACKAGE / FOLDER.name  # where a build puts them
    source = built if built.is_dir() else _PACKAGE.parent / FOLDER
    return sorted(source.glob("*.*"))
