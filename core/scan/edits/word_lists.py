"""The word lists that lie beside this file."""

from pathlib import Path


def read_words(name: str) -> frozenset[str]:
    """Return the words of a list, without its comments."""
    lines = (Path(__file__).parent / "words" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
