"""From an archive's records to its published files. The same records give the same bytes, on any day."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from filecmp import cmp
from hashlib import sha256
from itertools import zip_longest
from os.path import commonprefix
from pathlib import Path
from tempfile import TemporaryDirectory

from core import __version__
from core.archive.contents import Archive, load_archive
from core.archive.events import OPEN_LANE, EventLog, until_last_news
from core.collect.ledger import Record
from core.common.errors import UserError
from core.common.files import json_text, read_json, write_file
from core.common.outputs import Kind, check_output
from core.measure.chain import utf8
from core.publish.croissant import croissant
from core.publish.feed import FEED, feed
from core.publish.indexes import DIGEST, MANIFEST, digest_of, manifest
from core.publish.site.front import front_page
from core.publish.tables import CSV_TABLES, stray_year_files, table_files

PAGE, CROISSANT = "index.html", "croissant.json"
_TOP_FILES = (*(table.path for table in CSV_TABLES), FEED, CROISSANT, PAGE)


def render(root: Path, archive: Archive | None = None) -> None:
    """Make all files, and then replace those that differ. The caller holds the event log, and so its lock."""
    (root / OPEN_LANE).mkdir(parents=True, exist_ok=True)
    with drafted(archive or load_archive(root), root) as drafts:
        stale = [name for name in drafts if not ((root / name).is_file() and cmp(root / name, drafts[name], False))]
        refuse_foreign(root, stale)
        # The manifest goes first: it marks the other files as ours, even if the rest is interrupted.
        for name in reversed(stale):
            drafts[name].replace(root / name)


@contextmanager
def changing(root: Path) -> Iterator[EventLog]:
    """Give an archive's log to add to, and then render it. A file in the way is refused before anything changes."""
    refuse_foreign(root)
    with closing(EventLog(root)) as log:
        yield log
        render(root)


def check(root: Path, archive: Archive | None = None) -> list[str]:
    """Return each published file that is not what its records give, with the first difference."""
    archive, problems = archive or load_archive(root), []
    with drafted(archive) as drafts:
        for name, draft in drafts.items():
            if not (root / name).is_file():
                problems.append(f"{name} is missing")
            elif difference := first_difference(root / name, draft):
                problems.append(f"{name}, {difference}")
    return problems + stray_year_files(root, archive)


def render_news(root: Path, events: list[Record]) -> bool:
    """Render unless only routine was logged since this release last did, and return whether it rendered.

    Rendering reads every open run again. After a quiet day only the manifest has to follow the log.
    """
    with suppress(UserError, FileNotFoundError, LookupError, TypeError):  # no manifest that can be relied on
        stored = read_json(root / MANIFEST)
        covered, head = stored["events"]["records"], stored["events"]["chain_head"]
        if stored["release"] == __version__ and events[covered - 1]["record_sha256"] == head:
            if covered == len(events):
                return False
            if covered >= len(until_last_news(events)):
                stored["events"] = {"chain_head": events[-1]["record_sha256"], "records": len(events)}
                write_file(root / MANIFEST, json_text(stored))
                return False
    render(root)
    return True


def refuse_foreign(root: Path, names: Iterable[str] = _TOP_FILES) -> None:
    """Refuse a file that has one of our names, unless the manifest shows that an earlier render wrote it."""
    # Unparsed, so that a damaged manifest is no obstacle to rendering a new one.
    listed = (root / MANIFEST).read_text("utf-8", "replace") if (root / MANIFEST).is_file() else ""
    ours = Kind(f"file that {MANIFEST.as_posix()} lists", lambda path: f'"{path.name}"' in listed)
    for name in names:
        if name in _TOP_FILES:
            check_output(root / name, ours)


@contextmanager
def drafted(archive: Archive, within: Path | None = None) -> Iterator[dict[str, Path]]:
    """Write every file into a temporary folder, and give its place there by its published path, the manifest last."""
    with TemporaryDirectory(prefix=".drafts-", dir=within) as folder:
        Path(folder, ".gitignore").write_bytes(b"*\n")  # a kill leaves the folder behind
        drafts: dict[str, Path] = {}
        hashes: dict[str, str] = {}
        for name, pieces in _files(archive, hashes):
            drafts[name], hashed = Path(folder, Path(name).name), sha256()
            with drafts[name].open("wb") as file:
                for piece in pieces:
                    file.write(piece)
                    hashed.update(piece)
            hashes[name] = hashed.hexdigest()
        yield drafts


def first_difference(stored: Path, expected: Path) -> str | None:
    """Return where two files first differ in more than their line ends, if they do."""
    with stored.open("rb") as found_lines, expected.open("rb") as right_lines:
        for number, lines in enumerate(zip_longest(found_lines, right_lines, fillvalue=b""), 1):
            pair = [line.rstrip(b"\r\n") + b"\n" if line.endswith(b"\n") else line for line in lines]
            if pair[0] != pair[1]:
                start = max(0, len(commonprefix(pair)) - 30)
                found, right = (repr(line[start : start + 70].decode(errors="replace")) for line in pair)
                return f"line {number}: it has {found} where the records give {right}"
    return None


def _files(archive: Archive, hashes: dict[str, str]) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Yield each file in pieces. The caller adds its hash to `hashes`, which later files quote."""
    yield from table_files(archive)
    yield FEED, [utf8(feed(archive, PAGE))]
    yield CROISSANT, [utf8(json_text(croissant(archive, hashes)))]
    yield PAGE, [utf8(front_page(archive._replace(events=until_last_news(archive.events))))]
    yield DIGEST.as_posix(), [utf8(json_text(digest_of(archive)))]
    yield MANIFEST.as_posix(), [utf8(json_text(manifest(archive, hashes)))]
