"""Read the first record of a ledger in little memory. It holds the whole protocol, with every edit of a scan."""

import json
import marshal
import zlib
from collections import UserDict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from core.collect.ledger import Hook, Record, end_of_line
from core.measure.schema import Protocol

_PIECE = 1_000_000  # bytes
_OF_A_SCANS_CASE = {"id", "row", "columns", "variants"}
_parsed_once = lru_cache(maxsize=4096)(json.loads)


def sharing(protocol: Protocol | None) -> Hook | None:
    """Return the hook that puts a case of this protocol in the place of each equal one."""
    if protocol is None:
        return None
    by_id: dict[str, object] = {case["id"]: case for case in protocol["scenarios"]}

    def shared(parsed: Record) -> object:
        same = by_id.get(name) if isinstance(name := parsed.get("id"), str) else None
        return same if same == parsed else parsed

    return shared


def packed(parsed: Record) -> Record:
    """Compress the edited texts of a scan's case. They are near copies of one text, and seldom needed to compare."""
    if parsed.keys() >= _OF_A_SCANS_CASE:
        parsed["variants"] = _PackedVariants(parsed["variants"])
    return parsed


def conditions_in(ledger: Path) -> tuple[Record, bool]:
    """Return the keys of a header from its `receipt` on, and whether its protocol is a panel's. Nothing is checked."""
    with ledger.open("rb") as file:
        asks_panels = b'"method":"scan"' not in file.read(_PIECE)  # keys are sorted, so this comes before the cases
        file.seek(0)
        end = end_of_line(file, _PIECE)
    return json.loads(b"{" + end[end.rindex(b'"receipt":{"cache":') :]), asks_panels


class _PackedVariants(Mapping[str, Record]):
    """A case's variants, whose `columns` are unpacked only when they are read."""

    __slots__ = ("_outlines", "_packed")

    def __init__(self, variants: dict[str, Record]) -> None:
        columns = {kind: variant.pop("columns", {}) for kind, variant in variants.items()}
        self._packed = zlib.compress(marshal.dumps(columns), 1)
        self._outlines: dict[str, Record] = _parsed_once(json.dumps(variants))  # what is left is the same in many cases

    def __getitem__(self, kind: str) -> Record:
        return {**self._outlines[kind], "columns": _PackedColumns(self._packed, kind)}

    def __iter__(self) -> Iterator[str]:
        return iter(self._outlines)

    def __len__(self) -> int:
        return len(self._outlines)


class _PackedColumns(UserDict[str, Any]):
    def __init__(self, packed: bytes, kind: str) -> None:
        self._packed, self._kind = packed, kind

    @property
    def data(self) -> Record:  # type: ignore[override]
        return _unpacked(self._packed)[self._kind]

    def __ror__(self, original: Record) -> Record:  # type: ignore[override]
        return original | self.data


@lru_cache(maxsize=1)  # a case's variants are read one after another
def _unpacked(packed: bytes) -> dict[str, Record]:
    columns: dict[str, Record] = marshal.loads(zlib.decompress(packed))
    return columns
