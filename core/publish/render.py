"""From an archive's records to its published files. The same records give the same bytes, on any day."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import zip_longest
from os.path import commonprefix
from pathlib import Path

from core.archive.contents import Archive, load_archive
from core.archive.events import OPEN_LANE
from core.common.errors import UserError
from core.common.files import json_text
from core.measure.chain import utf8
from core.publish.croissant import croissant
from core.publish.indexes import DIGEST, MANIFEST, digest_of, manifest
from core.publish.site.front import front_page
from core.publish.tables import CSV_TABLES, stray_year_files, table_files

PAGE, CROISSANT = "index.html", "croissant.json"
_TOP_FILES = (*(table.path for table in CSV_TABLES), CROISSANT, PAGE)
_LINE_END = re.compile(rb"\r+\n")


def render(root: Path, archive: Archive | None = None) -> None:
    """All files are made before the first is replaced. The caller holds the event log, and so its lock."""
    (root / OPEN_LANE).mkdir(parents=True, exist_ok=True)
    drafts: dict[str, Path] = {}
    try:
        for name, content in rendered(root, archive):
            path = root / name
            if not path.exists() or path.read_bytes() != content:
                drafts[name] = path.with_name(f".{path.name}.draft")
                drafts[name].write_bytes(content)
        refuse_foreign(root, drafts)
        # The manifest goes first: it marks the other files as ours, even if the rest is interrupted.
        for name in sorted(drafts, key=lambda name: name != MANIFEST.as_posix()):
            drafts[name].replace(root / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def check(root: Path, archive: Archive | None = None) -> list[str]:
    """Each published file that is not what its records give, with the first difference. Line ends may differ."""
    archive, problems = archive or load_archive(root), []
    for name, content in rendered(root, archive):
        if not (root / name).is_file():
            problems.append(f"{name} is missing")
        elif difference := _first_difference((root / name).read_bytes(), content):
            problems.append(f"{name}, {difference}")
    return problems + stray_year_files(root, archive)


def refuse_foreign(root: Path, names: Iterable[str] = _TOP_FILES) -> None:
    """Until a folder has our manifest, a file there with one of our names is someone else's."""
    taken = [name for name in names if name in _TOP_FILES and (root / name).exists()]
    if taken and not (root / MANIFEST).exists():
        raise UserError(
            f"Rendering would overwrite {', '.join(taken)} in {root}, which has no {MANIFEST.as_posix()} to show that "
            "an earlier render wrote there. Choose another folder, or move what is in the way."
        )


def rendered(root: Path, archive: Archive | None = None) -> Iterator[tuple[str, bytes]]:
    """Each path from the root, and its bytes. One at a time, so that only a year of trials is ever in memory."""
    archive = archive or load_archive(root)
    hashes = {}

    def hashed(name: str, content: bytes) -> tuple[str, bytes]:
        hashes[name] = sha256(content).hexdigest()
        return name, content

    yield from (hashed(name, content) for name, content in table_files(archive))
    yield hashed(CROISSANT, _json(croissant(archive, hashes)))
    yield hashed(PAGE, utf8(front_page(archive)))
    yield hashed(DIGEST.as_posix(), _json(digest_of(archive)))
    yield MANIFEST.as_posix(), _json(manifest(archive, hashes))


def _json(value: object) -> bytes:
    return utf8(json_text(value))


def _first_difference(stored: bytes, expected: bytes) -> str | None:
    if stored == expected:
        return None
    lines = (_LINE_END.sub(b"\n", content).splitlines(keepends=True) for content in (stored, expected))
    for number, pair in enumerate(zip_longest(*lines, fillvalue=b""), 1):
        if pair[0] != pair[1]:
            start = max(0, len(commonprefix(pair)) - 30)
            found, right = (repr(line[start : start + 70].decode(errors="replace")) for line in pair)
            return f"line {number}: it has {found} where the records give {right}"
    return None
