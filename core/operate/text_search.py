"""Find texts in files, however a table, JSON, a page or a ZIP file has quoted, escaped or encoded them."""

import gzip
import html
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from core.common.files import MAX_FILE_BYTES

_KEY, _STRIDE = 8, 4  # a file is sampled at every fourth byte, so each text is indexed at four places in a row
_SHORTEST, _LONGEST = _KEY + _STRIDE - 1, 1000  # bytes of a text's letters; of a longer one, its middle is sought
_PIECE, _OVERLAP = 4_000_000, 64_000
_CODE_POINT = re.compile(r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})|_x([0-9A-F]{4})_")
_NO_LETTERS = re.compile(r"[\W_]+")
_MARK = re.compile(r"</?mark\b[^<>]{0,40}>")  # a report puts these around the words that an edit changed
_ESCAPED_SPACE = re.compile(r"\\[nrtbf]")
_BEYOND_16_BITS = re.compile(r"[\U00010000-\U0010ffff]")  # JSON writes these as two halves, which are no letters
# A byte that is not UTF-8 is read as Windows would have written it.
_AS_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") for byte in range(128, 256)}


def letters(text: str) -> bytes:
    r"""Return what is left of a text whichever way it was written: its letters and digits, in lower case.

    >>> letters('"Caf\\u00e9",\\n&quot;No. 1&quot;') == letters("Café\r\nno 1")
    True
    """
    text = _CODE_POINT.sub(lambda found: chr(int(found[found.lastindex or 0], 16)), text)
    text = _MARK.sub("", unquote(html.unescape(html.unescape(text))))
    text = unicodedata.normalize("NFKC", _BEYOND_16_BITS.sub("", text))
    return _NO_LETTERS.sub("", _ESCAPED_SPACE.sub("", text).replace(" ", "")).casefold().encode()


def sought(texts: Iterable[str]) -> set[bytes]:
    """Return the letters by which each text is known. A very short one has none."""
    wholes = (whole for whole in map(letters, set(texts)) if len(whole) >= _SHORTEST)
    return {whole[max(0, len(whole) - _LONGEST) // 2 :][:_LONGEST] for whole in wholes}


class TextSearch:
    """Looks for many `sought` texts at once, in a time that grows with the file and hardly with their number."""

    def __init__(self, texts: Iterable[bytes]) -> None:
        self._texts = frozenset(texts)
        # From some letters to their place in a text, and its length. Texts of one pattern share an entry.
        self._index: dict[bytes, set[tuple[int, int]]] = {}
        for text in self._texts:
            middle = (len(text) - _SHORTEST) // 2  # texts often begin and end alike
            for start in range(middle, middle + _STRIDE):
                self._index.setdefault(text[start : start + _KEY], set()).add((start, len(text)))

    def in_text(self, text: str) -> set[bytes]:
        """Return the letters of each text that this one holds."""
        held = letters(text)
        candidates = (
            held[place - start : place - start + length]
            for place in range(0, len(held), _STRIDE)
            for start, length in self._index.get(held[place : place + _KEY], ())
            if start <= place
        )
        return {candidate for candidate in candidates if candidate in self._texts}

    def in_file(self, path: Path) -> set[bytes]:
        found: set[bytes] = set()
        for piece in _pieces(path):
            found |= self.in_text(piece)
        return found


def _pieces(path: Path) -> Iterator[str]:
    """Yield the text of a file, or of what is packed in it, in overlapping pieces. The first 200 MB are read."""
    left = MAX_FILE_BYTES
    # What is damaged or encrypted shows no more of itself to the public.
    with suppress(zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError):
        for file in _unpacked(path):
            before = b""
            while left > 0 and (piece := file.read(_PIECE)):
                yield _decoded(before + piece)
                before, left = piece[-_OVERLAP:], left - len(piece)


def _unpacked(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    with path.open("rb") as file:
        start = file.peek(4)
        if start.startswith(b"PK\x03\x04"):  # a workbook is one too
            with zipfile.ZipFile(file) as packed:
                for member in packed.infolist():
                    with packed.open(member) as inner:
                        yield inner
        else:
            yield gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file


def _decoded(piece: bytes) -> str:
    text = piece.decode("utf-8", "surrogateescape").translate(_AS_WINDOWS)
    if b"\0" in piece:
        text += piece.decode("utf-16-le", "ignore") + piece.decode("utf-16-be", "ignore")
    return text
