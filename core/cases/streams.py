"""Read a user's file piece by piece, so that its size does not bear on the memory that is needed."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path

from core.common.errors import UserError
from core.common.files import DECODER, MAX_FILE_BYTES, parse_json

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WORKBOOK = "is a workbook. Save the sheet as CSV (File, Save As, CSV UTF-8), and give that file."
_UNREADABLE = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"), _WORKBOOK),
    **dict.fromkeys((".yaml", ".yml"), "is YAML. Save its list of cases as JSON or CSV, and give that file."),
    **dict.fromkeys((".gz", ".zip"), "is compressed. Unpack it, and give the file that it holds."),
    ".parquet": "is Parquet. Export it as JSONL or CSV, and give that file.",
}
_PIECE = 1_000_000  # characters; a JSON list may be one line
_FILLED = re.compile(r"\S")


def pieces_of(path: Path, encoding: str | None) -> Iterator[str]:
    """Yield the lines of a file, with a very long one in several pieces."""
    if path.suffix.lower() in _UNREADABLE:
        raise UserError(f"{path} {_UNREADABLE[path.suffix.lower()]}")
    remedy = "Save it as UTF-8, or name its encoding, as in --encoding utf-16 or --encoding cp1252."
    number = 1
    try:
        with path.open(encoding=encoding or "utf-8") as file:
            while piece := file.readline(_PIECE):
                if "\0" in piece:
                    raise UserError(f"{path}, line {number} holds a NUL character. Remove it. Or: {remedy}")
                yield piece.removeprefix("\ufeff")  # joined files have a mark each
                number += piece.count("\n")
    except LookupError:
        raise UserError(f"--encoding {encoding}: no such encoding. Try cp1252, utf-16 or shift_jis.") from None
    except UnicodeError as error:
        before = error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise UserError(f"{path}, line {number + before} is not {encoding or 'UTF-8'}. {remedy}") from None


def lines_of(pieces: Iterator[str], source: str) -> Iterator[str]:
    """Yield the whole lines that the pieces make up."""
    for piece in pieces:
        parts = [piece]
        while not parts[-1].endswith("\n") and (more := next(pieces, "")):
            parts.append(more)
            if len(parts) * _PIECE > MAX_FILE_BYTES:
                raise UserError(f"{source} has a line of more than {MAX_FILE_BYTES:,} characters.")
        yield "".join(parts)


def json_values(pieces: Iterator[str], source: str) -> Iterator[tuple[int, object]]:
    """Yield the values of JSONL by their line; or, by their position, the members of a list or indented objects."""
    opening = []
    for piece in pieces:
        opening.append(piece)
        if piece.strip():
            break
    start, pieces = "".join(opening).strip(), chain(opening, pieces)
    if start.startswith("[") or start == "{":
        yield from enumerate(_Document(pieces, source).values(), 1)
        return
    for number, line in enumerate(lines_of(pieces, source), 1):
        if line.strip():
            yield number, parse_json(line, f"{source}, line {number}")


class _Document:
    """JSON that is not one value a line. It holds little more text than that of the value that is being read."""

    def __init__(self, pieces: Iterator[str], source: str) -> None:
        self._pieces, self._source = pieces, source
        self._text, self._place, self._lines_before = "", 0, 0

    def values(self) -> Iterator[object]:
        while self._next_character():
            if self._takes("["):
                yield from self._members()
            else:
                yield self._value()

    def _members(self) -> Iterator[object]:
        for position in count():
            if self._takes("]"):
                return
            if position and not self._takes(","):
                raise self._fault("Expecting ',' or ']'", self._place)
            yield self._value()

    def _value(self) -> object:
        self._next_character()
        while True:
            try:
                value, self._place = DECODER.raw_decode(self._text, self._place)
                return value
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                if not may_be_cut or not self._read_more():
                    raise self._fault(error.msg, error.pos) from None
            except ValueError as error:
                raise self._fault(str(error), self._place) from None
            except RecursionError:
                raise UserError(f"{self._source} is nested too deeply.") from None

    def _takes(self, character: str) -> bool:
        is_next = self._next_character() == character
        if is_next:
            self._place += 1
        return is_next

    def _next_character(self) -> str:
        """Move to the next character that is no space, and return it. At the end there is none."""
        while not (found := _FILLED.search(self._text, self._place)):
            if not self._read_more():
                return ""
        self._place = found.start()
        return found[0]

    def _read_more(self) -> bool:
        """At least double the unread text, so that a long value is not parsed many times. False at the end."""
        unread, more, size = self._text[self._place :], [], 0
        if len(unread) > MAX_FILE_BYTES:
            raise UserError(f"{self._source} has a value of more than {MAX_FILE_BYTES:,} characters.")
        while size < max(_PIECE, len(unread)) and (piece := next(self._pieces, None)) is not None:
            more.append(piece)
            size += len(piece)
        if size:
            self._lines_before += self._text.count("\n", 0, self._place)
            self._text, self._place = "".join([unread, *more]), 0
        return size > 0

    def _fault(self, message: str, place: int) -> UserError:
        line = self._lines_before + self._text.count("\n", 0, place) + 1
        return UserError(f"{self._source} is not valid JSON: {message}: line {line}")
