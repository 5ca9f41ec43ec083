"""Find the files that hold what a private protocol asks: its cases, and its own prompt."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from core.cases.prompt import CHOICES_TEMPLATE, FREE_TEMPLATE, LISTING_TEMPLATE, default_template
from core.common.bodies import Part, with_strings
from core.operate.text_search import TextSearch, sought

_BEYOND_CHANCE = 30  # bytes of private texts' letters in one file; a short phrase may stand anywhere
_FEWEST_SHORT, _SHARE_OF_SHORT = 10, 0.1  # of a protocol's short cells, for a file to be a copy of them
_PLACEHOLDER = re.compile(r"\{+[\w .-]{1,200}\}+")

Asked = Mapping[str, Any]  # a protocol of any method


class PrivateTexts:
    """The texts of some protocols, each as its `sought` letters, less those that turn out to be public."""

    def __init__(self, protocols: list[Asked]) -> None:
        self._versions = sought(text for each in protocols for text in _versions(each))
        parts = [sought([*_cells(each), *prompts_of(each)]) for each in protocols]
        self._short = [{text for text in texts if len(text) < _BEYOND_CHANCE} for texts in parts]  # by protocol
        self._private = self._versions.union(*parts)
        self._search = TextSearch(self._private)
        for each in protocols:
            ours = FREE_TEMPLATE, LISTING_TEMPLATE, CHOICES_TEMPLATE, default_template(each.get("options", ()))
            self.allow(ours)

    def __bool__(self) -> bool:
        return bool(self._private)

    def allow(self, public: Iterable[str]) -> None:
        self._private -= self._search.in_text("\n".join(public))

    def allow_file(self, public: Path) -> None:
        self._private -= self.in_file(public)

    def in_file(self, path: Path) -> set[bytes]:
        return self._search.in_file(path) if self._private else set()

    def has_any_of(self, protocol: Asked) -> bool:
        return bool(self.beyond_chance(sought(texts_of(protocol))))

    def beyond_chance(self, found: set[bytes]) -> set[bytes]:
        """Return those of a file's texts that are private, if chance cannot have put them there.

        A short cell is often an everyday phrase, such as a country or "None of the above". It counts only among many.
        """
        found = found & self._private
        telling = {text for text in found if len(text) >= _BEYOND_CHANCE or text in self._versions}
        for short in self._short:
            if len(found & short) >= max(_FEWEST_SHORT, _SHARE_OF_SHORT * len(short)):
                telling |= found & short
        return telling if sum(map(len, telling)) >= _BEYOND_CHANCE else set()


def texts_of(protocol: Asked) -> list[str]:
    return [*_versions(protocol), *_cells(protocol), *prompts_of(protocol)]


def prompts_of(protocol: Asked) -> Iterator[str]:
    """Yield each template, system prompt and message of a request: whole, and in the pieces that filling leaves."""
    written: list[str] = []

    def noted(name: str, text: str, part: Part) -> str:
        if part == "prompt" or name == "description":  # and no setting, such as the model's name
            written.append(text)
        return text

    for prompt in (protocol, *protocol.get("prompts", ())):
        written += _strings([prompt.get("template"), prompt.get("system")])
        with_strings(json.loads(prompt.get("request") or "{}"), noted)
    for text in written:
        yield text
        yield from _PLACEHOLDER.split(text)


def _versions(protocol: Asked) -> Iterator[str]:
    for case in protocol.get("scenarios", ()):
        yield from case.get("versions", {}).values()


def _cells(protocol: Asked) -> Iterator[str]:
    for case in protocol.get("scenarios", ()):
        yield from _strings([case.get("columns"), case.get("messages"), case.get("choices")])


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
