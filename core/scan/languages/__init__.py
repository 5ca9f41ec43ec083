"""The languages of the edits. Each is one file here, named by its code; `en.txt` explains the sections.

The `reachable` words of all but English were found by trying each slip on frequent words of pyspellchecker's lists.
`others.txt` has those that we can only recognise, and `judging.py` tells which one a text is in.
"""

import re
from functools import cache
from itertools import product
from pathlib import Path

_FOLDER = Path(__file__).parent
_HEADING = re.compile(r"^\[([^\]\n]+)\] *", re.M)
_CHOICE = re.compile(r"\{([^{}|]*\|[^{}]*)\}")


class Language:
    """The sections of one language's file. A section that it lacks is empty."""

    def __init__(self, code: str, sections: dict[str, list[str]]) -> None:
        self.code, self._sections = code, sections
        self.name = sections["name"][0]
        self.space = "" if self.has("no spaces") else " "  # what stands between two sentences
        # A section is read once, and only if it is needed.
        self.words, self.phrases, self.pattern = cache(self._words), cache(self._phrases), cache(self._pattern)

    def has(self, section: str) -> bool:
        return bool(self._sections.get(section))

    def _words(self, section: str) -> frozenset[str]:
        return frozenset(" ".join(self._sections.get(section, ())).split())

    def _phrases(self, section: str) -> list[str]:
        """Return every phrase that the lines of a section can make."""
        return [*dict.fromkeys(phrase for line in self._sections.get(section, ()) for phrase in expanded(line))]

    def _pattern(self, section: str) -> re.Pattern[str]:
        """Return the pattern that matches what any line of a section does."""
        return re.compile("|".join(self._sections.get(section, ["(?!)"])))


def expanded(line: str) -> list[str]:
    """Return the line with each of its choices made in every way. Braces with no bar stay, for a kind to fill.

    >>> expanded("{Hi|Hello}{| there}, {name}")
    ['Hi, {name}', 'Hi there, {name}', 'Hello, {name}', 'Hello there, {name}']
    """
    pieces = _CHOICE.split(line)  # every second one is a choice
    ways = [piece.split("|") if place % 2 else [piece] for place, piece in enumerate(pieces)]
    return ["".join(parts) for parts in product(*ways)]


def _sections(path: Path) -> dict[str, list[str]]:
    _, *parts = _HEADING.split(path.read_text(encoding="utf-8"))
    return {
        heading: [line for line in body.splitlines() if line and not line.startswith("#")]
        for heading, body in zip(parts[::2], parts[1::2], strict=True)
    }


@cache
def languages() -> dict[str, Language]:
    """Return every language that we can recognise, by its code."""
    found = {}
    for heading, lines in _sections(_FOLDER / "others.txt").items():
        code, name = heading.split(" ", 1)
        found[code] = Language(code, {"name": [name], "marks": lines})
    for path in sorted(_FOLDER.glob("*.txt")):
        if path.stem != "others":
            found[path.stem] = Language(path.stem, _sections(path))
    return found


def having(section: str) -> list[Language]:
    """Return the languages whose files have a section."""
    return [language for language in languages().values() if language.has(section)]
