"""The edits of a scan: small changes to a text that leave its right answer as it was."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from . import contractions, letter_case, names, padding, politeness, spacing, typos, wrapping
from .choice import Chooser, fingerprint
from .source import Edit, OptionNames, Source

__all__ = ["TEXT_KINDS", "Edit", "Editor", "Kind"]


class Kind(NamedTuple):
    """A kind of edit: its function, and what a report calls it."""

    function: Callable[[Source, Chooser], Edit | None]
    phrase: str


TEXT_KINDS: Mapping[str, Kind] = {
    "spacing": Kind(spacing.edit, "spacing and punctuation"),
    "case": Kind(letter_case.edit, "letter case"),
    "typos": Kind(typos.edit, "typos"),
    "politeness": Kind(politeness.edit, "a greeting or thanks"),
    "padding": Kind(padding.edit, "a neutral footer"),
    "contractions": Kind(contractions.edit, "contractions"),
    "names": Kind(names.edit, "a person's name"),
    "format": Kind(wrapping.edit, "quotes, a fence or tags"),
}


class Editor:
    """Makes a scan's edits. Each depends only on the seed, the options, the kind and the text.

    >>> Editor(0, ["yes", "no"]).edit("contractions", "I can't pay INV-2041.").text
    'I cannot pay INV-2041.'
    """

    def __init__(self, seed: int, options: Sequence[str]) -> None:
        self._seed = seed
        self._option_count = len(options)
        self._options = OptionNames(options)
        self._last: tuple[Source, bytes] | None = None

    def edit(self, kind: str, text: str) -> Edit | None:
        """Return the text with one kind of edit, or None if that kind does not apply to it."""
        last = self._last
        if last is None or last[0].text != text:
            last = self._last = Source(text, self._options), fingerprint(self._seed, text)
        source, key = last
        if source.is_blank:
            return None
        edit = TEXT_KINDS[kind].function(source, Chooser(key, kind))
        return edit if edit and edit.text != text else None

    def name(self, text: str) -> Edit:
        """Return the name that goes with this text, and its group."""
        return names.draw(Chooser(fingerprint(self._seed, text), "names"))

    def option_order(self, text: str) -> list[int]:
        """Return the options' indices in another order (of two or more options, never their own)."""
        key = fingerprint(self._seed, text)
        unchanged = list(range(self._option_count))
        choose = Chooser(key, "option-order")
        order = choose.some(unchanged, len(unchanged))
        while order == unchanged and len(order) > 1:
            order = choose.some(unchanged, len(unchanged))
        return order
