"""The one ledger: an append-only, hash-chained JSONL file with one locked writer."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from core.common.errors import UserError
from core.measure.chain import GENESIS, canonical, follow

Record = dict[str, Any]
Hook = Callable[[Record], object]  # is given each object of a header as soon as it is parsed, and may replace it
SYNC_SECONDS = 1
_HASH = b',"record_sha256":"%s"}'  # the end of a line
_HASH_SIZE = len(_HASH % GENESIS.encode())
_LONG_LINE = 100_000
_decode = json.JSONDecoder().decode
_EMOJI = re.compile(rb"[\xf0-\xf4][\x80-\xbf]{3}")


class DamagedLedger(UserError):
    """A line was edited, removed, added or moved. It is never repaired."""


class LedgerBusy(UserError):
    """Another process is writing it."""


def read_ledger(path: Path, skip: int = 0, hook: Hook | None = None) -> Iterator[Record]:
    """Yield each record with its `record_sha256`, checked as it is read. An unterminated last line is no record.

    The first `skip` lines are neither parsed nor checked: a header can be as large as all the rest.
    """
    with path.open("rb") as lines:
        head = GENESIS
        for _ in range(skip):
            head = end_of_line(lines).rstrip()[-66:-2].decode("ascii", "replace")
        yield from chained(_lines(lines), str(path), head, skip + 1, hook)


def end_of_line(file: BinaryIO, least: int = 100) -> bytes:
    """Pass over a line of any length, and return its end: at least so many bytes, if it has them."""
    end = b""
    while not end.endswith(b"\n") and (piece := file.readline(_LONG_LINE)):
        end = end[-least:] + piece
    return end


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Yield the lines. The first is measured and then read, since `readline` would hold a header twice."""
    start = file.tell()
    end_of_line(file)
    if size := file.tell() - start:
        file.seek(start)
        yield file.read(size)
    yield from iter(file.readline, b"")  # `from file` would close it along with the generator


def of_type(records: Iterable[Record], *record_types: str) -> list[Record]:
    return [record for record in records if record["record_type"] in record_types]


def chained(
    lines: Iterable[bytes], source: str, head: str = GENESIS, first: int = 1, hook: Hook | None = None
) -> Iterator[Record]:
    numbers = count(first)
    for line in lines:  # not `enumerate`, which would keep a second copy of a line that holds a whole panel
        if not line.endswith(b"\n"):
            return
        number = next(numbers)
        try:
            head = _follow(head, line)
            if len(line) > _LONG_LINE and not line.isascii():  # one emoji would make all of it take four bytes a letter
                line = _EMOJI.sub(lambda found: json.dumps(found[0].decode())[1:-1].encode(), line)
            text, line = line.decode(), b""
            record, text = json.loads(text, object_hook=hook) if number == 1 else _decode(text), ""
        except (ValueError, RecursionError) as error:
            remedy = "It is never repaired: restore the file from a copy, or move it aside."
            raise DamagedLedger(f"{source}, line {number} is damaged or out of place: {error}. {remedy}") from None
        yield record


def _follow(previous: str, line: bytes) -> str:
    """Check a line as `chain.follow` does, but without the four copies that it makes of a whole panel."""
    if len(line) > _LONG_LINE:
        size = len(line) - 100 + len(line[-100:].rstrip(b"\r\n"))
        hashed = sha256(previous.encode())
        hashed.update(memoryview(line)[: size - _HASH_SIZE])
        hashed.update(b"}")
        if line[size - _HASH_SIZE : size] == _HASH % hashed.hexdigest().encode():
            return hashed.hexdigest()
    return follow(previous, line.rstrip(b"\r\n"))


class Ledger:
    """Opening takes the lock. Go through `existing()` before the first `append`, even in a new file."""

    def __init__(self, path: Path) -> None:
        self.path, self.count = path, 0
        self._head: str | None = None  # None while it is not known where the chain ends
        self._synced = time.monotonic()
        self._file = path.open("a+b", buffering=0)
        try:
            lock(self._file)
        except OSError:
            self._file.close()
            raise LedgerBusy(f"Another process is writing {path}. Wait for it, or stop it.") from None

    def existing(self, hook: Hook | None = None) -> Iterator[Record]:
        """Yield the saved records. When all have proved sound, a torn last line is dropped."""
        head, size = GENESIS, 0
        with self.path.open("rb") as lines:
            for record in chained(_lines(lines), str(self.path), hook=hook):
                head, size = record["record_sha256"], lines.tell()
                self.count += 1
                yield record
            if lines.tell() > size:
                self._file.truncate(size)
        self._head = head

    def append(self, record: Mapping[str, object]) -> Record:
        """Write a record, and return it with its hash. It is with the system at once, so it survives a kill."""
        if self._head is None:
            raise OSError(0, "an earlier write did not finish", str(self.path))
        line = bytearray()
        if self.count:
            line += canonical(record)
        else:  # a header can hold a whole panel, of which `canonical` would make three copies
            _add_canonical(line, record, 3)
        hashed = sha256(self._head.encode())
        hashed.update(line)
        head, self._head = hashed.hexdigest(), None
        line[-1:] = _HASH % head.encode() + b"\n"  # as `chain.link` gives
        try:
            while line:
                del line[: self._file.write(line)]
            if time.monotonic() - self._synced > SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._head, self.count = head, self.count + 1
        return {**record, "record_sha256": head}

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                os.fsync(self._file.fileno())


def _add_canonical(line: bytearray, value: object, depth: int) -> None:
    """Add what `canonical` gives, a member at a time down to that depth."""
    if depth and value and isinstance(value, list):
        for number, member in enumerate(value):
            line += b"," if number else b"["
            _add_canonical(line, member, depth - 1)
        line += b"]"
    elif depth and value and isinstance(value, dict) and all(isinstance(key, str) for key in value):
        for number, key in enumerate(sorted(value)):
            line += (b"," if number else b"{") + canonical(key) + b":"
            _add_canonical(line, value[key], depth - 1)
        line += b"}"
    else:
        line += canonical(value)


def lock(file: BinaryIO) -> None:
    """Take the file's lock, or raise OSError. The system frees it when the file is closed or its process dies."""
    if sys.platform == "win32":
        import msvcrt

        file.seek(2**40)  # a lock on Windows also keeps readers out, so take a byte far past the end
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
